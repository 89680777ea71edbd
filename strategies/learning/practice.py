"""Practice: the self-play by which `expert` adapts to rules that it does not ship with."""

from functools import lru_cache
from typing import Self

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import usable_cores
from daifugo.strategies.api.parameters import SeatContext
from daifugo.strategies.learning import files
from daifugo.strategies.learning.parameter import WeightsFile
from daifugo.strategies.learning.trainer import Trainer
from daifugo.strategies.learning.weights import Weights

PRACTICE_GAMES = 300_000


class PractisedWeights(WeightsFile):
    """Weights for `expert` and `master`. `auto` practises, unless the rules are a preset's."""

    shipped_format = 2
    shipped = tuple(DAIFUGO.presets)

    def parsed(self, value: object) -> Self:
        other = super().parsed(value)
        if other.spec != "auto" and not other.is_format_2:
            raise InputError(
                tr(
                    "{path} has weights of format 1, which only learned and montecarlo take.",
                    path=other.spec,
                )
            )
        return other

    def weights_for(self, context: SeatContext) -> Weights:
        if self.spec != "auto":
            return super().weights_for(context)
        return practised(context.rules, context.parameters["practice"])


@lru_cache(maxsize=16)
def practised(rules: Rules, games: int) -> Weights:
    start: Weights = files.shipped(PractisedWeights().nearest_shipped(rules), 2)
    if start.rules == rules or games == 0:
        return start
    trainer = Trainer(rules, games, 0, start)
    for _ in trainer.run(usable_cores()):
        pass
    return trainer.weights()
