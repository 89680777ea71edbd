"""Inference of the hidden hands: determinizations that fit how the opponents have played and passed.

A guess at an opponent's hand is as likely as the network, holding it, would have been to do what
that opponent did. The deals are drawn in proportion to that likelihood by the Metropolis method:
a few cards from two hands are shuffled together and dealt again, and the new hands are kept with a
chance of their likelihood over the old hands'.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array, address_of
from daifugo.sim.engine import events
from daifugo.sim.engine.cards import NATURALS
from daifugo.sim.engine.game import begin_game, give_lead, sit_down
from daifugo.sim.engine.movegen import is_legal
from daifugo.sim.engine.state import Player, State, Table, is_over, player_at
from daifugo.sim.engine.streams import draw_below, draw_cards, draw_fraction
from daifugo.sim.engine.turn import take_turn
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import PASS, Cards, Play, count, is_sequence, join, rank_of, without
from daifugo.strategies.api.view import view_at
from daifugo.strategies.learning.policy import (
    NO_PLAY,
    Evaluator,
    best_move,
    obvious_play,
    score_plays,
    weight_of,
)
from daifugo.strategies.search.determinization import World, fits_the_exchange
from daifugo.strategies.search.rollouts import Scratch

MAX_TURNS = 128  # The opponents' turns after this many are not used as evidence.
# Opponents are not this network. Each is taken to draw from a flatter softmax of its scores, and to
# have this chance of any move at all.
TEMPERATURE = 2.5
SURPRISE = 0.03
# A step takes this many cards from each hand. More would seldom be accepted, and so mix more slowly.
MAX_POOLED = 3
_EVERY_CARD = -1


class PastTurn:
    """An opponent's turn, and the table as it then stood."""

    table: Table
    play: Play
    shed_since: Cards  # What the opponent then held and has since shown.


class Evidence:
    turns: Annotated[Array[PastTurn], MAX_TURNS]
    turn_count: int
    # These go by holder. The holders are the seats, and after them the pile of blind cards.
    hands: Annotated[Array[Cards], MAX_PLAYERS + 1]
    likelihoods: Annotated[Array[float], MAX_PLAYERS + 1]


@subroutine
def gather_evidence(evidence: Evidence, scratch: Scratch, evaluator: Evaluator, me: Player) -> None:
    """Note the opponents' turns, and start the chain of deals from `scratch.world`."""
    world, table = scratch.world, scratch.world.state.table
    _replay(evidence, world, scratch.rollout, me)
    blind = table.rules.deck - table.played
    for seat in range(table.rules.players):
        hand = evidence.hands[seat] = world.state.hands[seat]
        evidence.likelihoods[seat] = _likelihood(evidence, scratch, evaluator, seat, hand, 0.0)
        blind -= hand
    evidence.hands[table.rules.players], evidence.likelihoods[table.rules.players] = blind, 1.0


@jit
def _replay(evidence: Evidence, world: World, game: State, me: Player) -> None:
    """Play the game again from its first turn, with the cards that each seat has shown put back.

    Gifts, discards and bombs are left out, since the cards that they moved are not all known. The
    replay ends early if that, or an outside referee, makes it part from the real game.
    """
    table = world.state.table
    game.table = table
    triggers = game.table.rules.triggers
    triggers.give = triggers.discard = triggers.bomb = 0
    for seat in range(MAX_PLAYERS):
        is_seated = seat < table.rules.players
        game.hands[seat] = join(world.state.hands[seat], world.shown[seat]) if is_seated else 0
    begin_game(game)
    give_lead(game, table.leader)
    evidence.turn_count = 0
    while evidence.turn_count < MAX_TURNS and not is_over(game.table):
        seat, made = game.table.turn, game.table.history_size
        play = PASS
        if made < table.history_size:
            entry = table.history[made]
            is_lead = (entry.events & events.LEAD) != 0
            if entry.seat == seat and is_lead == (game.table.top == 0):
                play = entry.play
        elif seat == me.seat and game.table.waiting == table.waiting:
            return  # The replay has reached the present.
        if not is_legal(game.table, game.hands[seat], play):
            return
        if seat != me.seat:
            turn = evidence.turns[unsigned(evidence.turn_count)]
            evidence.turn_count += 1
            turn.table, turn.play = game.table, play
            turn.shed_since = without(game.hands[seat], world.state.hands[seat])
        take_turn(game, play, False)


@subroutine
def _likelihood(
    evidence: Evidence,
    scratch: Scratch,
    evaluator: Evaluator,
    seat: int,
    hand: Cards,
    enough: float,
) -> float:
    """The chance of all that a seat did, if it now holds `hand`. It gives up at `enough` or less."""
    if seat == scratch.world.state.table.rules.players:
        return 1.0  # The blind cards did nothing.
    player = player_at(scratch.player_addresses[seat])
    sit_down(scratch.rollout, seat, player)
    likelihood = 1.0
    for n in range(evidence.turn_count):
        turn = evidence.turns[unsigned(n)]
        if turn.table.turn == seat and likelihood > enough:
            player.table, player.hand = address_of(turn.table), join(hand, turn.shed_since)
            likelihood *= _chance_of(player, evaluator, turn.play)
    return likelihood


@jit
def _chance_of(player: Player, evaluator: Evaluator, play: Play) -> float:
    """The chance that a player would make this play, or one that differs only in its suits."""
    view, decision = view_at(address_of(player)), evaluator.decision
    plays = view.legal_plays()
    if len(plays) == 1:
        return 1.0
    obvious = obvious_play(view, plays)
    if obvious != NO_PLAY:
        return 1.0 if _are_alike(obvious, play) else SURPRISE
    score_plays(view, evaluator, decision, plays)
    best_score = decision.scores[unsigned(best_move(decision))]
    total = alike = 0.0
    for n in range(decision.moves.count):
        weight = weight_of((best_score - decision.scores[unsigned(n)]) / TEMPERATURE)
        total += weight
        alike += weight * _are_alike(decision.moves.answers[unsigned(n)], play)
    return SURPRISE + (1 - SURPRISE) * alike / total


@jit
def _are_alike(play: Play, other: Play) -> bool:
    is_same_shape = (count(play) == count(other)) & (is_sequence(play) == is_sequence(other))
    return is_same_shape & (rank_of(play) == rank_of(other))


@subroutine
def redeal_two_hands(
    evidence: Evidence, scratch: Scratch, evaluator: Evaluator, me: Player
) -> None:
    """Take one Metropolis step, which may change `scratch.world`."""
    world, hands, likelihoods = scratch.world, evidence.hands, evidence.likelihoods
    players = world.state.table.rules.players

    # 1. Draw two holders of hidden cards.
    holders = 0
    for holder in range(players + 1):
        holders |= (hands[holder] != 0 and holder != me.seat) << holder
    if holders & (holders - 1) == 0:
        return
    first = _draw_holder(me, holders, players)
    second = _draw_holder(me, holders - (1 << first), players)

    # 2. Pool some cards that could be in either hand, and deal them again.
    from_first = _free_cards(world, first, hands[first]) & _may_hold(world, second)
    from_second = _free_cards(world, second, hands[second]) & _may_hold(world, first)
    from_first = draw_cards(me.stream, from_first, min(count(from_first), MAX_POOLED))
    from_second = draw_cards(me.stream, from_second, min(count(from_second), MAX_POOLED))
    to_first = draw_cards(me.stream, from_first + from_second, count(from_first))
    new_first = hands[first] - from_first + to_first
    new_second = hands[first] + hands[second] - new_first
    if new_first == hands[first]:
        return

    # 3. Keep the new hands if they fit the exchange as well as the old, and are likely enough.
    fitted = fits_the_exchange(world, me.seat)
    _give_hands(world, first, new_first, second, new_second)
    if not fitted or fits_the_exchange(world, me.seat):
        needed = draw_fraction(me.stream) * likelihoods[first] * likelihoods[second]
        of_first = _likelihood(evidence, scratch, evaluator, first, new_first, needed)
        if of_first > needed:
            of_second = _likelihood(
                evidence, scratch, evaluator, second, new_second, needed / of_first
            )
            if of_second > needed / of_first:
                hands[first], likelihoods[first] = new_first, of_first
                hands[second], likelihoods[second] = new_second, of_second
    _give_hands(world, first, hands[first], second, hands[second])


@jit
def _draw_holder(me: Player, holders: int, players: int) -> int:
    holder = draw_below(me.stream, players + 1)
    while not (holders >> holder) & 1:
        holder = draw_below(me.stream, players + 1)
    return holder


@jit
def _free_cards(world: World, holder: int, hand: Cards) -> Cards:
    """The cards of a hand that are only a guess."""
    is_seat = holder < world.state.table.rules.players
    return without(hand, world.known[holder]) if is_seat else hand


@jit
def _may_hold(world: World, holder: int) -> Cards:
    """A mask of the cards that a holder may be dealt."""
    if holder == world.state.table.rules.players:
        return NATURALS
    is_limited = holder == world.partner and world.partner_may_hold != 0
    return world.partner_may_hold if is_limited else _EVERY_CARD


@jit
def _give_hands(world: World, first: int, its_hand: Cards, second: int, other_hand: Cards) -> None:
    for seat, hand in ((first, its_hand), (second, other_hand)):
        if seat < world.state.table.rules.players:
            world.state.hands[seat] = hand
