"""The files that a report can be written to: a page, a spreadsheet, tables and charts."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Self

from daifugo.analysis.render import chart_files, latex, seals, spreadsheet
from daifugo.analysis.render.page import Page
from daifugo.analysis.stats.figures import Figure
from daifugo.sim.errors import DaifugoWarning, InputError, true_or_false
from daifugo.sim.files import user_path
from daifugo.sim.language import tr
from daifugo.sim.runner.outputs import already_exists, output_folder, output_path, save, save_beside

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Exports:
    """Where to write each form of a report, or None. `figures` is a folder, for the charts.

    Without `overwrite`, the only file that is replaced is an export that nobody has edited.
    """

    html: Path | None
    csv: Path | None
    latex: Path | None
    figures: Path | None
    overwrite: bool

    @classmethod
    def checked(
        cls,
        html: PathLike | None = None,
        csv: PathLike | None = None,
        latex: PathLike | None = None,
        figures: PathLike | None = None,
        *,
        overwrite: bool = False,
        run_folder: PathLike | None = None,
        command: str = "",
    ) -> Self:
        """Refuse bad paths before the work starts.

        `run_folder` is where the run is, or will be. `command` is the one that is about to play.
        """
        exports = cls(
            None if html is None else output_path(html, "--html"),
            None if csv is None else output_path(csv, "--csv"),
            None if latex is None else output_path(latex, "--latex"),
            None if figures is None else output_folder(figures, "--figures"),
            true_or_false("overwrite", overwrite),
        )
        exports._refuse_clashes(run_folder)
        charts = chart_files.possible_files(exports.figures, command) if exports.figures else []
        exports._refuse_others_files([exports.html, exports.csv, exports.latex, *charts])
        return exports

    def __bool__(self) -> bool:
        return any((self.html, self.csv, self.latex, self.figures))

    def check_charts(self, page: Page) -> None:
        """Refuse to replace a user's file with a chart, now that the charts' names are known."""
        if self.figures:
            stems = chart_files.stems(chart.name for chart in page.charts)
            names = [f"{stem}.{suffix}" for stem in stems for suffix in chart_files.FORMATS]
            self._refuse_others_files(self.figures / name for name in names)

    def write(
        self, page_in: Callable[[str], Page], lang: str, figures: Iterable[Figure]
    ) -> Iterator[Path]:
        """Write each file whole, and yield its path. `page_in` gives the page in a language."""
        page = page_in(lang)
        if self.html:
            from daifugo.analysis.render.webpage import page_html

            yield self._write(self.html, f"{page_html(page)}<!-- {seals.BLANK} -->\n".encode())
        if self.csv:  # It is the same in both languages.
            text = spreadsheet.figures_csv(figures, page if lang == "en" else page_in("en"))
            yield self._write(self.csv, text.encode(spreadsheet.ENCODING))
        if self.latex:
            yield self._write(self.latex, f"{latex.page_latex(page)}% {seals.BLANK}\n".encode())
        if self.figures:
            yield from self._write_charts(self.figures, page)

    def write_stored(
        self, page_in: Callable[[str], Page], lang: str, figures: Iterable[Figure]
    ) -> list[Path]:
        """Like `write`, for figures that a refusal would not lose: all files are written, or none."""
        if self.figures:
            self.check_charts(page_in(lang))
        return list(self.write(page_in, lang, figures))

    def _write_charts(self, folder: Path, page: Page) -> Iterator[Path]:
        from daifugo.analysis.render import plots

        if not page.charts:
            _note(tr("This report has no charts, so nothing is written to {path}.", path=folder))
        stems = chart_files.stems(chart.name for chart in page.charts)
        for chart, stem in zip(page.charts, stems, strict=True):
            canvas = plots.draw(chart)
            if missing := plots.missing_characters(canvas):
                _note(tr("The charts' fonts lack these characters: {text}", text=missing))
            for suffix in chart_files.FORMATS:
                data = plots.image(canvas, suffix, keywords=seals.BLANK)
                yield self._write(folder / f"{stem}.{suffix}", data)

    def _write(self, path: Path, unsealed: bytes) -> Path:
        """A user's file may have come while the games were played. It is kept, and ours goes beside."""
        data = seals.sealed(unsealed)
        if save(path, data, replace=self._may_replace(path)):
            return path
        _note(tr("{path} is not as daifugo wrote it, and has been kept.", path=path))
        return save_beside(path, data)

    def _may_replace(self, path: Path) -> bool:
        """An empty file, such as `mktemp` makes, has nothing to lose."""
        if not path.is_file():
            return False
        return self.overwrite or path.stat().st_size == 0 or seals.is_unedited_export(path)

    def _refuse_others_files(self, paths: Iterable[Path | None]) -> None:
        for path in paths:
            if path and path.exists() and not self._may_replace(path):
                output_path(path, "--figures")  # --overwrite would be no remedy for a folder.
                raise already_exists(path)

    def _refuse_clashes(self, run_folder: PathLike | None) -> None:
        """No file may be where another output, or the run, needs a file or a folder."""
        files = [path.resolve() for path in (self.html, self.csv, self.latex) if path]
        folders = [self.figures.resolve()] if self.figures else []
        clashes = [file for file, other in permutations(files, 2) if other.is_relative_to(file)]
        if run_folder is not None:
            run = Path(os.path.realpath(user_path(run_folder)))
            for own in (run / "manifest.json", run / "games", run / "weights"):
                clashes += [path for path in files + folders if path.is_relative_to(own)]
            folders.append(run)
        clashes += [file for file in files for folder in folders if folder.is_relative_to(file)]
        if clashes:
            raise InputError(
                tr(
                    "Cannot write {path}: the run or another output needs that name.",
                    path=clashes[0],
                )
            )


def _note(message: str) -> None:
    warnings.warn(message, DaifugoWarning, stacklevel=1)
