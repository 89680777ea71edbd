"""Reading what the person types in answer to a question. An answer that is not valid raises InputError."""

from collections.abc import Sequence

from daifugo.sim.engine.cards import NATURALS, Cards, count, lowest_rank, of_rank
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, play_text
from daifugo.sim.records.typed_cards import cards_with_suits, is_pass, matching_plays, read_cards
from daifugo.sim.rules.card_names import for_people
from daifugo.strategies import View
from daifugo.terminal.screen import name_of


def numbered_plays(view: View) -> dict[str, Play]:
    """The legal plays from 1, the smallest and weakest first. The pass is always 0."""
    legal = [int(play) for play in view.legal_plays()]
    plays = sorted(set(legal) - {PASS}, key=lambda play: (count(play), view.strength(play), play))
    numbered = {str(number): play for number, play in enumerate(plays, 1)}
    return {**numbered, "0": PASS} if PASS in legal else numbered


def labels(view: View, plays: dict[str, Play]) -> list[str]:
    """Each play with its number, and with a warning if it would go out by a foul."""

    def text(play: Play) -> str:
        name = for_people(play_text(play))
        return tr("{name} (foul)", name=name) if view.would_foul_out(play) else name

    return [f"{number}) {text(play)}" for number, play in plays.items()]


def read_play(text: str, view: View) -> Play:
    """A number in the list means that entry. Anything else is read as cards."""
    plays = numbered_plays(view)
    if text in plays:
        return plays[text]
    if view.leading and (text == "0" or is_pass(text)):
        raise InputError(tr("You lead, so you cannot pass."))
    try:
        matches: Sequence[Play] = matching_plays(text, plays.values())
    except InputError:
        if not text.isdecimal():
            raise
        matches = []
    if len(matches) == 1:
        return matches[0]
    if matches:
        meant = {number: play for number, play in plays.items() if play in matches}
        raise InputError(tr("Which do you mean? {plays}", plays="  ".join(labels(view, meant))))
    raise InputError(_why_not(text, view))


def _why_not(text: str, view: View) -> str:
    """Why a number, or some cards, name none of the legal plays."""
    try:
        cards = for_people(cards_text(read_cards(text, view.hand)))
    except InputError:
        if text.isdecimal():
            return tr("No play in the list has the number {text}.", text=shortened(text))
        return tr("{text} has a card that you do not hold.", text=shortened(text))
    if not cards:
        return tr("Type a play's number, or its cards: s5 h5, ♠10, kk, jk, pass.")
    if view.leading:
        return tr("You cannot lead {cards}.", cards=cards)
    return tr("{cards} cannot follow {top}.", cards=cards, top=for_people(play_text(view.top)))


def read_choice(text: str, offered: Cards, fewest: int, most: int) -> Cards:
    """Some of the cards that are offered. A pass chooses none."""
    cards = 0 if text == "0" or is_pass(text) else _among(text, offered)
    if not fewest <= count(cards) <= most:
        raise InputError(
            tr(
                "That is {given}, and you must choose {wanted}.",
                given=count(cards),
                wanted=how_many(fewest, most),
            )
        )
    # A rank without a suit is ambiguous, unless every offered card of that rank is chosen.
    without_suits = cards & NATURALS & ~cards_with_suits(text) if cards else 0
    while without_suits:
        same_rank = of_rank(offered, lowest_rank(without_suits))
        if same_rank & ~cards:
            raise InputError(
                tr("Which do you mean? {plays}", plays=for_people(cards_text(same_rank)))
            )
        without_suits &= ~same_rank
    return cards


def _among(text: str, offered: Cards) -> Cards:
    read_cards(text)  # Text that is not cards at all gets its own message here.
    try:
        return read_cards(text, offered)
    except InputError:
        raise InputError(
            tr("Choose among {cards}.", cards=for_people(cards_text(offered)))
        ) from None


def read_rank(text: str, offered: Cards) -> int:
    """One of the ranks that `offered` has."""
    card = read_cards(text)
    if count(card) != 1 or not card & offered & NATURALS:
        raise InputError(tr("Name one rank that has not been named yet, such as 5 or K."))
    return lowest_rank(card)


def receivers(view: View, seated: Sequence[int]) -> list[int]:
    """The players to whom the person may pass cards on. `seated` is the player in each seat."""
    return sorted(
        player for seat, player in enumerate(seated) if seat != view.seat and view.is_playing(seat)
    )


def read_seat(text: str, view: View, seated: Sequence[int]) -> int:
    """The seat of one of the `receivers`, by the player's number or name."""
    players = receivers(view, seated)
    for player in players:
        if text in (str(player), name_of(player).lower()):
            return seated.index(player)
    raise InputError(tr("Choose among {cards}.", cards=", ".join(map(name_of, players))))


def how_many(fewest: int, most: int) -> str:
    return str(most) if fewest == most else tr("{fewest} to {most}", fewest=fewest, most=most)
