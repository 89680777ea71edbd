"""Baccarat: one rule for the third cards serves both the play and the exact count."""

from typing import Any

import numpy as np

from daifugo.sim.casino.options import BaccaratRules
from daifugo.sim.casino.shoe import Shoe, as_record, begin_round, draw
from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.records import Array

BETS = ("banker", "player", "tie")


@jit
def _worth(card: int) -> int:
    return card if card < 10 else 0


@jit
def _totals(rules: Any, player: int, banker: int, fifth: int, sixth: int) -> tuple[int, int]:
    """From the two-card totals and the next two cards' values, whether or not they are dealt."""
    if player >= 8 or banker >= 8:
        return player, banker
    if player > 5:
        draws = rules.draws_after_stand and (banker <= 5 if rules.tableau else banker < player)
        return player, (banker + fifth) % 10 if draws else banker
    player = (player + fifth) % 10
    by_table = (
        banker <= 2
        or (banker == 3 and fifth != 8)
        or (banker >= 4 and 2 * banker - 6 <= fifth <= 7)
    )
    draws = by_table if rules.tableau else banker < player
    return player, (banker + sixth) % 10 if draws else banker


@kernel
def play(shoes: Array[Shoe], rules: Any, seed: int, first: int, totals: Any) -> None:
    shoe = shoes[0]
    for n in range(totals.shape[1]):
        begin_round(shoe, seed, first + n)
        player = (_worth(draw(shoe)) + _worth(draw(shoe))) % 10
        banker = (_worth(draw(shoe)) + _worth(draw(shoe))) % 10
        totals[0, n], totals[1, n] = _totals(
            rules[0], player, banker, _worth(draw(shoe)), _worth(draw(shoe))
        )


@kernel
def _count(rules: Any, left: Array[int], values: Array[int], counts: Array[int]) -> None:
    for deal in range(10**6):
        ways = 1
        for n in range(6):
            deal, values[n] = divmod(deal, 10)
            ways *= max(left[values[n]], 0)
            left[values[n]] -= 1
        for value in values:
            left[value] += 1
        player, banker = (values[0] + values[1]) % 10, (values[2] + values[3]) % 10
        player, banker = _totals(rules[0], player, banker, values[4], values[5])
        counts[0 if banker > player else 1 if player > banker else 2] += ways


def exact_counts(rules: BaccaratRules) -> dict[str, int]:
    """How many of the ordered six-card deals each bet wins."""
    left: Any = np.array([16] + [4] * 9) * rules.decks
    values: Any = np.zeros(6, np.int64)
    counts: Any = np.zeros(3, np.int64)
    _count(as_record(rules), left, values, counts)
    return dict(zip(BETS, counts.tolist(), strict=True))


def nets(rules: BaccaratRules, banker: Any, player: Any, tie: Any) -> dict[str, Any]:
    """Each bet's net gain, given which of the three won, or how often."""
    lost_on_tie = 0 if rules.tie_returns_bets else tie
    return {
        "banker": banker * (rules.banker_pays_percent / 100) - player - lost_on_tie,
        "player": player - banker - lost_on_tie,
        "tie": tie * rules.tie_pays - banker - player,
    }
