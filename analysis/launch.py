"""What starting any run of Daifugo takes: players for the seats, and the command that repeats it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from daifugo.sim.errors import InputError
from daifugo.strategies.definition import Strategy
from daifugo.strategies.finding import StrategyLike, find

Lineup: TypeAlias = StrategyLike | Sequence[StrategyLike]


def find_all(specs: Lineup) -> list[Strategy]:
    """Reports tell strategies apart by their specs, so two that share one must be the same."""
    listed = list(specs) if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
    found = {spec: find(spec) for spec in dict.fromkeys(listed)}
    by_spec: dict[str, Strategy] = {}
    for strategy in found.values():
        first = by_spec.setdefault(strategy.spec, strategy)
        if first._describe() != strategy._describe():
            raise InputError(f"Two different strategies are called {strategy.spec}. Rename one.")
    return [by_spec[found[spec].spec] for spec in listed]


def seat(strategies: Sequence[Strategy], players: int) -> tuple[Strategy, ...]:
    if len(strategies) not in (1, players):
        raise InputError(
            f"{len(strategies)} strategies are given for {players} players. Give one for all, or "
            "one for each."
        )
    return tuple(strategies) * (players // len(strategies))


def lineup_text(specs: Sequence[str]) -> str:
    return ", ".join(f"{spec} ×{n}" if n > 1 else spec for spec, n in Counter(specs).items())
