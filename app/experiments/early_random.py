"""Early builds of 0.1.0 had `random` draw the same plays in another order, under the same version.

No manifest shows which order a run had, so some stored sets are played again to find out.
"""

from contextlib import suppress

from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.sameness import plays_as_stored
from daifugo.strategies import Play, View, strategy
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import named

MICROSECONDS_OF_TRIAL = 10_000  # One set is too few: both orders may give the same result.


def _draw_from_list(view: View) -> Play:
    plays = view.legal_plays()
    return plays[view.random_below(len(plays))]


def _early_random() -> Strategy:
    today = named("random")
    early = strategy(version=today.version, cost=today.cost)(_draw_from_list)
    early._code.functions = today._code.functions | early._code.functions
    return early._found("random", "built-in", _early_random)


def as_played(batch: Batch, folder: RunFolder) -> Batch:
    """The batch, with the early `random` if only that gives the stored games."""
    manifest = folder.manifest
    has_random = any(
        (entry["spec"], entry.get("origin")) == ("random", "built-in")
        for entry in manifest["strategies"]
    )
    if manifest["daifugo_version"] == "0.1.0" and has_random:
        blocks = max(int(MICROSECONDS_OF_TRIAL / batch.microseconds_per_block), 1)
        with suppress(InputError):  # Whatever is wrong is said when the run itself is taken up.
            if not plays_as_stored(batch, folder, blocks):
                early = batch.with_player("random", _early_random())
                if plays_as_stored(early, folder, blocks):
                    return early
    return batch
