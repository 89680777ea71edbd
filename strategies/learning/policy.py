"""One decision of the network: list the moves worth scoring, describe each, and score it."""

from math import inf
from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, nonzero_lanes
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.compiler.records import Array, layout, pointer_to
from daifugo.sim.engine.bits import EVERY_RANK, lowest
from daifugo.sim.engine.cards import rank_shift
from daifugo.sim.engine.events import LOCK
from daifugo.sim.engine.plays import run_from, shown
from daifugo.sim.engine.state import NAME_RANK, PLAY, Table
from daifugo.strategies import (
    NO_RANK,
    PASS,
    Cards,
    Play,
    View,
    count,
    count_jokers,
    count_ranks,
    in_suits_of,
    is_sequence,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.api.view import events_set_off, history_entry, player_of, table_of
from daifugo.strategies.learning.actions import RuleSummary, summarise_rules
from daifugo.strategies.learning.layout import CHOOSE_CARD
from daifugo.strategies.learning.moves import MAX_MOVES, Moves, describe_choices, describe_plays
from daifugo.strategies.learning.network import (
    Activations,
    Network,
    position_sum,
    run_first_layer,
    run_later_layers,
)
from daifugo.strategies.learning.position import (
    Notes,
    Position,
    Rows,
    describe_position,
    runs_after,
    take_hand,
)

MEMORY = layout(Notes).itemsize // 8
NO_PLAY = 0
FEW_CARDS, FEW_RANKS = 2, 4


class Decision:
    """The moves that were weighed. The arrays have an entry for each."""

    activations: Annotated[Array[Activations], MAX_MOVES]
    scores: Annotated[Array[float], MAX_MOVES]
    moves: Moves
    position_rows: Rows
    head: int


class Evaluator:
    """All that one seat needs to ask the network."""

    decision: Decision
    position: Position
    summary: RuleSummary
    network: Network


evaluator_at = pointer_to(Evaluator)
_notes_at = pointer_to(Notes)


@jit
def finishing_is_best(table: Table) -> bool:
    """Whether no free place has more points than the next valid finish. Rules may give any points."""
    points = table.rules.points
    for place in range(table.best_free_place, table.worst_free_place):
        if points[unsigned(place)] > points[unsigned(table.best_free_place - 1)]:
            return False
    return True


@jit
def obvious_play(view: View, plays: Array[Play]) -> Play:
    """A play that needs no thought: the only one, or one that goes out to best effect. Else NO_PLAY."""
    if len(plays) == 1:
        return plays[0]
    held, triggers = naturals(view.hand), table_of(view).rules.triggers
    of_one_rank, of_one_suit = of_rank(held, lowest_rank(held)), held & (lowest(held) * EVERY_RANK)
    may_shed_more = triggers.go_out | triggers.give | triggers.discard | triggers.bomb
    if (held == of_one_rank) | (held == of_one_suit) | (may_shed_more != 0):
        return _play_that_goes_out(view, plays)
    return NO_PLAY


@subroutine
def _play_that_goes_out(view: View, plays: Array[Play]) -> Play:
    for play in plays:
        if view.would_go_out(play) and not view.would_foul_out(play):
            return play if finishing_is_best(table_of(view)) else NO_PLAY
    for n in range(len(plays) if table_of(view).rules.triggers.bomb else 0):
        bombs, left = view.would_bomb(plays[n]), without(view.hand, plays[n])
        if _can_bomb_out(view, left, bombs, events_set_off(view, plays[n])):
            return plays[n]
    return NO_PLAY


@jit
def obvious_rank(view: View, offered: Cards, number: int) -> int:
    """A rank to name that needs no thought, since the bomb can empty the hand. Else NO_RANK."""
    left = without(view.hand, naturals(without(view.rules.deck, offered)))
    events = history_entry(view, view.plays_made - 1).events
    return lowest_rank(left) if _can_bomb_out(view, left, number, events) else NO_RANK


@jit
def _can_bomb_out(view: View, hand: Cards, bombs: int, events: int) -> bool:
    """Whether naming that many ranks rids a hand of all its cards, for the most points that are left."""
    is_foul = (events & table_of(view).rules.triggers.foul) != 0
    empties_hand = 0 < count_ranks(hand, 1) <= bombs and count_jokers(hand) == 0
    return empties_hand and not is_foul and finishing_is_best(table_of(view))


@jit
def _begin(view: View, evaluator: Evaluator, hand: Cards) -> None:
    if not evaluator.summary.is_ready:
        summarise_rules(table_of(view), evaluator.summary)
    take_hand(view, evaluator.position, hand)


@jit
def _describe(view: View, evaluator: Evaluator, decision: Decision, question_row: int) -> None:
    notes, position = _notes_at(player_of(view).memory), evaluator.position
    describe_position(
        view, evaluator.summary, notes, question_row, position, decision.position_rows
    )


@jit
def describe_lead(view: View, evaluator: Evaluator) -> None:
    """Describe the position of a player who is to lead, without any move."""
    _begin(view, evaluator, view.hand)
    _describe(view, evaluator, evaluator.decision, 4 * PLAY + 1)


@subroutine
def score_plays(view: View, evaluator: Evaluator, decision: Decision, plays: Array[Play]) -> None:
    """Fill in `decision` with the legal `plays` that are worth scoring, and their scores."""
    position, moves = evaluator.position, decision.moves
    _begin(view, evaluator, view.hand)
    _list_plays(view, evaluator.summary, position, plays, moves)
    _describe(view, evaluator, decision, 4 * PLAY + view.leading)
    for n in range(moves.count if view.leading | is_sequence(view.top) else 0):
        play = moves.answers[unsigned(n)]
        if is_sequence(play):
            moves.can_be_beaten[unsigned(n)] = view.could_beat(position.against, play)
    describe_plays(view, evaluator.summary, position, moves)
    decision.head = view.leading + 2 * (position.rivals == 1)
    _score_moves(evaluator.network, decision)


@jit
def _list_plays(
    view: View, summary: RuleSummary, position: Position, plays: Array[Play], moves: Moves
) -> None:
    """Plays of one rank are listed together, and of those that are alike only the first is kept."""
    rank, types_seen, kept = NO_RANK, 0, 0
    is_early_lead = summary.leads_plainly and view.leading and _is_early(view)
    for play in plays:
        types_seen = either(rank_of(play) == rank, types_seen, 0)
        rank = rank_of(play)
        if is_early_lead and not _is_plain_lead(view, summary, position, play):
            continue
        if _wastes_jokers(view, position, play):
            continue
        events = events_set_off(view, play)
        its_type = _type_of(view, position, play, (events & LOCK) != 0)
        # The entry is written in any case, and counted only if the play is kept.
        moves.answers[unsigned(kept)], moves.events[unsigned(kept)] = play, events
        kept += ((types_seen & its_type) == 0) & (kept < MAX_MOVES - (play != PASS))
        types_seen |= its_type
    moves.count = kept
    _find_runs_left(view, position, moves)


@jit
def _is_early(view: View) -> bool:
    """Whether this player has many plays still to make, and nobody is about to go out."""
    table = table_of(view)
    nearly_out = nonzero_lanes(lanes(table.counts, 0) <= FEW_CARDS) & table.playing
    return count_ranks(view.hand, 1) > FEW_RANKS and not nearly_out


@jit
def _is_plain_lead(view: View, summary: RuleSummary, position: Position, play: Play) -> bool:
    """Whether it neither splits a group nor spends a joker on one, or has something to show for it.

    Early in a game the other leads are half of all, and good players hardly ever make them.
    """
    rank, cards = rank_of(play), naturals(play)
    held = of_rank(position.hand, rank)
    is_whole = ((cards == held) | (cards == held & ~position.in_runs)) & (count_jokers(play) == 0)
    has_action = ((summary.acting_ranks >> rank_shift(rank)) & 1 == 1) & (cards != 0)
    return is_whole | has_action | is_sequence(play) | (count(play) >= view.rules.revolution_min)


@jit
def _find_runs_left(view: View, position: Position, moves: Moves) -> None:
    for n in range(moves.count):
        moves.in_runs[unsigned(n)] = runs_after(view, position, moves.answers[unsigned(n)])


@jit
def _type_of(view: View, position: Position, play: Play, locks: bool) -> int:
    """One bit, which two groups of a rank share if they differ only in suits that hardly matter."""
    cards, size = naturals(play), count(play)
    uses_special_card = (cards & (position.in_runs | view.counter_card)) != 0
    # For a single, it matters whether the hand has a stronger card of its suit, to win a lock with.
    has_backing = in_suits_of(stronger_than(position.hand, rank_of(play), view.reversed), play) != 0
    shape = either(size == 1, has_backing, 1 + 3 * (popcount(cards) - 1) + count_jokers(play))
    its_type = 1 << ((4 * shape + 2 * uses_special_card + locks) & 63)
    return either(is_sequence(play) | (cards == 0), 0, its_type)


@jit
def _wastes_jokers(view: View, position: Position, play: Play) -> bool:
    """Whether it spends a joker where the hand has the card, or both jokers on an early lead."""
    if (count_jokers(play) == 0) | (naturals(play) == 0):
        return False
    if is_sequence(play):
        replaced = run_from(shown(play), count(play)) & naturals(position.hand & ~play)
    else:
        replaced = of_rank(position.hand & ~play & ~position.in_runs, rank_of(play)) * view.leading
    is_early = view.leading and count(position.hand) - count(play) > 4
    return replaced != 0 or (count_jokers(play) == 2 and is_early and not view.would_revolt(play))


@subroutine
def score_choices(
    view: View, evaluator: Evaluator, decision: Decision, offered: Cards, chosen: Cards, number: int
) -> None:
    """The same for the next of `number` cards to choose, or for a rank to name.

    A move's answer is one card, or all the cards of a rank, or 0 to stop if the rules allow that.
    """
    question, position, moves = player_of(view).asked, evaluator.position, decision.moves
    gone = naturals(without(view.rules.deck, offered)) if question == NAME_RANK else chosen
    _begin(view, evaluator, without(view.hand, gone))
    special = position.in_runs | view.counter_card | view.rules.lead_card[1]
    untried, moves.count = without(offered, chosen), 0
    may_stop = question != NAME_RANK and count(chosen) >= view.fewest_cards
    while untried or may_stop:
        cards = lowest_cards(untried, 1)
        same_rank = of_rank(untried, lowest_rank(cards)) if naturals(cards) else untried
        if question == NAME_RANK:
            cards = same_rank
        may_stop &= untried != 0
        # Ordinary cards of one rank are alike, so one stands for them all.
        untried = without(untried, cards if cards & special else cards | (same_rank & ~special))
        moves.answers[unsigned(moves.count)] = cards
        moves.count += 1
    _find_runs_left(view, position, moves)
    _describe(view, evaluator, decision, 4 * question + min(number - count(chosen), 3))
    describe_choices(view, evaluator.summary, position, moves, question)
    decision.head = CHOOSE_CARD
    _score_moves(evaluator.network, decision)


@subroutine
def _score_moves(network: Network, decision: Decision) -> None:
    """Each layer goes over all the moves in a loop of its own, so the processor overlaps them."""
    shared, moves = position_sum(network, decision.position_rows), decision.moves
    for n in range(moves.count):
        run_first_layer(network, shared, moves, n, 0, decision.activations[unsigned(n)])
    for n in range(moves.count):
        kept = decision.activations[unsigned(n)]
        decision.scores[unsigned(n)] = run_later_layers(network, decision.head, kept)


@jit
def best_move(decision: Decision) -> int:
    """The index of the highest score, or of the first of those that tie."""
    best, best_score = 0, decision.scores[0]
    for n in range(1, decision.moves.count):
        its_score = decision.scores[unsigned(n)]
        best, best_score = either(its_score > best_score, n, best), max(its_score, best_score)
    return best


@jit
def weight_of(score_below_best: float) -> float:
    """About `exp(-x)`, by arithmetic that gives the same bits everywhere. It is 0 past x = 10."""
    weight = max(1 - score_below_best / 256, 0.5)
    for _ in range(8):
        weight *= weight
    return weight if score_below_best < 10 else 0.0


@subroutine
def draw_move(view: View, decision: Decision, temperature: float) -> int:
    """Turn the scores into their softmax's log-odds against the best, and draw a move by them."""
    best, scores = best_move(decision), decision.scores
    best_score, total = scores[unsigned(best)], 0.0
    for n in range(decision.moves.count):
        scores[unsigned(n)] = (scores[unsigned(n)] - best_score) / temperature
        total += weight_of(-scores[unsigned(n)])
    left = view.random_fraction() * total
    for n in range(decision.moves.count):
        left -= weight_of(-scores[unsigned(n)])
        if left < 0:
            return n
    return best


@subroutine
def choose_play(view: View, evaluator: Evaluator, temperature: float) -> Play:
    plays = view.legal_plays()
    obvious = obvious_play(view, plays)
    if obvious != NO_PLAY:
        return obvious
    score_plays(view, evaluator, evaluator.decision, plays)
    if not evaluator.summary.leads_plainly and _finishing_is_worst(table_of(view)):
        _put_off_going_out(view, evaluator.decision)
    return _answer(view, evaluator.decision, temperature)


@jit
def _finishing_is_worst(table: Table) -> bool:
    """Whether every later free place has more points than the next valid finish."""
    points = table.rules.points
    for place in range(table.best_free_place, table.worst_free_place):
        if points[unsigned(place)] <= points[unsigned(table.best_free_place - 1)]:
            return False
    return True


@jit
def _put_off_going_out(view: View, decision: Decision) -> None:
    """Training seldom meets such points, so the network's scores would go out all the same."""
    for n in range(decision.moves.count):
        play = decision.moves.answers[unsigned(n)]
        if view.would_go_out(play) and not view.would_foul_out(play):
            decision.scores[unsigned(n)] = -inf


@subroutine
def choose_cards(
    view: View, evaluator: Evaluator, offered: Cards, chosen: Cards, number: int, temperature: float
) -> Cards:
    """Add to `chosen` one card at a time, until it has `number` or the network prefers to stop."""
    while count(chosen) < number:
        score_choices(view, evaluator, evaluator.decision, offered, chosen, number)
        card = _answer(view, evaluator.decision, temperature)
        if card == 0:
            break
        chosen += card
    return chosen


@jit
def choose_rank(
    view: View, evaluator: Evaluator, offered: Cards, number: int, temperature: float
) -> int:
    obvious = obvious_rank(view, offered, number)
    if obvious != NO_RANK:
        return obvious
    score_choices(view, evaluator, evaluator.decision, offered, 0, number)
    return lowest_rank(_answer(view, evaluator.decision, temperature))


@jit
def _answer(view: View, decision: Decision, temperature: float) -> int:
    move = draw_move(view, decision, temperature) if temperature > 0 else best_move(decision)
    return decision.moves.answers[unsigned(move)]
