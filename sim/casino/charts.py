"""Blackjack's three strategies, as charts."""

from collections import defaultdict
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from daifugo.sim.casino import blackjack
from daifugo.sim.casino.blackjack import (
    BLACKJACK,
    DOUBLE,
    LIMIT,
    SURRENDER,
    Chart,
    dealer_odds,
    full_shoe,
    less,
)
from daifugo.sim.casino.options import BlackjackRules
from daifugo.sim.compiler.jit import in_python
from daifugo.sim.language import tr

STRATEGIES = {"basic": {"insure": False}, "tips": {"hit_soft_17": False}, "dealer": {}}
CARDS = range(1, 11)
_total = in_python(blackjack.best_total)


def _blank() -> Chart:
    return Chart(
        np.zeros((LIMIT + 1, 2, 22, 11), bool),
        np.zeros((2, 22, 11), np.int8),
        np.zeros((11, 11), bool),
        False,
    )


class _Worth:
    """What each move is worth against one up-card, drawing from a shoe that stays as it is."""

    def __init__(self, rules: BlackjackRules, up: int, shoe: tuple[int, ...]) -> None:
        self.rules, self.draws = rules, [(card, shoe[card] / sum(shoe)) for card in CARDS]
        self.dealer = dict(dealer_odds(rules, up, shoe, depleting=False))
        self.natural = self.dealer.get(BLACKJACK, 0.0)
        if rules.dealer_checks:
            self.dealer = {
                t: p / (1 - self.natural) for t, p in self.dealer.items() if t != BLACKJACK
            }
        self.stand, self.hit = cache(self._stand), cache(self._hit)

    def _stand(self, low: int, ace: bool) -> float:
        total, push = _total(low, ace), self.rules.push_returns_stake - 1
        return (
            -1
            if total > 21
            else sum(p * (np.sign(total - t) or push) for t, p in self.dealer.items())
        )

    def _hit(self, low: int, ace: bool, cards: int) -> float:
        more = cards + self.rules.five_card_limit
        return sum(p * self.best(low + card, ace or card == 1, more) for card, p in self.draws)

    def best(self, low: int, ace: bool, cards: int) -> float:
        stuck = low >= 21 or cards == LIMIT
        return (
            self.stand(low, ace) if stuck else max(self.stand(low, ace), self.hit(low, ace, cards))
        )

    def double(self, low: int, ace: bool) -> float:
        return 2 * sum(p * self.stand(low + card, ace or card == 1) for card, p in self.draws)

    def surrender(self) -> float:
        """On the other moves' scale, which under the check takes it that there is no blackjack."""
        if self.rules.surrender == "off":
            return -9
        if self.rules.surrender == "early":
            return (self.natural - 0.5) / (1 - self.natural) if self.rules.dealer_checks else -0.5
        return -0.5 if self.rules.dealer_checks else -0.5 - 0.5 * self.natural

    def split(self, first: int) -> float:
        def hand(low: int, ace: bool) -> float:
            if first == 1:
                return self.stand(low, ace)
            return max(
                self.best(low, ace, 2),
                self.double(low, ace) if self.rules.double_after_split else -9,
            )

        return 2 * sum(p * hand(first + card, 1 in (first, card)) for card, p in self.draws)


@cache
def _basic(rules: BlackjackRules) -> Chart:
    """By totals. Each first move is the best on average over the two-card hands of that total."""
    chart = _blank()
    for up in CARDS:
        shoe = less(full_shoe(rules), up)
        later = _Worth(rules, up, shoe)
        for cards, low, ace in product(range(2, LIMIT + 1), range(2, 21), (False, True)):
            total, held = _total(low, ace), min(cards, LIMIT - 1) if rules.five_card_limit else 2
            chart.hits[cards, int(total != low), total, up] = later.hit(
                low, ace, held
            ) > later.stand(low, ace)

        moves: dict[tuple[int, int], Any] = defaultdict(float)
        for a, b in combinations_with_replacement(CARDS, 2):
            worth, low, ace = _Worth(rules, up, less(less(shoe, a), b)), a + b, a == 1
            each = np.array([worth.best(low, ace, 2), worth.double(low, ace), worth.surrender()])
            if a == b and rules.most_hands > 1:
                chart.splits[a, up] = worth.split(a) > each.max()
            # A pair that is split plays by its total only when it cannot be split again.
            weight = 1e-6 if a == b and chart.splits[a, up] else 1 + (a != b)
            moves[int(ace), _total(low, ace)] += each * shoe[a] * less(shoe, a)[b] * weight
        for (soft, total), sums in moves.items():
            chart.first[soft, total, up] = sums.argmax() if total < 21 else 0
    return chart


def _tips(hit_soft_17: bool) -> Chart:
    chart, weak = _blank(), slice(2, 7)
    chart.hits[:, 0, :17] = chart.hits[:, 1, :18] = True
    chart.hits[:, :, 12:, weak] = False
    chart.hits[:, 1, 17] |= hit_soft_17
    chart.first[0, 9:12, weak] = DOUBLE
    chart.splits[[1, 8]] = True
    return chart


def _dealer(rules: BlackjackRules) -> Chart:
    chart = _blank()
    for soft, total in product((0, 1), range(22)):
        chart.hits[:, soft, total] = in_python(blackjack.dealer_draws)(rules, total, bool(soft), 2)
    return chart


def chart_for(rules: BlackjackRules, name: str, parameters: dict[str, Any]) -> Chart:
    if name == "basic":
        return _basic(rules)._replace(insures=parameters["insure"])
    return _tips(**parameters) if name == "tips" else _dealer(rules)


def chart_text(chart: Chart) -> str:
    ups = [*range(2, 11), 1]

    def move(soft: int, total: int, up: int) -> str:
        otherwise = "H" if chart.hits[2, soft, total, up] else "S"
        first = {DOUBLE: "D", SURRENDER: "R"}.get(chart.first[soft, total, up])
        return first + otherwise.lower() if first else otherwise

    rows = {"": [*map(str, ups[:-1]), "A"]}
    rows |= {f"Hard {total}": [move(0, total, up) for up in ups] for total in range(5, 21)}
    rows |= {f"Soft {total}": [move(1, total, up) for up in ups] for total in range(13, 21)}
    rows |= {
        f"Pair {'A' if c == 1 else c}": ["P" if chart.splits[c, up] else "-" for up in ups]
        for c in ups
    }
    lines = [f"{name:8}" + "".join(f"{cell:>4}" for cell in cells) for name, cells in rows.items()]
    key = tr(
        "H hit, S stand, P split, D double, R surrender. "
        "A small letter is the move if that is not allowed."
    )
    return "\n".join([*lines, "", key])
