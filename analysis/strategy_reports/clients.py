"""What a report says of contest clients: how many of their answers were against the rules."""

import numpy as np
import pyarrow as pa

from daifugo.analysis.games.sets import Blocks, per_set
from daifugo.analysis.stats.estimates import Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner.manifest import CONTEST_CLIENT, Manifest

REFUSED = "refused_answers"
REFUSED_COLUMNS = [f"refused_{player}" for player in range(MAX_PLAYERS)]


def clients_of(manifest: Manifest) -> list[str]:
    programs = (each for each in manifest.strategies if each.origin == "program")
    return [each.spec for each in programs if each.name == CONTEST_CLIENT]


def tally_refusals(manifest: Manifest, table: pa.Table) -> dict[str, Tally]:
    blocks = Blocks(table, manifest)
    counts = {spec: np.zeros(len(blocks), np.int64) for spec in clients_of(manifest)}
    for sets in blocks:
        for spec in counts:
            counts[spec] += per_set(sets.by_player("refused")[sets.arm.players_of(spec)])
    return {REFUSED: Tally(counts, len(blocks))}


def add_refusals(figures: Figures, manifest: Manifest, tally: Tally) -> None:
    """Add each client's count, over the games that it played."""
    for spec in clients_of(manifest):
        games = sum(len(arm.players_of(spec)) * arm.rules.games_per_set for arm in manifest.arms)
        figures.add(REFUSED, tally[spec].value, games * tally.units, {"strategy": spec})


def refusal_lines(figures: Figures) -> list[tuple[str, str]]:
    """A line of the report's setting, if it has clients."""
    counts = [
        tr(
            "{count:,.0f} by {strategy}, in {games:,} games",
            count=each.estimate,
            games=each.denominator,
            **each.by,
        )
        for each in figures.select(REFUSED)
    ]
    return [(tr("Illegal plays, counted as passes"), "; ".join(counts))] if counts else []
