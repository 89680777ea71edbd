"""Reading a stored run: its parts, and the tallies, figures and page that are made from them."""

import importlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from daifugo.analysis.repeating import repeat_command
from daifugo.sim.errors import DaifugoWarning, InputError, unknown
from daifugo.sim.files import user_path
from daifugo.sim.language import LANGUAGES, in_language, tr
from daifugo.sim.rules.spelling import find_language
from daifugo.sim.runner.folder import SURPLUS, RunFolder
from daifugo.sim.runner.manifest import SHEET, TOURNAMENT
from daifugo.sim.runner.parts import DamagedPartError, part_name
from daifugo.sim.runner.threads import in_order, usable_cores

if TYPE_CHECKING:  # Playing a run needs none of these, and they are slow to import.
    from daifugo.analysis.base import Analysis, Tallies
    from daifugo.analysis.render.page import Page
    from daifugo.analysis.stats.figures import Figures

# The class, within daifugo.analysis, that analyses each kind of run.
_ANALYSES = {
    "simulate": "summaries.overview.Overview",
    "study exchange": "studies.exchange.Exchange",
    "study event": "studies.event.EventStudy",
    TOURNAMENT: "studies.tournament.TournamentStudy",
    SHEET: "summaries.sheet.SheetReport",
    "study first-player": "studies.first_player.FirstPlayer",
    "study miyako-ochi": "studies.miyako_ochi.MiyakoOchi",
    "study skill": "studies.skill_study.SkillStudy",
    "compare": "studies.compare.Comparison",
    "sweep": "studies.sweep.Sweep",
    "casino baccarat": "summaries.casino.Baccarat",
    "casino double-up": "summaries.casino.DoubleUp",
    "casino blackjack": "summaries.casino.Blackjack",
}
MAX_PARTS_NAMED = 5  # A message names no more parts than this.
MAX_READING_THREADS = 4  # Each thread holds a part and its features in memory.


class RunReader:
    """What the commands and `Run` read a run through. `workers` limits the threads that it uses."""

    _counts_refusals = True

    def __init__(self, folder: RunFolder, workers: int | None = None) -> None:
        if folder.manifest.kind not in _ANALYSES:
            raise InputError(
                tr(
                    "{path} holds a run of the kind {kind!r}, which this daifugo does not know. "
                    "Upgrade daifugo to open it.",
                    path=folder.path,
                    kind=folder.manifest.kind,
                )
            )
        self.folder = folder
        self._workers = workers
        # The tallies are kept with the parts' modification times, which show when they are stale.
        self._cached_tallies: tuple[list[int], Tallies] | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open the run in a folder, with a warning if it is unfinished."""
        reader = cls(RunFolder.open(user_path(path)))
        reader._warn_of_missing_or_surplus_parts()
        return reader

    def check_has_sets(self) -> None:
        """Refuse a casino run, which has no players, and an event, whose tables change."""
        manifest, path = self.folder.manifest, self.folder.path
        if not manifest.arms:
            raise InputError(
                tr("{path} is not a run of Daifugo. games() has its rounds.", path=path)
            )
        if manifest.kind == TOURNAMENT:
            raise InputError(
                tr("{path} is an event over several tables. games() has its places.", path=path)
            )

    def tables(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """Each stored part in order, with the given columns or else all of them."""
        columns = [columns] if isinstance(columns, str) else columns
        for part in self.stored_parts():
            table = self.read_part(part, columns)
            for name in set(columns or ()) - set(table.column_names):
                raise unknown(tr("column"), name, self.folder.read_part(part).column_names)
            yield table

    def read_part(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        """One part. If it is damaged, the error also names other damaged parts and the remedy."""
        folder = self.folder
        try:
            table = folder.read_part(part, columns)
        except DamagedPartError as error:
            faults = dict.fromkeys([str(error), *folder.damage()[:MAX_PARTS_NAMED]])
            raise DamagedPartError(" ".join([*faults, self._remedy()])) from None
        expected_rows = len(folder.blocks_of(part)) * folder.manifest.rows_per_block
        if table.num_columns and len(table) < expected_rows:
            self._warn_unfinished(
                tr("{part} is as it was before the run was extended", part=part_name(part))
            )
        return table

    def analysis(self) -> "Analysis":
        manifest = self.folder.manifest
        module_name, _, class_name = _ANALYSES[manifest.kind].rpartition(".")
        module = importlib.import_module(f"daifugo.analysis.{module_name}")
        analysis_class: type[Analysis] = getattr(module, class_name)
        try:
            return analysis_class(manifest)
        except (KeyError, TypeError, IndexError) as error:
            raise InputError(
                tr(
                    "The manifest in {path} is damaged: {error!r}.",
                    path=self.folder.path,
                    error=error,
                )
            ) from None

    def figures(self, level: float) -> "Figures":
        """Every figure of the run, with confidence intervals at `level`."""
        from daifugo.analysis.stats.figures import check_level

        check_level(level)
        analysis = self.analysis()
        tallies = self._tallies(analysis)
        figures = analysis.all_figures(tallies, level)
        for message in analysis.warnings(tallies):
            warnings.warn(message, DaifugoWarning, stacklevel=3)
        return figures

    def warnings(self, figures: "Figures") -> list[str]:
        """The warnings of the figures that were last given. Reading them has already issued each."""
        assert self._cached_tallies
        found = self.analysis().warnings(self._cached_tallies[1])
        finished_share = figures.units / self.folder.manifest.blocks
        is_whole = finished_share >= 1 or self.folder.manifest.kind == SHEET
        return found if is_whole else [_unfinished_warning(finished_share), *found]

    def page(self, level: float, lang: str) -> "Page":
        """The report, ready to be shown in a terminal or as HTML."""
        language = find_language(lang)  # A wrong language is refused before the run is read.
        return self.page_maker(self.figures(level))(language)

    def page_maker(self, figures: "Figures") -> Callable[[str], "Page"]:
        """A function from a language to the page. It still works once the folder is gone."""
        from daifugo.analysis.base import Provenance

        provenance = {}
        for language in LANGUAGES:
            with in_language(language):
                command = self.command(figures.level)
                provenance[language] = Provenance(command, self.warnings(figures))
        return partial(self.analysis().page, figures, provenance)

    def command(self, level: float) -> str:
        """What to type to get the page's figures again."""
        return repeat_command(self.folder.manifest)

    def _tallies(self, analysis: "Analysis") -> "Tallies":
        from daifugo.analysis.base import merge
        from daifugo.analysis.games.sets import even_pieces
        from daifugo.analysis.strategy_reports.clients import (
            REFUSED_COLUMNS,
            clients_of,
            tally_refusals,
        )

        def over_parts(tally: Callable[[pa.Table], Any], columns: list[str] | None) -> "Tallies":
            def tally_part(part: int) -> "Tallies":
                of_part: Tallies = {}
                for piece in even_pieces(self.read_part(part, columns), self.folder.manifest):
                    merge(of_part, tally(piece))
                return of_part

            workers = usable_cores() if self._workers is None else self._workers
            total: Tallies = {}
            for tallies in in_order(tally_part, parts, max(min(workers, MAX_READING_THREADS), 1)):
                merge(total, tallies)
            return total

        parts = self.stored_parts()
        modified = [(self.folder.games / part_name(part)).stat().st_mtime_ns for part in parts]
        if self._cached_tallies is None or self._cached_tallies[0] != modified:
            total = over_parts(analysis.tally, analysis.columns)
            if again := analysis.second_pass(total):
                total |= over_parts(again, analysis.columns)
            if self._counts_refusals and clients_of(self.folder.manifest):
                total |= over_parts(partial(tally_refusals, self.folder.manifest), REFUSED_COLUMNS)
            self._cached_tallies = modified, total
        return self._cached_tallies[1]

    def stored_parts(self) -> list[int]:
        """The parts that are there, with a warning if the run lacks some."""
        stored = self.folder.stored_parts()
        if not stored:
            raise InputError(
                tr(
                    "{path} is unfinished, and has no games yet. {remedy}",
                    path=self.folder.path,
                    remedy=self._remedy(),
                )
            )
        self._warn_of_missing_or_surplus_parts()
        return stored

    def _warn_of_missing_or_surplus_parts(self) -> None:
        folder = self.folder
        stored = set(folder.stored_parts())
        if missing_count := len(folder.parts) - len(stored):
            # A run that has barely begun may lack millions of parts, so they are not all listed.
            missing = (part for part in folder.parts if part not in stored)
            names = ", ".join(map(part_name, islice(missing, MAX_PARTS_NAMED)))
            unnamed = missing_count - MAX_PARTS_NAMED
            if unnamed > 0:
                reason = tr("it lacks {parts} and {count:,} more", parts=names, count=unnamed)
            else:
                reason = tr("it lacks {parts}", parts=names)
            self._warn_unfinished(reason)
        if surplus := folder.surplus_parts():
            message = tr(
                "{path} has {parts} past the end of its run. Such parts are left out here, but "
                "other programs would read them. To move them to {surplus}: {command}",
                path=folder.path,
                parts=", ".join(map(part_name, surplus[:MAX_PARTS_NAMED])),
                surplus=folder.path / SURPLUS,
                command=folder.resume_command(),
            )
            warnings.warn(message, DaifugoWarning, stacklevel=1)

    def _warn_unfinished(self, reason: str) -> None:
        message = tr(
            "{path} is unfinished: {reason}. {remedy}",
            path=self.folder.path,
            reason=reason,
            remedy=self._remedy(),
        )
        warnings.warn(message, DaifugoWarning, stacklevel=1)

    def _remedy(self) -> str:
        return tr("To make it whole: {command}", command=self.folder.resume_command())


def _unfinished_warning(finished_share: float) -> str:
    # The share is rounded down, so that an unfinished run never shows 100%.
    thousandths = min(int(round(finished_share * 1000, 9)), 999)
    return tr("This run is unfinished: {percent:g}% of it is here.", percent=thousandths / 10)
