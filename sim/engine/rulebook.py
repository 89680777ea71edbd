"""A rule set as a record. The rules are run-time values, so one compiled engine plays them all."""

from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import numpy as np

from daifugo.sim.compiler.jit import in_python, jit
from daifugo.sim.compiler.records import Array, as_structures, layout
from daifugo.sim.engine.bits import EVERY_RANK
from daifugo.sim.engine.cards import (
    BELOW_THREE,
    EIGHT,
    JOKER,
    JOKERS,
    NATURALS,
    NO_RANK,
    SPADE_THREE,
    THREE,
    TWO,
    rank_shift,
)
from daifugo.sim.engine.events import (
    CLEAR,
    CUT_WAITS,
    EIGHT_CUT,
    REVOLUTION,
    UNBEATABLE,
    all_events,
)
from daifugo.sim.engine.plays import NOT_PLAIN, SUITS
from daifugo.sim.rules.effects import ACTIONS, MAX_GROUP, RANKS
from daifugo.sim.rules.options import MAX_PLAYERS, OPTIONS, Rules, about, choices

_RANK_NUMBERS = {name: THREE + step for step, name in enumerate(RANKS)} | {"JK": NO_RANK}
# The usual steps of a turn see to these actions, and actions.py to the rest.
_ACTIONS_OF_ANY_TURN = {"clear", "beat_any", "revolution", "back", "foul"}


class Triggers:
    """The effects in force: a set of effects for each thing that may be true of one.

    An effect is its bit among the events. So the effects that a pair of 9s fires are those that are
    in both `of_rank[9]` and `of_size[2]`, and it skips players if any is also in `skip`.
    """

    # Which plays fire each effect.
    of_rank: Annotated[Array[int], NO_RANK + 1]  # The last entry is for jokers alone.
    of_size: Annotated[Array[int], MAX_GROUP + 1]  # Entry 0 is for sequences.
    natural_only: int
    equal_only: int

    # The effects that have each action.
    clear: int
    beat_any: int
    revolution: int
    back: int
    reverse: int
    skip: int
    give: int
    discard: int
    bomb: int
    foul: int
    go_out: int
    last_revolution: int

    # How an action's number is counted. An effect that is in neither acts once.
    for_each_card: int
    for_each_natural: int
    optional: int

    until_clear: int  # The revolution or the reverse of these ends when the table clears.
    to_anyone: int  # These give their cards to whomever the player chooses.

    # What follows from the actions.
    acting: int  # These have work for actions.py.
    only_back: int  # These do nothing while the order is already backed, and so do not fire.
    only_foul: int  # These are listed and counted only when their play is a foul finish.
    only_revolution: int  # These do not fire once no more revolutions can happen.


def _write_triggers(triggers: Triggers, rules: Rules) -> None:
    """Fill in a zeroed record."""
    bits = {event.name: event.bit for event in all_events(rules)}
    for effect in rules._effects_in_force:
        bit, actions = bits[effect.name], set(effect.action)
        for rank in effect.ranks or RANKS:
            triggers.of_rank[_RANK_NUMBERS[rank]] |= bit
        for size in effect.sizes or range(1, MAX_GROUP + 1):
            triggers.of_size[size] |= bit
        if effect.includes_sequences(rules):
            triggers.of_size[0] |= bit
        sets: dict[str, bool] = {
            **{action: action in actions for action in ACTIONS},
            "natural_only": effect.natural,
            "equal_only": effect.follows == "equal",
            "for_each_card": effect.times == "each",
            "for_each_natural": effect.times == "naturals",
            "optional": effect.optional,
            "until_clear": effect.until == "clear",
            "to_anyone": effect.to == "anyone",
            "acting": effect.until == "clear" or not actions <= _ACTIONS_OF_ANY_TURN,
            "only_back": actions == {"back"} and not rules.jack_back_toggles,
            "only_foul": actions == {"foul"},
            "only_revolution": actions <= {"revolution", "last_revolution"},
        }
        for name, is_member in sets.items():
            if is_member:
                setattr(triggers, name, getattr(triggers, name) | bit)


@jit
def effects_of_shape(triggers: Triggers, of_its_ranks: int, size: int, natural: bool) -> int:
    """The effects of a play's ranks that a group of `size`, or with 0 a sequence, fires."""
    effects = of_its_ranks & triggers.of_size[size]
    return effects if natural else effects & ~triggers.natural_only


@jit
def with_consequences(triggers: Triggers, effects: int, cut_waits: bool) -> int:
    """Add the events that these effects bring. With `cut_waits`, an eight-cut does not clear yet."""
    events, clearing = effects, triggers.clear | triggers.beat_any
    if cut_waits and effects & EIGHT_CUT:
        events |= CUT_WAITS
        clearing &= ~EIGHT_CUT
    if effects & clearing:
        events |= CLEAR
    if effects & (triggers.revolution | triggers.last_revolution):
        events |= REVOLUTION
    return events


class Rulebook:
    """Every option by name, and what follows from them. A text value is its position in `choices`."""

    all_suits: int
    declarable_suits: int  # A joker in a group may take these suits.
    deck: int
    # The cards that a sequence may cover, in the normal and in the reversed order.
    sequence_room: Annotated[Array[int], 2]

    passes_that_stand: int  # This is every seat if passes outlast the next play, or else none.
    owner_sits_out: bool  # Whether the owner of the top play gets no turn to beat it.
    # For a set's first game and its later ones: how the leader is chosen, and by which card.
    lead_rule: Annotated[Array[int], 2]
    lead_card: Annotated[Array[int], 2]

    # These four are masks over the bits of a play.
    rare_plays: int  # A play with any of these bits takes the general path through a turn.
    lockable_suits: int  # These suits can be locked, which is all of them or none.
    lock_needs_alike: int  # Two plays lock only if they agree on these suits.
    lock_spoilers: int  # A play with any of these cards starts no lock.
    # The cards that always foul in a last play, without and with a revolution.
    foul_cards: Annotated[Array[int], 2]
    spade_three_mask: int  # A last play is a foul if, of these cards, it has just S3.

    limits_leads: bool  # Whether a leader may be denied a play that the hand holds.
    has_local_rules: bool  # Whether a turn needs more than the usual rules' steps.
    triggers: Triggers
    order_events: int  # The events that may change the order of the ranks.
    # A play that may beat anything is made of these cards, and has this many naturals of one rank.
    beat_any_cards: int
    beat_any_naturals: int
    group_events: Annotated[Array[int], 16 * 16]  # What each group sets off, by `group_index`.

    if TYPE_CHECKING:

        def __getattr__(self, option: str) -> Any: ...


for _name in OPTIONS:
    _is_list = get_origin(Rules.model_fields[_name].annotation) is tuple
    Rulebook.__annotations__[_name] = Annotated[Array[int], MAX_PLAYERS] if _is_list else int
    if _is_list:  # A list is padded with zeros, so its true length is kept too.
        Rulebook.__annotations__[f"{_name}_length"] = int

DEAL_AT_RANDOM = choices("deal_from").index("random")
DEAL_FROM_RICHEST = choices("deal_from").index("richest")
TRIBUTE_FIRST = choices("exchange_order").index("tribute_first")
TRIBUTE_STRONGEST = choices("tribute").index("strongest")
TRIBUTE_ANY = choices("tribute").index("any")
RETURN_WEAKEST = choices("return_cards").index("weakest")
DECLARED = choices("joker_reading").index("declared")
COUNTER_OFF = choices("joker_counter").index("off")
COUNTER_THREE_OR_TWO = choices("joker_counter").index("spade_three_or_two")
FOUL_SINGLE_JOKER = choices("foul_joker").index("single")
FOUL_ANY_JOKER = choices("foul_joker").index("any")

_LEAD_RULES = ("seat", "card", "lowest_card", "poorest", "richest", "rotate")
LEAD_SEAT, LEAD_CARD, LEAD_LOWEST, LEAD_POOREST, LEAD_RICHEST, LEAD_ROTATE = range(len(_LEAD_RULES))
_LEAD_CARDS = {
    f"{suit}_three": SPADE_THREE << step
    for step, suit in enumerate(("spade", "heart", "diamond", "club"))
}


@jit
def group_index(rank: int, size: int, natural: bool) -> int:
    return ((rank - BELOW_THREE) * 16 + size * 2 + natural) & 0xFF


def write_rulebook(book: Any, rules: Rules) -> None:
    books = _made_for(rules)
    for name in Rulebook.__annotations__:
        book[name] = books[name][0]


@lru_cache(maxsize=8192)  # This holds all the cells of the largest sweep.
def _made_for(rules: Rules) -> Any:
    books = np.zeros(1, layout(Rulebook))
    book = as_structures(Rulebook, books)[0]  # Its fields are far quicker to reach than numpy's.
    for write in (_write_options, _write_deck, _write_tricks, _write_fouls, _write_effects):
        write(book, rules)
    return books


def _write_options(book: Rulebook, rules: Rules) -> None:
    for option in OPTIONS:
        value = getattr(rules, option)
        if isinstance(value, tuple):
            setattr(book, f"{option}_length", len(value))
            value = (*value, *[0] * MAX_PLAYERS)[:MAX_PLAYERS]
        elif isinstance(value, str):
            value = choices(option).index(value)
        setattr(book, option, value)


def _write_deck(book: Rulebook, rules: Rules) -> None:
    book.all_suits = (1 << rules.suits) - 1
    book.declarable_suits = book.all_suits if rules.joker_reading == "declared" else 0
    natural_cards = NATURALS & (book.all_suits * EVERY_RANK)
    book.deck = natural_cards + rules.jokers * JOKER
    below_three, above_two = book.all_suits, book.all_suits << 56
    past_end = {
        "none": (0, 0),
        "top": (above_two, below_three),
        "both": (above_two | below_three,) * 2,
    }[rules.joker_past_end]
    if rules.sequences:
        book.sequence_room[:] = [natural_cards | end for end in past_end]


def _write_tricks(book: Rulebook, rules: Rules) -> None:
    for later, rule in enumerate((rules.first_lead, rules.later_lead)):
        book.lead_rule[later] = LEAD_CARD if rule in _LEAD_CARDS else _LEAD_RULES.index(rule)
        book.lead_card[later] = _LEAD_CARDS.get(rule, 0)
    book.limits_leads = rules.group_max != 0 or rules.opening_card_required
    book.passes_that_stand = -1 if rules.pass_locks_out else 0
    book.owner_sits_out = not rules.owner_may_continue
    book.lockable_suits = 0 if rules.suit_lock == "off" else SUITS
    book.lock_needs_alike = SUITS if rules.suit_lock == "full" else 0
    book.lock_spoilers = 0 if rules.joker_reading == "declared" else JOKERS


def _cards_of_rank(rank: int) -> int:
    return JOKERS if rank == NO_RANK else 0b1111 << in_python(rank_shift)(rank)


def _write_fouls(book: Rulebook, rules: Rules) -> None:
    always = JOKERS if rules.foul_joker == "any" else 0
    if rules.foul_eight and rules.eight_cut:
        always |= _cards_of_rank(EIGHT)
    if rules.foul_spade_three_any:
        book.spade_three_mask = SPADE_THREE
    elif rules.foul_spade_three:
        book.spade_three_mask = NATURALS | JOKERS
    for revolution, strongest in enumerate((TWO, THREE)):
        book.foul_cards[revolution] = always | (_cards_of_rank(strongest) * rules.foul_strongest)


def _write_effects(book: Rulebook, rules: Rules) -> None:
    triggers = book.triggers
    _write_triggers(triggers, rules)
    book.order_events = REVOLUTION | triggers.back
    book.beat_any_naturals = MAX_GROUP
    ranks, sizes = (*range(THREE, TWO + 1), NO_RANK), range(MAX_GROUP + 1)
    for rank, size, natural in product(ranks, sizes, (False, True)):
        # An effect that needs an equal play under it cannot be known from the play alone.
        of_rank = triggers.of_rank[rank] & ~triggers.equal_only
        effects = in_python(effects_of_shape)(triggers, of_rank, size, natural)
        if effects & triggers.beat_any:
            book.beat_any_cards |= _cards_of_rank(rank) if size else NATURALS
            book.beat_any_cards |= 0 if natural else JOKERS
            naturals_needed = max(size - (0 if natural else rules.jokers), 1)
            book.beat_any_naturals = min(
                book.beat_any_naturals, naturals_needed * (rank != NO_RANK)
            )
        events = in_python(with_consequences)(triggers, effects, rules.four_stop and size == 1)
        if rules.revolution and size >= rules.revolution_min and rank != NO_RANK:
            events |= REVOLUTION
        if rules.unbeatable_clears and size == (2 if rank == NO_RANK else MAX_GROUP):
            events |= UNBEATABLE | CLEAR
        if size:
            book.group_events[in_python(group_index)(rank, size, natural)] = events

    book.has_local_rules = (
        bool(triggers.acting | triggers.beat_any | triggers.equal_only | triggers.foul)
        or rules.suit_lock == "partial"
        or any(getattr(rules, option) for option in OPTIONS if about(option).changes_following)
    )
    book.rare_plays = -1 if book.has_local_rules else NOT_PLAIN
