"""A program on a pipe: one line of JSON asks, and one line answers. docs/reference/programs.md has it.

A line is put together from texts that are kept, since encoding it afresh would take longer than
a quick program needs to answer.
"""

import ctypes
import json
import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from daifugo.sim.compiler.records import as_structures, layout, structure_at
from daifugo.sim.engine.cards import JOKER, NATURALS, THREE, Cards
from daifugo.sim.engine.events import all_events, event_names
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import NOBODY, HistoryEntry, Player
from daifugo.sim.errors import InputError, ProgramError, shortened
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, named_text, parse_cards, play_text, size_of
from daifugo.sim.rules.card_names import SUITS
from daifugo.sim.rules.effects import RANKS
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.strategies.api.view import View
from daifugo.strategies.programs.command import Copy, table_of
from daifugo.strategies.programs.process import Process

PROTOCOL = 1
MAX_ANSWER_BYTES = 4096
STOP = "stop"  # The answer that chooses no more cards.
_ENTRY_BYTES = layout(HistoryEntry).itemsize
_TRUTHS = ("false", "true")

_cards_text = lru_cache(maxsize=1 << 14)(cards_text)


@lru_cache(maxsize=1 << MAX_PLAYERS)
def _seats(seats: int) -> list[int]:
    return [seat for seat in range(MAX_PLAYERS) if seats >> seat & 1]


@lru_cache(maxsize=16)
def _suits(suits: int) -> str:
    return "".join(suit for n, suit in enumerate(SUITS) if suits >> n & 1)


class PipeProgram(Copy):
    _rules_told: Rules | None = None

    def answers(self, seat: SeatContext, address: int) -> dict[str, Callable[..., int]]:
        asking = _Asking(self, seat.rules, structure_at(Player, address))
        choices = {
            name: partial(asking.cards, name) for name in ("give", "tribute", "pass_on", "discard")
        }
        return {
            "play": asking.play,
            "name_rank": asking.name_rank,
            "pass_to": asking.pass_to,
            **choices,
        }

    def exchange_lines(self, fields: str, rules: Rules, stop_address: int) -> str:
        """Send an object with these fields, and the rules if they are new. Give the answer."""
        if self._process is None:
            self._process = Process(self._words, self._folder, self._timeout, piped=True)
            self._rules_told = None
        if rules is not self._rules_told and rules != self._rules_told:
            fields += f',"rules":{rules.model_dump_json()}'
        process, self._rules_told, answer = self._process, rules, b""
        to_it, from_it = process.child.stdin, process.child.stdout
        assert to_it and from_it
        process.waited_for(stop_address)
        try:
            to_it.write(f'{{"protocol":{PROTOCOL},{fields}}}\n'.encode())
            to_it.flush()
            while b"\n" not in answer and len(answer) <= MAX_ANSWER_BYTES:
                if not (more := os.read(from_it.fileno(), MAX_ANSWER_BYTES)):
                    raise EOFError
                answer += more
        except (OSError, EOFError, ValueError):
            raise self.failure() from None
        process.has_answered()
        line, _, rest = answer.partition(b"\n")
        if rest or len(answer) > MAX_ANSWER_BYTES:
            text = shortened(answer.decode(errors="replace"))
            raise self.failure(
                tr(
                    "it wrote more than one short line: {text}. Logs go to standard error.",
                    text=text,
                )
            )
        return line.decode(errors="replace").strip().strip('"')


class _Asking:
    """The questions of one seated player. It reads only that player's record, and the table."""

    def __init__(self, program: PipeProgram, rules: Rules, player: Any) -> None:
        self._program, self._rules, self._player = program, rules, player
        self._entry_text = lru_cache(maxsize=1 << 14)(partial(_entry_text, rules))

    def play(self, view: View, offered: Cards, number: int) -> Play:
        plays = view.legal_plays().tolist()  # type: ignore[attr-defined]
        legal = list(map(play_text, plays))
        return int(plays[self._index(self._ask("play", view, legal), legal)])

    def cards(self, question: str, view: View, offered: Cards, number: int) -> Cards:
        """They are asked for one at a time, but an answer may name several."""
        chosen, fewest = 0, self._player.fewest
        while size_of(chosen) < number:
            legal = list(dict.fromkeys(_cards_text(offered - chosen).split()))
            legal += [STOP] * (size_of(chosen) >= fewest)
            more = f',"offered":"{_cards_text(offered)}","chosen":"{_cards_text(chosen)}","fewest":{fewest},"most":{number}'
            answer = self._ask(question, view, legal, more)
            if " " not in answer:
                answer = legal[self._index(answer, legal)]
            if answer == STOP:
                break
            try:
                cards = parse_cards(answer)
            except InputError:
                raise self._illegal(answer, legal) from None
            fits = (
                not cards & NATURALS & ~(offered - chosen)
                and (chosen + cards) // JOKER <= offered // JOKER
            )
            if not fits or not 0 < size_of(cards) <= number - size_of(chosen):
                raise self._illegal(answer, legal)
            chosen += cards
        return chosen

    def name_rank(self, view: View, offered: Cards, number: int) -> int:
        legal = list(dict.fromkeys(card[1] for card in _cards_text(offered & NATURALS).split()))
        answer = self._ask("name_rank", view, legal, f',"most":{number}')
        return THREE + RANKS.index(legal[self._index(answer, legal)])

    def pass_to(self, view: View, cards: Cards, next_seat: int) -> int:
        others = set(_seats(table_of(self._player).playing)) - {self._player.seat, next_seat}
        seats = [next_seat, *sorted(others)]
        legal = [f"seat {seat}" for seat in seats]
        answer = self._ask("pass_to", view, legal, f',"offered":"{_cards_text(cards)}"')
        return seats[self._index(answer, legal)]

    def _index(self, answer: str, legal: list[str]) -> int:
        """An answer is one of the legal texts, or # and its position among them."""
        if answer in legal:
            return legal.index(answer)
        if answer[:1] == "#" and answer[1:] in map(str, range(len(legal))):
            return int(answer[1:])
        raise self._illegal(answer, legal)

    def _illegal(self, answer: str, legal: Sequence[str]) -> ProgramError:
        problem = tr(
            "it answered {answer}, and the legal answers were {legal}.",
            answer=shortened(answer),
            legal=shortened(", ".join(legal)),
        )
        return self._program.failure(problem)

    def _ask(self, question: str, view: View, legal: list[str], more: str = "") -> str:
        player, players = self._player, self._rules.players
        table, entry_text = table_of(player), self._entry_text
        entries = ctypes.string_at(table.history, _ENTRY_BYTES * table.history_size)
        history = [
            entry_text(entries[n : n + _ENTRY_BYTES]) for n in range(0, len(entries), _ENTRY_BYTES)
        ]
        top, separator = table.top, '","'
        on_top = f'"{play_text(top)}","owner":{table.owner}' if top else 'null,"owner":null'
        fields = (
            f'"ask":"{question}","legal":["{separator.join(legal)}"]{more},'
            f'"game":{table.game},"seat":{player.seat},"hand":"{cards_text(player.hand)}",'
            f'"gave":"{_cards_text(player.gave)}","got":"{_cards_text(player.got)}",'
            f'"passed_on":"{_cards_text(player.passed_on)}","received":"{_cards_text(player.received)}",'
            f'"top":{on_top},"lock":"{_suits(table.lock)}","rank_lock":{_TRUTHS[table.rank_lock]},'
            f'"revolution":{_TRUTHS[table.revolution]},"jack_back":{_TRUTHS[table.jack_back]},'
            f'"backwards":{_TRUTHS[table.backwards]},"played":"{cards_text(table.played)}",'
            f'"playing":{_seats(table.playing)},"passed":{_seats(table.passed)},'
            f'"fallen":{"null" if table.toppled_by == NOBODY else table.champion},'
            f'"counts":{table.counts[:players]},"places":{table.places[:players]},'
            f'"previous":{table.previous[:players]},"scores":{table.scores[:players]},'
            f'"history":[{",".join(history)}],"random":{view.random_below(1 << 31)}'
        )
        return self._program.exchange_lines(fields, self._rules, player.stop)


def _entry_text(rules: Rules, record: bytes) -> str:
    """One play of the history. The cards that went with a gift are private, and are not in it."""
    entry = as_structures(HistoryEntry, np.frombuffer(bytearray(record), layout(HistoryEntry)))[0]
    fields = {
        "events": event_names(entry.events, all_events(rules)),
        "passed": _seats(entry.passes),
        "discarded": cards_text(entry.discarded),
        "named": named_text(entry.named),
    }
    said: dict[str, Any] = {"seat": entry.seat, "play": play_text(entry.play)}
    said |= {name: value for name, value in fields.items() if value}
    if entry.passed_to:
        said["passed_to"] = _seats(entry.passed_to)[0]
    return json.dumps(said, separators=(",", ":"))
