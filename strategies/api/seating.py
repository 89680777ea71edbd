"""How a strategy is seated: its functions, jitted or plain, go into the engine's Player record.

The engine calls an address with three integers: the address of the Player record, `offered` and
`number`. When it asks for a play, the last two are the hand and the address of the table.
"""

import ctypes
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import NumbaError, types
from numba.extending import intrinsic

from daifugo.sim.compiler.checks import ORIGINS, check_helpers, checked, compiling_alone
from daifugo.sim.compiler.dependencies import fingerprint, is_ours, reached_from
from daifugo.sim.compiler.jit import compiled, subroutine
from daifugo.sim.compiler.lines import note_lines
from daifugo.sim.compiler.native import call_c, entry_point
from daifugo.sim.compiler.records import allocate, offset_of
from daifugo.sim.compiler.specialiser import Inlinable
from daifugo.sim.engine.state import MESSAGES, PLAY, QUESTIONS, Player, player_at
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.strategies.api import parameters
from daifugo.strategies.api.calls import Links, answer_at_front, links_at
from daifugo.strategies.api.compile_errors import AnswerCompiler, HelperCompiler, explained
from daifugo.strategies.api.parameters import question_size
from daifugo.strategies.api.view import VIEW, View

if TYPE_CHECKING:
    from daifugo.strategies.api.definition import Strategy

_PARAMETERS_OFFSET = offset_of(Player, "parameters")
_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


def take_seat(strategy: "Strategy", player: Player, address: int, context: SeatContext) -> None:
    """Fill in `player`, the record at `address`, for the strategy and those that it calls."""
    if not strategy._called:
        _seat_alone(strategy, player, address, context)
        return
    # Callees are seated first: a callee's failure fails its caller too, and the first is blamed.
    called = {label: _new_record(Player, context) for label in strategy._called}
    for label, each in strategy._called.items():
        take_seat(each, *called[label], context)
    own = _new_record(Player, context)
    _put_behind(player, own, _seat_alone(strategy, *own, context), called, context)


def _new_record(kind: type, context: SeatContext) -> tuple[Any, int]:
    """A zeroed record, and its address."""
    records: Any = allocate(kind)
    context.kept.append(records)
    return records[0], records.ctypes.data


def _give_memory(player: Player, size: int, context: SeatContext) -> None:
    context.kept.append(memory := np.zeros(size, np.int64))
    player.memory, player.memory_size = memory.ctypes.data, size


def _seat_alone(strategy: "Strategy", player: Player, address: int, context: SeatContext) -> Links:
    """Seat the strategy without those that it calls. Gives its links, which lack them so far."""
    links, player.callback = _new_record(Links, context)
    code = strategy._code
    _give_memory(player, code.memory, context)
    if code.jit:
        for question, answer in strategy._addresses.items():
            player.answers[QUESTIONS.index(question)] = answer
        parameters.write(player, replace(context, parameters=strategy._values))
    else:
        seat = replace(context, parameters=strategy._values)
        of_programs = (each.answers(seat, address) for each in strategy._resources.values())
        if not (answers := next(filter(None, of_programs), None)):
            check_helpers(reached_from(*code.functions.values()), HelperCompiler)
            answers = {question: _plain_answer(strategy, question) for question in code.functions}
        context.python_seats.append(PythonSeat(player, links, answers, View(address, context.kept)))
    return links


def _put_behind(
    front: Player,
    caller: tuple[Player, int],
    links: Links,
    called: dict[int, tuple[Player, int]],
    context: SeatContext,
) -> None:
    """Put a seated strategy, and those that it calls, behind the record that the engine knows.

    Each is a Player and its address, and `called` has them by label. `links` are the caller's.
    If it calls just one strategy, that one answers the questions that it has no function for.
    """
    size, links.size = caller[0].memory_size, len(called)
    for n, (label, (player, address)) in enumerate(called.items()):
        links.called[n] = (label, address, 8 * size)
        size += player.memory_size
    _give_memory(front, size, context)

    front_links, front.callback = _new_record(Links, context)
    first_called, _ = next(iter(called.values()))
    for question in range(len(QUESTIONS)):
        if caller[0].answers[question]:
            front_links.answering[question] = (0, caller[1], 0)
        elif len(called) == 1 and first_called.answers[question]:
            front_links.answering[question] = links.called[0]
        else:
            continue
        front.answers[question] = entry_point(answer_at_front)


def compile_answers(strategy: "Strategy") -> dict[str, int]:
    """The address of the machine code that answers each question that it has a function for."""
    code = strategy._code
    addresses: dict[object, int] = {}
    try:
        for question, function in code.functions.items():
            if function not in addresses:
                slots = parameters.slots(code.defaults, code.parameters_taken(question))
                addresses[function] = _address_of(function, question_size(question), tuple(slots))
    except NumbaError as error:
        raise InputError(
            tr(
                "Strategy {spec} cannot be compiled. Fix it, or run it as plain Python with "
                "@strategy(jit=False).\n\n{reason}",
                spec=strategy.spec,
                reason=str(error).partition("During:")[0].strip(),
            )
        ) from None
    return {question: addresses[function] for question, function in code.functions.items()}


def _address_of(function: Callable[..., int], size: int, slots: tuple[Any, ...]) -> int:
    # In a notebook, a global that a user's function reads may have changed since it was compiled.
    digest, complete = ("", True) if is_ours(function) else fingerprint(function)
    if not complete:
        return jitted_answer(function, size, slots)
    return _compiled_once(function, digest, size, slots)


@cache
def _compiled_once(
    function: Callable[..., int], digest: str, size: int, slots: tuple[Any, ...]
) -> int:
    """`digest` is only part of the cache's key, so that changed code is compiled again."""
    return jitted_answer(function, size, slots)


def jitted_answer(function: Callable[..., int], size: int, slots: Sequence[tuple[int, Any]]) -> int:
    """Compile `function(view, *question, *parameters)`, and give its address.

    `size` is the question's `question_size`. `slots` has each parameter's index in the Player
    record, and its numba type. Parameters are read at run time, so new values compile nothing.
    A mistake in a user's function raises InputError.
    """
    # A strategy is often its author's first jitted code, so it gets bounds checks.
    decide = compiled(function, forceinline=True, boundscheck=True, error_model="python")
    kinds = types.Tuple([VIEW, *[types.int64] * size, *[kind for _, kind in slots]])

    def gather(context: Any, address: Any, offered: Any, number: Any) -> Any:
        """Give the arguments of `function` as a tuple, with the parameters' current values."""

        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = list(args[: 1 + size])
            for slot, kind in slots:
                slot_address = builder.add(args[0], args[0].type(_PARAMETERS_OFFSET + 8 * slot))
                pointer = builder.inttoptr(slot_address, context.get_data_type(kind).as_pointer())
                values.append(context.unpack_value(builder, kind, pointer))
            return context.make_tuple(builder, kinds, values)

        return kinds(address, offered, number), codegen

    arguments = intrinsic(gather)

    def answer(address: int, offered: int, number: int) -> int:
        if size == 0:
            # Storing the hand and the table here lets the inlined strategy keep them in registers.
            player_at(address).hand, player_at(address).table = offered, number
        return decide(*arguments(address, offered, number))

    if is_ours(function):
        return Inlinable(answer).address
    reached = reached_from(function)
    with compiling_alone(), explained(function, reached):
        checked(decide, AnswerCompiler, note_lines(reached))
        check_helpers(reached, HelperCompiler)
        address = Inlinable(answer).address
    ORIGINS[address] = function
    return address


def _plain_answer(strategy: "Strategy", question: str) -> Callable[..., int]:
    """The plain Python answer to a question, with its parameters filled in."""
    function, size = strategy._code.functions[question], question_size(question)
    values = {name: strategy.parameters[name] for name in strategy._code.parameters_taken(question)}
    return lambda view, *asked: function(view, *asked[:size], **values)


@subroutine
def _call_python(address: int, offered: int, number: int) -> int:
    player = player_at(address)
    if player.asked == PLAY:
        player.hand = offered
    return call_c(links_at(player.callback).python, player.asked, offered, number)


class PythonSeat:
    """A plain Python strategy in one seat. What it raises is kept in `failure`."""

    def __init__(
        self, player: Player, links: Links, answers: dict[str, Callable[..., int]], view: View
    ) -> None:
        self.failure: BaseException | None = None
        self._answers, self._view = answers, view
        self._callback = _CALLBACK(self._answer)
        links.python = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        for question in answers:
            player.answers[MESSAGES.index(question)] = entry_point(_call_python)

    def _answer(self, question: int, offered: int, number: int) -> int:
        try:
            answer = self._answers[MESSAGES[question]](self._view, offered, number)
            if not isinstance(answer, int | np.integer) or not -(2**63) <= answer < 2**63:
                raise TypeError(
                    tr(
                        "it returned {answer}, which is not a play or cards",
                        answer=shortened(answer),
                    )
                )
            return operator.index(answer)
        except BaseException as error:
            # No exception can cross the engine's frames. -1 is never legal, so the engine stops.
            self.failure = error
            return -1
