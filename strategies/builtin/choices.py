"""How the built-in players choose cards to give or discard, and a rank to name."""

from daifugo.sim.engine.cards import THREE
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
from daifugo.strategies.builtin.beliefs import (
    beliefs_without_counting,
)
from daifugo.strategies.builtin.evaluation import (
    BELOW_ANY_SCORE,
    DECISIVE,
    ONLY_FOULS_COST,
    burden_of,
    gain_from_shedding,
    plays_saved_by_sequences,
)
from daifugo.strategies.builtin.weights import TUNED


def choose_by_evaluation(player: Strategy) -> None:
    """Have a strategy answer every question but the play with the evaluation."""
    for question in (player.give, player.tribute, player.pass_on, player.discard):
        question(_least_wanted)
    player.name_rank(_rank_to_bomb)


def _least_wanted(view: View, offered: Cards, number: int) -> Cards:
    """Choose `number` of the `offered` cards, each time the one whose loss helps the hand most."""
    weights, beliefs = TUNED, beliefs_without_counting(view)
    chosen = 0
    for _ in range(number):
        hand, untried = without(view.hand, chosen), without(offered, chosen)
        plays_saved = plays_saved_by_sequences(view, hand)
        best, best_score = 0, BELOW_ANY_SCORE
        while untried:
            candidate = lowest_cards(untried, 1)
            untried = without(untried, candidate)
            if not plays_saved and naturals(candidate) and lowest_rank(candidate) != THREE:
                # With no sequences, cards of one rank tie. Only the 3 of spades may be special.
                untried = without(untried, of_rank(untried, lowest_rank(candidate)))
            hand_after = without(hand, candidate)
            score = gain_from_shedding(view, weights, beliefs, hand, plays_saved, candidate)
            only_fouls = hand_after != 0 and view.foul_cards(hand_after) == hand_after
            score -= ONLY_FOULS_COST if only_fouls else 0
            if score > best_score:
                best, best_score = candidate, score
        chosen = join(chosen, best)
    return chosen


def _rank_to_bomb(view: View, offered: Cards, number: int) -> int:
    """Name the rank that everyone discards by Qボンバー: its own burden, or the others' asset.

    `offered` holds the cards of the ranks that may still be named.
    """
    weights, beliefs = TUNED, beliefs_without_counting(view)
    already_named = without(view.rules.deck, offered)
    hand = without(view.hand, already_named)
    plays_saved = plays_saved_by_sequences(view, hand)
    best, best_score = QUEEN, BELOW_ANY_SCORE
    for rank in range(THREE, TWO + 1):
        own = of_rank(hand, rank)
        score = gain_from_shedding(view, weights, beliefs, hand, plays_saved, own)
        # The opponents shed this rank too, and what they gain counts against it.
        cards_per_player = count(of_rank(view.unseen, rank)) / view.rules.players
        lone_card = card(rank, SPADES)
        score -= cards_per_player * burden_of(
            view, weights, beliefs, lone_card, rank, view.revolution
        )
        hand_after = without(hand, own)
        if own and hand_after == 0:
            score += DECISIVE
        elif own and view.foul_cards(hand_after) == hand_after:
            score -= ONLY_FOULS_COST
        if of_rank(offered, rank) and score > best_score:
            best, best_score = rank, score
    return best
