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

Start reading at `best_play`. The chances come from beliefs.py, and the numbers from weights.py.
The same evaluation chooses cards to give or discard, at the end of this file. Throughout,
`reverse` means that 3 is the strongest rank.
"""

from daifugo.sim.compiler.jit import compiled, jit, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import EIGHT, SEVEN, TEN, THREE
from daifugo.sim.engine.plays import as_plain, is_plain_single
from daifugo.strategies import (
    PASS,
    QUEEN,
    SPADES,
    TWO,
    Cards,
    Play,
    Strategy,
    View,
    card,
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
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    plays_needed,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import closest_to_going_out, stronger_than
from daifugo.strategies.builtin.beliefs import (
    Beliefs,
    beliefs_without_counting,
    chance_group_holds,
    chance_play_holds,
)
from daifugo.strategies.builtin.weights import TUNED, Weights

# Going out gains this much, and going out by a foul costs as much. It outweighs all else.
DECISIVE = 100.0
# It costs this much to be left with only cards that would foul as a last play.
ONLY_FOULS_COST = 30.0
BELOW_ANY_SCORE = -1e9
# A hand of fewer ranks than this is in the endgame: every play is a candidate, and the evaluation
# plans how to go out. The candidates already widen at this many ranks, and admit jokers at one more.
ENDGAME_RANKS = 4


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
    # It knows only these three effects here, and by their options' names.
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


@compiled
def candidate_plays(view: View) -> Array[Play]:
    """The legal plays that are worth scoring, with the pass last if it is legal.

    Scoring is slow, so most poor plays are dropped unscored.
    """
    if (view.rules.limits_leads and view.leading) or view.may_go_out_early:
        # The usual candidates might all be forbidden, or miss a play that wins at once.
        return view.legal_plays()
    hand, cards = view.hand, _candidate_cards(view)
    plays = view.legal_plays_of(cards)
    follows_with_no_joker = (not view.leading) & (count_jokers(cards) == 0)
    if follows_with_no_joker | (count_ranks(hand, 1) <= 1):  # Then every play is economical.
        return plays
    sequence_cards = in_sequences(view, hand) if view.leading else 0
    kept = 0
    for play in plays:
        # The list is filtered in place, with no branch: the next play overwrites a rejected one.
        plays[unsigned(kept)] = play
        kept += _is_economical(view, hand, sequence_cards, play)
    return plays[:kept]


@jit
def _candidate_cards(view: View) -> Cards:
    """The cards to make plays from. In a long hand these are only a few weak and strong ones."""
    hand = view.hand
    ranks_held = count_ranks(hand, 1)
    if ranks_held < ENDGAME_RANKS or is_sequence(view.top):
        return hand

    if view.leading:
        # It may lead a sequence, one of its two weakest groups, or a revolution.
        sequence_cards = in_sequences(view, hand)
        weakest = view.weakest(without(hand, sequence_cards))
        first_choices = join(sequence_cards, weakest)
        rest = without(hand, first_choices)
        # On the edge of the endgame, any other group is a candidate too.
        second_choices = rest if ranks_held == ENDGAME_RANKS else view.weakest(rest)
        revolutions = in_groups_of(hand, view.rules.revolution_min)
        return join(first_choices, join(naturals(second_choices), revolutions))

    beaters, size = view.beaters, count(view.top)  # These are the beaters that are in the hand.
    if beaters == 0:  # Jokers may still answer, as may the local rules 砂嵐 and 4止め.
        return hand
    # It may follow with its weakest whole group, its strongest cards, or near the end a joker.
    weakest_whole = view.weakest(common(beaters, in_groups_of(hand, size)))
    strongest_rank = lowest_rank(beaters) if view.reversed else highest_rank(beaters)
    strongest = lowest_cards(of_rank(beaters, strongest_rank), size)
    spare_jokers = without(hand, naturals(hand)) if ranks_held <= ENDGAME_RANKS + 1 else 0
    return join(join(weakest_whole, strongest), spare_jokers)


@jit
def _is_economical(view: View, hand: Cards, sequence_cards: Cards, play: Play) -> bool:
    """Whether a play avoids breaking up a group, or has a reason to break it."""
    natural_cards = naturals(play)
    whole_rank = of_rank(hand, rank_of(play))
    pass_or_jokers = natural_cards == 0
    uses_whole_rank = natural_cards == whole_rank
    # Part of a group may be played to follow, or to keep its other cards for sequences.
    may_split = (not view.leading) | (natural_cards == without(whole_rank, sequence_cards))
    fair_split = may_split & (count_jokers(play) == 0)
    return pass_or_jokers | is_sequence(play) | uses_whole_rank | fair_split


def chooses_by_evaluation(player: Strategy) -> Strategy:
    """Decorate a strategy, so that the evaluation chooses its cards and the ranks that it names."""
    for question in (player.give, player.tribute, player.pass_on, player.discard):
        question(least_wanted)
    player.name_rank(rank_to_bomb)
    player.pass_to(closest_to_going_out)
    return player


@subroutine
def least_wanted(view: View, offered: Cards, number: int) -> Cards:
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


@subroutine
def rank_to_bomb(view: View, offered: Cards, number: int) -> int:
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
