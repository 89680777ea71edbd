"""What every kind of run's analysis has in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import pyarrow as pa

from daifugo.analysis.estimates import Features, Tally
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.names import (
    rules_text,
)
from daifugo.analysis.render.page import Section
from daifugo.analysis.sets import Blocks, lineup_text
from daifugo.sim.engine.events import EVENTS
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner.manifest import Manifest

Tallies = dict[Hashable, Tally]


def merge(tallies: Tallies, more: Tallies) -> None:
    for key, tally in more.items():
        if tallies.setdefault(key, tally) is not tally:
            tallies[key].merge(tally)


class Analysis(ABC):
    """From a run's parts to tallies, from tallies to figures, and from figures to words."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @property
    def stops_early(self) -> bool:
        """Whether the sample size depends on the results, which ordinary intervals cannot bear."""
        return False

    def all_figures(self, tallies: Tallies, level: float) -> Figures:
        figures = Figures(next(iter(tallies.values())).units, level, self.stops_early)
        self.figures(figures, tallies)
        return figures

    @property
    @abstractmethod
    def columns(self) -> list[str] | None:
        """The stored columns that it may read; None for all."""

    @abstractmethod
    def tally(self, table: pa.Table) -> Tallies: ...

    @abstractmethod
    def figures(self, out: Figures, tallies: Tallies) -> None: ...

    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def setting(self, units: int) -> list[tuple[str, str]]:
        """What the figures hold for."""

    @abstractmethod
    def sections(self, figures: Figures) -> list[Section]: ...

    @abstractmethod
    def method(self, level: str) -> list[str]:
        """In two lines."""


class SetsAnalysis(Analysis):
    """The analysis of a run of Daifugo."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(manifest)
        self.rules = manifest.base_rules
        self.arms = manifest.arms
        self.design = manifest.design

    @cached_property
    def columns(self) -> list[str]:
        own = [f"{name}_{n}" for name in ("seat", "place", "finish") for n in range(MAX_PLAYERS)]
        return ["turns", "leader", "toppled_by", *own, *(f"{e.name}_count" for e in EVENTS)]

    @abstractmethod
    def features(self, blocks: Blocks) -> Mapping[Any, Features]:
        """Groups of features. Only those of one group can meet in a figure."""

    def tally(self, table: pa.Table) -> Tallies:
        blocks = Blocks(table, self.arms)
        return {key: Tally(group, len(blocks)) for key, group in self.features(blocks).items()}

    def players(self) -> str:
        return lineup_text(self.arms[0].lineup)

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
            (tr("Rules"), rules_text(self.rules)),
            (tr("Players"), self.players()),
            (tr("Sample"), sample),
        ]


def interval_method(level: str) -> str:
    return tr(
        "Brackets hold {level} intervals. Games in a set are not independent, so the "
        "unit is the set.",
        level=level,
    )
