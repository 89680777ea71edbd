"""`Run`, the public face of a stored run. analysis/reader.py reads it, and `Report` shows it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from daifugo.analysis.reader import RunReader
from daifugo.analysis.repeating import repeat_command
from daifugo.analysis.report import Report, with_report
from daifugo.sim.errors import true_or_false
from daifugo.sim.rules.spelling import find_language
from daifugo.stored.exchanges import EXCHANGED, ExchangeReader
from daifugo.stored.stored_sets import require_cards

if TYPE_CHECKING:  # Playing a run needs none of these here, and they are slow to import.
    import pandas as pd
    from matplotlib.figure import Figure as Canvas

    from daifugo.analysis.render.exports import PathLike
    from daifugo.analysis.stats.figures import Figures
    from daifugo.stored.stored_sets import SetsLike
    from daifugo.strategies.api.lookup import Lineup, StrategyLike


class Run:
    """A run's folder. Nothing but the manifest is read until it is asked for."""

    def __init__(self, reader: ExchangeReader) -> None:
        self._reader, self._folder = reader, reader.folder

    def __repr__(self) -> str:
        manifest = self._folder.manifest
        return f"<Run {manifest.kind} of {manifest.games:,} games in {str(self.path)!r}>"

    def _repr_html_(self) -> str | None:
        """A notebook shows the report, or the plain `repr` if there are no games yet."""
        return self._report(0.95)._repr_html_() if self._folder.stored_parts() else None

    def _report(self, level: float, lang: str = "en") -> Report:
        find_language(lang)  # A wrong language is refused before the run is read.
        figures = self._reader.figures(level)
        return Report(figures, self._reader.page_maker(figures))

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def finished(self) -> bool:
        """Whether every part is there. A part is checked for damage only when it is read."""
        return self._folder.finished

    @property
    def manifest(self) -> dict[str, Any]:
        """All that decided the run: every rule, the strategies, the seed and the versions."""
        return self._folder.manifest.as_json()

    def games(self, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """A row for each game, as it is stored. All of it is read into memory."""
        return _frame(pa.concat_tables(self._reader.tables(columns)))

    def iter_games(self, columns: Sequence[str] | None = None) -> Iterator["pd.DataFrame"]:
        """`games()`, a part at a time. No set is split between parts."""
        return map(_frame, self._reader.tables(columns))

    def players(self, hands: bool = False, *, strategy: "Lineup" = ()) -> "pd.DataFrame":
        """A row for each player in each game, with strategy, previous place and points.

        `hands` adds what each was dealt: `dealt_jokers`, `dealt_strength` and the like. If the run
        was recorded or can be replayed, it adds the exchange too: `gave`, `got`, `hand` and their
        counts. `strategy` is that of `replay`.
        """
        import pandas as pd

        return pd.concat(self.iter_players(hands, strategy=strategy), ignore_index=True)

    def iter_players(
        self, hands: bool = False, *, strategy: "Lineup" = ()
    ) -> Iterator["pd.DataFrame"]:
        """`players()`, a part at a time."""
        from daifugo.analysis.games.players import players_frame, stored_for_players

        reader, manifest = self._reader.naming(strategy), self._folder.manifest
        reader.check_has_sets()
        columns = stored_for_players(manifest)
        if true_or_false("hands", hands):
            require_cards(self._folder)
            columns += EXCHANGED if strategy or reader.knows_exchanges else []
        tables = (reader.read_part(part, columns) for part in reader.stored_parts())
        return (players_frame(table, manifest, hands) for table in tables)

    def estimate(
        self,
        value: str,
        by: str | Sequence[str] = (),
        where: str | None = None,
        level: float = 0.95,
        *,
        strategy: "Lineup" = (),
    ) -> "pd.DataFrame":
        """The mean of a column or expression over players' games, with its interval over sets.

        There is a row for each group of `by`, as in `estimate("place == 1", by="dealt_jokers")`.
        Rows with a missing value are left out, and the parts are streamed. The result is
        descriptive: a gap between groups is not the effect of what they are grouped by.
        `strategy` is that of `replay`, for a question about the exchange.
        """
        from daifugo.analysis.summaries.questions import AnswerReader

        reader = AnswerReader(self._reader.naming(strategy), value, () if by is None else by, where)
        figures = reader.figures(level)
        frame = figures.frame().drop(columns=["metric", "by"]).infer_objects()
        return _with_source(frame, figures, reader)

    def turns(self, sets: "SetsLike | None" = None, *, strategy: "Lineup" = ()) -> "pd.DataFrame":
        """A row for each turn of these sets, or of all. More than 10 million turns are refused.

        `sets` and `strategy` are those of `replay`: a run without stored turns is played again.
        """
        from daifugo.stored.turns import all_turns

        return all_turns(self._reader, sets, strategy)

    def iter_turns(
        self, sets: "SetsLike | None" = None, *, strategy: "Lineup" = ()
    ) -> Iterator["pd.DataFrame"]:
        """`turns()`, a few whole sets at a time, and with no limit."""
        from daifugo.stored.turns import iter_turns

        return iter_turns(self._reader, sets, strategy)

    def beside(self, strategy: "StrategyLike") -> "Run":
        """This score sheet, whose reports now put a simulation of its rules beside its figures."""
        from daifugo.stored.beside import BesideReader

        return Run(BesideReader(self._reader, strategy))

    def report(
        self, level: float = 0.95, *, beside: "StrategyLike | None" = None
    ) -> "pd.DataFrame":
        """A row for each figure, with its interval. The parts are streamed, not held.

        The frame's `attrs` have the `seed`, the `command` that repeats the run, and `warnings`.
        `beside` is short for `beside(...).report()`.
        """
        if beside is not None:
            return self.beside(beside).report(level)
        figures = self._reader.figures(level)
        return _with_source(figures.frame(), figures, self._reader)

    def text(self, level: float = 0.95, lang: str = "en") -> str:
        """The report as the command prints it."""
        return self._report(level, lang).text(lang)

    def html(self, level: float = 0.95, lang: str = "en") -> str:
        """The report as one self-contained page, with its charts."""
        return self._report(level, lang).html(lang)

    def plots(self, level: float = 0.95, lang: str = "en") -> dict[str, "Canvas"]:
        """The page's charts by name, as matplotlib figures."""
        return self._report(level, lang).plots(lang)

    def export(
        self,
        *,
        html: "PathLike | None" = None,
        csv: "PathLike | None" = None,
        latex: "PathLike | None" = None,
        figures: "PathLike | None" = None,
        level: float = 0.95,
        lang: str = "en",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write what `--html`, `--csv`, `--latex` and `--figures` do, and give the files' paths."""
        from daifugo.analysis.render.exports import Exports

        # A bad path, or one among the run's own files, is refused before the run is read.
        Exports.checked(html, csv, latex, figures, overwrite=overwrite, run_folder=self.path)
        return self._report(level, lang).export(
            html=html, csv=csv, latex=latex, figures=figures, lang=lang, overwrite=overwrite
        )


def _with_source(frame: "pd.DataFrame", figures: "Figures", reader: RunReader) -> "pd.DataFrame":
    """The frame of these figures, with what they rest on in its `attrs`, and with their report."""
    manifest = reader.folder.manifest
    frame.attrs.update(
        seed=manifest.seed, command=repeat_command(manifest), warnings=reader.warnings(figures)
    )
    return with_report(frame, figures, reader.page_maker(figures))


def _frame(table: pa.Table) -> "pd.DataFrame":
    frame: pd.DataFrame = table.to_pandas()
    return frame


def load(path: str | os.PathLike[str]) -> Run:
    """Open a stored run. This runs no code from it."""
    return Run(ExchangeReader.open(path))


def reader_of(run: Run | str | os.PathLike[str]) -> ExchangeReader:
    """The reader behind a `Run`, or a new one for a run's folder."""
    return run._reader if isinstance(run, Run) else ExchangeReader.open(run)
