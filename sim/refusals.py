"""Why a `Game` refuses a deal, a play, a choice or an argument."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from daifugo.sim.engine.cards import count, count_jokers, holds, naturals
from daifugo.sim.engine.plays import cards_of
from daifugo.sim.engine.state import DISCARD, NAME_RANK, PASS_ON, Player, State
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.records.notation import NOT_A_PLAY, cards_text, named_text, play_text
from daifugo.sim.rules.options import Rules

# The keyword of `Game.play` that answers each of the engine's questions.
KEYWORDS = {PASS_ON: "passed_on", DISCARD: "discarded", NAME_RANK: "named"}
_MAX_PLAYS_LISTED = 20


class AgainstRulesError(InputError):
    """The input can be read, but the rules do not allow it."""


def check_deal(state: State, rules: Rules) -> None:
    """Refuse hands that no deal gives."""
    hands = [int(state.hands[seat]) for seat in range(rules.players)]
    sizes = [count(hand) for hand in hands]
    blind = state.table.rules.deck - sum(hands)
    if count_jokers(blind) or count(naturals(blind)) != rules.blind_cards:
        raise AgainstRulesError(
            tr(
                "A deal is the whole deck less {count} blind cards, never "
                "jokers, but this one lacks {cards}.",
                count=rules.blind_cards,
                cards=cards_text(blind) or tr("nothing"),
            )
        )
    if max(sizes) - min(sizes) > 1:
        raise AgainstRulesError(tr("No deal gives hands of {sizes} cards.", sizes=sizes))


def choice_needed(state: State, player: Player, play: int) -> str:
    """Explain the question whose answer the engine has just refused."""
    seat = player.seat
    asked, question = int(player.asked), state.question
    if asked == NAME_RANK:  # The question counts only the ranks that are still to be named.
        named = named_text(int(state.table.history[state.table.history_size - 1].named))
        return tr(
            "{play} by seat {seat} needs named: the ranks that everyone discards, {count} in all.",
            play=play_text(play),
            seat=seat,
            count=len(named.split()) + question.number,
        )
    if (fewest := player.fewest) < question.number:
        return tr(
            "{play} by seat {seat} takes {keyword}: {fewest} to {most} of {cards}.",
            play=play_text(play),
            seat=seat,
            keyword=KEYWORDS[asked],
            fewest=fewest,
            most=question.number,
            cards=cards_text(question.offered),
        )
    return tr(
        "{play} by seat {seat} needs {keyword}: {count} of {cards}.",
        play=play_text(play),
        seat=seat,
        keyword=KEYWORDS[asked],
        count=question.number,
        cards=cards_text(question.offered),
    )


def why_illegal(state: State, seat: int, text: str, play: int, legal: list[str]) -> str:
    """Explain why `play`, which the user wrote as `text`, was refused."""
    quoted = shortened(text)
    if play == NOT_A_PLAY:
        return tr(
            "Seat {seat} cannot play {play}: the cards make no play "
            "(in a sequence, write a joker as JK=S6).",
            seat=seat,
            play=quoted,
        )
    if not holds(state.hands[seat], cards_of(play)):
        return tr(
            "Seat {seat} cannot play {play}: the hand is {hand}.",
            seat=seat,
            play=quoted,
            hand=cards_text(state.hands[seat]),
        )
    listed = ", ".join(legal[:_MAX_PLAYS_LISTED])
    if len(legal) > _MAX_PLAYS_LISTED:
        listed += ", ..."
    if not state.table.top:
        return tr(
            "Seat {seat} cannot play {play}: on a clear table the legal plays are {legal}.",
            seat=seat,
            play=quoted,
            legal=listed,
        )
    return tr(
        "Seat {seat} cannot play {play}: on {top} the legal plays are {legal}.",
        seat=seat,
        play=quoted,
        top=play_text(state.table.top),
        legal=listed,
    )


def text_argument(name: str, value: object) -> str:
    """Check that the Python argument `name` is text, as cards and plays are."""
    if not isinstance(value, str):
        raise InputError(
            tr(
                "{name} takes cards as text, such as 'S3 H10 JK', not {value}.",
                name=name,
                value=shortened(value),
            )
        )
    return value


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether it holds entries in an order, as a list, a tuple or an array does."""
    if isinstance(value, str | bytes | bytearray):
        return False
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
