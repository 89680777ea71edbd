"""Baccarat: one rule for the third cards serves both the play and the exact count."""

from typing import Any

import numpy as np

from daifugo.sim.casino.options import BaccaratRules
from daifugo.sim.casino.shoe import Shoe, as_record, begin_round, draw
from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.records import Array

BETS = ("banker", "player", "tie")
_BANKER, _PLAYER, _TIE = range(3)


@jit
def _points(card: int) -> int:
    return card if card < 10 else 0


@jit
def _final_totals(rules: Any, player: int, banker: int, fifth: int, sixth: int) -> tuple[int, int]:
    """Player's and Banker's totals after any third cards.

    `player` and `banker` are the two-card totals. `fifth` and `sixth` are the points of the shoe's
    next two cards, whether or not they are dealt.
    """
    if player >= 8 or banker >= 8:  # A natural ends the round.
        return player, banker
    if player > 5:  # Player stands, so Banker's third card would be the fifth.
        draws = rules.draws_after_stand and (banker <= 5 if rules.tableau else banker < player)
        return player, (banker + fifth) % 10 if draws else banker
    player = (player + fifth) % 10
    # Banker's 4 draws against a third card of 2 to 7, 5 against 4 to 7, and 6 against 6 or 7.
    by_tableau = (
        banker <= 2
        or (banker == 3 and fifth != 8)
        or (banker >= 4 and 2 * banker - 6 <= fifth <= 7)
    )
    draws = by_tableau if rules.tableau else banker < player
    return player, (banker + sixth) % 10 if draws else banker


@kernel
def play(shoes: Array[Shoe], rules: Any, seed: int, first_round: int, totals: Any) -> None:
    """Play rounds from `first_round`. `totals` gets a row for Player and a row for Banker."""
    shoe = shoes[0]
    for n in range(totals.shape[1]):
        begin_round(shoe, seed, first_round + n)
        player = (_points(draw(shoe)) + _points(draw(shoe))) % 10
        banker = (_points(draw(shoe)) + _points(draw(shoe))) % 10
        totals[0, n], totals[1, n] = _final_totals(
            rules[0], player, banker, _points(draw(shoe)), _points(draw(shoe))
        )


@kernel
def _count_wins(rules: Any, left: Array[int], values: Array[int], counts: Array[int]) -> None:
    """Add up each bet's wins in `counts`, over every sequence of six cards' points.

    `left` has the shoe's number of cards for each of the points 0 to 9. `values` is scratch space.
    """
    # The six decimal digits of `deal` are the cards' points.
    for deal in range(10**6):
        ways = 1
        for n in range(6):
            deal, values[n] = divmod(deal, 10)
            ways *= max(left[values[n]], 0)
            left[values[n]] -= 1
        for value in values:
            left[value] += 1
        player, banker = (values[0] + values[1]) % 10, (values[2] + values[3]) % 10
        player, banker = _final_totals(rules[0], player, banker, values[4], values[5])
        if banker > player:
            counts[_BANKER] += ways
        elif player > banker:
            counts[_PLAYER] += ways
        else:
            counts[_TIE] += ways


def exact_counts(rules: BaccaratRules) -> dict[str, int]:
    """How many of the ordered six-card deals each bet wins."""
    left: Any = np.array([16] + [4] * 9, np.int64) * rules.decks  # Tens and court cards count 0.
    values: Any = np.zeros(6, np.int64)
    counts: Any = np.zeros(3, np.int64)
    _count_wins(as_record(rules), left, values, counts)
    return dict(zip(BETS, counts.tolist(), strict=True))


def nets(rules: BaccaratRules, banker: Any, player: Any, tie: Any) -> dict[str, Any]:
    """Each bet's net gain, given which of the three won, or how often."""
    lost_on_tie = 0 if rules.tie_returns_bets else tie
    return {
        "banker": banker * (rules.banker_pays_percent / 100) - player - lost_on_tie,
        "player": player - banker - lost_on_tie,
        "tie": tie * rules.tie_pays - banker - player,
    }
