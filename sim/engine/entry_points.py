"""Ways into the engine for Python code that moves a game one step at a time."""

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.native import trailing_zeros
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.asking import ask_for_cards, ask_for_play
from daifugo.sim.engine.cards import Cards, common
from daifugo.sim.engine.exchange import exchange_cards
from daifugo.sim.engine.game import begin_game, deal, give_lead, rightful_leader, sit_down
from daifugo.sim.engine.movegen import can_follow, clear_table, is_legal, list_plays
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.sets import DEAL, Session, deal_game, draw_blind_cards
from daifugo.sim.engine.state import GIVE, NAME_RANK, NOBODY, PASS_TO, Player, player_at
from daifugo.sim.engine.streams import run_key, start, subkey
from daifugo.sim.engine.turn import take_turn


@subroutine
def deal_first_game(sessions: Array[Session], seed: int) -> None:
    """The first deal of a run with this seed."""
    session, key = sessions[0], subkey(run_key(seed), 0)
    draw_blind_cards(session, key)
    deal(session.state, session.deck, subkey(subkey(key, 1), DEAL))


@subroutine
def deal_later_game(sessions: Array[Session], players: Array[Player], seed: int) -> None:
    """A second game, from the seats and places that are in the session."""
    draw_blind_cards(sessions[0], run_key(seed))
    deal_game(sessions[0], players, run_key(seed), 2)


@subroutine
def begin(sessions: Array[Session], players: Array[Player], exchange: bool, leader: int) -> None:
    """Start a game from the hands in the state. If `leader` is NOBODY, the rules choose one."""
    state = sessions[0].state
    for seat in range(state.table.rules.players):
        sit_down(state, seat, players[seat])
    begin_game(state)
    if exchange:
        exchange_cards(state)
    give_lead(state, rightful_leader(state) if leader == NOBODY else leader)


@subroutine
def exchange_again(sessions: Array[Session]) -> None:
    """Go back to the deal, and have the seats exchange cards."""
    state = sessions[0].state
    for seat in range(state.table.rules.players):
        state.hands[seat] = state.dealt[seat]
    begin_game(state)
    exchange_cards(state)


@subroutine
def answer_as_told(address: int, offered: Cards, number: int) -> int:
    """Stands in for a strategy. Its parameters are the answers, by question."""
    player = player_at(address)
    told = player.parameters[player.asked]
    if player.asked == NAME_RANK:
        player.parameters[NAME_RANK] >>= 4
        return told & 15
    if player.asked == PASS_TO:  # It is told as a set of one seat. With none it answers no seat.
        return trailing_zeros(told)
    return common(told, offered)


@subroutine
def legal_plays(sessions: Array[Session], out: Array[Play]) -> int:
    state = sessions[0].state
    return list_plays(state.table, state.hands[state.table.turn], out)


@subroutine
def must_pass(sessions: Array[Session]) -> bool:
    """Whether a run would pass for the seat to move, without asking."""
    state = sessions[0].state
    return state.table.top != 0 and (state.able_to_follow >> state.table.turn) & 1 == 0


@subroutine
def try_turn(sessions: Array[Session], play: Play, auto_pass: bool) -> bool:
    """Take the turn if the play is legal, and say whether it was."""
    state = sessions[0].state
    if not is_legal(state.table, state.hands[state.table.turn], play):
        return False
    take_turn(state, play, auto_pass)
    return True


@subroutine
def ask(sessions: Array[Session]) -> Play:
    """What the strategy of the seat to move would play."""
    return ask_for_play(sessions[0].state)


@subroutine
def restart_stream(players: Array[Player], seat: int, seed: int, game: int) -> None:
    start(players[seat].stream, subkey(run_key(seed), game))


@subroutine
def ask_to_give(sessions: Array[Session], seat: int, number: int) -> Cards:
    state = sessions[0].state
    return ask_for_cards(state, seat, GIVE, state.hands[seat], number, number)


@subroutine
def impose_turn(sessions: Array[Session], seat: int, table_is_clear: bool) -> None:
    """Take an outside referee's word for whose turn it is."""
    state = sessions[0].state
    if table_is_clear:
        clear_table(state.table)
    state.table.turn = seat
    state.able_to_follow = (
        state.table.top == 0 or can_follow(state.table, state.hands[seat])
    ) << seat


@subroutine
def impose_play(sessions: Array[Session], play: Play) -> None:
    """Take an outside referee's word that a play is legal."""
    take_turn(sessions[0].state, play, False)
