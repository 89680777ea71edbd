"""Any text as LaTeX that prints it, with no package and in any font encoding."""

import re
import unicodedata
from itertools import groupby

from rich.cells import cell_len

from daifugo.sim.errors import printable
from daifugo.sim.language import current_language
from daifugo.sim.rules.options import OPTIONS, about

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
