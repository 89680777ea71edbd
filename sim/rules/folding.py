"""The forms in which typed text is read and compared."""

import re
import unicodedata

_PUNCTUATION = str.maketrans("“”„「」‘’−‐–—、", '"""""\'\'----,')


def plain(text: str) -> str:
    """The text with full-width characters and typographers' punctuation in their ASCII forms."""
    return unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)


def unquoted(text: str) -> str:
    """The plain text, without the quotes and spaces around it."""
    return plain(text).strip().strip("\"'").strip()


def folded(name: str) -> str:
    """The form in which names are compared: "Eight-Cut" equals eight_cut, and しばり equals 縛り."""
    in_kanji = unquoted(name).replace("しばり", "縛り").replace("あがり", "上がり")
    return re.sub(r"[-_\s]+", "_", in_kanji.casefold())
