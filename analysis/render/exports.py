"""The files that a report can be written to: a page, a spreadsheet, tables and charts.

Each file holds a checksum, which tells an export that nobody has edited from any other file. It is
a digest of the file as it is with `_BLANK` in the checksum's place. Filling it in keeps the file's
length, which a PDF's table of offsets needs.
"""

import csv
import hashlib
import io
import json
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, permutations
from pathlib import Path
from typing import Self

from daifugo.analysis.builtin_metrics import CHALLENGER_OUTCOMES, SWEEP_OUTCOMES
from daifugo.analysis.render import latex
from daifugo.analysis.render.page import Page
from daifugo.analysis.stats.figures import NUMBER_COLUMNS, Figures
from daifugo.sim.errors import DaifugoWarning, InputError, printable, true_or_false
from daifugo.sim.files import regular_file, user_path
from daifugo.sim.language import tr
from daifugo.sim.runner.outputs import already_exists, output_folder, output_path, save, save_beside

PathLike = str | os.PathLike[str]


_CHART_FORMATS = ("pdf", "svg")
MAX_STEM_LENGTH = 60  # Sixty characters of any script fit in a file's name.

# A page has its charts only once the games are played. These patterns match the files that each
# command that plays may then write, so that a file which is in the way is found beforehand.
_STEMS = {
    "study": (
        *("exchange_effect", "exchange_effect_by_miyako_ochi", "exchange_dose_effect"),
        *("lead_effect", "first_game_points", "miyako_ochi_rate", "miyako_ochi_effect"),
        *("event_win_rate*", "places_ahead"),
    ),
    "compare": ("leaderboard", "strategy_matrix", "points_per_game", "points_per_game-against-*"),
    "sweep": (
        "*_interactions",
        *(metric.name for metric in (*SWEEP_OUTCOMES, *CHALLENGER_OUTCOMES)),
    ),
    "casino": ("expected_return",),
    "tune": ("points_per_game",),
    "review": ("regret",),
}
_STEMS["resume"] = (
    "place_transition",
    "hand_place",
    *chain(*_STEMS.values()),
)  # It takes a run of any kind.

# Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
_CSV_ENCODING = "utf-8-sig"
_FORMULA_STARTS = ("=", "+", "-", "@")

_BLANK = "daifugo-" + "0" * 16
_MAX_EXPORT_BYTES = 256 * 2**20  # A larger file is not read, and counts as another's.
_CHECKSUM = re.compile(rb"daifugo-[0-9a-f]{16}")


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
        charts = _possible_chart_files(exports.figures, command) if exports.figures else []
        exports._refuse_others_files([exports.html, exports.csv, exports.latex, *charts])
        return exports

    def __bool__(self) -> bool:
        return any((self.html, self.csv, self.latex, self.figures))

    def check_charts(self, page: Page) -> None:
        """Refuse to replace a user's file with a chart, now that the charts' names are known."""
        if self.figures:
            stems = chart_stems(page)
            names = [f"{stem}.{suffix}" for stem in stems for suffix in _CHART_FORMATS]
            self._refuse_others_files(self.figures / name for name in names)

    def write(self, page_in: Callable[[str], Page], lang: str, figures: Figures) -> Iterator[Path]:
        """Write each file whole, and yield its path. `page_in` gives the page in a language."""
        page = page_in(lang)
        if self.html:
            from daifugo.analysis.render.webpage import page_html

            yield self._write(self.html, f"{page_html(page)}<!-- {_BLANK} -->\n".encode())
        if self.csv:  # It is the same in both languages.
            text = figures_csv(figures, page if lang == "en" else page_in("en"))
            yield self._write(self.csv, text.encode(_CSV_ENCODING))
        if self.latex:
            yield self._write(self.latex, f"{latex.page_latex(page)}% {_BLANK}\n".encode())
        if self.figures:
            yield from self._write_charts(self.figures, page)

    def write_stored(
        self, page_in: Callable[[str], Page], lang: str, figures: Figures
    ) -> list[Path]:
        """Like `write`, for figures that a refusal would not lose: all files are written, or none."""
        if self.figures:
            self.check_charts(page_in(lang))
        return list(self.write(page_in, lang, figures))

    def _write_charts(self, folder: Path, page: Page) -> Iterator[Path]:
        from daifugo.analysis.render import plots

        if not page.charts:
            _note(tr("This report has no charts, so nothing is written to {path}.", path=folder))
        stems = chart_stems(page)
        for chart, stem in zip(page.charts, stems, strict=True):
            canvas = plots.draw(chart)
            if missing := plots.missing_characters(canvas):
                _note(tr("The charts' fonts lack these characters: {text}", text=missing))
            for suffix in _CHART_FORMATS:
                data = plots.image(canvas, suffix, keywords=_BLANK)
                yield self._write(folder / f"{stem}.{suffix}", data)

    def _write(self, path: Path, blank: bytes) -> Path:
        """A user's file may have come while the games were played. It is kept, and ours goes beside."""
        data = _with_checksum(blank)
        if save(path, data, replace=self._may_replace(path)):
            return path
        _note(tr("{path} is not as daifugo wrote it, and has been kept.", path=path))
        return save_beside(path, data)

    def _may_replace(self, path: Path) -> bool:
        """An empty file, such as `mktemp` makes, has nothing to lose."""
        if not path.is_file():
            return False
        return self.overwrite or path.stat().st_size == 0 or _is_unedited_export(path)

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


def _possible_chart_files(folder: Path, command: str) -> list[Path]:
    """The files in `folder` that a command's charts may replace, if that command plays games."""
    patterns = [f"{stem}.{suffix}" for stem in _STEMS.get(command, ()) for suffix in _CHART_FORMATS]
    return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def chart_stems(page: Page) -> Iterator[str]:
    """Each chart's name as a file's, fit for any system and for \\includegraphics."""
    taken = set()
    for chart in page.charts:
        name = chart.file_name or chart.name
        stem = re.sub(r"\W+", "-", name.lower())[:MAX_STEM_LENGTH].strip("-") or "chart"
        numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(each for each in numbered if each not in taken)
        taken.add(free)
        yield free


def figures_csv(figures: Figures, page: Page) -> str:
    """The rows of `--json`, unrounded, with a column for each key of `by`.

    Each row also says what it rests on, from the English `page`, since rows get pasted together.
    """
    source = _source(page)
    labels = figures.label_columns(("metric", *NUMBER_COLUMNS, *source))
    source_fields = list(map(_field, source.values()))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_field, ["metric", *labels, *NUMBER_COLUMNS, *source]))
    for figure, *own_labels in zip(figures, *labels.values(), strict=True):
        numbers = [getattr(figure, name) for name in NUMBER_COLUMNS]
        writer.writerow([*map(_field, [figure.metric, *own_labels]), *numbers, *source_fields])
    return text.getvalue()


def _source(page: Page) -> dict[str, object]:
    """The columns that are the same in every row. A casino game has a strategy, and no players."""
    setting = dict(page.setting)
    rules = [setting[name] for name in ("Rules", "Own effects") if name in setting]
    return {
        "run_rules": "; ".join(rules),
        "run_players": setting.get("Players") or setting.get("Strategy"),
        "run_seed": page.seed,
        "run_command": page.command.replace("\n", " && "),  # Each row stays on one line.
        "run_warnings": " ".join(" ".join(page.warnings).split()),
        "checksum": _BLANK,
    }


def _field(label: object) -> str:
    if label is None:
        return ""
    if not isinstance(label, str):
        return json.dumps(label, ensure_ascii=False)
    # A spreadsheet would run such text as a formula. A leading apostrophe keeps it text.
    is_formula = unicodedata.normalize("NFKC", label).lstrip().startswith(_FORMULA_STARTS)
    return "'" * is_formula + printable(label)


def _with_checksum(data: bytes) -> bytes:
    """The file's bytes with the checksum in place of every `_BLANK`."""
    checksum = f"daifugo-{hashlib.sha256(data).hexdigest()[:16]}"
    return data.replace(_BLANK.encode(), checksum.encode())


def _is_unedited_export(path: Path) -> bool:
    try:
        if regular_file(path).stat().st_size > _MAX_EXPORT_BYTES:
            return False
        data = path.read_bytes()
    except OSError:
        return False
    # A user's text may look like a checksum too, but in every format ours is the first or the last.
    found = _CHECKSUM.findall(data)
    return any(
        _with_checksum(data.replace(checksum, _BLANK.encode())) == data
        for checksum in found[:1] + found[-1:]
    )
