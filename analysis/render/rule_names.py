"""What reports call places, options and rule sets, and how they list the rules in force."""

import re
from collections.abc import Collection, Iterator, Mapping

from daifugo.sim.language import current_language, tr, translatable
from daifugo.sim.rules.effects import Action, Effect
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import OPTIONS, Rules, about, is_on
from daifugo.sim.rules.spelling import option_name, value_name

# These shape the table and the set, and the rest of a report shows them.
_NEVER_LISTED = {"players", "suits", "games_per_set", "points", "last_game_bonus"}
# These are fine points that always have some value, and are listed only when it is unusual.
_LISTED_IF_CHANGED = {
    "deal_from",
    "first_lead",
    "later_lead",
    "exchange_order",
    "sequence_overlap",
    "joker_reading",
    "joker_past_end",
    "revolution_min",
    "tribute",
    "return_cards",
    "sequence_min",
}
_ACTIONS: dict[Action, str] = {
    "clear": translatable("clears the table"),
    "beat_any": translatable("beats anything"),
    "revolution": translatable("makes a revolution"),
    "last_revolution": translatable("makes the game's last revolution"),
    "back": translatable("reverses the order until the table clears"),
    "reverse": translatable("reverses the direction of play"),
    "skip": translatable("skips players"),
    "give": translatable("gives cards"),
    "discard": translatable("discards cards"),
    "bomb": translatable("names ranks that all discard"),
    "foul": translatable("is a foul to finish with"),
    "go_out": translatable("goes out at once"),
}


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


def titled(label: str, players: int) -> str:
    """A metric's label in the current language, with the champion's title at this table."""
    return tr(label, champion=champion_title(players).capitalize())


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


def option_label(option: str, own_effects: Collection[str]) -> str:
    """An option's name. A user's effect keeps its own, even if a local rule has the same."""
    return option if option in own_effects else option_name(option)


def options_text(
    options: Mapping[str, object], players: int, own_effects: Collection[str] = ()
) -> str:
    """Some options with their values: `jokers=1, suit_lock=partial`."""
    return ", ".join(
        f"{option_label(option, own_effects)}={value_label(option, value, players)}"
        for option, value in options.items()
    )


def rules_text(rules: Rules) -> str:
    """A rule set as its nearest preset, and the options that differ from that preset."""
    text = DAIFUGO.describe(rules)
    for effect in rules.effects:  # `describe` takes one that has a local rule's name for that rule.
        for start in ("(", ", "):
            text = text.replace(f"{start}{option_name(effect.name)}=", f"{start}{effect.name}=")
    # Only values are retitled, because the name of a user's effect may contain a title too.
    return re.sub("=大(富豪|貧民)", lambda value: _retitled(value[0], rules.players), text)


def rules_lines(rules: Rules, varied: Collection[str] = ()) -> list[tuple[str, str]]:
    """Headings with their text: the rule set's name, its rules, and the user's own effects.

    The options in `varied` have no one value, so they are not listed as in force.
    """
    in_force = [_rule_text(rules, option) for option in _listed(rules) if option not in varied]
    in_force += [effect.name for effect in rules.effects if effect.on and effect.name not in varied]
    own = [_effect_text(effect) for effect in rules.effects if effect.on or effect.name in varied]
    lines = {
        tr("Rules"): rules_text(rules),
        tr("In force"): ", ".join(in_force),
        tr("Own effects"): "; ".join(own),
    }
    return [(heading, text) for heading, text in lines.items() if text]


def _listed(rules: Rules) -> Iterator[str]:
    for option in OPTIONS:
        value = getattr(rules, option)
        is_usual = option in _LISTED_IF_CHANGED and value == Rules.model_fields[option].default
        can_matter = DAIFUGO.missing_need(rules, option) is None
        if is_on(value) and can_matter and not is_usual and option not in _NEVER_LISTED:
            yield option


def _rule_text(rules: Rules, option: str) -> str:
    """Such as `eight_cut (8切り)` or `jokers=2 (ジョーカー)`, or in Japanese `ジョーカー=2`."""
    value, game_name = getattr(rules, option), about(option).name
    setting = "" if value is True else f"={value_label(option, value, rules.players)}"
    if current_language() == "ja":
        return game_name + setting
    return f"{option}{setting} ({game_name})"


def _effect_text(effect: Effect) -> str:
    """Such as `six_cut (rank 6, size 1: clears the table)`."""
    conditions = {
        tr("rank {ranks}", ranks="/".join(effect.ranks).replace("T", "10")): effect.ranks,
        tr("size {sizes}", sizes="/".join(map(str, effect.sizes))): effect.sizes,
        tr("no joker"): effect.natural,
        tr("on an equal rank"): effect.follows == "equal",
        tr("sequences too"): effect.sequences is True,
        tr("not sequences"): effect.sequences is False,
    }
    manners = {
        tr("once"): effect.times == "once",
        tr("jokers not counted"): effect.times == "naturals",
        tr("optional"): effect.optional,
        tr("until the table clears"): effect.until == "clear",
        tr("to anyone"): effect.to == "anyone",
    }
    trigger = [text for text, applies in conditions.items() if applies]
    actions = [tr(_ACTIONS[action]) for action in effect.action]
    actions += [text for text, applies in manners.items() if applies]
    return f"{effect.name} ({', '.join(trigger) or tr('any play')}: {', '.join(actions)})"
