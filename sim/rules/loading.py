"""From a preset or a file, and some changes, to checked rules."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from daifugo.sim.errors import DaifugoWarning, InputError, shortened
from daifugo.sim.files import user_path
from daifugo.sim.language import current_language, tr
from daifugo.sim.rules.files import read_rule_file, rule_file_text
from daifugo.sim.rules.options import MAX_PLAYERS, Rules, about, allowed_values, is_on
from daifugo.sim.rules.presets import PRESETS, Preset
from daifugo.sim.rules.spelling import (
    Setting,
    find_name,
    find_option,
    folded,
    option_name,
    parse_switch,
    parse_value,
    value_name,
    value_text,
)

M = TypeVar("M", bound=BaseModel)
RulesLike: TypeAlias = Rules | str | os.PathLike[str]
Options: TypeAlias = Mapping[str, object] | Iterable[Setting] | None


@dataclass(frozen=True)
class RuleFamily(Generic[M]):
    """A game's options and presets. The first preset is the default."""

    model: type[M]
    presets: Mapping[str, Preset]

    def preset(self, name: str) -> M:
        names = {name: preset.names for name, preset in self.presets.items()}
        return self.model(**self.presets[find_name(tr("preset"), name, names)].options)

    def load(self, source: M | str | os.PathLike[str], options: Options = None) -> M:
        """A preset or a rule file, with `options` changed. Says if one of them changes nothing."""
        settings = settings_of(options)
        base, from_file = (source, []) if isinstance(source, self.model) else self._read(source)
        rules = self.change(self.change(base, from_file), settings)
        self.warn_of_idle_options(base, rules, from_file + settings)
        return rules

    def _read(self, source: object) -> tuple[M, list[Setting]]:
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Rules must be a preset or a file, not {shortened(source)}.")
        path = Path(source)
        if isinstance(source, str):
            try:
                return self.preset(source), []
            except InputError:
                if not (path.suffix or len(path.parts) > 1 or os.path.lexists(path)):
                    raise
        settings = read_rule_file(user_path(source))
        bases = [setting for setting in settings if folded(setting.key) in ("base", "ベース")]
        if len(bases) > 1:
            raise bases[1].error("base is given twice. Keep one.")
        try:
            base = self.preset(str(bases[0].value) if bases else next(iter(self.presets)))
        except InputError as error:
            raise bases[0].error(error) from None
        return base, [setting for setting in settings if setting not in bases]

    def parse(self, settings: Iterable[Setting]) -> dict[str, Setting]:
        """The settings by option, with their values parsed."""
        parsed: dict[str, Setting] = {}
        for setting in settings:
            try:
                option = find_option(str(setting.key), self.model)
                value = parse_value(option, setting.value, self.model)
            except InputError as error:
                raise setting.error(error) from None
            if option in parsed and parsed[option].value != value:
                earlier = value_text(parsed[option].value)
                raise setting.error(
                    f"{option} is set twice, to {earlier} and to {value_text(value)}. Keep one."
                )
            parsed[option] = setting._replace(key=option, value=value)
        return parsed

    def change(self, rules: M, options: Options) -> M:
        settings = self.parse(settings_of(options))
        changes = {option: setting.value for option, setting in settings.items()}
        try:
            return self.model(**{**dict(rules), **self.following(rules, changes), **changes})
        except ValidationError as failure:
            error = failure.errors()[0]
        if error["loc"]:
            option = str(error["loc"][0])
            allowed = allowed_values(option, self.model)
            problem = f"{option} cannot be {shortened(error['input'])}. It takes {allowed}."
        else:
            problem = error["msg"].removeprefix("Value error, ")
            option = problem.split()[0]
        raise settings.get(option, [*settings.values()][-1]).error(problem)

    def following(self, rules: M, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The options that move with `changes`, unless they are changed too."""
        return {}

    def warn_of_idle_options(self, base: M, rules: M, settings: Iterable[Setting]) -> None:
        for option in {option: None for setting in settings for option in self.parse([setting])}:
            missing = self.missing_need(rules, option)
            if missing and getattr(rules, option) != getattr(base, option):
                message = f"{option} changes nothing while {missing}."
                warnings.warn(message, DaifugoWarning, stacklevel=4)

    def missing_need(self, rules: M, option: str) -> str | None:
        """Why the option changes nothing in these rules, if it does not."""
        for need in about(option, self.model).needs.split():
            if need == "games_per_set" and getattr(rules, need) == 1:
                return "a set is one game"
            if not is_on(getattr(rules, need)):
                return f"{need} is off"
        return None

    def nearest_preset(self, rules: M) -> tuple[str, dict[str, Any]]:
        """The shortest way to say these rules: a preset, and the changes to it."""
        ways = []
        for name in self.presets:
            base = self.preset(name)
            changes = {key: value for key, value in rules if value != getattr(base, key)}
            for key, value in self.following(base, dict(rules)).items():
                if value == getattr(rules, key):
                    changes.pop(key, None)
                else:
                    changes[key] = getattr(rules, key)
            ways.append((name, changes))
        return min(ways, key=lambda way: len(way[1]))

    def arguments(self, rules: M) -> list[str]:
        """The same for a command, which then needs no rule file."""
        name, changes = self.nearest_preset(rules)
        settings = (("--set", f"{key}={value_text(value)}") for key, value in changes.items())
        return ["--rules", name, *(word for setting in settings for word in setting)]

    def describe(self, rules: M) -> str:
        """The nearest preset and the changes to it, in the current language, for people to read."""
        name, changes = self.nearest_preset(rules)
        if current_language() == "ja":
            name = self.presets[name].names.split()[0]
        listed = ", ".join(
            f"{option_name(option, self.model)}={value_name(option, value, self.model)}"
            for option, value in changes.items()
        )
        return f"{name} ({listed})" if changes else name


def settings_of(options: Options) -> list[Setting]:
    if isinstance(options, Mapping):
        return [Setting(str(key), value) for key, value in options.items()]
    settings: list[Any] = list(options or ()) if isinstance(options, Iterable | None) else [options]
    if not all(isinstance(setting, Setting) for setting in settings):
        raise InputError(f"Options must be a dict of names and values, not {shortened(options)}.")
    return settings


# Rules that people know by a name of their own, but that are values of other options.
_SHORTHANDS = {
    "片縛り": {"suit_lock": "partial"},
    "激縛り": {"suit_lock": "full", "rank_lock": "true"},
}


class _Daifugo(RuleFamily[Rules]):
    def parse(self, settings: Iterable[Setting]) -> dict[str, Setting]:
        return super().parse(each for setting in settings for each in self._spelt_out(setting))

    def _spelt_out(self, setting: Setting) -> list[Setting]:
        options = _SHORTHANDS.get(name := folded(setting.key).replace("しばり", "縛り"))
        if options is None:
            return [setting]
        with suppress(InputError):
            if parse_switch(name, setting.value):
                return [Setting(*option, setting.where) for option in options.items()]
        meaning = " and ".join(f"{option}={value}" for option, value in options.items())
        raise setting.error(
            f"{name} can only be switched on, and means {meaning}. Set {' and '.join(options)} instead."
        )

    def following(self, rules: Rules, changes: Mapping[str, Any]) -> dict[str, Any]:
        players = changes.get("players", rules.players)
        if players == rules.players or not 0 < players <= MAX_PLAYERS:
            return {}
        follow = {"exchange": rules.exchange[max(len(rules.exchange) - players // 2, 0) :]}
        steps = {better - worse for better, worse in pairwise(rules.points)}
        if len(steps) == 1:  # Uneven points cannot follow, and are refused for their length.
            step = steps.pop()
            follow["points"] = tuple(rules.points[-1] + step * n for n in range(players))[::-1]
        return follow


DAIFUGO = _Daifugo(Rules, PRESETS)


def rules(base: RulesLike = "federation", /, **options: object) -> Rules:
    """A preset, a rule file or other rules, with any options changed.

    >>> rules("house", players=4).points
    (6, 4, 2, 0)
    """
    return DAIFUGO.load(base, options)


def presets() -> dict[str, Rules]:
    """Every preset, by name."""
    return {name: DAIFUGO.preset(name) for name in PRESETS}


def rule_file(base: RulesLike = "federation", /, **options: object) -> str:
    """The same rules as a commented TOML file, ready to edit."""
    chosen = DAIFUGO.load(base, options)
    return rule_file_text(chosen, DAIFUGO.nearest_preset(chosen)[0])
