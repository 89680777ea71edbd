"""From a preset or a file, and some changes, to checked rules."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from daifugo.sim.errors import DaifugoWarning, InputError, shortened
from daifugo.sim.files import user_path
from daifugo.sim.language import current_language, tr
from daifugo.sim.rules.declarations import declaration_text, declare, is_declaration
from daifugo.sim.rules.effects import CATALOGUE, Effect
from daifugo.sim.rules.files import is_base, read_rule_file, rule_file_text
from daifugo.sim.rules.names import NameIndex
from daifugo.sim.rules.options import (
    MAX_PLAYERS,
    OPTIONS,
    Rules,
    UnplayableError,
    about,
    allowed_values,
    is_on,
)
from daifugo.sim.rules.presets import PRESETS, Preset
from daifugo.sim.rules.shorthands import (
    FEDERATION_FOULS,
    FOULS,
    PARTIAL_LOCK,
    RULE_NAMES,
    asks_for_nothing,
    is_unsupported,
    spelt_out,
    unknown_rule,
    usual_value,
)
from daifugo.sim.rules.spelling import (
    Setting,
    find_name,
    find_option,
    folded,
    option_name,
    parse_switch,
    parse_value,
    says_off,
    says_only_on,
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
        for note in dict.fromkeys(self.notes(base, rules, from_file + settings)):
            warnings.warn(note, DaifugoWarning, stacklevel=3)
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
        bases = [setting for setting in settings if is_base(setting.key)]
        if len(bases) > 1:
            raise bases[1].error(tr("base is given twice. Keep one."))
        default_preset = next(iter(self.presets))
        try:
            base = self.preset(str(bases[0].value) if bases else default_preset)
        except InputError as error:
            raise bases[0].error(error) from None
        return base, [setting for setting in settings if setting not in bases]

    def parse(self, settings: Iterable[Setting], rules: M | None = None) -> dict[str, Setting]:
        """The settings by option, with their values parsed. `rules` are those that they change."""
        parsed: dict[str, Setting] = {}
        for setting in settings:
            try:
                option, value = self._option_and_value(setting, rules)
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

    def _option_and_value(self, setting: Setting, rules: M | None) -> tuple[str, object]:
        option = find_option(str(setting.key), self.model)
        return option, parse_value(option, setting.value, self.model)

    def _fields(self, rules: M, changes: dict[str, Any]) -> dict[str, Any]:
        """The model's fields, once these options have these values."""
        return dict(rules) | changes

    def change(self, rules: M, options: Options) -> M:
        """A checked copy of `rules` with `options` changed."""
        if not (settings := self.parse(settings_of(options), rules)):
            return rules
        changes = {option: setting.value for option, setting in settings.items()}
        try:
            return self.model(**self._fields(rules, self.following(rules, changes) | changes))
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
        if not error["loc"]:
            # Another model's validator failed. Its message starts with the option.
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

    def notes(self, base: M, rules: M, settings: list[Setting]) -> Iterator[str]:
        """A note for each setting that differs from `base`, but has no effect under `rules`."""
        # Settings are parsed one at a time, because --set may override the file's value.
        for option in [option for setting in settings for option in self.parse([setting], rules)]:
            reason = self.missing_need(rules, option)
            if reason and getattr(rules, option) != getattr(base, option):
                yield tr("{option} changes nothing while {reason}.", option=option, reason=reason)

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
        for text in self._set_arguments(rules, changes):
            arguments += ["--set", text]
        return arguments

    def _set_arguments(self, rules: M, changes: dict[str, Any]) -> list[str]:
        return [f"{option}={value_text(value)}" for option, value in changes.items()]

    def _as_options(self, rules: M, changes: dict[str, Any]) -> dict[str, Any]:
        """The changes from `nearest_preset` that are to be listed, each as an option's value."""
        return changes

    def describe(self, rules: M) -> str:
        """The nearest preset and the changes to it, in the current language, for people to read."""
        name, changes = self.nearest_preset(rules)
        if current_language() == "ja":
            name = self.presets[name].japanese_name
        listed = ", ".join(
            f"{option_name(option, self.model)}={value_name(option, value, self.model)}"
            for option, value in self._as_options(rules, changes).items()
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


_LEADS_WITHOUT_A_CARD = ("seat", "poorest", "richest", "rotate")


class _Daifugo(RuleFamily[Rules]):
    """Daifugo's rules, with declared effects, shorthands, and options that follow the players."""

    def parse(self, settings: Iterable[Setting], rules: Rules | None = None) -> dict[str, Setting]:
        """Declarations are gathered under `effects`, whose value is all the effects after them."""
        rules, settings = rules or Rules(), list(settings)
        parsed = {}
        if declarations := [setting for setting in settings if is_declaration(setting.key)]:
            effects = declare(rules.effects, declarations)
            parsed["effects"] = Setting("effects", effects, declarations[-1].where)
            rules = rules.model_copy(update={"effects": effects})
        settings = [setting for setting in settings if not is_declaration(setting.key)]
        meanings = [(setting, _named_by(setting, rules)) for setting in settings]
        shorthands = [setting for setting, meaning in meanings if meaning in (FOULS, PARTIAL_LOCK)]
        named = [
            setting
            for setting, meaning in meanings
            if setting not in shorthands and (meaning or not asks_for_nothing(setting, rules))
        ]
        # The usual exchange depends on the number of players, wherever that is set.
        if players := [setting for setting, meaning in meanings if meaning == "players"]:
            count = super().parse(players, rules)["players"].value
            rules = rules.model_copy(update={"players": count})
        meant = spelt_out(shorthands, super().parse(named, rules), rules) if shorthands else []
        if any(setting.key == "suit_lock" for setting in meant):  # 片縛り narrows 縛り=あり.
            named = [
                each
                for each in named
                if not (_option_of(each, rules) == "suit_lock" and says_only_on(each.value))
            ]
        return parsed | super().parse(named + meant, rules)

    def _option_and_value(self, setting: Setting, rules: Rules | None) -> tuple[str, object]:
        assert rules is not None
        if name := _declared_name(setting, rules):
            return name, parse_switch(name, setting.value)
        option = _option_of(setting, rules)
        if not option:
            raise unknown_rule(setting.key, rules)
        if option in rules._replaced_rules:  # It was asked for by another of its names.
            raise InputError(
                tr(
                    "Your own effect {name} takes the place of the option of that name. To have "
                    "both, rename the effect, as in my_{name}.",
                    name=option,
                )
            )
        usual = says_only_on(setting.value) and usual_value(option, rules.players)
        return option, usual or parse_value(option, setting.value, Rules)

    def _fields(self, rules: Rules, changes: dict[str, Any]) -> dict[str, Any]:
        effects = tuple(
            effect.model_copy(update={"on": changes.get(effect.name, effect.on)})
            for effect in changes.get("effects", rules.effects)
        )
        declared = {folded(effect.name) for effect in effects}
        options = dict(rules) | changes
        built_in = {name: value for name, value in options.items() if folded(name) not in declared}
        return built_in | {"effects": effects}

    def notes(self, base: Rules, rules: Rules, settings: list[Setting]) -> Iterator[str]:
        """Also notes on the declared effects, and on each "on" that was read as a usual value."""
        by_option = {_option_of(setting, rules): setting for setting in settings}
        for option, setting in by_option.items():
            if option and says_only_on(setting.value) and usual_value(option, rules.players):
                yield tr(
                    "{name} is only said to be on, so it has the usual value: {option}={value}.",
                    name=setting.key,
                    option=option,
                    value=value_text(getattr(rules, option)),
                )
        for setting in settings:
            yield from _notes_on_name(setting, rules)
        yield from super().notes(base, rules, [s for s in settings if _option_of(s, rules)])
        if settings:
            for effect in rules.effects:
                yield from self._notes_on_effect(base, rules, effect)

    def _notes_on_effect(self, base: Rules, rules: Rules, effect: Effect) -> Iterator[str]:
        if effect.on and (reason := self.missing_need(rules, effect.name)):
            yield tr("{option} changes nothing while {reason}.", option=effect.name, reason=reason)
        namesake = RULE_NAMES.get(effect.name) or ""
        if namesake not in OPTIONS or effect.name in [each.name for each in base.effects]:
            return
        if not effect.on:  # The user may have meant to switch off the option.
            yield tr(
                "{name} now names your own effect, and not the option {option}. The effect is "
                "switched off.",
                name=effect.name,
                option=namesake,
            )
        elif namesake in rules._replaced_rules:
            if getattr(base, namesake) != getattr(rules, namesake):
                yield tr(
                    "Your own effect {name} takes the place of the option of that name, which "
                    "was on.",
                    name=effect.name,
                )
        elif is_on(getattr(rules, namesake)):
            yield tr(
                "{name} now names your own effect. The option {option}, which also goes by that "
                "name, is still on.",
                name=effect.name,
                option=namesake,
            )

    def missing_need(self, rules: Rules, option: str) -> str | None:
        declared = {effect.name: effect for effect in rules.effects}
        if effect := declared.get(option) or CATALOGUE.get(option):
            can_fire = effect.can_fire(rules)
            return None if can_fire else tr("no play that these rules allow can fire it")
        if option == "foul_clears" and not rules._has_fouls:
            return tr("no finish is a foul")
        if option == "jack_back_toggles" and "back" not in rules._actions_in_force:
            return tr("{option} is off", option="jack_back")
        locks = [rules.suit_lock, rules.strict_lock, rules.rank_lock and option == "lock_max_size"]
        if option in ("joker_locks", "lock_max_size") and not any(map(is_on, locks)):
            return tr("{option} is off", option="suit_lock")
        if option == "reseat_every" and rules.reseat_by_place:
            return tr("{option} is on", option="reseat_by_place")
        if option == "opening_card_required":
            leads = [rules.first_lead, rules.later_lead][: rules.games_per_set]
            if all(lead in _LEADS_WITHOUT_A_CARD for lead in leads):
                return tr("no card gives the lead (see first_lead and later_lead)")
        return super().missing_need(rules, option)

    def nearest_preset(self, rules: Rules) -> tuple[str, dict[str, Any]]:
        """Any declared effects are among the changes as a mapping, as a record holds them."""
        name, changes = super().nearest_preset(rules)
        if rules.effects:
            changes |= rules.model_dump(mode="json", include={"effects"})
        return name, changes

    def _set_arguments(self, rules: Rules, changes: dict[str, Any]) -> list[str]:
        declarations = [declaration_text(effect) for effect in rules.effects]
        return super()._set_arguments(rules, _without_effects(changes)) + declarations

    def _as_options(self, rules: Rules, changes: dict[str, Any]) -> dict[str, Any]:
        return _without_effects(changes) | {effect.name: effect.on for effect in rules.effects}

    def following(self, rules: Rules, changes: Mapping[str, Any]) -> dict[str, Any]:
        followers = _following_players(rules, changes.get("players", rules.players))
        # Once some play beats anything, none is unbeatable.
        if _can_beat_anything(rules, changes) and not _can_beat_anything(rules, {}):
            followers["unbeatable_clears"] = False
        return followers


def _following_players(rules: Rules, players: int) -> dict[str, Any]:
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


def _can_beat_anything(rules: Rules, changes: Mapping[str, Any]) -> bool:
    """Whether an effect with `beat_any` is on, once the rules have these changes."""
    switches = [(effect, getattr(rules, name)) for name, effect in CATALOGUE.items()]
    switches += [(effect, effect.on) for effect in changes.get("effects", rules.effects)]
    return any(
        "beat_any" in effect.action and changes.get(effect.name, on) for effect, on in switches
    )


def _named_by(setting: Setting, rules: Rules) -> Effect | str | None:
    """The declared effect, the option or the shorthand that the setting names, in that order."""
    names: NameIndex[Any] = RULE_NAMES
    declared = (
        NameIndex({effect.name: effect for effect in rules.effects}) if rules.effects else None
    )
    return names.get(setting.key, before=declared)


def _declared_name(setting: Setting, rules: Rules) -> str | None:
    named = _named_by(setting, rules)
    return named.name if isinstance(named, Effect) else None


def _option_of(setting: Setting, rules: Rules) -> str | None:
    named = _named_by(setting, rules)
    return named if isinstance(named, str) and named in OPTIONS else None


def _notes_on_name(setting: Setting, rules: Rules) -> Iterator[str]:
    meaning = _named_by(setting, rules)
    if meaning == FOULS and not says_off(setting.value):
        yield tr(
            "{name} is only said to be on, so it has the federation's fouls: {options}.",
            name=setting.key,
            options=", ".join(FEDERATION_FOULS),
        )
    elif not (meaning or is_declaration(setting.key) or is_unsupported(setting.key)):
        yield tr(
            "No rule has the name {name}, so there is none to switch off.",
            name=shortened(setting.key),
        )


def _without_effects(changes: dict[str, Any]) -> dict[str, Any]:
    return {option: value for option, value in changes.items() if option != "effects"}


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
