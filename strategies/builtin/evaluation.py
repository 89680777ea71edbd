"""How `heuristic`, `counter` and `spoiler` score a play, and choose the best.

A hand is seen as the plays still to make. Each group (all its cards of one rank) is a burden,
since it takes a turn to shed. A weak group is more of a burden. A group that would hold, meaning
that nobody would beat it, is less of one, and may be an asset: a negative burden. A pass scores
only its foul cost, and a play scores

      the burden that it takes off the hand                         gain_from_shedding
    + the worth of the next lead x the chance that the play holds   score_play
    + terms for a revolution, a lock and patience                   score_play
    - the cost of fouling, now or later                             foul_cost

For example, a player with a long hand can follow a single with a lone king or a lone 2. Suppose
that the king would hold with chance 0.1 and the 2 with chance 0.8, and that the shortest opposing
hand has 5 cards. With the tuned weights, the lead is worth 1.19 + 0.45 / 5 = 1.28, and

            burden shed                               lead         patience   score
    king    1.28 + 0.63 x 2/12 - 1.85 x 0.1 =  1.20   1.28 x 0.1   +0.05      1.38
    2       1.28 + 0.63 x 0    - 1.85 x 0.8 = -0.20   1.28 x 0.8   +0.05      0.87

So it plays the king, and keeps the 2 as an asset.

Start reading at `best_play`. The plays come from candidates.py, the chances from beliefs.py and
the numbers from weights.py. Throughout, `reverse` means that 3 is the strongest rank.
"""

from daifugo.sim.compiler.jit import compiled, jit, subroutine
from daifugo.sim.engine.cards import EIGHT, SEVEN, TEN, THREE
from daifugo.sim.engine.plays import as_plain, is_plain_single
from daifugo.strategies import (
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
    in_sequences,
    in_suits_of,
    is_sequence,
    join,
    lowest_rank,
    naturals,
    of_rank,
    plays_needed,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.builtin.beliefs import Beliefs, chance_group_holds, chance_play_holds
from daifugo.strategies.builtin.candidates import ENDGAME_RANKS, candidate_plays
from daifugo.strategies.builtin.weights import Weights

# Going out gains this much, and going out by a foul costs as much. It outweighs all else.
DECISIVE = 100.0
# It costs this much to be left with only cards that would foul as a last play.
ONLY_FOULS_COST = 30.0
BELOW_ANY_SCORE = -1e9


@compiled
def best_play(view: View, weights: Weights, beliefs: Beliefs) -> Play:
    """The candidate with the highest score, or the first of those that tie."""
    plays = candidate_plays(view)
    if len(plays) == 1:
        return plays[0]
    plays_saved = plays_saved_by_sequences(view, view.hand)
    best, best_score = PASS, BELOW_ANY_SCORE
    for play in plays:
        if play == PASS:
            score = -foul_cost(view, weights, PASS)
        # The last two branches are the same on purpose. Most plays are one natural card, and the
        # compiler trims its first copy of `_net_score` to suit that.
        elif is_plain_single(play):
            score = _net_score(view, weights, beliefs, plays_saved, as_plain(play))
        else:
            score = _net_score(view, weights, beliefs, plays_saved, play)
        if score > best_score:
            best, best_score = play, score
    return best


@jit
def _net_score(
    view: View, weights: Weights, beliefs: Beliefs, plays_saved: int, play: Play
) -> float:
    return score_play(view, weights, beliefs, plays_saved, play) - foul_cost(view, weights, play)


@jit
def score_play(
    view: View, weights: Weights, beliefs: Beliefs, plays_saved: int, play: Play
) -> float:
    """How much better a play is than a pass, apart from `foul_cost`.

    `plays_saved` is the hand's `plays_saved_by_sequences`, which is the same for every play.
    """
    hand = view.hand
    hand_after = without(hand, play)
    if hand_after == 0 or (view.may_go_out_early and view.would_go_out(play)):
        return 0.0 if view.would_foul_out(play) else DECISIVE  # `foul_cost` charges for a foul.

    # 1. The play changes the hand, and a revolution changes the strength of what is left.
    score = gain_from_shedding(view, weights, beliefs, hand, plays_saved, cards_of(play))
    if view.would_revolt(play):
        score += weights.revolution * _gain_from_revolution(view, weights, beliefs, hand_after)

    # 2. The play may win the next lead, which matters most when someone is close to going out.
    lead_worth = weights.keeping_lead if view.leading else weights.lead
    lead_worth += weights.danger / beliefs.shortest_hand
    starts_lock = not view.leading and view.would_lock(play)
    hold_chance = chance_play_holds(view, weights, beliefs, play, starts_lock)
    plans_to_go_out = count_ranks(hand_after, 1) < ENDGAME_RANKS
    if plans_to_go_out:
        lead_worth += weights.endgame * _chance_to_go_out(view, weights, beliefs, hand_after)
        if is_sequence(play):
            possible_cards = join(beliefs.counted, beliefs.untracked)
            if not view.could_beat(possible_cards, play):
                hold_chance = 1.0
    score += lead_worth * hold_chance

    # 3. A lock helps a player who has a stronger card in its suits, and otherwise hinders.
    if starts_lock and not is_sequence(play):
        stronger = stronger_than(hand_after, rank_of(play), view.reversed)
        can_top_it = in_suits_of(stronger, play) != 0
        score += weights.lock if can_top_it else -weights.lock

    # 4. A follower could pass instead, so its play must be worth more than `patience`. The tuned
    # value is negative, which favours playing.
    return score if view.leading else score - weights.patience


@jit
def gain_from_shedding(
    view: View, weights: Weights, beliefs: Beliefs, hand: Cards, plays_saved: int, cards: Cards
) -> float:
    """How much better `hand` is without `cards`, if no revolution follows.

    `plays_saved` is the hand's `plays_saved_by_sequences`.
    """
    hand_after = without(hand, cards)
    gain = 0.0
    if plays_saved:  # Playing a sequence, or breaking one, uses up the saving that it stood for.
        gain = weights.sequence * (plays_saved_by_sequences(view, hand_after) - plays_saved)
    # Only the ranks that lose cards change their burden. A jack-back ends with the trick, so the
    # order that matters to the rest of the hand is the revolution's alone.
    unvisited = naturals(cards)
    while unvisited:
        rank = lowest_rank(unvisited)
        unvisited = higher(unvisited, rank)
        gain += burden_of(view, weights, beliefs, hand, rank, view.revolution)
        gain -= burden_of(view, weights, beliefs, hand_after, rank, view.revolution)
    return gain - weights.joker * count_jokers(cards)


@jit
def burden_of(
    view: View, weights: Weights, beliefs: Beliefs, hand: Cards, rank: int, reverse: bool
) -> float:
    """What it costs to have the hand's group of this rank still to play. An asset is negative."""
    size = count(of_rank(hand, rank))
    if size == 0:
        return 0.0
    # Seeded results rest on its knowing only these three effects here, and by their options' names.
    if rank == EIGHT and view.rules.eight_cut:
        return -weights.eight
    stronger_ranks = rank - THREE if reverse else TWO - rank
    weakness = stronger_ranks * (1 / (TWO - THREE))  # The strongest rank has 0, and the weakest 1.
    burden = weights.burden + weights.weakness * weakness
    if (rank == SEVEN and view.rules.seven_pass) or (rank == TEN and view.rules.ten_discard):
        burden -= weights.burden * size  # Each of these cards rids the hand of another.
    return burden - weights.control * chance_group_holds(weights, beliefs, rank, size, reverse)


@jit
def plays_saved_by_sequences(view: View, hand: Cards) -> int:
    """How many fewer plays the hand needs with sequences than without: 2 for S4 S5 S6."""
    return count_ranks(hand, 1) - plays_needed(view, naturals(hand))


@subroutine
def _gain_from_revolution(view: View, weights: Weights, beliefs: Beliefs, hand: Cards) -> float:
    """How far the hand's whole burden falls if the order of the ranks is turned over."""
    gain = 0.0
    for rank in range(THREE, TWO + 1):
        gain += burden_of(view, weights, beliefs, hand, rank, view.revolution)
        gain -= burden_of(view, weights, beliefs, hand, rank, not view.revolution)
    return gain


@jit
def _chance_to_go_out(view: View, weights: Weights, beliefs: Beliefs, hand: Cards) -> float:
    """The chance of going out from the lead without ever losing it. Sequences are taken to hold.

    Every group must hold but the last. So the group that is least likely to hold, of those that
    would not foul, is kept for last, and its chance is divided out of the product.
    """
    groups = without(naturals(hand), in_sequences(view, hand))
    fouls = view.foul_cards(groups)
    all_hold, last_holds = 1.0, 1.0
    while groups:
        rank = lowest_rank(groups)
        group = of_rank(groups, rank)
        groups = higher(groups, rank)
        if rank == EIGHT and view.rules.eight_cut:
            hold_chance = 1.0
        else:
            hold_chance = chance_group_holds(weights, beliefs, rank, count(group), view.revolution)
        all_hold *= hold_chance
        last_holds = last_holds if common(group, fouls) else min(last_holds, hold_chance)
    return all_hold / last_holds


@jit
def foul_cost(view: View, weights: Weights, play: Play) -> float:
    """The cost of going out by a foul now, or of keeping few cards that are safe to go out on."""
    hand_after = without(view.hand, play)
    if view.would_foul_out(play):
        return DECISIVE
    if hand_after == 0:
        return 0.0
    too_early_to_worry = count_ranks(hand_after, 1) > ENDGAME_RANKS
    if too_early_to_worry:
        return 0.0
    fouls = view.foul_cards(hand_after)
    if view.would_revolt(play):
        # The strongest rank may be a foul, and a revolution moves it to the other end of the order.
        strongest_now = of_rank(hand_after, THREE if view.revolution else TWO)
        strongest_next = of_rank(hand_after, TWO if view.revolution else THREE)
        new_fouls = strongest_next if view.rules.foul_strongest else 0
        fouls = join(without(fouls, strongest_now), new_fouls)
    safe_ranks = count_ranks(without(hand_after, fouls), 1)
    if fouls == 0 or safe_ranks > 1:
        return 0.0
    if fouls == hand_after:
        return ONLY_FOULS_COST
    return weights.last_safe * count_ranks(fouls, 1)
