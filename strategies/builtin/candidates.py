"""Which plays the evaluation scores. Scoring is slow, so most poor plays are dropped unscored."""

from daifugo.sim.compiler.jit import compiled, jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array
from daifugo.strategies import (
    Cards,
    Play,
    View,
    common,
    count,
    count_jokers,
    count_ranks,
    highest_rank,
    in_groups_of,
    in_sequences,
    is_sequence,
    join,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    rank_of,
    without,
)

# A hand of fewer ranks than this is in the endgame: every play is a candidate, and the evaluation
# plans how to go out. The shortlist already widens at this many ranks, and admits jokers at one more.
ENDGAME_RANKS = 4


@compiled
def candidate_plays(view: View) -> Array[Play]:
    """The legal plays that are worth scoring, with the pass last if it is legal."""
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
