"""What the network sees: a list of one-hot features, each the number of a row of weights.

Each fact about a position has a block of rows, one for each of its values. With two opponents
still playing, for example, the row `OPPONENTS + 2` is listed. A fact with two parts takes
`values of the first * second + first`. A number too large for its block takes the last row.
Throughout, `possibly_held` is the cards that opponents may hold, and with `reverse` 3 is the strongest.

Stored weights depend on these numbers: add features at the end, and change none. That is why
they mark the 3 of spades under all rules, and not `view.counter_card`.
"""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import EIGHT, THREE
from daifugo.sim.engine.effects import events_but_locks, own_clearing
from daifugo.strategies import (
    NO_RANK,
    NOBODY,
    PASS,
    SPADES,
    TWO,
    Cards,
    Play,
    View,
    card,
    common,
    count,
    count_jokers,
    count_ranks,
    higher,
    in_sequences,
    in_suits_of,
    is_sequence,
    lowest_rank,
    naturals,
    of_rank,
    plays_needed,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.api.view import table_of

_block_sizes = [1]  # Row 0 is the network's output weights.
_RANKS = 13


def _block(size: int) -> int:
    """Reserve the next `size` rows, and give the number of the first."""
    first = sum(_block_sizes)
    _block_sizes.append(size)
    return first


# These blocks describe the table.
OPPONENTS = _block(8)  # How many opponents are still playing.
WAITING = _block(8)  # How many opponents may still answer.
SHORTEST_HAND = _block(10)  # The size of the shortest opposing hand.
NEXT_HAND = _block(10)  # The size of the next opponent's hand.
OWNER = _block(10)  # 0 on a clear table, 9 for its own top play, else 1 + the owner's hand size.
TOP_KIND = _block(12)  # The top play's size, and whether it is a sequence.
TOP_STRENGTH = _block(16)  # The top play's strength.
TABLE_STATE = _block(8)  # Whether a revolution, a jack-back and a lock hold.
CHAMPION = _block(10)  # 0 if no champion can fall, 9 if it is the champion, else their hand size.
OPPONENT_CARDS = _block(16)  # How many cards the opponents hold, in threes.
JOKERS_OUT = _block(6)  # How many jokers are still out, and whether the 3 of spades is.
RANK_OUT = _block(_RANKS * 5)  # For each rank, how many of its cards are still out.

# These blocks describe a hand.
GROUP = _block(_RANKS * 8)  # For each rank held, its size and whether a sequence uses it.
GROUP_THREAT = _block(4 * 6)  # For each group, its size and `_threat_level`.
PLAYS_NEEDED = _block(12)  # The fewest plays that shed the hand.
BEATABLE_GROUPS = _block(8)  # How many groups natural cards could beat.
JOKERS_HELD = _block(6)  # How many jokers it holds, and whether it holds the 3 of spades.
FOULS = _block(9)  # How many ranks are safe to go out on, and how many cards would foul.
HAND_SIZE = _block(14)  # How many cards it holds.

# These blocks describe a play.
PLAY_KIND = _block(16)  # Which of the kinds below it is, and whether it leads.
PLAY_STRENGTH = _block(16 * 4)  # Its strength, whether it is several cards, and whether it leads.
PLAY_THREAT = _block(12)  # How easily it is beaten, and whether a joker is still out.
EFFECTS = _block(12)  # Whether it clears or locks, can be topped by its player, and revolts.
SPLIT = _block(6)  # How many jokers it uses, and whether it leaves cards of its rank behind.

ROWS = sum(_block_sizes)
# No list is longer than this. The longest has two features for each rank, and ten more.
MAX_FEATURES = 48
# These are the kinds of play. The kinds 1 to 4 are groups of that size.
_PASS_KIND, _SHORT_SEQUENCE, _LONG_SEQUENCE, _JOKERS_ALONE = 0, 5, 6, 7
# In the blocks OWNER and CHAMPION, this value stands for the player itself.
_ITSELF = 9


@jit
def _strength(rank: int, reverse: bool) -> int:
    """From 0 for the weakest rank to 12 for the strongest."""
    return TWO - rank if reverse else rank - THREE


@jit
def _has_spade_three(cards: Cards) -> bool:
    return common(cards, card(THREE, SPADES)) != 0


@jit
def _threat_level(possibly_held: Cards, rank: int, size: int, reverse: bool) -> int:
    """How easily a group is beaten: from 0, if that takes a joker, to 5."""
    stronger = stronger_than(possibly_held, rank, reverse)
    if size > 1:
        return min(count_ranks(stronger, size), 5)
    # For a single, the levels are 0, 1, 2-3, 4-6, 7-11 and 12 or more stronger cards.
    number = count(stronger)
    return (number > 0) + (number > 1) + (number > 3) + (number > 6) + (number > 11)


@jit
def table_features(view: View, possibly_held: Cards, out: Array[int]) -> int:
    """Write into `out` the features that all of a decision's plays share, and return how many."""
    players, seat = view.rules.players, view.seat
    opponents, waiting, opponent_cards = 0, 0, 0
    shortest_hand, next_hand = 9, 0
    for _ in range(players - 1):
        seat += -1 if view.backwards else 1
        seat += players * ((seat < 0) - (seat == players))  # This wraps round without a division.
        hand_size = view.cards_left(seat) * view.is_playing(seat)
        if hand_size:
            opponents += 1
            opponent_cards += hand_size
            shortest_hand = min(shortest_hand, hand_size)
            waiting += not view.has_passed(seat) and (view.leading or seat != view.owner)
            next_hand = next_hand or min(hand_size, 9)
    owner = 0
    if not view.leading:
        owner = _ITSELF if view.owner == view.seat else 1 + min(view.cards_left(view.owner), 7)
    champion = 0
    if view.rules.miyako_ochi and view.champion != NOBODY and view.is_playing(view.champion):
        champion = _ITSELF if view.champion == view.seat else min(view.cards_left(view.champion), 8)
    jack_back = view.reversed != view.revolution

    out[0] = OPPONENTS + opponents
    out[1] = WAITING + waiting
    out[2] = SHORTEST_HAND + shortest_hand
    out[3] = NEXT_HAND + next_hand
    out[4] = OWNER + owner
    out[5] = CHAMPION + champion
    out[6] = TOP_KIND + min(count(view.top), 5) + 6 * is_sequence(view.top)
    out[7] = TOP_STRENGTH + max(view.strength(view.top), 0)
    out[8] = TABLE_STATE + view.revolution + 2 * jack_back + 4 * view.locked
    out[9] = OPPONENT_CARDS + min(opponent_cards // 3, 15)
    out[10] = JOKERS_OUT + count_jokers(possibly_held) + 3 * _has_spade_three(possibly_held)
    written = 11
    for rank in range(THREE, TWO + 1):
        cards_out = count(of_rank(possibly_held, rank))
        out[written + rank - THREE] = RANK_OUT + 5 * _strength(rank, view.revolution) + cards_out
    return written + _RANKS


@jit
def hand_features(
    view: View, possibly_held: Cards, hand: Cards, reverse: bool, out: Array[int], written: int
) -> int:
    """Add a hand's features to the `written` that are already in `out`, and return the new total."""
    sequence_cards = in_sequences(view, hand)
    unvisited, beatable_groups = naturals(hand), 0
    while unvisited:
        rank = lowest_rank(unvisited)
        cards = of_rank(unvisited, rank)
        unvisited = higher(unvisited, rank)
        in_a_sequence = common(cards, sequence_cards) != 0
        out[written] = GROUP + 8 * _strength(rank, reverse) + 4 * in_a_sequence + count(cards) - 1

        size = count(without(cards, sequence_cards))
        threat = _threat_level(possibly_held, rank, size, reverse)
        is_eight_cut = (rank == EIGHT) & (view.rules.eight_cut != 0)
        can_be_answered = (size > 0) & (not is_eight_cut)
        # To save a branch, this feature is always written, and is overwritten if it does not apply.
        out[written + 1] = GROUP_THREAT + 6 * (max(size, 1) - 1) + threat
        written += 1 + can_be_answered
        beatable_groups += can_be_answered & (threat > 0)

    fouls = view.foul_cards(hand)
    safe_ranks = count_ranks(without(hand, fouls), 1)
    plays = plays_needed(view, hand) if sequence_cards else count_ranks(hand, 1)
    out[written] = PLAYS_NEEDED + min(plays, 11)
    out[written + 1] = BEATABLE_GROUPS + min(beatable_groups, 7)
    out[written + 2] = JOKERS_HELD + count_jokers(hand) + 3 * _has_spade_three(hand)
    out[written + 3] = FOULS + 3 * min(count(fouls), 2) + min(safe_ranks, 2)
    out[written + 4] = HAND_SIZE + min(count(hand), 13)
    return written + 5


@jit
def play_features(view: View, possibly_held: Cards, play: Play, out: Array[int]) -> int:
    """Write into `out` the features of a play and of the hand that it leaves, and return how many."""
    if play == PASS:
        out[0] = PLAY_KIND + _PASS_KIND
        return hand_features(view, possibly_held, view.hand, view.revolution, out, 1)

    hand_after = without(view.hand, play)
    rank, size = rank_of(play), count(play)
    revolts, locks = view.would_revolt(play), view.would_lock(play)
    reverse = view.reversed_after(play)
    answering = in_suits_of(possibly_held, play) if locks or view.locked else possibly_held
    can_top_it = False
    if rank == NO_RANK:
        kind = _JOKERS_ALONE
        threat = int(size == 1 and _has_spade_three(possibly_held))
    elif is_sequence(play):
        kind = _LONG_SEQUENCE if size > 3 else _SHORT_SEQUENCE
        threat = 2 * view.could_beat(possibly_held, play)
    else:
        kind = min(size, 4)
        threat = _threat_level(answering, rank, size, reverse)
        own = in_suits_of(hand_after, play) if locks or view.locked else hand_after
        can_top_it = count_ranks(stronger_than(own, rank, reverse), size) > 0
    table = table_of(view)
    clears_or_locks = 1 if own_clearing(table, events_but_locks(table, play)) else 2 * locks

    out[0] = PLAY_KIND + kind + 8 * view.leading
    out[1] = PLAY_STRENGTH + max(view.strength(play), 0) + 16 * (size > 1) + 32 * view.leading
    out[2] = PLAY_THREAT + threat + 6 * (count_jokers(possibly_held) > 0)
    out[3] = EFFECTS + clears_or_locks + 3 * can_top_it + 6 * revolts
    out[4] = SPLIT + count_jokers(play) + 3 * (of_rank(hand_after, rank) != 0)
    return hand_features(view, possibly_held, hand_after, view.revolution ^ revolts, out, 5)
