"""How `heuristic`, `counter` and `spoiler` weigh a play. They differ in what they know and want.

A hand is a set of plays still to make. A weak one is a burden, and one that would hold the table is
an asset. A play scores the burden that it lifts, and the worth of the lead that it may win.
"""

from typing import NamedTuple

from daifugo.sim.compiler.jit import compiled, jit, subroutine
from daifugo.sim.compiler.native import either, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.strategies import (
    JACK,
    NO_RANK,
    PASS,
    TWO,
    Cards,
    Play,
    View,
    cards_of,
    common,
    count,
    count_jokers,
    count_ranks,
    higher,
    highest_rank,
    in_groups_of,
    in_sequences,
    in_suits_of,
    is_sequence,
    join,
    lower,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    plays_needed,
    rank_of,
    without,
)

DECISIVE = 100.0
FOUL = 30.0
ENDGAME_PLAYS = 4


class Weights(NamedTuple):
    """Tuned by stochastic approximation in self-play under `federation` and `house`.

    The tuning used seeds from 1000 up. The first five are `heuristic`'s parameters.
    """

    lead: float = 1.19
    joker: float = 2.73
    lock: float = 0.17
    revolution: float = 1.28
    patience: float = -0.05
    burden: float = 1.28  # Of any group,
    weakness: float = 0.63  # and more of a weak one,
    control: float = 1.85  # and less of one that would hold.
    eight: float = -0.34  # A group of 8s, as an asset.
    rivalry: float = 0.4  # How much each possible answer threatens a play,
    pairs: float = 0.74  # and an answer that needs a pair.
    sequence: float = 0.69  # A play that sequences save.
    endgame: float = 5.22  # A lead from which the hand would run out.
    keeping_lead: float = 0.23  # A lead that it already has.
    danger: float = 0.45  # A lead when a rival is nearly out.
    last_safe: float = -0.13  # Each rank that would foul, beside one safe one.


TUNED = Weights()


class Rivals(NamedTuple):
    """What a player believes about the other hands."""

    counted: Cards  # Known to be unseen.
    guessed: Cards  # Not kept track of: each is unseen with the chance below.
    chance: float
    playing: float  # The share of the unseen cards that is held by those still playing,
    waiting: float  # and by those who have not passed.
    shortest: int  # The fewest cards that any of them holds.


@jit
def rivals_of(view: View, tracked: Cards, counted: Cards) -> Rivals:
    """Of the `tracked` cards, those `counted` are left. Of the rest, only the number is noticed."""
    others, unseen = without(view.rules.deck, view.hand), max(count(view.unseen), 1)
    playing, waiting, shortest = 0, 0, 99
    for seat in range(view.rules.players):
        is_rival = (seat != view.seat) & view.is_playing(seat)
        cards = view.cards_left(seat) * is_rival
        playing, shortest = playing + cards, min(shortest, either(is_rival, cards, 99))
        waiting += cards * (not view.has_passed(seat) & view.rules.pass_locks_out)
    chance = unseen / max(count(others), 1)
    counted, guessed = common(counted, tracked), without(others, tracked)
    return Rivals(counted, guessed, chance, playing / unseen, waiting / unseen, shortest)


@jit
def _stronger(cards: Cards, rank: int, reverse: bool) -> Cards:
    return lower(cards, rank) if reverse else higher(cards, rank)


@jit
def _answers(weights: Weights, cards: Cards, rank: int, size: int, reverse: bool) -> float:
    """Roughly how many answers to a group there are in these cards, spread over several hands."""
    stronger, wild = _stronger(cards, rank, reverse), count_jokers(cards)
    if size == 1:
        return count(stronger) + wild
    ways = count_ranks(stronger, size) + 0.25 * wild * count_ranks(stronger, size - 1)
    return ways * weights.pairs * (1 if size == 2 else 0.3)


@jit
def _holds(weights: Weights, rivals: Rivals, rank: int, size: int, reverse: bool) -> float:
    """The chance that a group is not beaten."""
    answers = rivals.chance * _answers(weights, rivals.guessed, rank, size, reverse)
    if rivals.counted:
        answers += _answers(weights, rivals.counted, rank, size, reverse)
    odds = 1 + weights.rivalry * rivals.playing * answers
    return 1 / (odds * odds)


@jit
def burden_of(
    view: View, weights: Weights, rivals: Rivals, cards: Cards, rank: int, reverse: bool
) -> float:
    size = count(of_rank(cards, rank))
    if size == 0:
        return 0.0
    if rank == 8 and view.rules.eight_cut:
        return -weights.eight
    weakness = (rank - 3 if reverse else TWO - rank) * (1 / 12)
    burden = weights.burden + weights.weakness * weakness
    if (rank == 7 and view.rules.seven_pass) or (rank == 10 and view.rules.ten_discard):
        burden -= weights.burden * size  # It takes other cards with it.
    return burden - weights.control * _holds(weights, rivals, rank, size, reverse)


@jit
def saved_by_sequences(view: View, cards: Cards) -> int:
    return count_ranks(cards, 1) - plays_needed(view, naturals(cards))


@jit
def relief(
    view: View, weights: Weights, rivals: Rivals, hand: Cards, saved: int, cards: Cards
) -> float:
    """How much better the hand is without these cards, the order staying as it is.

    `saved` is the hand's `saved_by_sequences`.
    """
    left, touched = without(hand, cards), naturals(cards)
    gain = weights.sequence * (saved_by_sequences(view, left) - saved) if saved else 0.0
    while touched:
        rank = lowest_rank(touched)
        touched = higher(touched, rank)
        gain += burden_of(view, weights, rivals, hand, rank, view.revolution)
        gain -= burden_of(view, weights, rivals, left, rank, view.revolution)
    return gain - weights.joker * count_jokers(cards)


@subroutine
def _gain_from_revolution(view: View, weights: Weights, rivals: Rivals, left: Cards) -> float:
    gain = 0.0
    for rank in range(3, TWO + 1):
        gain += burden_of(view, weights, rivals, left, rank, view.revolution)
        gain -= burden_of(view, weights, rivals, left, rank, not view.revolution)
    return gain


@jit
def chance_to_hold(view: View, weights: Weights, rivals: Rivals, play: Play, locks: bool) -> float:
    """The chance that this play wins the trick."""
    rank, size = rank_of(play), count(play)
    if view.would_clear(play):
        return 1.0
    if rank == NO_RANK:
        threat = view.counter_card if size == 1 else 0
        return 1 - 0.5 * (
            count(common(threat, rivals.counted))
            + rivals.chance * count(common(threat, rivals.guessed))
        )
    counted, guessed = rivals.counted, rivals.guessed
    if view.locked or locks:
        counted, guessed = in_suits_of(counted, play), in_suits_of(guessed, play)
    rivals = Rivals(
        counted, guessed, rivals.chance, rivals.waiting, rivals.waiting, rivals.shortest
    )
    reverse = view.reversed_after(play)
    if is_sequence(play):
        # Seeded results rest on this guess that a sequence is a jack-back just if a jack starts it.
        jack_back = view.rules.jack_back != 0 and rank == JACK and view.reversed == view.revolution
        reverse = view.reversed ^ view.would_revolt(play) ^ jack_back
    return _holds(weights, rivals, rank, size, reverse)


@jit
def _runs_out(view: View, weights: Weights, rivals: Rivals, left: Cards) -> float:
    """The chance that, given the lead, every play holds but a safe last one."""
    chance, last, groups = 1.0, 1.0, without(naturals(left), in_sequences(view, left))
    fouls = view.foul_cards(groups)
    while groups:
        rank = lowest_rank(groups)
        cards = of_rank(groups, rank)
        groups = higher(groups, rank)
        cuts = rank == 8 and view.rules.eight_cut
        held = 1.0 if cuts else _holds(weights, rivals, rank, count(cards), view.revolution)
        chance *= held
        last = last if common(cards, fouls) else min(last, held)
    return chance / last


@jit
def foul_risk(view: View, weights: Weights, play: Play) -> float:
    """The cost of fouling now, or of keeping only cards that would."""
    left = without(view.hand, play)
    if left == 0:
        return DECISIVE if view.would_foul(play) else 0.0
    if count_ranks(left, 1) > ENDGAME_PLAYS:
        return 0.0
    fouls = view.foul_cards(left)
    if view.would_revolt(play):  # The other end of the order will be the foul.
        weakest = of_rank(left, TWO if view.revolution else 3) if view.rules.foul_strongest else 0
        fouls = join(without(fouls, of_rank(left, 3 if view.revolution else TWO)), weakest)
    safe = count_ranks(without(left, fouls), 1)
    if fouls == 0 or safe > 1:
        return 0.0
    return FOUL if fouls == left else weights.last_safe * count_ranks(fouls, 1)


@jit
def _in_question(view: View) -> Cards:
    """The cards that are worth a thought: with a long hand, only the weakest and the strongest."""
    hand, ranks = view.hand, count_ranks(view.hand, 1)
    if ranks < ENDGAME_PLAYS or is_sequence(view.top):
        return hand
    if view.leading:
        runs = in_sequences(view, hand)
        weakest = view.weakest(without(hand, runs))
        others = without(hand, join(runs, weakest))
        others = others if ranks == ENDGAME_PLAYS else view.weakest(others)
        return join(
            join(runs, weakest),
            join(naturals(others), in_groups_of(hand, view.rules.revolution_min)),
        )
    usable, size = view.beaters, count(view.top)
    if usable == 0:  # Jokers may do, or 砂嵐, or 4止め.
        return hand
    whole = view.weakest(common(usable, in_groups_of(hand, size)))
    strongest = of_rank(usable, lowest_rank(usable) if view.reversed else highest_rank(usable))
    spare_jokers = without(hand, naturals(hand)) if ranks <= ENDGAME_PLAYS + 1 else 0
    return join(join(whole, lowest_cards(strongest, size)), spare_jokers)


@jit
def _keeps_to_plan(view: View, hand: Cards, in_runs: Cards, play: Play) -> bool:
    cards, equals = naturals(play), of_rank(hand, rank_of(play))
    may_split = (not view.leading) | (cards == without(equals, in_runs))
    return (
        (cards == 0) | is_sequence(play) | (cards == equals) | may_split & (count_jokers(play) == 0)
    )


@compiled
def sensible_plays(view: View) -> Array[Play]:
    """The legal plays, less most of those that break a group or waste a joker. Weighing is slow."""
    plays, kept = view.legal_plays_of(_in_question(view)), 0
    hand = view.hand
    if count_ranks(hand, 1) <= 1:
        return plays
    in_runs = in_sequences(view, hand) if view.leading else 0
    for play in plays:
        plays[unsigned(kept)] = play
        kept += _keeps_to_plan(view, hand, in_runs, play)
    return plays[:kept]


@jit
def merit(view: View, weights: Weights, rivals: Rivals, saved: int, play: Play) -> float:
    """What a play is worth, fouls aside, where a pass is worth 0."""
    hand = view.hand
    left = without(hand, play)
    if left == 0:
        return 0.0 if view.would_foul(play) else DECISIVE
    worth = relief(view, weights, rivals, hand, saved, cards_of(play))
    if view.would_revolt(play):
        worth += weights.revolution * _gain_from_revolution(view, weights, rivals, left)

    lead = weights.keeping_lead if view.leading else weights.lead
    lead += weights.danger / rivals.shortest
    locks = not view.leading and view.would_lock(play)
    held = chance_to_hold(view, weights, rivals, play, locks)
    if count_ranks(left, 1) < ENDGAME_PLAYS:
        lead += weights.endgame * _runs_out(view, weights, rivals, left)
        if is_sequence(play) and not view.could_beat(join(rivals.counted, rivals.guessed), play):
            held = 1.0
    worth += lead * held
    if locks and not is_sequence(play):
        can_top_it = in_suits_of(_stronger(left, rank_of(play), view.reversed), play) != 0
        worth += weights.lock if can_top_it else -weights.lock
    return worth if view.leading else worth - weights.patience


@compiled
def best_play(view: View, weights: Weights, rivals: Rivals) -> Play:
    best, most, plays = PASS, -1e9, sensible_plays(view)
    if len(plays) == 1:
        return plays[0]
    saved = saved_by_sequences(view, view.hand)
    for play in plays:
        worth = -foul_risk(view, weights, play)
        if play != PASS:
            worth += merit(view, weights, rivals, saved, play)
        if worth > most:
            best, most = play, worth
    return best
