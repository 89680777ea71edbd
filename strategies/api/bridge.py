"""How the engine's three-word question reaches a strategy's function, jitted or plain."""

import ctypes
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from daifugo.sim.compiler.checks import ORIGINS, check_helpers, checked
from daifugo.sim.compiler.jit import compiled, subroutine
from daifugo.sim.compiler.native import call_c, entry_point
from daifugo.sim.compiler.records import offset_of
from daifugo.sim.compiler.users import is_ours, lines_of, reached_from
from daifugo.sim.engine.state import PLAY, QUESTIONS, Player, player_at
from daifugo.sim.errors import shortened
from daifugo.strategies.api.mistakes import AnswerCompiler, HelperCompiler, explained
from daifugo.strategies.api.view import VIEW, View

_PARAMETERS = offset_of(Player, "parameters")
_kept: list[object] = []  # Addresses lead into these.
_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


def jitted_answer(
    function: Callable[..., int], words: int, parameters: Sequence[tuple[int, Any]]
) -> int:
    """Compile `function(view, *question[:words], *parameters)`, and give its address.

    Each parameter is its slot in the Player record, and its numba type. They are read at run
    time, so new values compile nothing. A mistake in a user's function raises InputError.
    """
    # A strategy is its author's first jitted code as often as not, so it gets bounds checks.
    decide = compiled(function, forceinline=True, boundscheck=True, error_model="python")
    kinds = types.Tuple([VIEW, *[types.int64] * words, *[kind for _, kind in parameters]])

    def gather(context: Any, address: Any, offered: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = list(args[: 1 + words])
            for slot, kind in parameters:
                at = builder.add(args[0], args[0].type(_PARAMETERS + 8 * slot))
                pointer = builder.inttoptr(at, context.get_data_type(kind).as_pointer())
                values.append(context.unpack_value(builder, kind, pointer))
            return context.make_tuple(builder, kinds, values)

        return kinds(address, offered, number), generate

    arguments = intrinsic(gather)

    def answer(address: int, offered: int, number: int) -> int:
        if words == 0:
            # A question about a play is the hand and the table, which then stay in registers.
            player_at(address).hand, player_at(address).table = offered, number
        return decide(*arguments(address, offered, number))

    _kept.append(entry := compiled(answer))
    if is_ours(function):
        return entry_point(entry)
    reached = reached_from(function)
    with global_compiler_lock, explained(function, reached):
        checked(decide, AnswerCompiler, lines_of(reached))
        check_helpers(reached, HelperCompiler)
        address = entry_point(entry)
    ORIGINS[address] = function
    return address


@subroutine
def _call_python(address: int, offered: int, number: int) -> int:
    player = player_at(address)
    if player.asked == PLAY:
        player.hand = offered
    return call_c(player.callback, player.asked, offered, number)


class PythonSeat:
    """A plain Python strategy in one seat. What it raises is kept in `failure`."""

    def __init__(self, player: Player, answers: dict[str, Callable[..., int]], view: View) -> None:
        self.failure: BaseException | None = None
        self._answers, self._view = answers, view
        check_helpers(reached_from(*answers.values()), HelperCompiler)
        self._callback = _CALLBACK(self._answer)
        player.callback = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        for question in answers:
            player.answers[QUESTIONS.index(question)] = entry_point(_call_python)

    def _answer(self, question: int, offered: int, number: int) -> int:
        try:
            answer = self._answers[QUESTIONS[question]](self._view, offered, number)
            if not isinstance(answer, int | np.integer) or not -(2**63) <= answer < 2**63:
                raise TypeError(f"it returned {shortened(answer)}, which is not a play or cards")
            return operator.index(answer)
        except BaseException as error:
            # No exception can cross the engine's frames. 0 is no answer, so the engine stops.
            self.failure = error
            return 0
