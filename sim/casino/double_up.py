"""Double Up. A strategy is a table: whether to go on, by the wins so far and the winning card."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from daifugo.sim.casino.options import DoubleUpRules
from daifugo.sim.casino.shoe import RANKS, Shoe, begin_round, draw, reshuffle_without
from daifugo.sim.compiler.jit import in_python, jit, kernel
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.streams import draw_below
from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.language import tr

MAX_WINS = 20
ACE = RANKS  # Here a card is its strength: 1 for a 2, up to 13 for an ace.
LOST, RETURNED, WON = range(3)
STRATEGIES = {"optimal": {}, "wins": {"k": 1}, "rank": {"limit": 7}}


@jit
def _outcome(rules: Any, shown: int, picked: int) -> int:
    if shown == ACE and rules.ace_loses:
        return LOST
    if picked > shown:
        return WON
    return RETURNED if picked == shown and rules.tie_returns_stake else LOST


@kernel
def play(
    shoes: Array[Shoe], rules: Any, goes_on: Any, seed: int, first_round: int, wins: Any, nets: Any
) -> None:
    """Play rounds from `first_round`, writing each one's number of wins and its net gain."""
    shoe = shoes[0]
    for index in range(len(nets)):
        begin_round(shoe, seed, first_round + index)
        shown, won = draw(shoe), 0
        while True:
            picked = draw(shoe)  # The four hidden cards are alike, so any of them will do.
            outcome = _outcome(rules[0], shown, picked)
            won += outcome == WON
            if outcome != WON or not goes_on[won, picked]:
                break
            shown = picked if rules[0].carry_card else 1 + draw_below(shoe.stream, RANKS)
            reshuffle_without(shoe, shown)
        wins[index] = won
        nets[index] = -1 if outcome == LOST else (1 << won) - 1


def _solve(rules: DoubleUpRules, goes_on: Callable[[int, int, float], bool]) -> tuple[Any, float]:
    """A strategy's table and its exact return, by backward induction from the last win.

    `goes_on` takes the wins so far, the winning card, and the expected value of going on with a
    stake of 1. `held` is the expected value of a stake of 1, after winning with each card.
    """
    cards, copies = range(1, RANKS + 1), 4 * rules.decks
    table, held = np.zeros((MAX_WINS + 1, RANKS + 1), bool), dict.fromkeys(cards, 1.0)
    for wins in range(MAX_WINS - 1, -1, -1):
        expected = {}
        for shown in cards:
            terms = []
            for picked in cards:
                ways = copies - (picked == shown)
                payoffs = {LOST: 0, RETURNED: 1, WON: 2 * held[picked]}
                terms.append(ways * payoffs[in_python(_outcome)(rules, shown, picked)])
            expected[shown] = sum(terms) / (copies * RANKS - 1)
        fresh = sum(expected.values()) / RANKS
        for card in cards:
            going_on = expected[card] if rules.carry_card else fresh
            table[wins, card] = goes_on(wins, card, going_on)
            held[card] = going_on if table[wins, card] else 1.0
    return table, fresh - 1


def payouts(rules: DoubleUpRules, goes_on: Any) -> dict[float, float]:
    """The exact chance of each net gain in a round, for a strategy's table."""
    cards, copies = range(1, RANKS + 1), 4 * rules.decks
    chances: defaultdict[float, float] = defaultdict(float)
    showing = dict.fromkeys(cards, 1 / RANKS)
    for wins in range(MAX_WINS):
        carried = dict.fromkeys(cards, 0.0)
        for shown, picked in product(cards, cards):
            chance = showing[shown] * (copies - (picked == shown)) / (copies * RANKS - 1)
            outcome = in_python(_outcome)(rules, shown, picked)
            if outcome == WON and goes_on[wins + 1, picked]:
                carried[picked] += chance
            else:
                doublings = wins + 1 if outcome == WON else wins
                net = -1 if outcome == LOST else 2**doublings - 1
                chances[net] += chance
        fresh = dict.fromkeys(cards, sum(carried.values()) / RANKS)
        showing = carried if rules.carry_card else fresh
    return {net: chance for net, chance in chances.items() if chance}


def strategy_table(
    rules: DoubleUpRules, name: str, parameters: dict[str, Any]
) -> tuple[Any, float]:
    """The table, and its exact return."""
    if name == "wins":
        k = whole_number("k", parameters["k"], 1, MAX_WINS)
        return _solve(rules, lambda wins, card, expected: wins < k)
    if name == "rank":
        limit = whole_number(tr("limit (jack 11, ace 14)"), parameters["limit"], 2, 14)
        if not rules.carry_card:
            raise InputError(
                tr("The strategy rank needs carry_card: without it, the next card is not known.")
            )
        # A card's strength is one less than the number on its face.
        return _solve(rules, lambda wins, card, expected: card + 1 <= limit)
    return _solve(rules, lambda wins, card, expected: expected > 1 + 1e-12)
