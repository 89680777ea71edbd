"""What people write in the place of an option: a shorthand, or a rule that no option covers."""

from collections.abc import Iterable

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr, translatable
from daifugo.sim.numerals import as_integer
from daifugo.sim.rules.names import NameIndex, loose, mistyped_name, unquoted
from daifugo.sim.rules.options import OPTION_BY_NAME, OPTIONS, Rules, about, is_on
from daifugo.sim.rules.spelling import Setting, parse_switch, says_off

PARTIAL_LOCK, FOULS = "片縛り", "反則上がり"
# People know these rules by names of their own, but they are values of other options.
SHORTHANDS = {
    **dict.fromkeys(("片縛り", "partial_lock"), PARTIAL_LOCK),
    **dict.fromkeys(("反則上がり", "禁止上がり", "上がり禁止", "反則上がり禁止", "fouls"), FOULS),
}
# The option, or the shorthand, that each built-in name stands for.
RULE_NAMES = NameIndex(OPTION_BY_NAME | SHORTHANDS)
FEDERATION_FOULS: dict[str, object] = {
    "foul_strongest": True,
    "foul_eight": True,
    "foul_joker": "any",
    "foul_spade_three": True,
}
NO_FOULS: dict[str, object] = {
    **dict.fromkeys([*FEDERATION_FOULS, "foul_spade_three_any", "foul_jack", "foul_ace"], False),
    "foul_joker": "off",
}

_DECK_COUNTS = "decks deck_count デッキ デッキ数"
# Rules that neither an option nor an effect can express, with the reason.
_UNSUPPORTED = NameIndex(
    {
        name: reason
        for names, reason in {
            f"{_DECK_COUNTS} 複数デッキ 2デッキ": translatable("A game has one deck."),
            "emperor エンペラー": translatable("A sequence is always of one suit."),
            "suit_order suit_ranking suit_tiebreak スートの強さ スート順 マークの強さ": (
                translatable("Suits never break a tie between plays.")
            ),
            "larger_beats_smaller larger_group 枚数増やし 枚数上げ": translatable(
                "A larger group never beats a smaller one for its size."
            ),
            "ace_pickup resurrection A拾い Aひろい 死者蘇生": translatable(
                "Cards that have been played never return to a hand."
            ),
        }.items()
        for name in names.split()
    }
)


def spelt_out(
    shorthands: Iterable[Setting], given: dict[str, Setting], rules: Rules
) -> list[Setting]:
    """The settings that shorthands stand for, beside the options that are `given` by name.

    The narrower name wins: a foul that is named over 反則上がり, and 片縛り over 縛り=あり.
    """
    settings = []
    for setting in shorthands:
        try:
            on = parse_switch(unquoted(setting.key), setting.value)
        except InputError as error:
            raise setting.error(error) from None
        if RULE_NAMES.get(setting.key) == FOULS:
            fouls = FEDERATION_FOULS if on else NO_FOULS
            own_effects = rules._replaced_rules
            options = {key: fouls[key] for key in fouls if key not in (*given, *own_effects)}
        elif on:
            options = {"suit_lock": "partial"}
        else:
            lock = given["suit_lock"].value if "suit_lock" in given else rules.suit_lock
            options = {"suit_lock": "full"} if lock == "partial" else {}
        settings += [Setting(*option, setting.where) for option in options.items()]
    return settings


def usual_value(option: str, players: int) -> object:
    """What "on" means for an option that takes a number or a list, or None if it is unclear."""
    exchange = (2, 1) if players >= 4 else (1,)
    return {"sequence_revolution_min": 4, "exchange": exchange}.get(option)


def is_unsupported(key: str) -> bool:
    return _UNSUPPORTED.get(key) is not None


def asks_for_nothing(setting: Setting, rules: Rules) -> bool:
    """Whether a setting that names no option only switches off a rule that there is not.

    People copy whole pages of settings from apps. An unknown English name is more likely a slip,
    and so is a typo of a rule that is on, so those are refused.
    """
    if setting.key in _DECK_COUNTS.split() and as_integer(setting.value) == 1:
        return True
    if not says_off(setting.value):
        return False
    if is_unsupported(setting.key):
        return True
    meant = _mistyped_rule(setting.key, rules)
    return not unquoted(setting.key).isascii() and not (meant and is_on(rules._value(meant[1])))


def _mistyped_rule(key: str, rules: Rules) -> tuple[str, str] | None:
    """The name of which `key` is a typo, and its option."""
    names = {name: name for name in (*OPTIONS, *(effect.name for effect in rules.effects))}
    names |= {name: option for option in OPTIONS for name in about(option).names.split()}
    by_loose_form = {loose(name): name for name in reversed(names)}
    meant = mistyped_name(loose(key), by_loose_form)
    return (by_loose_form[meant], names[by_loose_form[meant]]) if meant else None


def unknown_rule(key: str, rules: Rules) -> InputError:
    """The error for a name that is neither an option nor one of the rules' declared effects."""
    typed = unquoted(key)
    if reason := _UNSUPPORTED.get(key):
        return InputError(
            tr("{name} is not supported. {reason} Delete it.", name=typed, reason=tr(reason))
        )
    if meant := _mistyped_rule(key, rules):
        hint = tr("Did you mean {nearest}?", nearest=repr(meant[0]))
    else:
        hint = tr("`daifugo rules federation` lists the options.")
    return InputError(
        tr(
            "Unknown option {given}. {hint} A rule of your own can be declared as an effect, in a "
            "table [effects.NAME]: `daifugo rules --effects` prints examples.",
            given=shortened(typed),
            hint=hint,
        )
    )
