"""How typed names are compared, and the names that mean something although no option has them."""

import re
import unicodedata

from daifugo.sim.language import translatable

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


BASE_KEYS = ("base", "ベース")
EFFECTS_KEYS = ("effects", "effect", "効果")

_PARTIAL_LOCK: dict[str, object] = {"suit_lock": "partial"}
_NO_FOULS: dict[str, object] = {
    "foul_strongest": False,
    "foul_eight": False,
    "foul_joker": "off",
    "foul_spade_three": False,
    "foul_jack": False,
    "foul_ace": False,
}
# People know these rules by names of their own, but they are values of other options. Each has
# one position, on or off, in which its meaning is clear.
SHORTHANDS = {
    **dict.fromkeys(("片縛り", "片しば", "片シバ"), (True, _PARTIAL_LOCK)),
    **dict.fromkeys(("反則上がり", "禁止上がり", "上がり禁止", "fouls"), (False, _NO_FOULS)),
}

# Rules that neither an option nor an effect can express, with the reason.
UNSUPPORTED = {
    name: reason
    for names, reason in {
        "decks deck_count デッキ デッキ数 複数デッキ 2デッキ": translatable("A game has one deck."),
        "emperor エンペラー": translatable("A sequence is always of one suit."),
        "suit_order suit_ranking suit_tiebreak スートの強さ スート強さ スート順 マークの強さ": (
            translatable("Suits never break a tie between plays.")
        ),
        "larger_beats_smaller larger_group 枚数増やし 枚数上げ": translatable(
            "A larger group never beats a smaller one for its size."
        ),
        "ace_pickup resurrection a拾い aひろい 1拾い 死者蘇生": translatable(
            "Cards that have been played never return to a hand."
        ),
    }.items()
    for name in names.split()
}

# A declared effect's name becomes an event, a column, and a key in a sweep's labels and figures.
_EVENTS = "lead lock counter out foul pass"
_COLUMNS = "set arm game turns leader toppled_by seat place finish dealt gave hand record"
_REPORT_KEYS = """
    option value baseline outcome challenger field player strategy cell event rule
    other_option other_value other_baseline
    metric by estimate low high level denominator units
"""
_OTHERS = "keys"  # Python takes an object that has this attribute for a mapping.
# No effect may have one of these names. Stored runs may use any other, so the set must not grow.
RESERVED = {*BASE_KEYS, *EFFECTS_KEYS, *f"{_EVENTS} {_COLUMNS} {_REPORT_KEYS} {_OTHERS}".split()}
