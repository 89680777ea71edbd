"""What a play would do, judged by the table before it. Nothing here changes the game."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.engine.cards import (
    EIGHT,
    JACK,
    JOKERS,
    NO_RANK,
    SPADE_THREE,
    THREE,
    TWO,
    Cards,
    count,
    count_jokers,
    of_rank,
)
from daifugo.sim.engine.events import COUNTER, EIGHT_CUT, JACK_BACK, LEAD, LOCK, REVOLUTION
from daifugo.sim.engine.plays import (
    Play,
    cards_of,
    is_sequence,
    jokers_alone,
    rank_of,
    ranks_covered,
    suits_of,
)
from daifugo.sim.engine.rulebook import DECLARED, FOUL_ANY_JOKER, FOUL_SINGLE_JOKER, FULL_LOCK
from daifugo.sim.engine.state import Table, is_reversed


@jit
def _fires(table: Table, play: Play, rank: int) -> int:
    """1 if the play has this rank's effect: a group does, and under some rules a sequence."""
    if is_sequence(play):
        return ranks_covered(play) >> rank & int(table.rules.sequence_effects)
    return int(rank_of(play) == rank)


@jit
def suits_locked_by(table: Table, play: Play) -> int:
    """The suits that are locked once the play is made."""
    rules = table.rules
    readable = (rules.joker_reading == DECLARED) | ((play | table.top) & JOKERS == 0)
    locks = (rules.suit_lock == FULL_LOCK) & readable & (suits_of(play) == suits_of(table.top))
    return table.lock | suits_of(play) * int(locks)


@jit
def _makes_revolution(table: Table, play: Play) -> bool:
    rules = table.rules
    least: int = rules.sequence_revolution_min if is_sequence(play) else rules.revolution_min
    return (count(play) >= least) & (least * rules.revolution != 0) & (rank_of(play) != NO_RANK)


@jit
def events_of(table: Table, play: Play) -> int:
    """All that a legal play, other than a pass, sets off before its player may go out."""
    rules = table.rules
    events: int = LEAD * (table.top == 0)
    events |= LOCK * (suits_locked_by(table, play) != table.lock)
    events |= REVOLUTION * _makes_revolution(table, play)
    events |= JACK_BACK * (rules.jack_back & _fires(table, play, JACK) & ~table.jack_back)
    events |= EIGHT_CUT * (rules.eight_cut & _fires(table, play, EIGHT))
    events |= COUNTER * (table.top == jokers_alone(1))
    return events


@jit
def strongest_rank(table: Table) -> int:
    return THREE if is_reversed(table) else TWO


@jit
def is_foul(table: Table, play: Play, events: int) -> bool:
    """Whether going out with this play, which sets off `events`, is a foul (反則上がり)."""
    rules = table.rules
    if rules.foul_spade_three and cards_of(play) == SPADE_THREE:
        return True
    if events & COUNTER:
        return False
    return bool(
        (rules.foul_strongest & ranks_covered(play) >> strongest_rank(table))
        | (rules.foul_eight & (events & EIGHT_CUT != 0))
        | ((rules.foul_joker == FOUL_ANY_JOKER) & (count_jokers(play) > 0))
        | ((rules.foul_joker == FOUL_SINGLE_JOKER) & (play == jokers_alone(1)))
    )


@jit
def foul_cards(table: Table, cards: Cards) -> Cards:
    """The cards that `is_foul` would object to, were each rank led whole as the last play."""
    rules = table.rules
    fouls: Cards = of_rank(cards, THREE if table.revolution else TWO) * rules.foul_strongest
    fouls |= of_rank(cards, EIGHT) * (rules.foul_eight & rules.eight_cut)
    fouls |= SPADE_THREE * (rules.foul_spade_three & (of_rank(cards, THREE) == SPADE_THREE))
    lone_joker = (rules.foul_joker == FOUL_SINGLE_JOKER) & (count_jokers(cards) == 1)
    return fouls | (cards & JOKERS) * int((rules.foul_joker == FOUL_ANY_JOKER) | lone_joker)
