"""How the built-in players choose cards to give or discard, and a rank to name."""

from daifugo.strategies import (
    QUEEN,
    SPADES,
    TWO,
    Cards,
    Strategy,
    View,
    card,
    count,
    join,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    without,
)
from daifugo.strategies.builtin.evaluation import (
    DECISIVE,
    FOUL,
    TUNED,
    burden_of,
    relief,
    rivals_of,
    saved_by_sequences,
)


def _least_wanted(view: View, offered: Cards, number: int) -> Cards:
    weights, rivals, chosen = TUNED, rivals_of(view, 0, 0), 0
    for _ in range(number):
        hand, choices = without(view.hand, chosen), without(offered, chosen)
        best, most, saved = 0, -1e9, saved_by_sequences(view, hand)
        while choices:
            one = lowest_cards(choices, 1)
            choices, left = without(choices, one), without(hand, one)
            if not saved and naturals(one) and lowest_rank(one) != 3:
                # Its equals would tie with it. Among 3s, the spade may differ.
                choices = without(choices, of_rank(choices, lowest_rank(one)))
            worth = relief(view, weights, rivals, hand, saved, one)
            worth -= FOUL if left != 0 and view.foul_cards(left) == left else 0
            if worth > most:
                best, most = one, worth
        chosen = join(chosen, best)
    return chosen


def _rank_to_bomb(view: View, offered: Cards, number: int) -> int:
    """Its own burdens, or the others' assets."""
    weights, rivals = TUNED, rivals_of(view, 0, 0)
    hand = without(view.hand, without(view.rules.deck, offered))
    best, most, saved = QUEEN, -1e9, saved_by_sequences(view, hand)
    for rank in range(3, TWO + 1):
        own, others = of_rank(hand, rank), count(of_rank(view.unseen, rank))
        worth = relief(view, weights, rivals, hand, saved, own)
        worth -= (
            others
            / view.rules.players
            * burden_of(view, weights, rivals, card(rank, SPADES), rank, view.revolution)
        )
        left = without(hand, own)
        worth += (
            DECISIVE if left == 0 and own else -FOUL if own and view.foul_cards(left) == left else 0
        )
        if of_rank(offered, rank) and worth > most:
            best, most = rank, worth
    return best


def choose_by_judgement(player: Strategy) -> None:
    """Have the strategy answer every question but the play."""
    for question in (player.give, player.tribute, player.pass_on, player.discard):
        question(_least_wanted)
    player.name_rank(_rank_to_bomb)
