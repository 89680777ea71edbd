"""The dialogue of `daifugo play`: tell the person what has happened, ask, and keep the games."""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from daifugo.sim.engine.cards import Cards, without
from daifugo.sim.engine.state import DISCARD, GIVE, NAME_RANK, PASS_ON, PASS_TO, PLAY, TRIBUTE
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr, translatable
from daifugo.sim.records.notation import cards_text, named_text
from daifugo.sim.rules.card_names import for_people
from daifugo.sim.runner.outputs import save, save_beside
from daifugo.stored.game_records import Row
from daifugo.terminal import answers
from daifugo.terminal.hints import Adviser
from daifugo.terminal.live_set import LiveSet, Question
from daifugo.terminal.screen import Screen, name_of

# The commands, in both languages whichever is being shown. A lone q is a queen.
_QUIT = ("quit", "exit", "終了", "やめる")
_HINT = ("hint", "h", "ヒント", "ひんと")
_AUTO = ("auto", "おまかせ", "お任せ")
_SCORES = ("scores", "score", "得点")
_HELP = ("help", "?", "ヘルプ")

_REQUESTS = {
    GIVE: translatable("Exchange: choose {count} to give away."),
    TRIBUTE: translatable("Exchange: choose {count} to pay as tribute."),
    PASS_ON: translatable("Choose {count} to pass on."),
    DISCARD: translatable("Choose {count} to discard."),
}


class Match:
    """`out` is the file for the records, if any, which is written again after each game."""

    def __init__(self, live: LiveSet, adviser: Adviser, out: Path | None, overwrite: bool) -> None:
        self._live, self._adviser, self._screen = live, adviser, Screen(live.rules)
        self._out, self._may_replace, self._games_saved = out, overwrite, 0
        self._scores = [0] * live.rules.players
        # These say how much the person has been told. The game is the latest with a heading.
        self._results_told = self._game = self._turns_told = 0
        self._exchange_told = False
        self._kept: Cards = 0  # The hand after the person's latest answer in this game.

    def play(self) -> None:
        self._help()
        try:
            self._live.play(self._answer)
            self._tell_finished_games()
            self._screen.say()
            self._screen.say(tr("The set is over."))
        except EOFError:
            self._screen.say()
        finally:
            self._save()
            if self._results_told:
                self._screen.scores(self._scores)
            if self._games_saved:
                self._screen.say(
                    tr("Games saved in {path}: {count}", path=self._out, count=self._games_saved)
                )

    def _save(self) -> None:
        records = self._live.records()
        if self._out is None or len(records) == self._games_saved:
            return
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
        if not save(self._out, data, replace=self._may_replace):  # A file has appeared there.
            self._out = save_beside(self._out, data)
        self._may_replace, self._games_saved = True, len(records)

    # Telling what has happened.

    def _begin_game(self, game: int, seated: Sequence[int], previous: Sequence[int] | None) -> None:
        if game == self._game:
            return
        if self._game:
            self._read(tr("Enter for the next game, or quit") + "> ")
        self._game, self._turns_told, self._exchange_told, self._kept = game, 0, False, 0
        self._screen.heading(game, seated, previous)

    def _tell_finished_games(self) -> None:
        self._save()
        for record in self._live.records()[self._results_told :]:
            self._begin_game(record["game"], record["players"], record["previous"])
            self._screen.turns(record["turns"][self._turns_told :], record["players"])
            self._add_points(record)

    def _add_points(self, record: Row) -> None:
        rules = self._live.rules
        by_place = [record["players"][seat] for seat in record["finish"]]
        for player, points in zip(by_place, rules.points, strict=True):
            self._scores[player] += points
        bonus = rules.last_game_bonus if record["game"] == rules.games_per_set else 0
        self._scores[by_place[0]] += bonus
        self._results_told += 1
        self._screen.result(record, self._scores)
        if bonus:
            self._screen.say(
                tr("The last game's winner also gets a bonus of {bonus}.", bonus=bonus)
            )

    def _tell_this_game(self, question: Question) -> None:
        view, seated, say = question.view, self._live.seated, self._screen.say
        previous = [view.previous_place(seat) for seat in range(len(seated))]
        self._begin_game(view.game, seated, previous if any(previous) else None)
        if question.kind in (GIVE, TRIBUTE):
            if view.got:
                say(tr("You receive {cards}.", cards=_shown_cards(view.got)))
            return
        if question.kind != PLAY:  # The person's own play is told once its choices are made.
            return
        if view.gave and not self._exchange_told:
            gave, got = _shown_cards(view.gave), _shown_cards(view.got)
            say(tr("Exchange: you gave {gave}, and got {got}.", gave=gave, got=got))
        turns = self._live.turns()
        self._screen.turns(turns[self._turns_told :], seated)
        if received := without(view.hand, self._kept) if self._exchange_told else view.received:
            say(tr("You receive {cards}.", cards=_shown_cards(received)))
        if bombed := without(self._kept, view.hand) if self._exchange_told else 0:
            say(tr("You had to discard {cards}.", cards=_shown_cards(bombed)))
        self._turns_told, self._exchange_told = len(turns), True

    # Asking.

    def _answer(self, question: Question) -> int:
        self._tell_finished_games()
        self._tell_this_game(question)
        self._put(question)
        while True:
            text = self._read("> ")
            try:
                if text in _HINT:
                    hint = self._answer_text(question, self._adviser.answer(question))
                    self._screen.say(
                        tr(
                            "Hint from {strategy}: {answer}",
                            strategy=self._adviser.spec,
                            answer=hint,
                        )
                    )
                elif text in _SCORES:
                    self._screen.scores(self._scores)
                elif text in _HELP:
                    self._help()
                elif not text:
                    self._put(question)
                else:
                    answer = (
                        self._adviser.answer(question)
                        if text in _AUTO
                        else self._understood(text, question)
                    )
                    if question.kind not in (NAME_RANK, PASS_TO):
                        self._kept = without(question.view.hand, answer)
                    return answer
            except InputError as error:
                self._screen.say(str(error))

    def _put(self, question: Question) -> None:
        view, screen = question.view, self._screen
        screen.say()
        if question.kind not in (GIVE, TRIBUTE):
            screen.position(view, self._live.seated)
        screen.hand(view)
        if question.kind == PLAY:
            screen.listing(answers.labels(view, answers.numbered_plays(view)))
        elif question.kind == NAME_RANK:
            screen.say(
                tr("Name a rank for everyone to discard ({count} to go).", count=question.number)
            )
        elif question.kind == PASS_TO:
            screen.say(tr("Who gets {cards}?", cards=_shown_cards(question.offered)))
            players = answers.receivers(view, self._live.seated)
            screen.listing([f"{player}) {name_of(player)}" for player in players])
        else:
            count = answers.how_many(view.fewest_cards, question.number)
            screen.say(tr(_REQUESTS[question.kind], count=count))
            if question.offered != view.hand:
                screen.say(tr("Choose among {cards}.", cards=_shown_cards(question.offered)))
            if view.fewest_cards == 0:
                screen.say(tr("To choose none, type pass."))

    def _understood(self, text: str, question: Question) -> int:
        if question.kind == PLAY:
            return answers.read_play(text, question.view)
        if question.kind == NAME_RANK:
            return answers.read_rank(text, question.offered)
        if question.kind == PASS_TO:
            return answers.read_seat(text, question.view, self._live.seated)
        return answers.read_choice(
            text, question.offered, question.view.fewest_cards, question.number
        )

    def _answer_text(self, question: Question, answer: int) -> str:
        if question.kind == PLAY:
            plays = answers.numbered_plays(question.view)
            return answers.labels(
                question.view, {n: play for n, play in plays.items() if play == answer}
            )[0]
        if question.kind == NAME_RANK:
            return for_people(named_text(answer))
        if question.kind == PASS_TO:
            return name_of(self._live.seated[answer])
        return _shown_cards(answer) or for_people("pass")

    def _read(self, prompt: str) -> str:
        """The next line, tidied. Quitting raises EOFError, as the end of the input does."""
        try:
            text = unicodedata.normalize("NFKC", input(prompt)).strip().lower()
        except UnicodeDecodeError:
            return _HELP[0]
        except KeyboardInterrupt:
            self._screen.say()
            raise
        if text in _QUIT:
            raise EOFError
        return text

    def _help(self) -> None:
        say = self._screen.say
        say(tr("Type a play's number, or its cards: s5 h5, ♠10, kk, jk, pass."))
        say(tr("Commands: hint, auto (follow the hint), scores, help, quit."))
        say(tr("When you can only pass, that is done for you."))


def _shown_cards(cards: Cards) -> str:
    return for_people(cards_text(cards))
