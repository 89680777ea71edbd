"""What the network sees. A feature is a row of weights, and a position is the sum of its rows.

Stored weights depend on these numbers: add features at the end, and change none. That is why
they mark the 3 of spades under all rules, and not `view.counter_card`.
"""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array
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
    lower,
    lowest_rank,
    naturals,
    of_rank,
    plays_needed,
    rank_of,
    without,
)

_sizes = [1]  # Row 0 is the network's output weights.


def _block(size: int) -> int:
    _sizes.append(size)
    return sum(_sizes) - size


PLAYERS, WAITING, SHORTEST, NEXT_RIVAL, OWNER = (
    _block(8),
    _block(8),
    _block(10),
    _block(10),
    _block(10),
)
TABLE, TOP, ORDER, CHAMPION, RIVAL_CARDS = _block(12), _block(16), _block(8), _block(10), _block(16)
JOKERS_OUT, UNSEEN = _block(6), _block(13 * 5)
GROUP, STANDING, PLAYS, LOOSE = _block(13 * 8), _block(4 * 6), _block(12), _block(8)
JOKERS_HELD, FOULS, CARDS = _block(6), _block(9), _block(14)
KIND, STRENGTH, ANSWERS, EFFECTS, SPLIT = (
    _block(16),
    _block(16 * 4),
    _block(12),
    _block(12),
    _block(6),
)
ROWS = sum(_sizes)
MAX_FEATURES = 48  # In any one list: 13 ranks twice over, and a dozen more.


@jit
def _strength(rank: int, reverse: bool) -> int:
    return TWO - rank if reverse else rank - 3


@jit
def _standing(rivals: Cards, rank: int, size: int, reverse: bool) -> int:
    """From 0, if only a joker could beat the group, to 5."""
    stronger = lower(rivals, rank) if reverse else higher(rivals, rank)
    if size > 1:
        return min(count_ranks(stronger, size), 5)
    number = count(stronger)
    return (number > 0) + (number > 1) + (number > 3) + (number > 6) + (number > 11)


@jit
def of_table(view: View, rivals: Cards, out: Array[int]) -> int:
    """Write the features that all of a decision's plays share, and say how many there are."""
    players, playing, waiting, shortest, following, held = view.rules.players, 0, 0, 9, 0, 0
    seat = view.seat
    for _ in range(players - 1):
        seat += -1 if view.backwards else 1
        seat += players * ((seat < 0) - (seat == players))
        cards = view.cards_left(seat) * view.is_playing(seat)
        if cards:
            playing, shortest, held = playing + 1, min(shortest, cards), held + cards
            waiting += not view.has_passed(seat) and (view.leading or seat != view.owner)
            following = following or min(cards, 9)
    owner = 0
    if not view.leading:
        owner = 9 if view.owner == view.seat else 1 + min(view.cards_left(view.owner), 7)
    champion = 0
    if view.rules.miyako_ochi and view.champion != NOBODY and view.is_playing(view.champion):
        champion = 9 if view.champion == view.seat else min(view.cards_left(view.champion), 8)

    out[0], out[1], out[2] = PLAYERS + playing, WAITING + waiting, SHORTEST + shortest
    out[3], out[4], out[5] = NEXT_RIVAL + following, OWNER + owner, CHAMPION + champion
    out[6] = TABLE + min(count(view.top), 5) + 6 * is_sequence(view.top)
    out[7] = TOP + max(view.strength(view.top), 0)
    out[8] = ORDER + view.revolution + 2 * (view.reversed != view.revolution) + 4 * view.locked
    out[9] = RIVAL_CARDS + min(held // 3, 15)
    out[10] = JOKERS_OUT + count_jokers(rivals) + 3 * (common(rivals, card(3, SPADES)) != 0)
    for rank in range(3, TWO + 1):
        out[8 + rank] = UNSEEN + 5 * _strength(rank, view.revolution) + count(of_rank(rivals, rank))
    return 24


@jit
def of_hand(view: View, rivals: Cards, hand: Cards, reverse: bool, out: Array[int], n: int) -> int:
    runs, groups, loose = in_sequences(view, hand), naturals(hand), 0
    while groups:
        rank = lowest_rank(groups)
        cards, groups = of_rank(groups, rank), higher(groups, rank)
        out[n] = (
            GROUP + 8 * _strength(rank, reverse) + 4 * (common(cards, runs) != 0) + count(cards) - 1
        )
        size = count(without(cards, runs))
        standing = _standing(rivals, rank, size, reverse)
        cuts = (rank == 8) & (view.rules.eight_cut != 0)
        out[n + 1] = STANDING + 6 * (max(size, 1) - 1) + standing
        n += 1 + ((size > 0) & (not cuts))
        loose += (size > 0) & (standing > 0) & (not cuts)
    fouls = view.foul_cards(hand)
    out[n] = PLAYS + min(plays_needed(view, hand) if runs else count_ranks(hand, 1), 11)
    out[n + 1] = LOOSE + min(loose, 7)
    out[n + 2] = JOKERS_HELD + count_jokers(hand) + 3 * (common(hand, card(3, SPADES)) != 0)
    out[n + 3] = FOULS + 3 * min(count(fouls), 2) + min(count_ranks(without(hand, fouls), 1), 2)
    out[n + 4] = CARDS + min(count(hand), 13)
    return n + 5


@jit
def of_play(view: View, rivals: Cards, play: Play, out: Array[int]) -> int:
    """The features of a play, and of the hand that it leaves."""
    if play == PASS:
        out[0] = KIND
        return of_hand(view, rivals, view.hand, view.revolution, out, 1)

    left, rank, size = without(view.hand, play), rank_of(play), count(play)
    revolts, locks = view.would_revolt(play), view.would_lock(play)
    reverse, topped = view.reversed_after(play), False
    answering = in_suits_of(rivals, play) if locks or view.locked else rivals
    if rank == NO_RANK:
        kind, answers = 7, int(size == 1 and common(rivals, card(3, SPADES)) != 0)
    elif is_sequence(play):
        kind, answers = 5 + (size > 3), 2 * view.could_beat(rivals, play)
    else:
        kind, answers = min(size, 4), _standing(answering, rank, size, reverse)
        own = in_suits_of(left, play) if locks or view.locked else left
        topped = count_ranks(lower(own, rank) if reverse else higher(own, rank), size) > 0
    out[0] = KIND + kind + 8 * view.leading
    out[1] = STRENGTH + max(view.strength(play), 0) + 16 * (size > 1) + 32 * view.leading
    out[2] = ANSWERS + answers + 6 * (count_jokers(rivals) > 0)
    out[3] = EFFECTS + (1 if view.would_clear(play) else 2 * locks) + 3 * topped + 6 * revolts
    out[4] = SPLIT + count_jokers(play) + 3 * (of_rank(left, rank) != 0)
    return of_hand(view, rivals, left, view.revolution ^ revolts, out, 5)
