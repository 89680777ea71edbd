"""What the person is shown. A position comes from their view, so it has nothing that is hidden."""

import re
from collections.abc import Sequence
from itertools import groupby

from rich.columns import Columns
from rich.text import Text

from daifugo.analysis.render.page import TextTable
from daifugo.analysis.render.rule_names import place_label
from daifugo.analysis.render.terminal import console, grid, literal, paragraph
from daifugo.analysis.render.transcript import _event_text
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, play_text
from daifugo.sim.rules.card_names import SYMBOLS, for_people
from daifugo.sim.rules.options import Rules
from daifugo.stored.game_records import Row
from daifugo.strategies import View
from daifugo.terminal.live_set import HUMAN

_RED_CARD = re.compile(r"[♥♦]\w*")


def name_of(player: int) -> str:
    return tr("You") if player == HUMAN else f"CPU{player}"


def _coloured(coloured: Text) -> Text:
    coloured.highlight_regex(_RED_CARD, "red")
    return coloured


class Screen:
    """In these methods, `seated` is the player in each seat."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._console = rules, console()

    def say(self, text: str = "", style: str = "") -> None:
        self._console.print(_coloured(paragraph(text, self._console.width, style)))

    def listing(self, entries: Sequence[str]) -> None:
        self._console.print(
            Columns(map(_coloured, map(literal, entries)), padding=(0, 3), equal=True)
        )

    def heading(self, game: int, seated: Sequence[int], previous: Sequence[int] | None) -> None:
        self.say()
        self._console.rule(
            literal(
                tr("Game {game} of {games}", game=game, games=self._rules.games_per_set), "bold"
            ),
            characters="=",
            style="",
        )
        self.say(tr("Seats: {players}", players=", ".join(map(name_of, seated))))
        if previous:
            place = place_label(previous[seated.index(HUMAN)], len(seated))
            self.say(tr("Your place in the last game: {place}", place=place))

    def turns(self, turns: Sequence[Row], seated: Sequence[int]) -> None:
        """A line for each play, and one for the passes that follow it."""
        for are_passes, group in groupby(turns, lambda turn: turn["play"] == "pass"):
            if are_passes:
                names = ", ".join(name_of(seated[turn["seat"]]) for turn in group)
                self.say(f"  {names}: {for_people('pass')}", "dim")
            else:
                for turn in group:
                    self._play(turn, seated)

    def _play(self, turn: Row, seated: Sequence[int]) -> None:
        player = seated[turn["seat"]]
        notes = [self._event(event, turn) for event in turn.get("events", ())]
        if "passed_on" in turn:  # These cards go face down.
            cards = turn["passed_on"]
            seen = for_people(cards) if player == HUMAN else " ".join("??" for _ in cards.split())
            notes.append(tr("passes on {cards}", cards=seen))
        if "passed_to" in turn:
            notes.append(tr("{name} gets them", name=name_of(seated[turn["passed_to"]])))
        if "discarded" in turn:
            notes.append(tr("discards {cards}", cards=for_people(turn["discarded"])))
        if "named" in turn:
            notes.append(tr("names {cards}", cards=for_people(turn["named"])))
        remarks = f"  ({'; '.join(notes)})" if notes else ""
        self.say(f"  {name_of(player)}: {for_people(turn['play'])}{remarks}")

    def _event(self, event: str, turn: Row) -> str:
        if event == "lead":
            return tr("new trick")
        if event == "out" and "named" not in turn:  # A bomb may have emptied any hand.
            return tr("goes out")
        own_effects = [effect.name for effect in self._rules.effects]
        return _event_text(event, self._rules.players, own_effects)

    def position(self, view: View, seated: Sequence[int]) -> None:
        """The others in the order in which they follow the person, and then the table."""
        step = -1 if view.backwards else 1
        seats = [(view.seat + step * n) % len(seated) for n in range(1, len(seated))]
        others = [f"{name_of(seated[seat])}: {_standing(view, seat)}" for seat in seats]
        self.say(tr("Cards left  {players}", players=" | ".join(others)))
        if view.leading:
            top = tr("clear, and you lead")
        else:
            top = f"{for_people(play_text(view.top))} ({name_of(seated[view.owner])})"
        notes = "".join(f" [{note}]" for note in _conditions(view))
        self.say(tr("Table: {top}", top=top) + notes, "bold")

    def hand(self, view: View) -> None:
        self.say(tr("Your hand: {cards}", cards=for_people(cards_text(view.hand))), "bold")

    def result(self, record: Row, scores: Sequence[int]) -> None:
        """The places of a finished game, with each player's points in the set so far."""
        rows = []
        for place, seat in enumerate(record["finish"], 1):
            player = record["players"][seat]
            name = name_of(player)
            if seat in record["fouled"]:
                name = tr("{name} (foul)", name=name)
            elif seat == record["fell"]:
                name = tr("{name} (都落ち)", name=name)
            points = self._rules.points[place - 1]
            rows.append([place_label(place, len(scores)), name, str(points), str(scores[player])])
        self.say()
        header = [tr("Place"), tr("Player"), tr("Points"), tr("Total")]
        self._console.print(grid(TextTable(header, rows), numbers=False))

    def scores(self, scores: Sequence[int]) -> None:
        players = sorted(range(len(scores)), key=lambda player: -scores[player])
        listed = " | ".join(f"{name_of(player)}: {scores[player]}" for player in players)
        self.say(tr("Scores  {scores}", scores=listed), "bold")


def _standing(view: View, seat: int) -> str:
    if not view.is_playing(seat):
        return tr("(finished)")
    if view.has_passed(seat):
        return tr("{count} (passed)", count=view.cards_left(seat))
    return str(view.cards_left(seat))


def _conditions(view: View) -> list[str]:
    suits = "".join(symbol for suit, symbol in enumerate(SYMBOLS) if view.is_locked(suit))
    conditions = {
        tr("reversed: 3 is strongest"): view.reversed,
        tr("locked to {suits}", suits=suits): view.locked,
        tr("next rank only"): view.rank_locked,
    }
    return [text for text, holds in conditions.items() if holds]
