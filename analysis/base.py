"""What every kind of run's analysis has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from daifugo.analysis.games.columns import stored_columns
from daifugo.analysis.games.sets import Blocks, Sets, lineup_text
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.render.page import Page, Section
from daifugo.analysis.render.rule_names import rules_lines
from daifugo.analysis.stats.estimates import Measurements, Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.strategy_reports.clients import REFUSED, add_refusals, refusal_lines
from daifugo.analysis.strategy_reports.training import (
    away_warnings,
    training_lines,
    training_method,
)
from daifugo.sim.language import in_language, tr
from daifugo.sim.rules.spelling import find_language
from daifugo.sim.runner.manifest import SHEET, Manifest, ManifestArm

Tallies = dict[Hashable, Tally]


def merge(tallies: Tallies, more: Tallies) -> None:
    """Add `more` into `tallies`, key by key."""
    for key, tally in more.items():
        if key in tallies:
            tallies[key].merge(tally)
        else:
            tallies[key] = tally


class Provenance(NamedTuple):
    """The words of a page that need the run's folder, which may be gone when the page is made."""

    command: str  # It repeats the run.
    warnings: list[str]


class Analysis(ABC):
    """The three steps from a stored run to its report.

    1. `tally` reduces each part of the run to sums, and `merge` adds the parts together.
    2. `add_figures` turns the sums into estimates with confidence intervals.
    3. `title`, `setting`, `sections` and `method` put those into words, and `page` joins them.
    """

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @property
    def stops_early(self) -> bool:
        """Whether the sample size depends on the results, which calls for confidence sequences."""
        return False

    def second_pass(self, tallies: Tallies) -> Callable[[pa.Table], Tallies] | None:
        """What tallies each part once more, if some figure's variance needs the whole run's means."""
        return None

    def all_figures(self, tallies: Tallies, level: float) -> Figures:
        units = next(iter(tallies.values())).units  # Every tally covers the same blocks.
        figures = Figures(units, level, self.stops_early)
        self.add_figures(figures, tallies)
        if REFUSED in tallies:
            add_refusals(figures, self.manifest, tallies[REFUSED])
        return figures

    def warnings(self, tallies: Tallies) -> list[str]:
        """What a reader must know before using any figure. Every form of the report gives these."""
        has_one_unit = next(iter(tallies.values())).units == 1
        too_few = [tr("One set gives no intervals. Play more games.")] if has_one_unit else []
        return too_few + away_warnings(self.manifest)

    def page(self, figures: Figures, provenance: Mapping[str, Provenance], lang: str) -> Page:
        """The report in the language `lang`. `provenance` has an entry for each language."""
        language = find_language(lang)
        with in_language(language):
            return Page(
                title=self.title(),
                setting=self.setting(figures.units) + refusal_lines(figures),
                sections=self.sections(figures),
                method=self.method(f"{figures.level * 100:g}%") + training_method(self.manifest),
                command=provenance[language].command,
                language=language,
                warnings=provenance[language].warnings,
                seed=None if self.manifest.kind == SHEET else self.manifest.seed,
            )

    @property
    @abstractmethod
    def columns(self) -> list[str] | None:
        """The stored columns that `tally` may read, or None for all of them."""

    @abstractmethod
    def tally(self, table: pa.Table) -> Tallies: ...

    @abstractmethod
    def add_figures(self, figures: Figures, tallies: Tallies) -> None: ...

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def setting(self, units: int) -> list[tuple[str, str]]:
        """The rules, players and sample that the figures hold for, as names with values."""

    @abstractmethod
    def sections(self, figures: Figures) -> list[Section]: ...

    @abstractmethod
    def method(self, level: str) -> list[str]:
        """A few sentences on how the figures were made. `level` is text, such as "95%"."""


class SetsAnalysis(Analysis):
    """The analysis of a run of Daifugo."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(manifest)
        self.rules = manifest.base_rules
        self.arms = manifest.arms
        self.design = manifest.design

    @abstractmethod
    def metrics(self) -> Iterable[Metric]:
        """What it measures. Only the stored columns that these need are read."""

    @cached_property
    def columns(self) -> list[str]:
        for_trainings = ["set"] if self.manifest.trainings > 1 else []
        terms = [term for metric in self.metrics() for term in metric.terms]
        return [*for_trainings, *stored_columns(terms)]

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        """Measure each block, and return the measurements in groups. By default, in the first arm.

        Each group becomes one tally, so a figure can combine only measurements of one group.
        """
        return measure_metrics(self.metrics(), blocks[0])

    def tally(self, table: pa.Table) -> Tallies:
        blocks = Blocks(table, self.manifest)
        groups = self.measure(blocks)
        return {key: Tally(group, len(blocks), blocks.trainings) for key, group in groups.items()}

    def players(self) -> str:
        return lineup_text(self.arms[0].lineup)

    def varied_options(self) -> set[str]:
        """The options for which the report as a whole has no one value."""
        return set()

    def rules_lines(self) -> list[tuple[str, str]]:
        return rules_lines(self.rules, self.varied_options())

    def setting(self, units: int) -> list[tuple[str, str]]:
        games, seed = units * self.manifest.rows_per_block, self.manifest.seed
        if len(self.arms) == 1:
            sample = tr(
                "{games:,} games in {sets:,} sets, seed {seed}", games=games, sets=units, seed=seed
            )
        else:
            ways = len(self.arms)
            sample = tr(
                "{sets:,} sets, each played {ways} ways ({games:,} games), seed {seed}",
                sets=units,
                ways=ways,
                games=games,
                seed=seed,
            )
        return [
            *self.rules_lines(),
            (tr("Players"), self.players()),
            *training_lines(self.manifest),
            (tr("Sample"), sample),
        ]


def measure_metrics(metrics: Iterable[Metric], sets: Sets) -> dict[Any, Measurements]:
    """Measure one arm. Each metric is a group of its own, which saves the moments between them."""
    return {metric.key: metric.sums(sets).keyed() for metric in metrics}


def add_metrics(
    figures: Figures, metrics: Iterable[Metric], tallies: Tallies, arm: ManifestArm
) -> None:
    """Add the figures of metrics that `measure_metrics` measured in this arm."""
    for metric in metrics:
        sums = Sums.from_tally(tallies[metric.key])
        metric.add_figure(figures, sums, arm.rules, is_exact=metric.is_exact(arm))


def interval_method(level: str) -> str:
    return tr(
        "Brackets hold {level} intervals. Games in a set are not independent, so the "
        "unit is the set.",
        level=level,
    )
