"""Replaying and extending runs whose `random` strategy numbered its legal plays differently.

Runs marked daifugo 0.1.0 exist in two kinds. In both, `random` picks uniformly among the legal
plays, but the same random number picks a different play, so the games differ. Their manifests are
alike. To continue such a run with its own games, a few stored sets are played again with each
kind of `random`, and the kind that reproduces them is used.
"""

from contextlib import suppress

from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.sameness import plays_as_stored
from daifugo.strategies import Play, View, strategy
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import named

# The trial plays several sets, because both kinds may give the same result for a single one.
MICROSECONDS_OF_TRIAL = 10_000


def _draw_from_list(view: View) -> Play:
    plays = view.legal_plays()
    return plays[view.random_below(len(plays))]


def _early_random() -> Strategy:
    """The other kind of `random`. It answers all questions but the play as the built-in one does."""
    built_in = named("random")
    early = strategy(version=built_in.version, cost=built_in.cost)(_draw_from_list)
    early._code.functions = built_in._code.functions | early._code.functions
    return early._found("random", "built-in", _early_random)


def with_matching_random(batch: Batch, folder: RunFolder) -> Batch:
    """`batch`, with the other kind of `random` swapped in if only that gives the stored games."""
    manifest = folder.manifest
    has_random = any(
        entry.spec == "random" and entry.origin == "built-in" for entry in manifest.strategies
    )
    if manifest.daifugo_version == "0.1.0" and has_random and not manifest.practice:
        blocks = max(int(MICROSECONDS_OF_TRIAL / batch.microseconds_per_block), 1)
        with suppress(InputError):  # Resuming or replaying the run reports any such error.
            if not plays_as_stored(batch, folder, blocks):
                early = batch.with_player("random", _early_random())
                if plays_as_stored(early, folder, blocks):
                    return early
    return batch
