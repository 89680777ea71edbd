"""Blackjack. A hand is described by its hard total (aces as 1), `has_ace` and its number of cards."""

from collections import defaultdict
from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from daifugo.sim.casino.options import MAX_HANDS, MAX_SEATS, BlackjackRules
from daifugo.sim.casino.shoe import Shoe, begin_round, draw
from daifugo.sim.compiler.jit import in_python, jit, kernel
from daifugo.sim.compiler.records import Array

BUST, BLACKJACK = 0, 22  # These are stored as final totals, so that the higher total wins.
LATE, EARLY = 1, 2  # The values of the option `surrender` in `as_record`.
STAND_OR_HIT, DOUBLE, SURRENDER = range(3)
CARD_LIMIT = 5  # Under `five_card_limit`, a hand of this many cards stands.


class Chart(NamedTuple):
    """A strategy, as tables. The dealer's up-card is given by its value, with an ace as 1."""

    hits: Any  # hits[cards, soft, total, up_card] is whether to hit.
    first_moves: Any  # first_moves[soft, total, up_card] is the move with two cards, if allowed.
    splits: Any  # splits[value, up_card] is whether to split a pair.
    insures: bool


class Seat:
    """One player's round: the two cards dealt, and each hand that splitting makes of them."""

    first: int
    second: int
    hands: int
    first_cards: Annotated[Array[int], MAX_HANDS]
    totals: Annotated[Array[int], MAX_HANDS]
    stakes: Annotated[Array[float], MAX_HANDS]
    surrendered: bool


class Seats:
    seats: Annotated[Array[Seat], MAX_SEATS]


def blank_chart() -> Chart:
    """A chart that always stands."""
    totals, values = 22, 11  # Totals run up to 21, and cards' values up to 10.
    return Chart(
        hits=np.zeros((CARD_LIMIT + 1, 2, totals, values), bool),
        first_moves=np.zeros((2, totals, values), np.int8),
        splits=np.zeros((values, values), bool),
        insures=False,
    )


@jit
def _value(card: int) -> int:
    """What a card counts, with an ace as 1."""
    return min(card, 10)


@jit
def best_total(hard_total: int, has_ace: bool) -> int:
    """The total with one ace as 11, if that does not bust. Such a total is called soft."""
    return hard_total + 10 if has_ace and hard_total <= 11 else hard_total


@jit
def _final_total(total: int, natural: bool) -> int:
    if natural:
        return BLACKJACK
    return BUST if total > 21 else total


@jit
def dealer_draws(rules: Any, total: int, soft: bool, cards: int) -> bool:
    if rules.five_card_limit and cards == CARD_LIMIT:
        return False
    return total < rules.dealer_stands_on or (
        total == 17 and soft and rules.dealer_hits_soft_17 != 0
    )


@jit
def _first_move(chart: Chart, a: int, b: int, up_card: int) -> int:
    """The chart's move for the two cards `a` and `b`."""
    hard_total = _value(a) + _value(b)
    total = best_total(hard_total, a == 1 or b == 1)
    return chart.first_moves[int(total != hard_total), total, up_card]


@jit
def _will_split(rules: Any, chart: Chart, seat: Seat, a: int, b: int, up_card: int) -> bool:
    alike = a == b or (rules.split_unlike_tens != 0 and min(a, b) >= 10)
    allowed = seat.hands < rules.most_hands and (
        a != 1 or seat.hands == 1 or rules.resplit_aces != 0
    )
    return alike and allowed and chart.splits[_value(a), up_card]


@jit
def _play_seat(shoe: Shoe, rules: Any, chart: Chart, seat: Seat, up_card: int) -> None:
    """Play each of a seat's hands, and write its final total and stake."""
    hand = 0
    while hand < seat.hands:
        a = seat.first_cards[hand]
        b = seat.second if seat.hands == 1 else draw(shoe)
        if _will_split(rules, chart, seat, a, b, up_card):
            seat.first_cards[seat.hands] = b
            seat.hands += 1
            continue
        was_split = seat.hands > 1
        hard_total = _value(a) + _value(b)
        has_ace = a == 1 or b == 1
        cards = 2
        may_draw = not (was_split and a == 1)  # A split ace gets only one card.
        doubles = (
            may_draw
            and (rules.double_after_split or not was_split)
            and _first_move(chart, a, b, up_card) == DOUBLE
        )
        total = best_total(hard_total, has_ace)
        while (
            may_draw
            and total < 21
            and (
                doubles
                or chart.hits[min(cards, CARD_LIMIT), int(total != hard_total), total, up_card]
            )
        ):
            card = _value(draw(shoe))
            hard_total, has_ace, cards = hard_total + card, has_ace or card == 1, cards + 1
            total = best_total(hard_total, has_ace)
            may_draw = not doubles and not (rules.five_card_limit and cards == CARD_LIMIT)
        natural = total == 21 and cards == 2 and not was_split
        seat.totals[hand] = _final_total(total, natural)
        seat.stakes[hand] = 2 if doubles and cards == 3 else 1
        hand += 1


@jit
def _net(rules: Any, seat: Seat, dealer: int) -> float:
    """A seat's net gain over all its hands, against the dealer's final total."""
    net = 0.0
    for hand in range(seat.hands):
        total, stake = seat.totals[hand], seat.stakes[hand]
        if total > dealer:
            net += 1.5 if total == BLACKJACK else stake
        elif total < dealer or total == BUST or not rules.push_returns_stake:
            net -= stake
    return net


@kernel
def play(
    shoes: Array[Shoe],
    rulebook: Any,
    chart: Chart,
    table: Array[Seats],
    seed: int,
    first_round: int,
    dealer: Any,
    starts: Any,
    nets: Any,
) -> None:
    """Play rounds from `first_round`, and fill a column of each output for each round.

    `dealer` has two rows: the up-card and the final total. `starts` and `nets` have a row for each
    player: the two-card total, negated if it is soft, and the net gain. `table` is scratch space.
    """
    shoe, rules, seats = shoes[0], rulebook[0], table[0].seats
    for index in range(nets.shape[1]):
        begin_round(shoe, seed, first_round + index)
        up_card, hole = _value(draw(shoe)), _value(draw(shoe))
        hard_total, has_ace, cards = up_card + hole, up_card == 1 or hole == 1, 2
        natural = best_total(hard_total, has_ace) == 21
        for player in range(rules.players):
            seats[player].first, seats[player].second = draw(shoe), draw(shoe)

        for player in range(rules.players):
            seat = seats[player]
            a, b = seat.first, seat.second
            seat.hands, seat.first_cards[0], seat.stakes[0] = 1, a, 1
            soft = a == 1 or b == 1
            total = best_total(_value(a) + _value(b), soft)
            starts[player, index] = -total if soft else total
            # If the dealer's check ends the round, only a blackjack avoids losing.
            seat.totals[0] = BLACKJACK if total == 21 else BUST
            seat.surrendered = (
                (rules.surrender == EARLY or (rules.surrender == LATE and not natural))
                and _first_move(chart, a, b, up_card) == SURRENDER
                and not _will_split(rules, chart, seat, a, b, up_card)
            )
            if not seat.surrendered and not (natural and rules.dealer_checks):
                _play_seat(shoe, rules, chart, seat, up_card)

        # The dealer always plays the hand out, so that the stored totals are the dealer's own odds.
        total = best_total(hard_total, has_ace)
        while dealer_draws(rules, total, total != hard_total, cards):
            card = _value(draw(shoe))
            hard_total, has_ace, cards = hard_total + card, has_ace or card == 1, cards + 1
            total = best_total(hard_total, has_ace)
        total = _final_total(total, natural)
        dealer[0, index], dealer[1, index] = up_card, total
        insurance = 0.0
        if chart.insures and up_card == 1:
            insurance = 1.0 if natural else -0.5
        for player in range(rules.players):
            nets[player, index] = insurance + (
                -0.5 if seats[player].surrendered else _net(rules, seats[player], total)
            )


def full_shoe(rules: BlackjackRules) -> tuple[int, ...]:
    """The number of cards of each value, indexed by the value. Index 0 is unused."""
    return (0, *[4 * rules.decks] * 9, 16 * rules.decks)


def less(shoe: tuple[int, ...], card: int) -> tuple[int, ...]:
    """The shoe's counts, with one card of this value taken out."""
    return (*shoe[:card], shoe[card] - 1, *shoe[card + 1 :])


def dealer_odds(
    rules: BlackjackRules, up_card: int, shoe: tuple[int, ...], depleting: bool = True
) -> dict[int, float]:
    """The chance of each of the dealer's final totals, before any check for blackjack.

    `shoe` counts the cards as `full_shoe` does. With `depleting`, drawn cards leave the shoe and
    the result is exact.
    """

    @cache
    def odds(hard_total: int, has_ace: bool, cards: int, left: tuple[int, ...]) -> dict[int, float]:
        total = in_python(best_total)(hard_total, has_ace)
        if cards > 1 and not in_python(dealer_draws)(rules, total, total != hard_total, cards):
            natural = total == 21 and cards == 2
            return {in_python(_final_total)(total, natural): 1.0}
        found: dict[int, float] = defaultdict(float)
        # Without the limit, all hands of three or next_cards cards can share cached results.
        next_cards = cards + 1 if rules.five_card_limit else min(cards + 1, 3)
        for card, copies in enumerate(left):
            if not copies:
                continue
            chance = copies / sum(left)
            rest = less(left, card) if depleting else left
            for final, share in odds(
                hard_total + card, has_ace or card == 1, next_cards, rest
            ).items():
                found[final] += chance * share
        return found

    return odds(up_card, up_card == 1, 1, shoe)
