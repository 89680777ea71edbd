"""How the engine's question reaches a strategy's function, jitted or plain.

The engine calls an address with three integers: the address of the Player record, `offered` and
`number`. When it asks for a play, the last two are the hand and the address of the table.
"""

import ctypes
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from daifugo.sim.compiler.checks import ORIGINS, check_helpers, checked, compiling_alone
from daifugo.sim.compiler.jit import compiled, subroutine
from daifugo.sim.compiler.native import call_c, entry_point
from daifugo.sim.compiler.records import offset_of
from daifugo.sim.compiler.specialiser import Inlinable
from daifugo.sim.compiler.users import is_ours, lines_of, reached_from
from daifugo.sim.engine.state import PLAY, QUESTIONS, Player, player_at
from daifugo.sim.errors import shortened
from daifugo.sim.language import tr
from daifugo.strategies.api.calls import Links, links_at
from daifugo.strategies.api.mistakes import AnswerCompiler, HelperCompiler, explained
from daifugo.strategies.api.view import VIEW, View

_PARAMETERS_OFFSET = offset_of(Player, "parameters")
_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


def jitted_answer(
    function: Callable[..., int], question_size: int, parameters: Sequence[tuple[int, Any]]
) -> int:
    """Compile `function(view, *question, *parameters)`, and give its address.

    `question_size` is 0 for a play, and 2 for a question that has `offered` and `number`.
    Each parameter is its slot in the Player record, and its numba type. They are read at run
    time, so new values compile nothing. A mistake in a user's function raises InputError.
    """
    # A strategy is often its author's first jitted code, so it gets bounds checks.
    decide = compiled(function, forceinline=True, boundscheck=True, error_model="python")
    kinds = types.Tuple([VIEW, *[types.int64] * question_size, *[kind for _, kind in parameters]])

    def gather(context: Any, address: Any, offered: Any, number: Any) -> Any:
        """Give the arguments of `function` as a tuple, with the parameters' current values."""

        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = list(args[: 1 + question_size])
            for slot, kind in parameters:
                slot_address = builder.add(args[0], args[0].type(_PARAMETERS_OFFSET + 8 * slot))
                pointer = builder.inttoptr(slot_address, context.get_data_type(kind).as_pointer())
                values.append(context.unpack_value(builder, kind, pointer))
            return context.make_tuple(builder, kinds, values)

        return kinds(address, offered, number), codegen

    arguments = intrinsic(gather)

    def answer(address: int, offered: int, number: int) -> int:
        if question_size == 0:
            # Storing the hand and the table here lets the inlined strategy keep them in registers.
            player_at(address).hand, player_at(address).table = offered, number
        return decide(*arguments(address, offered, number))

    if is_ours(function):
        return Inlinable(answer).address
    reached = reached_from(function)
    with compiling_alone(), explained(function, reached):
        checked(decide, AnswerCompiler, lines_of(reached))
        check_helpers(reached, HelperCompiler)
        address = Inlinable(answer).address
    ORIGINS[address] = function
    return address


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
        check_helpers(reached_from(*answers.values()), HelperCompiler)
        self._callback = _CALLBACK(self._answer)
        links.python = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        for question in answers:
            player.answers[QUESTIONS.index(question)] = entry_point(_call_python)

    def _answer(self, question: int, offered: int, number: int) -> int:
        try:
            answer = self._answers[QUESTIONS[question]](self._view, offered, number)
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
