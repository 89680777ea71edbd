"""The `weights` parameter of the players that have a network."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from daifugo.sim.compiler.records import aligned_zeros, allocate, as_structures, layout, pointer_to
from daifugo.sim.errors import DaifugoWarning, InputError, unknown, whole_number
from daifugo.sim.files import user_path
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.parameters import Resource
from daifugo.strategies.learning import files, rule_distance
from daifugo.strategies.learning.files import Format1Weights
from daifugo.strategies.learning.network import Matrices
from daifugo.strategies.learning.policy import Evaluator
from daifugo.strategies.learning.practice import MAX_PRACTICE_GAMES, Practice, practised
from daifugo.strategies.learning.weights import Weights

EVERY_MEMBER = -1  # As `member`, this has the shipped trainings take turns.


class EitherNetwork:
    """A network of either weights format, as jitted code gets it from a `WeightsFile`."""

    format: int
    address: int  # That of the matrix for format 1, and of an Evaluator for the later ones.


either_network_at = pointer_to(EitherNetwork)


class SeatedNetwork:
    """An Evaluator at a table. `choose` gives its weights for some rules and one training."""

    def __init__(self, choose: Callable[[Rules, int], Matrices], rules: Rules) -> None:
        self._choose = choose
        evaluators = self._evaluators = aligned_zeros((1,), layout(Evaluator))
        self.address: int = evaluators.ctypes.data
        self._evaluator = as_structures(Evaluator, evaluators)[0]
        self.adapt(rules, 0)

    def adapt(self, rules: Rules, training: int) -> None:
        self._matrices = self._choose(rules, training)  # The record alone would not keep them.
        self._matrices.attach(self._evaluator.network)
        self._evaluator.summary.is_ready = 0


class WeightsFile(Resource):
    """Weights for `learned` and `montecarlo`: `auto`, the name of shipped ones, or a file.

    `auto` takes the shipped weights whose rules differ from the run's in the fewest options.
    """

    shipped: tuple[str, ...] = ("federation", "house", "uecda")

    def __init__(self, name: str = "auto") -> None:
        self.spec = name

    @staticmethod
    def spec_of(path: Path) -> str:
        """A file's name, with ./ before it if a spec would misread its start, or all of it."""
        name = str(path)
        is_misread = name in ("auto", *DAIFUGO.presets) or name.startswith(("~", "(", "（"))
        return f"./{name}" if is_misread else name

    def _canonical(self, name: str) -> str:
        """The usual spelling of `auto` or a preset, in any other. A file keeps its name."""
        if name in ("auto", *self.shipped) or os.path.lexists(name):
            return name
        names = {"auto": ""} | {key: preset.names for key, preset in DAIFUGO.presets.items()}
        with suppress(InputError):
            name = find_name(tr("preset"), name, names)
        if name in DAIFUGO.presets and name not in self.shipped:
            raise unknown(tr("shipped weights"), name, self.shipped)
        return name

    def parsed(self, value: object) -> Self:
        if isinstance(value, Path):
            name = self.spec_of(user_path(value))
        else:
            name = self._canonical(str(value))
        other = type(self)(name)
        if other.is_file:
            _ = other.contents  # A bad file is refused before anything runs.
        return other

    @property
    def is_file(self) -> bool:
        return self.spec not in ("auto", *self.shipped)

    @cached_property
    def contents(self) -> Weights | Format1Weights:
        """What the named file holds."""
        return files.read(user_path(self.spec))

    @property
    def digest(self) -> str | None:
        if not self.is_file:
            return None
        weights = self.contents
        if isinstance(weights, Weights):
            return files.digest(weights)
        return hashlib.sha256(weights.matrix.tobytes()).hexdigest()[:32]

    @property
    def suits_any_rules(self) -> bool:
        return True

    def preset_for(self, base_rules: Rules) -> str | None:
        """The preset whose shipped weights play in a run of these rules, if any do."""
        if self.spec != "auto":
            return None if self.is_file else self.spec
        return min(self.shipped, key=lambda name: len(set(DAIFUGO.preset(name)) - set(base_rules)))

    def home(self, base_rules: Rules) -> Rules | None:
        """The one rule set that the weights are for, or None if they are for any."""
        if self.is_file:
            return self.contents.rules
        preset = self.preset_for(base_rules)
        return DAIFUGO.preset(preset) if preset else None

    def evaluator_address(self, context: SeatContext) -> int:
        """That of an Evaluator with these weights, which must not be of format 1."""
        key = self.spec, context.parameters.get("member"), context.parameters.get("practice")
        if key not in context.networks:
            choose = partial(self._matrices, context.parameters)
            context.networks[key] = SeatedNetwork(choose, context.rules_of_sets)
        return cast(SeatedNetwork, context.networks[key]).address

    def _matrices(self, parameters: Mapping[str, Any], rules: Rules, training: int) -> Matrices:
        return cast(Weights, self.contents).matrices(rules)

    def _warn_if_away(self, rules: Rules) -> None:
        home = self.home(rules)
        if home and not rule_distance.suits(home, rules):
            message = tr(
                "The network uses the weights {name}. They were trained under the rules "
                "{trained_for}, but the rules here are {rules}. "
                "By default, expert plays any rules.",
                name=self.preset_for(rules) or self.spec,
                trained_for=DAIFUGO.describe(home),
                rules=DAIFUGO.describe(rules),
            )
            warnings.warn(message, DaifugoWarning, stacklevel=1)

    def address(self, context: SeatContext) -> int:
        """That of an EitherNetwork."""
        self._warn_if_away(context.base_rules)
        preset, networks = self.preset_for(context.base_rules), allocate(EitherNetwork)
        weights = files.shipped_format_1(preset) if preset else self.contents
        if isinstance(weights, Weights):
            networks[0] = 2, self.evaluator_address(context)
        else:
            networks[0] = 1, weights.matrix.ctypes.data
        context.kept += [weights, networks]
        return np.asarray(networks).ctypes.data


class ExpertWeights(WeightsFile):
    """Weights for `expert` and `master`. Those strategies also have `member` and `practice`.

    `auto` is the shipped trainings under the rules in force, and a preset is the same trainings as
    they play under that preset.
    """

    shipped = tuple(DAIFUGO.presets)

    def parsed(self, value: object) -> Self:
        other = super().parsed(value)
        if other.is_file and not isinstance(other.contents, Weights):
            raise InputError(
                tr(
                    "{path} has weights of format 1, which only learned and montecarlo take.",
                    path=other.spec,
                )
            )
        return other

    def check(self, parameters: Mapping[str, Any]) -> None:
        whole_number("practice", parameters["practice"], 0, MAX_PRACTICE_GAMES)
        if parameters["member"] != EVERY_MEMBER:
            whole_number("member", parameters["member"], 0, files.MEMBERS - 1)
            if self.is_file:
                raise InputError(
                    tr(
                        "member is one of the shipped trainings, and {path} is another. Drop one.",
                        path=self.spec,
                    )
                )

    def members(self, parameters: Mapping[str, Any]) -> int:
        return 1 if self.is_file or parameters["member"] != EVERY_MEMBER else files.MEMBERS

    def preset_for(self, base_rules: Rules) -> str | None:
        return None if self.spec == "auto" else super().preset_for(base_rules)

    def practice(
        self, parameters: Mapping[str, Any], rules: Rules, training: int
    ) -> Practice | None:
        """The practice that one training does for these rules, if any."""
        games = parameters["practice"]
        if self.spec != "auto" or not games or rule_distance.has_nothing_to_learn(rules):
            return None
        return Practice.under(rules, games, _member(parameters, training), training)

    def _matrices(self, parameters: Mapping[str, Any], rules: Rules, training: int) -> Matrices:
        if self.is_file:
            return super()._matrices(parameters, rules, training)
        if practice := self.practice(parameters, rules, training):
            return practised(practice).matrices(rules)
        return files.member(_member(parameters, training)).matrices(self._preset_rules or rules)

    @cached_property
    def _preset_rules(self) -> Rules | None:
        return None if self.spec == "auto" else DAIFUGO.preset(self.spec)

    def address(self, context: SeatContext) -> int:
        """That of an Evaluator."""
        self._warn_if_away(context.base_rules)
        return self.evaluator_address(context)


def _member(parameters: Mapping[str, Any], training: int) -> int:
    return (
        training % files.MEMBERS if parameters["member"] == EVERY_MEMBER else parameters["member"]
    )


def networks_of(strategy: Strategy) -> Iterator[tuple[WeightsFile, dict[str, Any]]]:
    """The weights of each network that a strategy plays with, and their strategy's parameters."""
    for resource, parameters in strategy._every_resource():
        if isinstance(resource, WeightsFile):
            yield resource, parameters


def homes_left(strategy: Strategy, rules: Rules, base_rules: Rules) -> list[Rules]:
    """The rules of each network that a strategy plays with, unless they are like `rules`."""
    homes = (weights.home(base_rules) for weights, _ in networks_of(strategy))
    return [home for home in homes if home and not rule_distance.suits(home, rules)]
