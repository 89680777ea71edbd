"""A rule set as a record. The rules are run-time values, so one compiled engine plays them all."""

from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, get_origin

from daifugo.sim.compiler.jit import in_python, jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import EVERY_RANK
from daifugo.sim.engine.cards import (
    BELOW_THREE,
    EIGHT,
    JOKER,
    JOKERS,
    NATURALS,
    THREE,
    TWO,
    rank_shift,
)
from daifugo.sim.engine.events import MAX_GROUP, REVOLUTION, rank_events
from daifugo.sim.engine.plays import NOT_PLAIN, SUITS
from daifugo.sim.rules.options import LOCAL_RULES, MAX_PLAYERS, Rules, choices


class Rulebook:
    """Every option by name, and what follows from them. A text value is its position in `choices`."""

    all_suits: int
    declarable_suits: int  # A joker in a group may take these suits.
    deck: int
    # The cards that a sequence may cover, in the normal and in the reversed order.
    sequence_room: Annotated[Array[int], 2]

    passes_that_stand: int  # This is every seat if passes outlast the next play, or else none.
    owner_sits_out: bool  # Whether the owner of the top play gets no turn to beat it.

    # These four are masks over the bits of a play.
    rare_plays: int  # A play with any of these bits takes the general path through a turn.
    lockable_suits: int  # These suits can be locked, which is all of them or none.
    lock_needs_alike: int  # Two plays lock only if they agree on these suits.
    lock_spoilers: int  # A play with any of these cards starts no lock.
    # The cards that always foul in a last play, without and with a revolution.
    foul_cards: Annotated[Array[int], 2]

    has_local_rules: bool
    group_events: Annotated[Array[int], 16 * 16]  # What each group sets off, by `group_index`.
    sequence_events: Annotated[Array[int], 18]  # What a sequence sets off by covering a rank.

    if TYPE_CHECKING:

        def __getattr__(self, option: str) -> Any: ...


for _name, _field in Rules.model_fields.items():
    _is_list = get_origin(_field.annotation) is tuple
    Rulebook.__annotations__[_name] = Annotated[Array[int], MAX_PLAYERS] if _is_list else int
    if _is_list:  # A list is padded with zeros, so its true length is kept too.
        Rulebook.__annotations__[f"{_name}_length"] = int

DEAL_FROM_RICHEST = choices("deal_from").index("richest")
# The values of first_lead are also the first values of later_lead, so one set of numbers serves.
LEAD_SEAT, LEAD_DIAMOND_THREE, LEAD_POOREST, LEAD_RICHEST = range(len(choices("later_lead")))
TRIBUTE_FIRST = choices("exchange_order").index("tribute_first")
DECLARED = choices("joker_reading").index("declared")
COUNTER_OFF = choices("joker_counter").index("off")
COUNTER_THREE_OR_TWO = choices("joker_counter").index("spade_three_or_two")
FOUL_SINGLE_JOKER = choices("foul_joker").index("single")
FOUL_ANY_JOKER = choices("foul_joker").index("any")


@jit
def group_index(rank: int, size: int, natural: bool) -> int:
    return ((rank - BELOW_THREE) * 16 + size * 2 + natural) & 0xFF


@lru_cache(maxsize=512)
def _group_events(rules: Rules) -> list[int]:
    table = [0] * 16 * 16
    for rank, size, natural in product(
        range(THREE, TWO + 1), range(1, MAX_GROUP + 1), (False, True)
    ):
        revolts = rules.revolution and size >= rules.revolution_min
        index = in_python(group_index)(rank, size, natural)
        table[index] = rank_events(rules, rank, size, natural) | REVOLUTION * revolts
    return table


def write_rulebook(book: Rulebook, rules: Rules) -> None:
    for option, value in rules:
        if isinstance(value, tuple):
            setattr(book, f"{option}_length", len(value))
            value = (*value, *[0] * MAX_PLAYERS)[:MAX_PLAYERS]
        elif isinstance(value, str):
            value = choices(option).index(value)
        setattr(book, option, value)

    book.all_suits = (1 << rules.suits) - 1
    book.declarable_suits = book.all_suits * (rules.joker_reading == "declared")
    natural_cards = NATURALS & book.all_suits * EVERY_RANK
    book.deck = natural_cards + rules.jokers * JOKER
    below_three, above_two = book.all_suits, book.all_suits << 56
    past_end = {
        "none": (0, 0),
        "top": (above_two, below_three),
        "both": (above_two | below_three,) * 2,
    }[rules.joker_past_end]
    book.sequence_room[:] = [(natural_cards | end) * rules.sequences for end in past_end]

    book.passes_that_stand, book.owner_sits_out = (
        -rules.pass_locks_out,
        not rules.owner_may_continue,
    )
    book.lockable_suits = SUITS * (rules.suit_lock != "off")
    book.lock_needs_alike = SUITS * (rules.suit_lock == "full")
    book.lock_spoilers = JOKERS * (rules.joker_reading != "declared")
    eights, threes, twos = (15 << in_python(rank_shift)(rank) for rank in (EIGHT, THREE, TWO))
    always = eights * (rules.foul_eight and rules.eight_cut) | JOKERS * (rules.foul_joker == "any")
    book.foul_cards[:] = [always | best * rules.foul_strongest for best in (twos, threes)]

    book.has_local_rules = rules.suit_lock == "partial" or any(
        getattr(rules, o) for o in LOCAL_RULES
    )
    book.rare_plays = -1 if book.has_local_rules else NOT_PLAIN
    book.group_events[:] = _group_events(rules)
    for rank in range(THREE, TWO + 1):
        book.sequence_events[rank] = rank_events(rules, rank, 0, False) * rules.sequence_effects
