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
from daifugo.sim.rules.options import (
    MAX_PLAYERS,
    Rules,
    UnplayableError,
    about,
    allowed_values,
    is_on,
)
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
        """A preset or a rule file, with `options` changed. Warns of any that has no effect."""
        settings = settings_of(options)
        base, from_file = self._base_and_settings(source)
        rules = self.change(self.change(base, from_file), settings)
        self.warn_of_idle_options(base, rules, from_file + settings)
        return rules

    def _base_and_settings(self, source: object) -> tuple[M, list[Setting]]:
        """The rules that `source` starts from and, if it is a rule file, the file's settings."""
        if isinstance(source, self.model):
            return source, []
        if not isinstance(source, str | os.PathLike):
            raise InputError(
                tr("Rules must be a preset or a file, not {value}.", value=shortened(source))
            )
        path = Path(source)
        if isinstance(source, str):
            try:
                return self.preset(source), []
            except InputError:
                may_be_a_file = path.suffix or len(path.parts) > 1 or os.path.lexists(path)
                if not may_be_a_file:
                    raise
        settings = read_rule_file(user_path(source))
        bases = [setting for setting in settings if folded(setting.key) in ("base", "ベース")]
        if len(bases) > 1:
            raise bases[1].error(tr("base is given twice. Keep one."))
        default_preset = next(iter(self.presets))
        try:
            base = self.preset(str(bases[0].value) if bases else default_preset)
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
                raise setting.error(
                    tr(
                        "{option} is set twice, to {earlier} and to {later}. Keep one.",
                        option=option,
                        earlier=value_text(parsed[option].value),
                        later=value_text(value),
                    )
                )
            parsed[option] = setting._replace(key=option, value=value)
        return parsed

    def change(self, rules: M, options: Options) -> M:
        """A checked copy of `rules` with `options` changed."""
        settings = self.parse(settings_of(options))
        changes = {option: setting.value for option, setting in settings.items()}
        values = dict(rules) | self.following(rules, changes) | changes
        try:
            return self.model(**values)
        except ValidationError as failure:
            option, problem = self._option_and_problem(failure)
        # If the option at fault was not set here, the last setting is named in its place.
        last_setting = list(settings.values())[-1]
        raise settings.get(option, last_setting).error(problem)

    def _option_and_problem(self, failure: ValidationError) -> tuple[str, str]:
        """The option that pydantic refused first, and the reason in our own terms."""
        error = failure.errors()[0]
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, UnplayableError):
            return cause.option, str(cause)
        if not error[
            "loc"
        ]:  # Another model's validator failed. Its message starts with the option.
            return str(cause).split()[0], str(cause)
        option = str(error["loc"][0])
        return option, tr(
            "{option} cannot be {value}. It takes {allowed}.",
            option=option,
            value=shortened(error["input"]),
            allowed=allowed_values(option, self.model),
        )

    def following(self, rules: M, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The new values of the options that depend on `changes`, as points depend on players.

        An option that is itself in `changes` keeps the value given there.
        """
        return {}

    def warn_of_idle_options(self, base: M, rules: M, settings: Iterable[Setting]) -> None:
        """Warn of each setting that differs from `base`, but has no effect under `rules`."""
        # Settings are parsed one at a time, because --set may override the file's value.
        options = [option for setting in settings for option in self.parse([setting])]
        for option in dict.fromkeys(options):
            reason = self.missing_need(rules, option)
            if reason and getattr(rules, option) != getattr(base, option):
                message = tr(
                    "{option} changes nothing while {reason}.", option=option, reason=reason
                )
                warnings.warn(message, DaifugoWarning, stacklevel=4)

    def missing_need(self, rules: M, option: str) -> str | None:
        """Why the option has no effect under these rules, as a clause, or None if it has one."""
        for need in about(option, self.model).needs.split():
            if need == "games_per_set" and getattr(rules, need) == 1:
                return tr("a set is one game")
            if not is_on(getattr(rules, need)):
                return tr("{option} is off", option=need)
        return None

    def nearest_preset(self, rules: M) -> tuple[str, dict[str, Any]]:
        """The preset that needs the fewest changes to become these rules, and those changes."""
        candidates = []
        for name in self.presets:
            base = self.preset(name)
            changes = {key: value for key, value in rules if value != getattr(base, key)}
            # An option that follows others is listed only if it would follow to another value.
            for key, value in self.following(base, dict(rules)).items():
                if value == getattr(rules, key):
                    changes.pop(key, None)
                else:
                    changes[key] = getattr(rules, key)
            candidates.append((name, changes))
        return min(candidates, key=lambda candidate: len(candidate[1]))

    def arguments(self, rules: M) -> list[str]:
        """The command-line arguments that give these rules without a rule file."""
        name, changes = self.nearest_preset(rules)
        arguments = ["--rules", name]
        for option, value in changes.items():
            arguments += ["--set", f"{option}={value_text(value)}"]
        return arguments

    def describe(self, rules: M) -> str:
        """The nearest preset and the changes to it, in the current language, for people to read."""
        name, changes = self.nearest_preset(rules)
        if current_language() == "ja":
            name = self.presets[name].japanese_name
        listed = ", ".join(
            f"{option_name(option, self.model)}={value_name(option, value, self.model)}"
            for option, value in changes.items()
        )
        return f"{name} ({listed})" if changes else name


def settings_of(options: Options) -> list[Setting]:
    """The options as a list of settings, whether they came as a dict, as settings or as None."""
    if isinstance(options, Mapping):
        return [Setting(str(key), value) for key, value in options.items()]
    if options is None:
        return []
    settings: list[Any] = list(options) if isinstance(options, Iterable) else [options]
    if not all(isinstance(setting, Setting) for setting in settings):
        raise InputError(
            tr("Options must be a dict of names and values, not {value}.", value=shortened(options))
        )
    return settings


# People know these rules by names of their own, but they are values of other options.
_SHORTHANDS = {
    "片縛り": {"suit_lock": "partial"},
}


class _Daifugo(RuleFamily[Rules]):
    """Daifugo's rules, which have shorthands, and options that follow the number of players."""

    def parse(self, settings: Iterable[Setting]) -> dict[str, Setting]:
        return super().parse(each for setting in settings for each in self._spelt_out(setting))

    def _spelt_out(self, setting: Setting) -> list[Setting]:
        """The settings that a shorthand stands for. Any other setting stands for itself."""
        name = folded(setting.key).replace("しばり", "縛り")
        options = _SHORTHANDS.get(name)
        if options is None:
            return [setting]
        with suppress(InputError):
            if parse_switch(name, setting.value):
                return [Setting(*option, setting.where) for option in options.items()]
        conjunction = " と " if current_language() == "ja" else " and "
        meaning = conjunction.join(f"{option}={value}" for option, value in options.items())
        raise setting.error(
            tr(
                "{name} can only be switched on, and means {meaning}. Set {options} instead.",
                name=name,
                meaning=meaning,
                options=conjunction.join(options),
            )
        )

    def following(self, rules: Rules, changes: Mapping[str, Any]) -> dict[str, Any]:
        players = changes.get("players", rules.players)
        if players == rules.players or not 0 < players <= MAX_PLAYERS:
            return {}
        # With fewer pairs of places, the exchange loses its outermost entries.
        surplus_pairs = max(len(rules.exchange) - players // 2, 0)
        followers = {"exchange": rules.exchange[surplus_pairs:]}
        # Evenly spaced points keep their step and last place's value. Uneven ones are left as they
        # are, and are then refused for their length.
        steps = {better - worse for better, worse in pairwise(rules.points)}
        if len(steps) == 1:
            step, lowest = steps.pop(), rules.points[-1]
            followers["points"] = tuple(lowest + step * n for n in reversed(range(players)))
        return followers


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
