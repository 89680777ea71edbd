"""Blackjack's three strategies, as charts."""

from itertools import product
from typing import Any

from daifugo.sim.casino import blackjack
from daifugo.sim.casino.basic_strategy import basic_chart
from daifugo.sim.casino.blackjack import DOUBLE, SURRENDER, Chart, blank_chart
from daifugo.sim.casino.options import BlackjackRules
from daifugo.sim.compiler.jit import in_python
from daifugo.sim.language import tr

STRATEGIES = {"basic": {"insure": False}, "tips": {"hit_soft_17": False}, "dealer": {}}
_HARD, _SOFT = 0, 1
_TWO_CARDS = 2  # `hits` is indexed by the hand's cards, its softness, its total and the up-card.


def _tips(hit_soft_17: bool) -> Chart:
    """A beginner's rules of thumb."""
    chart = blank_chart()
    weak_up_cards = slice(2, 7)
    # Hit up to hard 16 and soft 17, but stand on 12 or more against a weak up-card.
    chart.hits[:, _HARD, :17] = chart.hits[:, _SOFT, :18] = True
    chart.hits[:, :, 12:, weak_up_cards] = False
    chart.hits[:, _SOFT, 17] |= hit_soft_17  # If that is set, it hits whatever the up-card is.
    # Double 9 to 11 against a weak up-card, and always split aces and eights.
    chart.first_moves[_HARD, 9:12, weak_up_cards] = DOUBLE
    chart.splits[[1, 8]] = True
    return chart


def _dealer(rules: BlackjackRules) -> Chart:
    """Hit and stand exactly as the dealer must."""
    chart = blank_chart()
    for soft, total in product((_HARD, _SOFT), range(22)):
        chart.hits[:, soft, total] = in_python(blackjack.dealer_draws)(
            rules, total, bool(soft), _TWO_CARDS
        )
    return chart


def chart_for(rules: BlackjackRules, name: str, parameters: dict[str, Any]) -> Chart:
    if name == "basic":
        return basic_chart(rules)._replace(insures=parameters["insure"])
    return _tips(**parameters) if name == "tips" else _dealer(rules)


def chart_text(chart: Chart) -> str:
    """The chart as a table, with a column for each of the dealer's up-cards."""
    from rich.cells import cell_len, set_cell_size

    up_cards = [*range(2, 11), 1]

    def move(soft: int, total: int, up_card: int) -> str:
        otherwise = "H" if chart.hits[_TWO_CARDS, soft, total, up_card] else "S"
        first = {DOUBLE: "D", SURRENDER: "R"}.get(chart.first_moves[soft, total, up_card])
        return first + otherwise.lower() if first else otherwise

    rows = {"": [*map(str, up_cards[:-1]), "A"]}
    rows |= {
        tr("Hard {total}", total=total): [move(_HARD, total, up_card) for up_card in up_cards]
        for total in range(5, 21)
    }
    rows |= {
        tr("Soft {total}", total=total): [move(_SOFT, total, up_card) for up_card in up_cards]
        for total in range(13, 21)
    }
    rows |= {
        tr("Pair {card}", card="A" if card == 1 else card): [
            "P" if chart.splits[card, up_card] else "-" for up_card in up_cards
        ]
        for card in up_cards
    }
    label_width = max(map(cell_len, rows)) + 1  # A Japanese character is two cells wide.
    lines = [
        set_cell_size(name, label_width) + "".join(f"{cell:>4}" for cell in cells)
        for name, cells in rows.items()
    ]
    key = tr(
        "H hit, S stand, P split, D double, R surrender. "
        "A small letter is the move if that is not allowed."
    )
    return "\n".join([*lines, "", key])
