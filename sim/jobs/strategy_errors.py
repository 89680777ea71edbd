"""What to say when a strategy fails: what it did, where in the run, and the likely fix."""

import traceback
from collections.abc import Sequence
from typing import Any

from daifugo.sim.compiler.checks import ORIGINS
from daifugo.sim.compiler.dependencies import is_our_file
from daifugo.sim.compiler.lines import current_location
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import GAME_OVER, NAME_RANK, PASS_TO, PLAY, QUESTIONS, Player
from daifugo.sim.errors import ProgramError, StrategyError
from daifugo.sim.language import tr, translatable
from daifugo.sim.records.notation import answer_text, cards_text, choice_text, play_text

_RETURN_AN_ANSWER = translatable("Return an answer on every path.")
# Each fix is given for an exception that holds its key, in English or translated.
_FIXES = {
    translatable("read-only"): translatable(
        "A strategy cannot change view.rules. To change a list of it, take a .copy()."
    ),
    "no such seat": translatable("Seats go from 0 to view.rules.players - 1."),
    "no such play": translatable("Plays go from 0 to view.plays_made - 1."),
    "IndexError": translatable(
        "Keep each index below its array's len(). @strategy(memory=N) sizes view.memory."
    ),
    "ZeroDivisionError": translatable("Check for 0 before dividing."),
    "RecursionError": translatable(
        "Look for a function that calls itself with no case that stops it."
    ),
    "got None": _RETURN_AN_ANSWER,
    translatable("returned None"): _RETURN_AN_ANSWER,
}


def strategy_error(
    session: Session, players: Array[Player], specs: Sequence[str], cause: BaseException | None
) -> StrategyError:
    """The error for the strategy that was being asked when the engine stopped.

    `specs` names each of `players`. `cause` is what it raised, or None for an illegal answer.
    """
    number = session.seated[int(session.state.question.seat)]
    number += session.record_offsets[number]
    player, spec = players[number], specs[number]
    if isinstance(cause, ProgramError):
        fault = tr("Strategy {spec} failed: {problem}", spec=spec, problem=cause)
        last_words = (
            tr("The end of its standard error:") + f"\n{cause.errors}" if cause.errors else ""
        )
        return StrategyError(f"{fault} {_situation(session, player)} {last_words}".rstrip())
    if cause:
        exception = _described(cause, ORIGINS.get(player.answers[player.asked]))
        fault = tr("Strategy {spec} raised {exception}.", spec=spec, exception=exception)
    else:
        fault = _illegal_answer(session, player.asked, spec)
    sentences = [fault, _situation(session, player), _likely_fix(cause)]
    return StrategyError(" ".join(filter(None, sentences)))


def _illegal_answer(session: Session, asked: int, spec: str) -> str:
    question = session.state.question
    answer = int(question.answer)
    if question.refused != question.count:
        return tr("Strategy {spec} has a play-out policy that answered illegally.", spec=spec)
    if asked == PLAY:
        return tr(
            "Strategy {spec} played illegally: {answer}.", spec=spec, answer=answer_text(answer)
        )
    if asked == NAME_RANK:
        return tr(
            "Strategy {spec} chose illegally: {answer}, which is not a rank.",
            spec=spec,
            answer=answer,
        )
    if asked == PASS_TO:
        return tr(
            "Strategy {spec} chose illegally: {answer}, which is not the seat of another player "
            "who is still playing.",
            spec=spec,
            answer=answer,
        )
    return tr("Strategy {spec} chose illegally: {answer}.", spec=spec, answer=choice_text(answer))


def _situation(session: Session, player: Player) -> str:
    state, table, question = session.state, session.state.table, session.state.question
    seat, asked = int(question.seat), player.asked
    facts = {
        "set": session.set,
        "game": table.game,
        "seat": seat,
        "hand": cards_text(state.hands[seat]),
    }
    if asked == GAME_OVER:
        return tr("It was in set {set}, game {game}, seat {seat}, at the game's end.", **facts)
    if asked == PLAY and table.top:
        return tr(
            "It was in set {set}, game {game}, seat {seat}, to follow {top}, holding {hand}.",
            top=play_text(int(table.top)),
            **facts,
        )
    if asked == PLAY:
        return tr(
            "It was in set {set}, game {game}, seat {seat}, to lead, holding {hand}.", **facts
        )
    if asked == NAME_RANK:
        return tr(
            "It was in set {set}, game {game}, seat {seat}, to name a rank, holding {hand}.",
            **facts,
        )
    if asked == PASS_TO:
        return tr(
            "It was in set {set}, game {game}, seat {seat}, to choose who gets {offered}.",
            offered=cards_text(question.offered),
            **facts,
        )
    if player.fewest < question.number:
        number = tr("{low} to {high}", low=player.fewest, high=question.number)
    else:
        number = str(question.number)
    return tr(
        "It was in set {set}, game {game}, seat {seat}, to choose {number} of {offered} "
        "({question}), holding {hand}.",
        number=number,
        offered=cards_text(question.offered),
        question=QUESTIONS[asked],
        **facts,
    )


def _described(error: BaseException, function: Any) -> str:
    """The exception, with its last line in a user's code.

    If the traceback has no such line, this names `function`, the jitted function that was asked.
    """
    # Jitted code raises in English, so its messages are translated here.
    text = f"{type(error).__name__}: {tr(str(error))}".removesuffix(": ")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        code = frame.f_code
        if not is_our_file(code.co_filename):
            file, line = current_location(code.co_filename, line)
            return tr(
                "{exception} in {function} ({file}, line {line})",
                exception=text,
                function=code.co_name,
                file=file,
                line=line,
            )
    if function is None:
        return text
    code = function.__code__
    return tr(
        "{exception} in a call by {function} ({file}, from line {line})",
        exception=text,
        function=code.co_name,
        file=code.co_filename,
        line=code.co_firstlineno,
    )


def _likely_fix(error: BaseException | None) -> str:
    for sign, fix in _FIXES.items():
        if sign in repr(error) or tr(sign) in repr(error):
            return tr(fix)
    return ""
