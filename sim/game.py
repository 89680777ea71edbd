"""A game to step through by hand, on the engine that plays the runs."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, TypeGuard

import numpy as np

from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import allocate, as_structures, layout, offset_of
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.cards import JOKERS, Cards, common, count, count_jokers, holds, naturals
from daifugo.sim.engine.plays import PASS, Play, cards_of
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import (
    DISCARD,
    FELL,
    FOULED,
    GIVE,
    MAX_PLAYS,
    NAME_RANK,
    NOBODY,
    PASS_ON,
    PASS_TO,
    TRIBUTE,
    Player,
    State,
)
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer
from daifugo.sim.records.notation import (
    NOT_A_PLAY,
    cards_text,
    named_text,
    parse_cards,
    parse_play,
    parse_ranks,
    play_text,
)
from daifugo.sim.records.typed_cards import readings, which_reading
from daifugo.sim.rules.card_names import written_cards
from daifugo.sim.rules.options import MAX_PLAYERS, RANKS_IN_SUIT, Rules
from daifugo.sim.runner.run import MAX_SEED

# The keyword of `Game.play` that answers each of the engine's questions.
KEYWORDS = {PASS_ON: "passed_on", PASS_TO: "passed_to", DISCARD: "discarded", NAME_RANK: "named"}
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
    if asked == PASS_TO:
        playing = [each for each in range(MAX_PLAYERS) if (state.table.playing >> each) & 1]
        return tr(
            "{play} by seat {seat} needs passed_to: the seat that gets the cards, one of {seats}.",
            play=play_text(play),
            seat=seat,
            seats=", ".join(str(each) for each in playing if each != seat),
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
    has_plain_joker = (
        any(card.is_joker and not card.rank for card in written_cards(text))
        if play != PASS
        else False
    )
    if play == NOT_A_PLAY and not has_plain_joker:
        return tr("Seat {seat} cannot play {play}: the cards make no play.", seat=seat, play=quoted)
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


# A copy allocates these for itself.
_NOT_COPIED = ("_state", "_table", "_players", "_player_records", "_plays")
# A player knows these cards beyond its hand, and keeps them in its own record.
KNOWLEDGE = ["gave", "got", "passed_on", "received"]


@cache
def _told() -> int:
    return entry_point(entry_points.answer_as_told)


@lru_cache(maxsize=256)
def _empty_session(rules: Rules) -> bytes:
    sessions = allocate(Session)
    write_rulebook(sessions[0].state.table.rules, rules)
    return np.asarray(sessions).tobytes()


def packed_ranks(ranks: list[int]) -> int:
    """Each rank takes four bits. One more than a play can name is enough to show a surplus."""
    return sum(rank << (4 * index) for index, rank in enumerate(ranks[: RANKS_IN_SUIT + 1]))


def check_turn_types(play: object, passed_on: object, discarded: object, named: object) -> None:
    text_argument("play", play)
    text_argument("passed_on", passed_on)
    text_argument("discarded", discarded)
    if not is_list(named):
        text_argument("named", named)


class Game:
    """One game under rules that are loaded. The public `Game`, which adds strategies, documents it."""

    def __init__(
        self,
        rules: Rules,
        *,
        hands: Sequence[str] | None = None,
        previous: Sequence[int] | None = None,
        gave: Sequence[str] | None = None,
        first: int | None = None,
        seed: int = 0,
    ) -> None:
        self._allocate(rules)
        self._restore(_empty_session(rules))

        if previous is not None:
            places = [as_integer(place) or 0 for place in previous] if is_list(previous) else []
            if sorted(places) != [seat + 1 for seat in self._seats]:
                raise AgainstRulesError(
                    tr(
                        "previous must give each place from 1 to {players} to one seat.",
                        players=len(self._seats),
                    )
                )
            self._table.previous[: len(self._seats)] = places
            points = self._table.rules.points
            self._table.scores[: len(self._seats)] = [points[place - 1] for place in places]
        self._table.game = 1 if previous is None else 2
        if hands is None:
            entry_points.deal_first_game(self._sessions, whole_number("seed", seed, 0, MAX_SEED))
        else:
            self._take_hands(self._by_seat("hands", hands))
        leader = NOBODY if first is None else self._seat("first", first)
        if gave is None:
            entry_points.begin(self._sessions, self._player_records, False, leader)
        else:
            self._exchange(self._by_seat("gave", gave), previous is not None, leader)

    def _allocate(self, rules: Rules) -> None:
        self._rules = rules
        self._seats = range(rules.players)
        # Jitted code takes the arrays, and Python reads the same memory as structures.
        self._sessions: Any = np.zeros(1, layout(Session))
        self._player_records: Any = np.empty(rules.players, layout(Player))
        # The room for a list of plays is most of a record, and needs no zeroing.
        by_seat = self._player_records.view(np.uint8).reshape(rules.players, -1)
        by_seat[:, : offset_of(Player, "plays")] = 0
        self._state = as_structures(Session, self._sessions)[0].state
        self._table = self._state.table
        self._players = as_structures(Player, self._player_records)
        self._plays: Any = np.empty(MAX_PLAYS, np.int64)
        self._player_records["answers"] = _told()

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle takes the position. Its players only repeat what they are told."""
        others = {key: value for key, value in vars(self).items() if key not in _NOT_COPIED}
        return {**others, "_sessions": np.copy(self._sessions), "_known": self._knowledge()}

    def _knowledge(self) -> list[tuple[Cards, ...]]:
        return list(map(self._known_to, self._seats))

    def _known_to(self, seat: int) -> tuple[Cards, ...]:
        player = self._players[seat]
        return player.gave, player.got, player.passed_on, player.received

    def _restore(self, session: bytes) -> None:
        self._sessions.view(np.uint8)[:] = np.frombuffer(session, np.uint8)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._allocate(self._rules)
        self._sessions[:] = saved["_sessions"]
        self._player_records[KNOWLEDGE] = vars(self).pop("_known", 0)
        # The saved addresses lead into the game that was copied.
        players, table = self._player_records, self._sessions["state"]["table"]
        for seat in self._seats:
            self._state.player_addresses[seat] = players[seat:].ctypes.data
            self._players[seat].table, self._players[seat].seat = table.ctypes.data, seat

    def _by_seat(self, name: str, texts: Sequence[str]) -> list[Cards]:
        """Parse the argument called `name`, which has cards for each seat."""
        if not is_list(texts) or len(texts) != len(self._seats):
            raise AgainstRulesError(
                tr(
                    "{name} needs an entry for each of {players} seats.",
                    name=name,
                    players=len(self._seats),
                )
            )
        return [parse_cards(text_argument(name, text)) for text in texts]

    def _take_hands(self, hands: list[Cards]) -> None:
        deck = int(self._table.rules.deck)
        for seat, hand in enumerate(hands):
            if hand == 0:
                raise AgainstRulesError(tr("Seat {seat} has no cards.", seat=seat))
            if not holds(deck, hand):
                extra = cards_text(hand - common(hand, deck))
                raise AgainstRulesError(
                    tr("Seat {seat} holds {cards}, more than the deck has.", seat=seat, cards=extra)
                )
            deck -= hand
            self._state.hands[seat] = hand

    def _exchange(self, gave: list[Cards], has_places: bool, leader: int) -> None:
        """Begin the game, and check that the exchange lets each seat give its cards in `gave`."""
        check_deal(self._state, self._rules)
        for player, cards in zip(self._players, gave, strict=True):
            player.parameters[GIVE] = player.parameters[TRIBUTE] = cards
        try:
            entry_points.begin(self._sessions, self._player_records, has_places, leader)
            wrong = [seat for seat in self._seats if self._state.gave[seat] != gave[seat]]
        except IllegalAnswerError:
            wrong = [self._state.question.seat]
        # A record may show 天変地異 as no exchange, or as both whole hands given.
        exchange_left_out = self._table.opening_events and not any(gave)
        if wrong and not exchange_left_out:
            seat = wrong[0]
            if not gave[seat]:
                raise AgainstRulesError(
                    tr("Seat {seat} cannot give nothing in the exchange.", seat=seat)
                )
            raise AgainstRulesError(
                tr(
                    "Seat {seat} cannot give {cards} in the exchange.",
                    seat=seat,
                    cards=cards_text(gave[seat]),
                )
            )

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def over(self) -> bool:
        return not self._table.playing

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the game is over."""
        return None if self.over else int(self._table.turn)

    @property
    def hands(self) -> list[str]:
        return [cards_text(self._state.hands[seat]) for seat in self._seats]

    @property
    def top(self) -> str | None:
        """The play to beat, or None when the table is clear."""
        return play_text(int(self._table.top)) if self._table.top else None

    @property
    def reversed(self) -> bool:
        """Whether 3 is now the strongest rank."""
        return bool(self._table.revolution != self._table.jack_back)

    @property
    def finish(self) -> list[int] | None:
        """The seats by place, or None until the game is over."""
        return sorted(self._seats, key=lambda seat: self._table.places[seat]) if self.over else None

    @property
    def fouled(self) -> list[int]:
        """The seats that went out by a foul, earliest first."""
        seats = [seat for seat in self._seats if self._table.finishes[seat] == FOULED]
        return sorted(seats, key=lambda seat: -self._table.places[seat])

    @property
    def fell(self) -> int | None:
        """The seat of the champion, if they have fallen (都落ち)."""
        return next((seat for seat in self._seats if self._table.finishes[seat] == FELL), None)

    def legal(self) -> list[str]:
        """Every legal play of the seat to move."""
        return [play_text(play) for play in self._legal_plays()]

    def _legal_plays(self) -> list[Play]:
        size = 0 if self.over else entry_points.legal_plays(self._sessions, self._plays)
        return list(self._plays[:size].tolist())

    def _read(self, text: str) -> Play:
        """The play that a text means here, where a plain joker may have one legal reading."""
        play = parse_play(text)
        if play != NOT_A_PLAY and not play & JOKERS:
            return play
        meant = readings(text, self._legal_plays())
        if len(meant) > 1:
            raise AgainstRulesError(which_reading(text, meant))
        return meant[0] if meant else play

    def play(
        self,
        play: str,
        *,
        passed_on: str = "",
        passed_to: int | None = None,
        discarded: str = "",
        named: str | Sequence[str] = "",
    ) -> None:
        """Make a play, with its choices under local rules. An illegal one changes nothing."""
        check_turn_types(play, passed_on, discarded, named)
        self._make(play, self._read(play), passed_on, passed_to, discarded, named)

    def _make(
        self,
        play: str,
        parsed: Play,
        passed_on: str,
        passed_to: int | None,
        discarded: str,
        named: str | Sequence[str],
    ) -> None:
        if (seat := self.turn) is None:
            raise AgainstRulesError(tr("The game is over."))
        has_choices = passed_on or passed_to is not None or discarded or len(named)
        if self._table.rules.has_local_rules or has_choices:
            answers = {
                PASS_ON: parse_cards(passed_on),
                PASS_TO: 0 if passed_to is None else 1 << self._seat("passed_to", passed_to),
                DISCARD: parse_cards(discarded),
                NAME_RANK: packed_ranks(parse_ranks(named)),
            }
            legal = self._try_with_choices(parsed, seat, answers)
        else:
            legal = entry_points.try_turn(self._sessions, parsed, False)
        if not legal:
            raise AgainstRulesError(self._why_illegal(seat, play, parsed))

    def _seat(self, name: str, value: object) -> int:
        """Check that the argument called `name` is a seat."""
        seat = as_integer(value)
        if seat is None or seat not in self._seats:
            raise AgainstRulesError(
                tr("{name} must be a seat from 0 to {last}.", name=name, last=self._seats[-1])
            )
        return seat

    def _try_with_choices(self, play: int, seat: int, answers: dict[int, int]) -> bool:
        """Make a play with the answer to each question. Return False if the play itself is illegal.

        A missing or wrong choice is an error, and the turn is undone.
        """
        for question, answer in answers.items():
            self._players[seat].parameters[question] = answer
        before, known = self._sessions.tobytes(), self._knowledge()
        history_index = self._table.history_size
        try:
            if not entry_points.try_turn(self._sessions, play, False):
                return False
        except IllegalAnswerError:
            message = choice_needed(self._state, self._players[seat], play)
        else:
            made = {} if play == PASS else self._choices_made(history_index)
            wrong = [
                question
                for question, answer in answers.items()
                if answer and answer != made.get(question)
            ]
            if not wrong:
                return True
            message = tr(
                "{play} by seat {seat} does not allow that {keyword}.",
                play=play_text(play),
                seat=seat,
                keyword=KEYWORDS[wrong[0]],
            )
        self._restore(before)
        self._player_records[KNOWLEDGE] = known
        raise AgainstRulesError(message)

    def _choices_made(self, history_index: int) -> dict[int, int]:
        """The answer that the engine took to each question, for one play of the history."""
        entry = self._table.history[history_index]
        return {
            PASS_ON: self._state.passed_on[history_index],
            PASS_TO: entry.passed_to,
            DISCARD: entry.discarded,
            NAME_RANK: entry.named,
        }

    def _why_illegal(self, seat: int, text: str, play: int) -> str:
        return why_illegal(self._state, seat, text, play, self.legal())

    def _position(self) -> bytes:
        """A key that two games under the same rules share if they can only go on alike."""
        state = self._sessions["state"]
        table = state["table"]
        fields = [table[name] for name in table.dtype.names if name not in ("rules", "history")]
        return b"".join(field.tobytes() for field in (state["hands"], *fields))

    def _must_pass(self) -> bool:
        """Whether a run would pass for the seat to move, without asking its strategy."""
        return entry_points.must_pass(self._sessions)
