"""The `weights` parameter of the players that have a network."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from daifugo.sim.compiler.records import aligned_zeros, allocate, layout, pointer_to
from daifugo.sim.errors import DaifugoWarning, InputError, unknown
from daifugo.sim.files import user_path
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.strategies.api.parameters import Resource, SeatContext
from daifugo.strategies.learning import files, rule_distance
from daifugo.strategies.learning.files import Format1Weights
from daifugo.strategies.learning.policy import Evaluator
from daifugo.strategies.learning.weights import Weights


class EitherNetwork:
    """A network of either weights format, as jitted code gets it from a `WeightsFile`."""

    format: int
    address: int  # That of the matrix for format 1, and of an Evaluator for format 2.


either_network_at = pointer_to(EitherNetwork)


def new_evaluator(weights: Weights, context: SeatContext) -> int:
    """The address of an Evaluator for one seat."""
    evaluators = aligned_zeros((1,), layout(Evaluator))
    weights.matrices.attach(evaluators.view(np.recarray)[0].network)
    context.kept += [evaluators, weights]
    return int(evaluators.ctypes.data)


def warn_if_away(name: str, trained_under: Rules, rules: Rules) -> None:
    if not rule_distance.suits(trained_under, rules):
        message = tr(
            "The network uses the weights {name}. They were trained under the rules "
            "{trained_for}, but the rules here are {rules}. "
            "By default, expert practises under any rules.",
            name=name,
            trained_for=DAIFUGO.describe(trained_under),
            rules=DAIFUGO.describe(rules),
        )
        warnings.warn(message, DaifugoWarning, stacklevel=1)


class WeightsFile(Resource):
    """Weights for `learned` and `montecarlo`: `auto`, the name of shipped ones, or a file.

    `auto` takes the shipped weights whose rules differ from the run's in the fewest options.
    """

    shipped_format = 1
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
        if other.spec != "auto":
            _ = other.contents  # A bad file is refused before anything runs.
        return other

    @cached_property
    def contents(self) -> Weights | Format1Weights:
        if self.spec in self.shipped:
            return files.shipped(self.spec, self.shipped_format)
        return files.read(user_path(self.spec))

    @property
    def is_format_2(self) -> bool:
        return self.spec != "auto" and isinstance(self.contents, Weights)

    @property
    def digest(self) -> str | None:
        if self.spec in ("auto", *self.shipped):
            return None
        weights = self.contents
        if isinstance(weights, Weights):
            return files.digest(weights)
        return hashlib.sha256(weights.matrix.tobytes()).hexdigest()[:32]

    @property
    def suits_any_rules(self) -> bool:
        return not self.is_format_2  # An Evaluator keeps a summary of its rules.

    @property
    def trained_under(self) -> dict[str, Rules]:
        return {} if self.spec in ("auto", *self.shipped) else {self.spec: self.contents.rules}

    def nearest_shipped(self, rules: Rules) -> str:
        return min(self.shipped, key=lambda name: len(set(DAIFUGO.preset(name)) - set(rules)))

    def _chosen(self, base_rules: Rules) -> Self:
        return type(self)(self.nearest_shipped(base_rules)) if self.spec == "auto" else self

    def rules_left(
        self, parameters: Mapping[str, Any], rules: Rules, base_rules: Rules
    ) -> list[Rules]:
        practices = self.practice_games(parameters)
        if any(practices):
            return []
        # Weights that could practise are chosen for each rule set, and others once for the run.
        home = self._chosen(rules if practices else base_rules).contents.rules
        return [] if rule_distance.suits(home, rules) else [home]

    def weights_for(self, context: SeatContext) -> Any:
        rules = context.base_rules
        chosen = self._chosen(rules)
        warn_if_away(chosen.spec, chosen.contents.rules, rules)
        return chosen.contents

    def address(self, context: SeatContext) -> int:
        """That of an EitherNetwork."""
        weights, networks = self.weights_for(context), allocate(EitherNetwork)
        if isinstance(weights, Weights):
            networks[0] = 2, new_evaluator(weights, context)
        else:
            networks[0] = 1, weights.matrix.ctypes.data
        context.kept += [weights, networks]
        return np.asarray(networks).ctypes.data
