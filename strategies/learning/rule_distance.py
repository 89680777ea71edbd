"""Which rule sets call for the same play, so that fixed weights for one suit the other."""

import math
from functools import lru_cache
from typing import Any

from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import OPTIONS, Rules

_MOST_POINTS = 10_000


@lru_cache(maxsize=1024)
def normalised(rules: Rules) -> Rules:
    """The rules without what a network has no use for: bonus, units, names and idle options."""
    idle = [option for option in OPTIONS if DAIFUGO.missing_need(rules, option)]
    changes: dict[str, Any] = {option: Rules.model_fields[option].default for option in idle}

    exchange = [] if "exchange" in idle else list(rules.exchange)
    while exchange and exchange[-1] == 0:
        exchange.pop()
    above_lowest = [points - min(rules.points) for points in rules.points]
    unit = math.gcd(*above_lowest) or 1
    in_units = [points // unit for points in above_lowest]
    # Counted up from the lowest, they could pass the most that rules may give.
    excess = max(max(in_units) - _MOST_POINTS, 0)
    effects = [effect for effect in rules.effects if effect.on]
    changes |= {
        "exchange": tuple(exchange),
        "points": tuple(points - excess for points in in_units),
        "last_game_bonus": 0,
        "unbeatable_clears": False,
        "effects": tuple(
            effect.model_copy(update={"name": f"effect_{number}"})
            for number, effect in enumerate(effects, 1)
        ),
    }
    return rules.model_copy(update=changes)


def has_nothing_to_learn(rules: Rules) -> bool:
    return len(set(rules.points)) == 1


def suits(trained_under: Rules, rules: Rules) -> bool:
    """Whether weights that were trained under some rules are at home under these."""

    def options(each: Rules) -> dict[str, Any]:
        """All sets that have later games count as alike."""
        return dict(normalised(each)) | {"games_per_set": min(each.games_per_set, 2)}

    return has_nothing_to_learn(rules) or options(trained_under) == options(rules)
