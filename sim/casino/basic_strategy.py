"""Blackjack's basic strategy, worked out for the given rules from each move's expected value."""

from collections import defaultdict
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from daifugo.sim.casino import blackjack
from daifugo.sim.casino.blackjack import (
    BLACKJACK,
    CARD_LIMIT,
    STAND_OR_HIT,
    Chart,
    blank_chart,
    dealer_odds,
    full_shoe,
    less,
)
from daifugo.sim.casino.options import BlackjackRules
from daifugo.sim.compiler.jit import in_python

CARD_VALUES = range(1, 11)
_NOT_ALLOWED = -9  # This is below the expected value of any move that is allowed.
_best_total = in_python(blackjack.best_total)


class _ExpectedValues:
    """Each move's expected net gain against one up-card. Draws do not deplete the shoe."""

    def __init__(self, rules: BlackjackRules, up_card: int, shoe: tuple[int, ...]) -> None:
        self.rules = rules
        self.draws = [(card, shoe[card] / sum(shoe)) for card in CARD_VALUES]
        self.dealer = dict(dealer_odds(rules, up_card, shoe, depleting=False))
        self.blackjack_chance = self.dealer.get(BLACKJACK, 0.0)
        if rules.dealer_checks:  # The player then moves only if the dealer has no blackjack.
            self.dealer = {
                total: chance / (1 - self.blackjack_chance)
                for total, chance in self.dealer.items()
                if total != BLACKJACK
            }
        self.stand, self.hit = cache(self._stand), cache(self._hit)

    def _stand(self, hard_total: int, has_ace: bool) -> float:
        total = _best_total(hard_total, has_ace)
        if total > 21:
            return -1
        push = 0 if self.rules.push_returns_stake else -1
        return sum(
            chance * (push if total == dealer else np.sign(total - dealer))
            for dealer, chance in self.dealer.items()
        )

    def _hit(self, hard_total: int, has_ace: bool, cards: int) -> float:
        if self.rules.five_card_limit:  # Only the limit makes the number of cards matter.
            cards += 1
        return sum(
            chance * self.stand_or_hit(hard_total + card, has_ace or card == 1, cards)
            for card, chance in self.draws
        )

    def stand_or_hit(self, hard_total: int, has_ace: bool, cards: int) -> float:
        standing = self.stand(hard_total, has_ace)
        if hard_total >= 21 or cards == CARD_LIMIT:
            return standing
        return max(standing, self.hit(hard_total, has_ace, cards))

    def double(self, hard_total: int, has_ace: bool) -> float:
        return 2 * sum(
            chance * self.stand(hard_total + card, has_ace or card == 1)
            for card, chance in self.draws
        )

    def surrender(self) -> float:
        """The value that another move must beat to be better than surrendering."""
        chance = self.blackjack_chance
        if self.rules.surrender == "off":
            return _NOT_ALLOWED
        if self.rules.surrender == "early":
            # After a check the other moves' values assume no blackjack, so convert to that scale.
            return (chance - 0.5) / (1 - chance) if self.rules.dealer_checks else -0.5
        # A late surrender still loses the whole stake to a blackjack.
        return -0.5 if self.rules.dealer_checks else -0.5 - 0.5 * chance

    def split(self, value: int) -> float:
        """The value of splitting a pair once."""

        def one_hand(hard_total: int, has_ace: bool) -> float:
            if value == 1:  # A split ace gets only one card.
                return self.stand(hard_total, has_ace)
            may_double = self.rules.double_after_split
            doubling = self.double(hard_total, has_ace) if may_double else _NOT_ALLOWED
            return max(self.stand_or_hit(hard_total, has_ace, 2), doubling)

        return 2 * sum(
            chance * one_hand(value + card, 1 in (value, card)) for card, chance in self.draws
        )


@cache
def basic_chart(rules: BlackjackRules) -> Chart:
    """The best moves for a player who looks only at totals and pairs."""
    chart = blank_chart()
    for up_card in CARD_VALUES:
        shoe = less(full_shoe(rules), up_card)
        _fill_hits(chart, rules, up_card, shoe)
        _fill_first_moves(chart, rules, up_card, shoe)
    return chart


def _fill_hits(chart: Chart, rules: BlackjackRules, up_card: int, shoe: tuple[int, ...]) -> None:
    values = _ExpectedValues(rules, up_card, shoe)
    for cards, hard_total, has_ace in product(
        range(2, CARD_LIMIT + 1), range(2, 21), (False, True)
    ):
        total = _best_total(hard_total, has_ace)
        soft = int(total != hard_total)
        held = min(cards, CARD_LIMIT - 1) if rules.five_card_limit else 2
        hitting = values.hit(hard_total, has_ace, held)
        chart.hits[cards, soft, total, up_card] = hitting > values.stand(hard_total, has_ace)


def _fill_first_moves(
    chart: Chart, rules: BlackjackRules, up_card: int, shoe: tuple[int, ...]
) -> None:
    """Choose the splits, and for each total the move that is best over its two-card hands."""
    weighted_sums: dict[tuple[int, int], Any] = defaultdict(float)
    for lower, higher in combinations_with_replacement(CARD_VALUES, 2):
        values = _ExpectedValues(rules, up_card, less(less(shoe, lower), higher))
        hard_total, has_ace, is_pair = lower + higher, lower == 1, lower == higher
        # The indices are STAND_OR_HIT, DOUBLE and SURRENDER.
        by_move = np.array(
            [
                values.stand_or_hit(hard_total, has_ace, 2),
                values.double(hard_total, has_ace),
                values.surrender(),
            ],
            np.float64,
        )
        if is_pair and rules.most_hands > 1:
            chart.splits[lower, up_card] = values.split(lower) > by_move.max()
        if not is_pair:
            weight = 2.0  # The two cards can come in either order.
        elif chart.splits[lower, up_card]:
            weight = 1e-6  # Such a pair plays by its total only when it cannot be split again.
        else:
            weight = 1.0
        total = _best_total(hard_total, has_ace)
        weighted_sums[int(has_ace), total] += (
            by_move * shoe[lower] * less(shoe, lower)[higher] * weight
        )
    for (soft, total), sums in weighted_sums.items():
        chart.first_moves[soft, total, up_card] = sums.argmax() if total < 21 else STAND_OR_HIT
