"""What a player believes about the other hands, and so how likely a play is to hold.

An answer to a play is a play that beats it. A play holds if nobody answers it, and its player
then has the next lead.
"""

from typing import NamedTuple

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import either
from daifugo.strategies import (
    JACK,
    NO_RANK,
    Cards,
    Play,
    View,
    common,
    count,
    count_jokers,
    count_ranks,
    in_suits_of,
    is_sequence,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.builtin.weights import Weights

MORE_THAN_ANY_HAND = 99
# An answer that a joker must complete counts as this fraction of a natural one.
JOKER_ANSWER = 0.25
# An answer of three cards or more counts as this fraction of a pair: one hand seldom has them all.
LARGE_ANSWER = 0.3
# If the card that beats a lone joker is unseen, it is taken to be played with this chance.
COUNTER_CHANCE = 0.5


class Beliefs(NamedTuple):
    """What a player believes about the other hands."""

    # The player has counted these cards, and knows that they are still unseen.
    counted: Cards
    # The player has not kept track of these cards, so each may or may not have been played.
    untracked: Cards
    # Each untracked card is still unseen with this chance.
    unseen_chance: float
    # The opponents who are still in the game hold this share of the unseen cards.
    playing_share: float
    # The opponents who may still answer in this trick hold this share of the unseen cards.
    answering_share: float
    # No opponent who is still in the game has fewer cards than this.
    shortest_hand: int


@jit
def beliefs_of(view: View, tracked: Cards, possibly_held: Cards) -> Beliefs:
    """The beliefs of a player who counts only the `tracked` cards.

    `possibly_held` is the cards that the opponents may really hold. The player knows it only for the
    tracked cards, and otherwise notices just the sizes of the hands.
    """
    not_in_hand = without(view.rules.deck, view.hand)
    unseen_count = max(count(view.unseen), 1)
    playing_count, answering_count, shortest_hand = 0, 0, MORE_THAN_ANY_HAND
    for seat in range(view.rules.players):
        is_opponent = (seat != view.seat) & view.is_playing(seat)
        hand_size = view.cards_left(seat) * is_opponent
        playing_count += hand_size
        shortest_hand = min(shortest_hand, either(is_opponent, hand_size, MORE_THAN_ANY_HAND))
        locked_out = view.has_passed(seat) & view.rules.pass_locks_out
        answering_count += hand_size * (not locked_out)
    return Beliefs(
        counted=common(possibly_held, tracked),
        untracked=without(not_in_hand, tracked),
        unseen_chance=unseen_count / max(count(not_in_hand), 1),
        playing_share=playing_count / unseen_count,
        answering_share=answering_count / unseen_count,
        shortest_hand=shortest_hand,
    )


@jit
def beliefs_without_counting(view: View) -> Beliefs:
    """The beliefs of a player who remembers no cards."""
    return beliefs_of(view, 0, 0)


@jit
def _count_answers(weights: Weights, cards: Cards, rank: int, size: int, reverse: bool) -> float:
    """Roughly how many answers to a group there are in `cards`, spread over several hands."""
    stronger = stronger_than(cards, rank, reverse)
    joker_count = count_jokers(cards)
    if size == 1:
        return count(stronger) + joker_count
    natural_answers = count_ranks(stronger, size)
    joker_answers = JOKER_ANSWER * joker_count * count_ranks(stronger, size - 1)
    size_discount = 1 if size == 2 else LARGE_ANSWER
    return (natural_answers + joker_answers) * weights.pair_answer * size_discount


@jit
def chance_group_holds(
    weights: Weights, beliefs: Beliefs, rank: int, size: int, reverse: bool
) -> float:
    """The chance that nobody answers `size` cards of `rank`. With `reverse`, 3 is the strongest.

    It is a rule of thumb: 1 with no answers about, and falling with the square of their number.
    """
    answers = beliefs.unseen_chance * _count_answers(
        weights, beliefs.untracked, rank, size, reverse
    )
    if beliefs.counted:
        answers += _count_answers(weights, beliefs.counted, rank, size, reverse)
    opposition = 1 + weights.threat * beliefs.playing_share * answers
    return 1 / (opposition * opposition)


@jit
def chance_play_holds(
    view: View, weights: Weights, beliefs: Beliefs, play: Play, starts_lock: bool
) -> float:
    """The chance that `play`, made now, wins this trick. `starts_lock` is `view.would_lock(play)`."""
    rank, size = rank_of(play), count(play)
    if view.would_clear(play):
        return 1.0
    if rank == NO_RANK:  # The play is jokers alone, which only the counter card can beat.
        counter_card = view.counter_card if size == 1 else 0
        known = count(common(counter_card, beliefs.counted))
        guessed = beliefs.unseen_chance * count(common(counter_card, beliefs.untracked))
        return 1 - COUNTER_CHANCE * (known + guessed)

    # Only the suits that a lock allows, in the hands of those who may still answer, are a threat.
    counted, untracked = beliefs.counted, beliefs.untracked
    if view.locked or starts_lock:
        counted, untracked = in_suits_of(counted, play), in_suits_of(untracked, play)
    in_this_trick = Beliefs(
        counted=counted,
        untracked=untracked,
        unseen_chance=beliefs.unseen_chance,
        playing_share=beliefs.answering_share,  # Only those who may still answer count here.
        answering_share=beliefs.answering_share,
        shortest_hand=beliefs.shortest_hand,
    )
    reverse = view.reversed_after(play)
    if is_sequence(play):
        # A sequence is judged as a group of its size, and as a jack-back only if a jack starts it.
        # That only approximates the rules, which may let any jack in a sequence count.
        no_jack_back_yet = view.reversed == view.revolution
        jack_back = view.rules.jack_back != 0 and rank == JACK and no_jack_back_yet
        reverse = view.reversed ^ view.would_revolt(play) ^ jack_back
    return chance_group_holds(weights, in_this_trick, rank, size, reverse)
