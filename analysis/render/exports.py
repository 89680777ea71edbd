"""The files that a report can be written to: a page, a spreadsheet, tables and charts."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, permutations
from pathlib import Path
from typing import Self

from daifugo.analysis.figures import Figure
from daifugo.analysis.render import latex, spreadsheet
from daifugo.analysis.render.page import Page
from daifugo.sim.errors import DaifugoWarning, InputError
from daifugo.sim.files import user_path
from daifugo.sim.language import tr
from daifugo.sim.runner.outputs import output_folder, output_path, save, save_beside

PathLike = str | os.PathLike[str]
MAX_STEM_LENGTH = 60  # Sixty characters of any script fit in a file's name.
_SEARCHED_BYTES = 2048  # Our files have their signature this near to their start or their end.


@dataclass(frozen=True)
class Exports:
    """Where to write each form of a report, or None. `figures` is a folder, for the charts."""

    html: Path | None
    csv: Path | None
    latex: Path | None
    figures: Path | None

    @classmethod
    def checked(
        cls,
        html: PathLike | None = None,
        csv: PathLike | None = None,
        latex: PathLike | None = None,
        figures: PathLike | None = None,
        run_folder: PathLike | None = None,
    ) -> Self:
        """Refuse bad paths before the work starts. `run_folder` is where the run is, or will be."""
        exports = cls(
            None if html is None else output_path(html, "--html"),
            None if csv is None else output_path(csv, "--csv"),
            None if latex is None else output_path(latex, "--latex"),
            None if figures is None else output_folder(figures, "--figures"),
        )
        exports._refuse_others_files()
        exports._refuse_clashes(run_folder)
        return exports

    def __bool__(self) -> bool:
        return any((self.html, self.csv, self.latex, self.figures))

    def write(self, page: Page, figures: Iterable[Figure]) -> Iterator[Path]:
        """Write each file whole, and yield its path. The CSV has `figures`; the rest show `page`."""
        if self.html:
            yield _write_page(self.html, page)
        if self.csv:
            data = spreadsheet.figures_csv(figures).encode(spreadsheet.ENCODING)
            yield _write(self.csv, data, spreadsheet.SIGNATURE)
        if self.latex:
            yield _write(self.latex, latex.page_latex(page).encode(), latex.SIGNATURE)
        if self.figures:
            yield from _write_charts(self.figures, page)

    def _refuse_others_files(self) -> None:
        page = self.html
        if page and page.suffix.lower() not in (".html", ".htm") and _is_not_our_page(page):
            raise InputError(tr("{path} exists, and is not a page. Name an .html file.", path=page))
        for flag, path, signature in (
            ("--csv", self.csv, spreadsheet.SIGNATURE),
            ("--latex", self.latex, latex.SIGNATURE),
        ):
            if path and _holds_something_else(path, signature):
                raise InputError(
                    tr(
                        "{path} exists, and was not written by {flag}. Name another file, or "
                        "remove that one.",
                        path=path,
                        flag=flag,
                    )
                )

    def _refuse_clashes(self, run_folder: PathLike | None) -> None:
        """No file may be where another output, or the run, needs a file or a folder."""
        files = [path.resolve() for path in (self.html, self.csv, self.latex) if path]
        folders = [self.figures.resolve()] if self.figures else []
        clashes = [file for file, other in permutations(files, 2) if other.is_relative_to(file)]
        if run_folder is not None:
            run = Path(os.path.realpath(user_path(run_folder)))
            for own in (run / "manifest.json", run / "games"):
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


def _holds_something_else(path: Path, signature: bytes) -> bool:
    """Whether a file is there that is neither empty nor ours, as its signature would show."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises if it may not look.)
        return False
    try:
        with path.open("rb") as file:
            head = file.read(_SEARCHED_BYTES)
            file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
            return bool(head) and signature not in head + file.read()
    except OSError:
        return True


def _is_not_our_page(path: Path) -> bool:
    from daifugo.analysis.render.webpage import SECURITY_POLICY

    return _holds_something_else(path, SECURITY_POLICY.encode())


def _note(message: str) -> None:
    warnings.warn(message, DaifugoWarning, stacklevel=1)


def _write(path: Path, data: bytes, signature: bytes) -> Path:
    """Replace a file of ours. Any other file is kept, and ours goes beside it."""
    if not _holds_something_else(path, signature):
        save(path, data, replace=True)
        return path
    _note(tr("{path} was not written by daifugo, and has been kept.", path=path))
    return save_beside(path, data)


def _write_page(path: Path, page: Page) -> Path:
    from daifugo.analysis.render.webpage import page_html

    replaces_another = _is_not_our_page(output_path(path, "--html"))
    save(path, page_html(page).encode(), replace=True)
    if replaces_another:
        _note(tr("{path} was not one of daifugo's pages, and has been replaced.", path=path))
    return path


def _write_charts(folder: Path, page: Page) -> Iterator[Path]:
    from daifugo.analysis.render import plots

    if not page.charts:
        _note(tr("This report has no charts, so nothing is written to {path}.", path=folder))
    stems: set[str] = set()
    for chart in page.charts:
        stem = _file_stem(chart.name, stems)
        stems.add(stem)
        canvas = plots.draw(chart)
        if missing := plots.missing_characters(canvas):
            _note(tr("The charts' fonts lack these characters: {text}", text=missing))
        for file_format in ("pdf", "svg"):
            data = plots.image(canvas, file_format)
            yield _write(folder / f"{stem}.{file_format}", data, plots.CREATOR.encode())


def _file_stem(name: str, taken: set[str]) -> str:
    """A chart's name as a file's, fit for any system and for \\includegraphics."""
    stem = re.sub(r"\W+", "-", name.lower())[:MAX_STEM_LENGTH].strip("-") or "chart"
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(each for each in stems if each not in taken)
