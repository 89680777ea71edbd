"""The report of a review: the points that a strategy loses, and where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.analysis.base import interval_method
from daifugo.analysis.render.page import IntervalChart, Page, Section, TextTable, shown, table_cell
from daifugo.analysis.render.rule_names import rules_lines
from daifugo.analysis.stats.estimates import Tally, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import DifferingBlocks
from daifugo.analysis.strategy_reports.positions import Seen, describe
from daifugo.analysis.strategy_reports.training import warnings_of_homes
from daifugo.sim.language import in_language, tr, translatable
from daifugo.sim.rules.card_names import for_people
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_language
from daifugo.sim.runner.commands import how_to_repeat

# Each decision is of one kind. Each but a gift is also in one stage of the game.
KINDS = {
    "lead": translatable("Leading"),
    "follow": translatable("Following"),
    "pass": translatable("Passing when able to follow"),
    "exchange": translatable("The gift in the exchange"),
}
STAGES = {
    "opening": translatable("Over two thirds of the hand left"),
    "middle": translatable("Over a third of the hand left"),
    "endgame": translatable("A third of the hand left, or less"),
}
SITUATIONS = KINDS | STAGES


class Mistake(NamedTuple):
    set: int
    game: int
    seen: Seen
    played: str
    better: str
    regret: float


@dataclass(frozen=True)
class Review:
    """`regret` and `decisions` have a row for each set, and a column for each situation."""

    rules: Rules
    strategy: str
    field: str
    seed: int
    playouts: int
    arguments: Sequence[str] | None  # The command's, or None if a strategy is a Python object.
    regret: NDArray[np.float64]
    decisions: NDArray[np.int64]
    costliest: Sequence[Mistake]
    homes_left: Mapping[str, Sequence[Rules]]  # By spec: other rules that it was trained under.

    @property
    def warnings(self) -> list[str]:
        return warnings_of_homes(self.homes_left)

    @property
    def games(self) -> int:
        return len(self.regret) * self.rules.games_per_set

    @property
    def command(self) -> str:
        return how_to_repeat(self.arguments, self.games, self.seed)

    def figures(self, level: float) -> Figures:
        figures = Figures(len(self.regret), level)
        self._add_regret(figures, slice(len(KINDS)))
        for column, situation in enumerate(SITUATIONS):
            self._add_regret(figures, slice(column, column + 1), situation=situation)
        return figures

    def _add_regret(self, figures: Figures, columns: slice, **by: str) -> None:
        by_set = self.regret[:, columns].sum(axis=1)
        tally = Tally({"regret": by_set}, len(by_set))
        spread = max(self.rules.points) - min(self.rules.points)
        differing = DifferingBlocks(count_differing(by_set), -spread, spread)
        arises = self.decisions[:, columns].any()
        mean = tally["regret"] / self.games
        figures.paired("regret", mean, self.games, differing if arises else None, **by)

    def page(self, level: float, lang: str) -> Page:
        figures, language = self.figures(level), find_language(lang)
        with in_language(language):
            sample = tr(
                "{games:,} games in {sets:,} sets, seed {seed}",
                games=self.games,
                sets=figures.units,
                seed=self.seed,
            )
            players = tr("{strategy} against {field}", strategy=self.strategy, field=self.field)
            judging = tr(
                "At each decision master chooses too, by {playouts:,} play-outs, from what the "
                "player could see. Where the two differ, both choices are played out by expert on "
                "other deals. Regret is the difference in points, with those that the place leads "
                "to later in the set. The judge has faults too, so the true loss is likely larger.",
                playouts=self.playouts,
            )
            return Page(
                title=tr("Where {strategy} loses points", strategy=self.strategy),
                setting=[
                    *rules_lines(self.rules),
                    (tr("Players"), players),
                    (tr("Sample"), sample),
                ],
                sections=[self._situations(figures), *self._costliest()],
                method=[judging, interval_method(f"{figures.level * 100:g}%")],
                command=self.command,
                language=language,
                warnings=self.warnings,
                seed=self.seed,
            )

    def _situations(self, figures: Figures) -> Section:
        regret = {name: figures.one("regret", situation=name) for name in SITUATIONS}
        per_game = dict(zip(SITUATIONS, self.decisions.sum(axis=0) / self.games, strict=True))

        def table(heading: str, labels: dict[str, str]) -> TextTable:
            rows = [
                (
                    f"{tr(label)} ({name})",
                    f"{per_game[name]:.1f}",
                    table_cell(regret[name], "number"),
                )
                for name, label in labels.items()
            ]
            return TextTable((heading, tr("Decisions a game"), tr("Points lost a game")), rows)

        bars = {tr(label): regret[name] for name, label in SITUATIONS.items()}
        return Section(
            tr("Regret"),
            tr(
                "{strategy} loses {regret} points a game against the judge's choices.",
                strategy=self.strategy,
                regret=shown(figures.one("regret"), "number"),
            ),
            [table(tr("Kind of decision"), KINDS), table(tr("Stage of the game"), STAGES)],
            [IntervalChart("regret", tr("Points lost a game"), {self.strategy: bars}, "number", 0)],
        )

    def _costliest(self) -> list[Section]:
        rows = []
        for mistake in self.costliest:
            where = tr("Set {set}, game {game}", set=mistake.set, game=mistake.game)
            lines = [where, *(f"  {name}: {text}" for name, text in describe(mistake.seen))]
            rows.append(
                (
                    "\n".join(lines),
                    for_people(mistake.played),
                    for_people(mistake.better),
                    f"{mistake.regret:.1f}",
                )
            )
        section = Section(
            tr("The costliest decisions"),
            tr("Each was scored once more on new deals, so that luck does not inflate its cost."),
            [TextTable((tr("Position"), tr("Chosen"), tr("Better"), tr("Points lost")), rows)],
        )
        return [section] if rows else []
