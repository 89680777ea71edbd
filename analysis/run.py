"""A stored run, read lazily."""

import importlib
import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from daifugo.sim.errors import DaifugoWarning, InputError, unknown
from daifugo.sim.files import user_path
from daifugo.sim.runner.folder import SURPLUS, RunFolder
from daifugo.sim.runner.parts import DamagedPartError, part_name
from daifugo.sim.runner.run import Outcome
from daifugo.sim.runner.threads import in_order, usable_cores

if TYPE_CHECKING:  # Playing a run needs none of these, and they are slow to import.
    import pandas as pd
    from matplotlib.figure import Figure as Canvas

    from daifugo.analysis.base import Analysis, Tallies
    from daifugo.analysis.figures import Figures
    from daifugo.analysis.render.page import Page

_ANALYSES = {
    "simulate": "overview.Overview",
    "study exchange": "studies.exchange.Exchange",
    "study first-player": "studies.first_player.FirstPlayer",
    "study miyako-ochi": "studies.miyako_ochi.MiyakoOchi",
    "compare": "studies.compare.Comparison",
    "sweep": "studies.sweep.Sweep",
    "casino baccarat": "casino.reports.Baccarat",
    "casino double-up": "casino.reports.DoubleUp",
    "casino blackjack": "casino.reports.Blackjack",
}
MAX_NAMED = 5
MAX_READERS = 4  # Each holds a part and its features in memory.


class Run:
    """A run's folder. Nothing but the manifest is read until it is asked for."""

    def __init__(self, folder: RunFolder, outcome: Outcome | None = None) -> None:
        if folder.manifest["kind"] not in _ANALYSES:
            raise InputError(
                f"{folder.path} holds a run of the kind {folder.manifest['kind']!r}, which this "
                "daifugo does not know. Upgrade daifugo to open it."
            )
        self._folder, self._outcome = folder, outcome
        self._tallied: tuple[list[int], Tallies] | None = None

    def __repr__(self) -> str:
        manifest = self._folder.manifest
        return f"<Run {manifest['kind']} of {manifest['games']:,} games in {str(self.path)!r}>"

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def finished(self) -> bool:
        """Whether every part is there. Reading one also checks it."""
        return not self._missing()

    @property
    def manifest(self) -> dict[str, Any]:
        """All that decided the run: every rule, the strategies, the seed and the versions."""
        return self._folder.manifest.as_json()

    def games(self, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """A row for each game, as it is stored. All of it is read into memory."""
        return _frame(pa.concat_tables(self._tables(columns)))

    def iter_games(self, columns: Sequence[str] | None = None) -> Iterator["pd.DataFrame"]:
        """`games()`, a part at a time. No set is split between parts."""
        return map(_frame, self._tables(columns))

    def players(self) -> "pd.DataFrame":
        """A row for each player in each game, with strategy, previous place and points."""
        import pandas as pd

        return pd.concat(self.iter_players(), ignore_index=True)

    def iter_players(self) -> Iterator["pd.DataFrame"]:
        """`players()`, a part at a time."""
        from daifugo.analysis.players import players_frame

        if "arms" not in self._folder.manifest:
            raise InputError(f"{self.path} is not a run of Daifugo. games() has its rounds.")
        return (players_frame(table, self._folder.manifest) for table in self._tables(None))

    def report(self, level: float = 0.95) -> "pd.DataFrame":
        """A row for each figure, with its interval. The parts are streamed, not held.

        The frame's `attrs` have the `seed`, and the `command` that repeats the run.
        """
        frame = self._figures(level).frame()
        frame.attrs.update(seed=self._folder.manifest["seed"], command=self._folder.command("DIR"))
        return frame

    def text(self, level: float = 0.95, lang: str = "en") -> str:
        """The report as the command prints it."""
        from daifugo.analysis.render.terminal import page_text

        return page_text(self._page(level, lang))

    def html(self, level: float = 0.95, lang: str = "en") -> str:
        """The report as one self-contained page, with its charts."""
        from daifugo.analysis.render.webpage import page_html

        return page_html(self._page(level, lang))

    def plots(self, level: float = 0.95, lang: str = "en") -> dict[str, "Canvas"]:
        """The page's charts by name, as matplotlib figures."""
        from daifugo.analysis.render.plots import draw

        sections = self._page(level, lang).sections
        return {chart.name: draw(chart) for section in sections for chart in section.charts}

    def _tables(self, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        columns = [columns] if isinstance(columns, str) else columns
        for part in self._parts():
            table = self._read(part, columns)
            for name in set(columns or ()) - set(table.column_names):
                raise unknown("column", name, self._folder.read_part(part).column_names)
            yield table

    def _missing(self) -> list[int]:
        """The first few. A run that has barely begun may lack millions."""
        stored = set(self._folder.stored_parts())
        return list(
            islice((part for part in self._folder.parts if part not in stored), MAX_NAMED + 1)
        )

    def _say_if_unfinished(self) -> None:
        if missing := self._missing():
            names = ", ".join(map(part_name, missing[:MAX_NAMED]))
            lacking = len(self._folder.parts) - len(self._folder.stored_parts())
            more = f" and {lacking - MAX_NAMED:,} more" * (lacking > MAX_NAMED)
            self._warn(f"it lacks {names}{more}")
        if surplus := self._folder.surplus_parts():
            warnings.warn(
                f"{self.path} has {', '.join(map(part_name, surplus[:MAX_NAMED]))} past the end "
                "of its run. Such parts are left out here, but other programs would read them. "
                f"To move them to {self.path / SURPLUS}: {self._folder.resume_command()}",
                DaifugoWarning,
                stacklevel=1,
            )

    def _warn(self, why: str) -> None:
        warnings.warn(
            f"{self.path} is unfinished: {why}. {self._remedy}", DaifugoWarning, stacklevel=1
        )

    @property
    def _remedy(self) -> str:
        return f"To make it whole: {self._folder.resume_command()}"

    def _parts(self) -> list[int]:
        stored = self._folder.stored_parts()
        if not stored:
            raise InputError(f"{self.path} is unfinished, and has no games yet. {self._remedy}")
        self._say_if_unfinished()
        return stored

    def _read(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        folder = self._folder
        try:
            table = folder.read_part(part, columns)
        except DamagedPartError as error:
            faults = folder.damage()[:MAX_NAMED]
            raise DamagedPartError(
                " ".join([*dict.fromkeys([str(error), *faults]), self._remedy])
            ) from None
        if (
            table.num_columns
            and len(table) < len(folder.blocks_of(part)) * folder.manifest["rows_per_block"]
        ):
            self._warn(f"{part_name(part)} is as it was before the run was extended")
        return table

    @property
    def _analysis(self) -> "Analysis":
        module, _, name = _ANALYSES[self._folder.manifest["kind"]].rpartition(".")
        kind: type[Analysis] = getattr(importlib.import_module(f"daifugo.analysis.{module}"), name)
        try:
            return kind(self._folder.manifest)
        except (KeyError, TypeError, IndexError) as error:
            raise InputError(f"The manifest in {self.path} is damaged: {error!r}.") from None

    def _tallies(self, analysis: "Analysis") -> "Tallies":
        from daifugo.analysis.base import merge

        def tally(part: int) -> "Tallies":
            return analysis.tally(self._read(part, analysis.columns))

        parts = self._parts()
        stamps = [(self._folder.games / part_name(part)).stat().st_mtime_ns for part in parts]
        if self._tallied is None or self._tallied[0] != stamps:
            workers = self._outcome.workers if self._outcome else usable_cores()
            tallies: Tallies = {}
            for more in in_order(tally, parts, max(min(workers, MAX_READERS), 1)):
                merge(tallies, more)
            self._tallied = stamps, tallies
        return self._tallied[1]

    def _figures(self, level: float) -> "Figures":
        from daifugo.analysis.figures import check_level

        check_level(level)
        analysis = self._analysis
        figures = analysis.all_figures(self._tallies(analysis), level)
        if figures.units == 1:
            message = "One set gives no intervals. Play more games."
            warnings.warn(message, DaifugoWarning, stacklevel=3)
        return figures

    def _page(self, level: float, lang: str) -> "Page":
        from daifugo.analysis.render.page import Page
        from daifugo.analysis.render.words import Words

        say, analysis, figures = Words(lang), self._analysis, self._figures(level)
        blocks = self._folder.manifest["blocks"]
        share = f"{figures.units * 1000 // blocks / 10:g}%"
        return Page(
            analysis.title(say),
            analysis.setting(figures.units, say),
            analysis.sections(figures, say),
            analysis.method(f"{level * 100:g}%", say),
            self._folder.command("DIR"),
            say,
            [
                say(
                    f"This run is unfinished: {share} of it is here.",
                    f"この実行は未完了です（{share}）。",
                )
            ]
            * (figures.units < blocks),
        )


def _frame(table: pa.Table) -> "pd.DataFrame":
    frame: pd.DataFrame = table.to_pandas()
    return frame


def load(path: str | os.PathLike[str]) -> Run:
    """Open a stored run. This runs no code from it."""
    run = Run(RunFolder.open(user_path(path)))
    run._say_if_unfinished()
    return run
