"""One decision of the network: list the moves worth scoring, describe each, and score it."""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.compiler.records import Array, layout, pointer_to
from daifugo.sim.engine.events import LOCK
from daifugo.sim.engine.plays import as_plain, is_plain_single, run_from, shown
from daifugo.sim.engine.state import NAME_RANK, PLAY, Table, table_at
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
from daifugo.strategies.api.view import events_set_off, history_entry, player_of, triggers_of
from daifugo.strategies.learning.actions import RuleSummary, summarise_rules
from daifugo.strategies.learning.layout import CHOOSE_CARD, QUESTION, Features, add_feature
from daifugo.strategies.learning.moves import describe_choice, describe_play
from daifugo.strategies.learning.network import (
    Activations,
    Network,
    position_sum,
    run_first_layer,
    run_later_layers,
)
from daifugo.strategies.learning.position import Notes, Position, describe_position

MAX_MOVES = 64  # A decision with more worth scoring, which is very rare, drops the last ones.
MEMORY = layout(Notes).itemsize // 8
NO_PLAY = 0


class Move:
    activations: Activations
    features: Features
    answer: int  # A play, or some cards.
    score: float


class Decision:
    moves: Annotated[Array[Move], MAX_MOVES]
    features: Features  # Those of the position.
    move_count: int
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
def wants_to_finish(view: View) -> bool:
    return finishing_is_best(table_at(player_of(view).table))


@jit
def obvious_play(view: View, plays: Array[Play]) -> Play:
    """A play that needs no thought: the only one, or one that goes out to best effect. Else NO_PLAY."""
    if len(plays) == 1:
        return plays[0]
    for play in plays:
        if view.would_go_out(play) and not view.would_foul_out(play):
            return play if wants_to_finish(view) else NO_PLAY
    return _play_that_bombs_out(view, plays) if triggers_of(view).bomb else NO_PLAY


@subroutine
def _play_that_bombs_out(view: View, plays: Array[Play]) -> Play:
    for play in plays:
        bombs, left = view.would_bomb(play), without(view.hand, play)
        if _can_bomb_out(view, left, bombs, events_set_off(view, play)):
            return play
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
    is_foul = (events & triggers_of(view).foul) != 0
    empties_hand = 0 < count_ranks(hand, 1) <= bombs and count_jokers(hand) == 0
    return empties_hand and not is_foul and wants_to_finish(view)


@jit
def _begin(
    view: View, evaluator: Evaluator, decision: Decision, hand: Cards, question_row: int
) -> None:
    if not evaluator.summary.is_ready:
        summarise_rules(view, evaluator.summary)
    features = decision.features
    features.added_count = features.removed_count = decision.move_count = 0
    add_feature(features, QUESTION + question_row)
    notes = _notes_at(player_of(view).memory)
    describe_position(view, evaluator.summary, notes, hand, evaluator.position, features)


@subroutine
def score_plays(view: View, evaluator: Evaluator, decision: Decision, plays: Array[Play]) -> None:
    """Fill in `decision` with the legal `plays` that are worth scoring, and their scores."""
    position = evaluator.position
    _begin(view, evaluator, decision, view.hand, 4 * PLAY + view.leading)
    decision.head = view.leading + 2 * (position.rivals == 1)
    rank, types_seen = NO_RANK, 0
    for play in plays:
        # Plays of one rank are listed together, and of those that are alike only the first is kept.
        types_seen = either(rank_of(play) == rank, types_seen, 0)
        rank = rank_of(play)
        # Most plays are one natural card. `_list_move` is inlined here, and trimmed to suit that.
        if is_plain_single(play):
            types_seen |= _list_move(view, evaluator, decision, as_plain(play), types_seen)
        else:
            types_seen |= _list_move(view, evaluator, decision, play, types_seen)
    _score_moves(evaluator.network, decision)


@jit
def _list_move(
    view: View, evaluator: Evaluator, decision: Decision, play: Play, types_seen: int
) -> int:
    """Add a play to the decision if it is worth scoring. Gives its type if so, and otherwise 0."""
    position, events = evaluator.position, events_set_off(view, play)
    its_type = _type_of(view, position, play, (events & LOCK) != 0)
    has_room = decision.move_count < MAX_MOVES - (play != PASS)
    if types_seen & its_type or _wastes_jokers(view, position, play) or not has_room:
        return 0
    move = decision.moves[unsigned(decision.move_count)]
    decision.move_count += 1
    move.answer = play
    describe_play(view, evaluator.summary, position, play, events, move.features)
    return its_type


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
    question, position = player_of(view).asked, evaluator.position
    gone = without(view.rules.deck, offered) if question == NAME_RANK else chosen
    hand = without(view.hand, naturals(gone) if question == NAME_RANK else gone)
    _begin(view, evaluator, decision, hand, 4 * question + min(number - count(chosen), 3))
    decision.head = CHOOSE_CARD
    special = position.in_runs | view.counter_card | view.rules.lead_card[1]
    untried = without(offered, chosen)
    may_stop = question != NAME_RANK and count(chosen) >= view.fewest_cards
    while untried or may_stop:
        cards = lowest_cards(untried, 1)
        same_rank = of_rank(untried, lowest_rank(cards)) if naturals(cards) else untried
        if question == NAME_RANK:
            cards = same_rank
        may_stop &= untried != 0
        # Ordinary cards of one rank are alike, so one stands for them all.
        untried = without(untried, cards if cards & special else cards | (same_rank & ~special))
        move = decision.moves[unsigned(decision.move_count)]
        decision.move_count += 1
        move.answer = cards
        describe_choice(view, evaluator.summary, position, question, cards, move.features)
    _score_moves(evaluator.network, decision)


@subroutine
def _score_moves(network: Network, decision: Decision) -> None:
    """Each layer goes over all the moves in a loop of its own, so the processor overlaps them."""
    shared = position_sum(network, decision.features)
    for n in range(decision.move_count):
        move = decision.moves[unsigned(n)]
        run_first_layer(network, shared, move.features, move.activations)
    for n in range(decision.move_count):
        move = decision.moves[unsigned(n)]
        move.score = run_later_layers(network, decision.head, move.activations)


@jit
def best_move(decision: Decision) -> int:
    """The index of the highest score, or of the first of those that tie."""
    best, best_score = 0, decision.moves[0].score
    for n in range(1, decision.move_count):
        its_score = decision.moves[unsigned(n)].score
        best, best_score = either(its_score > best_score, n, best), max(its_score, best_score)
    return best


@jit
def weight_of(score_below_best: float) -> float:
    """About `exp(-x)`, by arithmetic that gives the same bits everywhere. It is 0 past x = 10."""
    weight = 1 - score_below_best / 256
    for _ in range(8):
        weight *= weight
    return weight if score_below_best < 10 else 0.0


@jit
def draw_move(view: View, decision: Decision, temperature: float) -> int:
    """Turn the scores into their softmax's log-odds against the best, and draw a move by them."""
    best = best_move(decision)
    best_score, total = decision.moves[unsigned(best)].score, 0.0
    for n in range(decision.move_count):
        move = decision.moves[unsigned(n)]
        move.score = (move.score - best_score) / temperature
        total += weight_of(-move.score)
    left = view.random_fraction() * total
    for n in range(decision.move_count):
        left -= weight_of(-decision.moves[unsigned(n)].score)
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
    return _answer(view, evaluator, temperature)


@subroutine
def choose_cards(
    view: View, evaluator: Evaluator, offered: Cards, chosen: Cards, number: int, temperature: float
) -> Cards:
    """Add to `chosen` one card at a time, until it has `number` or the network prefers to stop."""
    while count(chosen) < number:
        score_choices(view, evaluator, evaluator.decision, offered, chosen, number)
        card = _answer(view, evaluator, temperature)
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
    return lowest_rank(_answer(view, evaluator, temperature))


@jit
def _answer(view: View, evaluator: Evaluator, temperature: float) -> int:
    decision = evaluator.decision
    move = draw_move(view, decision, temperature) if temperature > 0 else best_move(decision)
    return decision.moves[unsigned(move)].answer
