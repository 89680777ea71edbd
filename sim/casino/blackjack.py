"""Blackjack. A hand is its sum with aces as 1, whether it has an ace, and its number of cards."""

from collections import defaultdict
from functools import cache
from typing import Annotated, Any, NamedTuple

from daifugo.sim.casino.options import MAX_HANDS, MAX_SEATS, BlackjackRules
from daifugo.sim.casino.shoe import Shoe, begin_round, draw
from daifugo.sim.compiler.jit import in_python, jit, kernel
from daifugo.sim.compiler.records import Array

BUST, BLACKJACK = 0, 22  # As final totals, so that the higher one wins.
LATE, EARLY = 1, 2
STAND_OR_HIT, DOUBLE, SURRENDER = range(3)
LIMIT = 5


class Chart(NamedTuple):
    """A strategy. The last index is the dealer's up-card, with an ace as 1."""

    hits: Any  # By cards held (up to LIMIT), softness and total.
    first: Any  # By softness and total: what to do with two cards, if the rules allow it.
    splits: Any  # By the card's value.
    insures: bool


class Seat:
    first: int
    second: int
    hands: int
    waiting: Annotated[Array[int], MAX_HANDS]  # Each hand's first card.
    totals: Annotated[Array[int], MAX_HANDS]
    stakes: Annotated[Array[float], MAX_HANDS]
    surrendered: bool


class Seats:
    seats: Annotated[Array[Seat], MAX_SEATS]


@jit
def best_total(low: int, has_ace: bool) -> int:
    return low + 10 if has_ace and low <= 11 else low


@jit
def dealer_draws(rules: Any, total: int, soft: bool, cards: int) -> bool:
    if rules.five_card_limit and cards == LIMIT:
        return False
    return total < rules.dealer_stands_on or (
        total == 17 and soft and rules.dealer_hits_soft_17 != 0
    )


@jit
def _first_move(chart: Chart, a: int, b: int, up: int) -> int:
    low = min(a, 10) + min(b, 10)
    total = best_total(low, a == 1 or b == 1)
    return chart.first[int(total != low), total, up]


@jit
def _will_split(rules: Any, chart: Chart, seat: Seat, a: int, b: int, up: int) -> bool:
    alike = a == b or (rules.split_unlike_tens != 0 and min(a, b) >= 10)
    allowed = seat.hands < rules.most_hands and (
        a != 1 or seat.hands == 1 or rules.resplit_aces != 0
    )
    return alike and allowed and chart.splits[min(a, 10), up]


@jit
def _play_seat(shoe: Shoe, rules: Any, chart: Chart, seat: Seat, up: int) -> None:
    hand = 0
    while hand < seat.hands:
        a, b = seat.waiting[hand], seat.second if seat.hands == 1 else draw(shoe)
        if _will_split(rules, chart, seat, a, b, up):
            seat.waiting[seat.hands] = b
            seat.hands += 1
            continue
        was_split, low, has_ace, cards = (
            seat.hands > 1,
            min(a, 10) + min(b, 10),
            a == 1 or b == 1,
            2,
        )
        may_draw = not (was_split and a == 1)
        doubles = (
            may_draw
            and (rules.double_after_split or not was_split)
            and _first_move(chart, a, b, up) == DOUBLE
        )
        total = best_total(low, has_ace)
        while (
            may_draw
            and total < 21
            and (doubles or chart.hits[min(cards, LIMIT), int(total != low), total, up])
        ):
            card = min(draw(shoe), 10)
            low, has_ace, cards = low + card, has_ace or card == 1, cards + 1
            total = best_total(low, has_ace)
            may_draw = not doubles and not (rules.five_card_limit and cards == LIMIT)
        natural = total == 21 and cards == 2 and not was_split
        seat.totals[hand] = BUST if total > 21 else BLACKJACK if natural else total
        seat.stakes[hand] = 2 if doubles and cards == 3 else 1
        hand += 1


@jit
def _net(rules: Any, seat: Seat, dealer: int) -> float:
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
    first: int,
    dealer: Any,
    starts: Any,
    nets: Any,
) -> None:
    shoe, rules, seats = shoes[0], rulebook[0], table[0].seats
    for n in range(nets.shape[1]):
        begin_round(shoe, seed, first + n)
        up, hole = min(draw(shoe), 10), min(draw(shoe), 10)
        low, has_ace, cards = up + hole, up == 1 or hole == 1, 2
        natural = best_total(low, has_ace) == 21
        for player in range(rules.players):
            seats[player].first, seats[player].second = draw(shoe), draw(shoe)

        for player in range(rules.players):
            seat = seats[player]
            a, b = seat.first, seat.second
            seat.hands, seat.waiting[0], seat.stakes[0] = 1, a, 1
            total = best_total(min(a, 10) + min(b, 10), a == 1 or b == 1)
            starts[player, n], seat.totals[0] = (
                -total if a == 1 or b == 1 else total,
                BLACKJACK * (total == 21),
            )
            seat.surrendered = (
                (rules.surrender == EARLY or (rules.surrender == LATE and not natural))
                and _first_move(chart, a, b, up) == SURRENDER
                and not _will_split(rules, chart, seat, a, b, up)
            )
            if not seat.surrendered and not (natural and rules.dealer_checks):
                _play_seat(shoe, rules, chart, seat, up)

        # The dealer always plays the hand out, so that the stored totals are the dealer's own odds.
        total = best_total(low, has_ace)
        while dealer_draws(rules, total, total != low, cards):
            card = min(draw(shoe), 10)
            low, has_ace, cards = low + card, has_ace or card == 1, cards + 1
            total = best_total(low, has_ace)
        total = BLACKJACK if natural else BUST if total > 21 else total
        dealer[0, n], dealer[1, n] = up, total
        insurance = (1.0 if natural else -0.5) if chart.insures and up == 1 else 0.0
        for player in range(rules.players):
            nets[player, n] = insurance + (
                -0.5 if seats[player].surrendered else _net(rules, seats[player], total)
            )


def full_shoe(rules: BlackjackRules) -> tuple[int, ...]:
    """How many cards there are of each value, from 1."""
    return (0, *[4 * rules.decks] * 9, 16 * rules.decks)


def less(shoe: tuple[int, ...], card: int) -> tuple[int, ...]:
    return (*shoe[:card], shoe[card] - 1, *shoe[card + 1 :])


def dealer_odds(
    rules: BlackjackRules, up: int, shoe: tuple[int, ...], depleting: bool = True
) -> dict[int, float]:
    """The chance of each final total, before the check. It is exact if draws deplete the shoe."""

    @cache
    def odds(low: int, has_ace: bool, cards: int, left: tuple[int, ...]) -> dict[int, float]:
        total = in_python(best_total)(low, has_ace)
        if cards > 1 and not in_python(dealer_draws)(rules, total, total != low, cards):
            return {BUST if total > 21 else BLACKJACK if (total, cards) == (21, 2) else total: 1.0}
        found: dict[int, float] = defaultdict(float)
        more = cards + 1 if rules.five_card_limit else min(cards + 1, 3)
        for card, chance in (
            (card, number / sum(left)) for card, number in enumerate(left) if number
        ):
            rest = less(left, card) if depleting else left
            for final, share in odds(low + card, has_ace or card == 1, more, rest).items():
                found[final] += chance * share
        return found

    return odds(up, up == 1, 1, shoe)
