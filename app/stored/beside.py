"""`report --beside`: a score sheet's figures, each with that of a simulation under the same rules."""

from functools import cached_property

from daifugo.analysis.base import Analysis
from daifugo.analysis.games.sets import lineup_text
from daifugo.analysis.reader import RunReader
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.summaries.sheet import PlacesReport, SheetReport, Simulation
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.runner.commands import command_line
from daifugo.sim.runner.manifest import SHEET
from daifugo.sim.runner.run import run_job
from daifugo.stored.exchanges import ExchangeReader
from daifugo.strategies.api.lookup import StrategyLike, find

GAMES, SEED = 100_000, 0
MICROSECONDS = 30_000_000  # A slow strategy plays only as many games as take about this long.
FEWEST_SETS = 100


class _PlacesReader(RunReader):
    def analysis(self) -> Analysis:
        return PlacesReport(self.folder.manifest)


class BesideReader(ExchangeReader):
    def __init__(self, sheet: RunReader, strategy: StrategyLike) -> None:
        super().__init__(sheet.folder)
        if self.folder.manifest.kind != SHEET:
            raise InputError(
                tr(
                    "--beside is for an imported score sheet, and {path} is a simulation.",
                    path=self.folder.path,
                )
            )
        self._player, self._level = find(strategy), 0.95

    @cached_property
    def _simulated(self) -> RunReader:
        rules = self.folder.manifest.base_rules
        rules = rules.model_copy(update={"games_per_set": max(rules.games_per_set, 2)})
        batch = Batch(
            "simulate", rules, [Arm(rules, (self._player,) * rules.players)], record=False
        )
        affordable = max(int(MICROSECONDS / batch.microseconds_per_block), FEWEST_SETS)
        sets = min(GAMES // rules.games_per_set, affordable)
        return _PlacesReader(run_job(batch, [], sets * rules.games_per_set, seed=SEED).folder)

    def figures(self, level: float) -> Figures:
        self._level = level
        return super().figures(level)

    def analysis(self) -> Analysis:
        report, manifest = SheetReport(self.folder.manifest), self._simulated.folder.manifest
        sample = tr(
            "{players}, {games:,} games, seed {seed}",
            players=lineup_text(manifest.arms[0].lineup),
            games=manifest.games,
            seed=manifest.seed,
        )
        figures = list(self._simulated.figures(self._level))
        report.beside = Simulation(self._player.spec, figures, sample)
        return report

    def command(self, level: float) -> str:
        asking = command_line(["daifugo", "report", "DIR", "--beside", self._player.spec])
        return f"{super().command(level)}\n{asking}"
