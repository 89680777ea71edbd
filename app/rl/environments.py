"""`env`, `single_env` and `vector_env`. Only they need the extra, so they import it when they are called."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from daifugo.experiments.launch import fill_opponents, require_one_strategy
from daifugo.rl.tables import MAX_TABLES, Tables
from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.lookup import DEFAULT, Lineup, StrategyLike, find, find_all

if TYPE_CHECKING:
    from daifugo.rl.aec import DaifugoEnv
    from daifugo.rl.single import DaifugoSingleEnv
    from daifugo.rl.vector import DaifugoVectorEnv


def _require(library: str) -> None:
    if find_spec(library) is None:
        raise InputError(
            tr(
                "This environment needs {library}. Install daifugo with its extra: pip install '.[rl]'",
                library=library,
            )
        )


def env(
    rules: RulesLike = "federation",
    *,
    options: Options = None,
    choices: StrategyLike = DEFAULT,
    render_mode: str | None = None,
) -> "DaifugoEnv":
    """A PettingZoo AEC environment in which every player is an agent. An episode is one set.

    rules: a preset, a rule file or `Rules`. `options` is a dict of changes to them.
    choices: the strategy that makes the agents' choices other than plays, such as in the exchange.
    render_mode: `"ansi"` or `"human"`, to return or to print the table as text.
    """
    _require("pettingzoo")
    from daifugo.rl.aec import DaifugoEnv

    chosen = DAIFUGO.load(rules, options)
    require_one_strategy("choices", choices)
    lineup = [find(choices)] * chosen.players
    return DaifugoEnv(Tables(chosen, lineup, agents=chosen.players, count=1), render_mode)


def vector_env(
    rules: RulesLike,
    n: int,
    opponents: Lineup = DEFAULT,
    *,
    options: Options = None,
    choices: StrategyLike = DEFAULT,
) -> "DaifugoVectorEnv":
    """A Gymnasium vector environment of `n` tables, with one agent at each. An episode is one set.

    rules: a preset, a rule file or `Rules`. `options` is a dict of changes to them.
    opponents: a strategy for all the other players, or a list with one for each.
    choices: the strategy that makes the agent's choices other than plays, such as in the exchange.
    """
    _require("gymnasium")
    from daifugo.rl.vector import DaifugoVectorEnv

    chosen, count = DAIFUGO.load(rules, options), whole_number("n", n, 1, MAX_TABLES)
    return DaifugoVectorEnv(_tables_against(opponents, chosen, choices, count))


def single_env(
    rules: RulesLike = "federation",
    opponents: Lineup = DEFAULT,
    *,
    options: Options = None,
    choices: StrategyLike = DEFAULT,
) -> "DaifugoSingleEnv":
    """A plain Gymnasium environment of one table, with `action_masks()`. An episode is one set.

    rules: a preset, a rule file or `Rules`. `options` is a dict of changes to them.
    opponents: a strategy for all the other players, or a list with one for each.
    choices: the strategy that makes the agent's choices other than plays, such as in the exchange.
    """
    _require("gymnasium")
    from daifugo.rl.single import DaifugoSingleEnv

    return DaifugoSingleEnv(_tables_against(opponents, DAIFUGO.load(rules, options), choices, 1))


def _tables_against(opponents: Lineup, chosen: Rules, choices: StrategyLike, count: int) -> Tables:
    require_one_strategy("choices", choices)
    lineup = [find(choices), *fill_opponents(find_all(opponents), chosen.players)]
    return Tables(chosen, lineup, agents=1, count=count)
