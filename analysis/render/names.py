"""What reports call places, options and rule sets, in the current language."""

import re
from collections.abc import Mapping

from daifugo.sim.language import current_language
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import option_name, value_name


def _japanese_title(place: int, players: int) -> str:
    """A table of two or three has no 大富豪 or 大貧民."""
    if players <= 3:
        titles = {1: "富豪", players: "貧民"}
    else:
        titles = {1: "大富豪", 2: "富豪", players - 1: "貧民", players: "大貧民"}
    return titles.get(place, "平民")


def champion_title(players: int) -> str:
    """What a sentence calls the player who came first in the previous game."""
    return _japanese_title(1, players) if current_language() == "ja" else "champion"


def place_label(place: int, players: int) -> str:
    """A place, counted from 1, with its title: `1 (champion)`, or `1位 大富豪`."""
    if current_language() == "ja":
        return f"{place}位 {_japanese_title(place, players)}"
    titles = {1: " (champion)", players: " (poorest)"}
    return f"{place}{titles.get(place, '')}"


def _retitled(text: str, players: int) -> str:
    """Options' values call the first and last places 大富豪 and 大貧民. Use this table's titles."""
    first, last = _japanese_title(1, players), _japanese_title(players, players)
    return text.replace("大富豪", first).replace("大貧民", last)


def value_label(option: str, value: object, players: int) -> str:
    """An option's value by its game name, at a table of so many players."""
    return _retitled(value_name(option, value), players)


def options_text(options: Mapping[str, object], players: int) -> str:
    """Some options with their values: `jokers=1, suit_lock=partial`."""
    return ", ".join(
        f"{option_name(option)}={value_label(option, value, players)}"
        for option, value in options.items()
    )


def rules_text(rules: Rules) -> str:
    """A rule set as its nearest preset, and the options that differ from that preset."""
    # Only values are retitled, because the name of a user's effect may contain a title too.
    return re.sub(
        "=大(富豪|貧民)", lambda value: _retitled(value[0], rules.players), DAIFUGO.describe(rules)
    )
