"""What people write in the place of an option and its value, and the hints for the rest."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import current_language, tr
from daifugo.sim.rules.names import SHORTHANDS, UNSUPPORTED, folded, unquoted
from daifugo.sim.rules.options import OPTIONS, about
from daifugo.sim.rules.spelling import Setting, parse_switch, value_text

_TYPO_SIMILARITY = 0.7  # A name that is less alike than this is taken for another rule's.


def spelt_out(setting: Setting) -> list[Setting]:
    """The settings that a shorthand stands for. Any other setting stands for itself."""
    name = folded(setting.key)
    if name not in SHORTHANDS:
        return [setting]
    position, options = SHORTHANDS[name]
    with suppress(InputError):
        if parse_switch(name, setting.value) == position:
            return [Setting(*option, setting.where) for option in options.items()]
    comma = "、" if current_language() == "ja" else ", "
    fields = {
        "name": name,
        "meaning": comma.join(f"{option}={value_text(value)}" for option, value in options.items()),
        "options": comma.join(options),
    }
    if position:
        raise setting.error(
            tr(
                "{name} can only be switched on, and means {meaning}. Set {options} instead.",
                **fields,
            )
        )
    raise setting.error(
        tr("{name} can only be switched off. Switch on those that you want of {options}.", **fields)
    )


def usual_value(option: str, players: int) -> object:
    """What "on" means for an option that takes a number or a list, or None if it is unclear."""
    exchange = (2, 1) if players >= 4 else (1,)
    return {"sequence_revolution_min": 4, "exchange": exchange}.get(option)


def unknown_rule(key: str, declared: Iterable[str]) -> InputError:
    """The error for a name that is neither an option nor one of the `declared` effects."""
    typed = unquoted(key)
    if reason := UNSUPPORTED.get(folded(key)):
        return InputError(
            tr("{name} is not supported. {reason} Delete it.", name=typed, reason=tr(reason))
        )
    names = [*OPTIONS, *declared]
    if not typed.isascii():  # Japanese spellings are suggested only to those who typed Japanese.
        names += [name for option in OPTIONS for name in about(option).names.split()]
    by_folded = {folded(name): name for name in reversed(names)}
    wanted = folded(key)
    nearest = difflib.get_close_matches(wanted, by_folded, n=3, cutoff=0.3)
    if nearest and _is_typo(wanted, nearest[0]):
        hint = tr("Did you mean {nearest}?", nearest=repr(by_folded[nearest[0]]))
    elif nearest:
        hint = tr("Similar names: {names}.", names=", ".join(by_folded[n] for n in nearest))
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


def _is_typo(typed: str, name: str) -> bool:
    """Whether the two are nearly alike. 6スキップ is no typo of 5スキップ, since its rank differs."""
    rank = re.compile(r"\d+|^[jqka](?![a-z_])")
    similarity = difflib.SequenceMatcher(None, typed, name).ratio()
    return similarity >= _TYPO_SIMILARITY and rank.findall(typed) == rank.findall(name)
