"""A report's tables as LaTeX. The file can be `\\input` into a paper, or compiled by itself."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len

from daifugo.analysis.render.page import Cell, Page, Section, TextTable
from daifugo.analysis.render.tables import split_columns, stacked, wrapped
from daifugo.sim.errors import printable
from daifugo.sim.language import current_language, in_language, tr
from daifugo.sim.rules.options import OPTIONS, about

# These sizes are in characters and lines of \small type, and fit the article class's page.
PAGE_WIDTH, PAGE_LINES = 78, 40
NAME_WIDTH, MIN_HEADING_WIDTH, COLUMN_GAP = 30, 10, 3
FLOATS_AT_ONCE = 16  # LaTeX stops with an error if too many floats are waiting for a place.

# \@nodocument becomes \relax at \begin{document}, which tells an \input file from a main file.
_OPENING = r"""\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\daifugoend{}
\else
  \documentclass{%s}\usepackage{booktabs}\def\daifugoend{\end{document}}\begin{document}
\fi"""


_COMMANDS = {
    **{special: "\\" + special for special in "&%#_{}"},
    "$": r"\ensuremath{\$}",  # In text, a small TeX installation draws it with a Type 3 font.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "♠": r"\ensuremath{\spadesuit}",
    "♥": r"\ensuremath{\heartsuit}",
    "♦": r"\ensuremath{\diamondsuit}",
    "♣": r"\ensuremath{\clubsuit}",
    "×": r"\ensuremath{\times}",
    "±": r"\ensuremath{\pm}",
    "µ": r"\ensuremath{\mu}",
    "→": r"\ensuremath{\rightarrow}",
    "≥": r"\ensuremath{\geq}",
    "≤": r"\ensuremath{\leq}",
    "−": r"\ensuremath{-}",
    "…": r"\dots{}",
}
# Every LaTeX has these, from UTF-8.
_LATIN_LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĀāĒēĪīŌōŪūŒœ–—‘’“”"
# The game's terms that English reports write in Japanese.
_ROMANISED = {"都落ち": "miyako-ochi", "大富豪": "daifugo", "大貧民": "daihinmin"}
_MINUS_SIGN = re.compile(r"(?<![^\s\[(])-(?=\d)")
# An English table wraps other scripts in this command, which by default prints their code points.
FOREIGN = r"\daifugotext"
_CODE_POINT_WIDTH = 10


@dataclass(frozen=True)
class _Tabular:
    code: str
    lines: int  # The height that it takes.


def page_latex(page: Page) -> str:
    """A `table` for each section that has any. One that is too tall goes on in another."""
    with in_language(page.language):
        floats = [each for section in page.sections for each in _floats(section, page)]
        about = [
            tr("Use it with \\input and the booktabs package, or compile it by itself."),
            page.title,
            *page.warnings,
            *(f"{name}: {value}" for name, value in page.setting),
            *page.method,
            f"{tr('To repeat')}: {page.command}",
        ]
    comments = [f"% {line}" for line in printable("\n".join(about)).splitlines()]
    opening = [_OPENING % ("ltjsarticle" if page.language == "ja" else "article")]
    if any(FOREIGN in each for each in floats):
        opening.append(rf"\ifdefined{FOREIGN}\else\protected\def{FOREIGN}#1#2{{#2}}\fi")
    for position in range(FLOATS_AT_ONCE, len(floats), FLOATS_AT_ONCE):
        floats[position] = "\\clearpage\n" + floats[position]
    head = "\n".join(["% Tables from daifugo.", *comments, *opening])
    return "\n\n".join([head, *floats, "\\daifugoend\n"])


def _floats(section: Section, page: Page) -> Iterator[str]:
    groups: list[list[_Tabular]] = []
    for table in section.tables:
        for tabular in _tabulars(table):
            if not groups or sum(each.lines for each in [*groups[-1], tabular]) > PAGE_LINES:
                groups.append([])
            groups[-1].append(tabular)
    for number, group in enumerate(groups):
        if number == 0:
            caption = " ".join([f"{section.title}:", section.answer, *page.warnings])
        else:
            caption = tr("{title} (continued)", title=section.title)
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"\caption{{{latex_text(caption)}}}",
                r"\centering\small\medskip",
                "\n\n\\medskip\n".join(tabular.code for tabular in group),
                r"\end{table}",
            ]
        )


def _tabulars(table: TextTable) -> Iterator[_Tabular]:
    """The table in pieces that fit a page. Each piece repeats the headings and the rows' names."""
    plain_rows = [[without_glosses(str(name)), *cells] for name, *cells in table.rows]
    for piece in _fitted_across(TextTable(table.header, plain_rows)):
        header, *all_rows = _wrapped_rows(piece)
        rows: list[list[list[str]]] = []
        for row in all_rows:
            if rows and _height([header, *rows, row]) > PAGE_LINES:
                yield _tabular(header, rows)
                rows = []
            rows.append(row)
        yield _tabular(header, rows)


def _fitted_across(table: TextTable) -> list[TextTable]:
    """A table that is too wide puts intervals under their estimates, and then is split if need be."""

    def split(whole: TextTable) -> list[TextTable]:
        widths = [_width(whole, column) + COLUMN_GAP for column in range(len(whole.header))]
        return split_columns(whole, widths, PAGE_WIDTH + COLUMN_GAP)

    return [table] if len(split(table)) == 1 else split(stacked(table))


def _wrapped_rows(table: TextTable) -> list[list[list[str]]]:
    """The header and each row, with every cell as a list of lines."""
    widths = [_width(table, column) for column in range(len(table.header))]
    return [list(map(_lines, row, widths)) for row in [table.header, *table.rows]]


def _lines(cell: str | Cell, width: int) -> list[str]:
    first, *rest = wrapped(str(cell), width, printed_width)
    is_indented = str(cell).startswith(" ")  # Such a row belongs under the one above it.
    return [" " * is_indented + first, *rest]


def _width(table: TextTable, column: int) -> int:
    """A column's width in characters. Headings and long text wrap, and figures do not."""
    heading = table.header[column]
    widths = [min(printed_width(heading), MIN_HEADING_WIDTH)]
    widths += [min(printed_width(word), NAME_WIDTH) for word in heading.split()]
    for row in table.rows:
        cell = row[column]
        width = max(map(printed_width, str(cell).split("\n")))
        widths.append(width if isinstance(cell, Cell) else min(width, NAME_WIDTH))
    return max(*widths, 1)


def _height(rows: Sequence[Sequence[Sequence[str]]]) -> int:
    rules_and_gap = 2
    return rules_and_gap + sum(max(map(len, row)) for row in rows)


def _tabular(header: list[list[str]], rows: list[list[list[str]]]) -> _Tabular:
    alignments = "l" + "r" * (len(header) - 1)

    def row_code(cells: list[list[str]], anchor: str) -> str:
        codes = []
        for lines, alignment in zip(cells, alignments, strict=True):
            code = r" \\ ".join(
                r"\quad " * line.startswith(" ") + latex_text(line) for line in lines
            )
            if len(lines) > 1:
                code = rf"\begin{{tabular}}[{anchor}]{{@{{}}{alignment}@{{}}}}{code}\end{{tabular}}"
            codes.append(code)
        # A rule of booktabs would take a ( that follows it as an argument.
        return re.sub(r"^\(", "{}(", " & ".join(codes)) + r" \\"

    code = [
        rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
        r"\toprule",
        row_code(header, "b"),
        r"\midrule",
        *(row_code(row, "t") for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return _Tabular("\n".join(code), _height([header, *rows]))


def latex_text(text: str) -> str:
    """English comes out fit for plain pdflatex. Japanese needs a Japanese document class."""
    text = _MINUS_SIGN.sub("−", " ".join(printable(text).split()))
    if current_language() == "ja":
        escaped = _escaped(text)
    else:
        runs = groupby(_romanised(text), _is_in_every_latex)
        escaped = "".join((_escaped if known else _foreign)("".join(run)) for known, run in runs)
    # TeX would join -- into a dash, and would take [ or * at a row's start as an argument of \\.
    return re.sub(r"^(?=[\[*])|(?<=-)(?=-)|(?<=')(?=')", "{}", escaped)


def without_glosses(text: str) -> str:
    """English gives a rule's Japanese name in brackets, as in `Lock (縛り)`. pdflatex cannot."""
    if current_language() != "ja":
        for option in OPTIONS:
            text = text.replace(f" ({about(option).name})", "")
    return text


def printed_width(text: str) -> int:
    """About how many digits wide the text is, once `latex_text` has been typeset."""
    if current_language() == "ja":
        return cell_len(text)
    return sum(1 if _is_in_every_latex(each) else _CODE_POINT_WIDTH for each in _romanised(text))


def _romanised(text: str) -> str:
    for term, romanised in _ROMANISED.items():
        text = text.replace(term, romanised)
    return unicodedata.normalize("NFC", text)


def _is_in_every_latex(character: str) -> bool:
    return character.isascii() or character in _COMMANDS or character in _LATIN_LETTERS


def _escaped(text: str) -> str:
    return "".join(_COMMANDS.get(character, character) for character in text)


def _foreign(text: str) -> str:
    code_points = " ".join(f"U+{ord(character):04X}" for character in text)
    return f"{FOREIGN}{{{text}}}{{({code_points})}}"
