"""One player's position, in words."""

from typing import NamedTuple, Self

from daifugo.sim.engine.state import GIVE
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, play_text
from daifugo.sim.rules.card_names import SUITS, for_people
from daifugo.strategies.search.positions import Snapshot


class Seen(NamedTuple):
    """The main things that a player sees. The others count from 1, in turn order."""

    hand: str
    left: list[int]  # A player who has left the game holds 0.
    exchange: bool
    top: str | None
    by: int | None
    passed: list[int]
    revolution: bool
    jack_back: bool
    lock: str
    champion: int | None

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        table, me = snapshot.state.table, int(snapshot.seat)
        players, step = int(table.rules.players), -1 if table.backwards else 1
        seats = [(me + step * n) % players for n in range(players)]
        playing = [bool((table.playing >> seat) & 1) for seat in seats]
        return cls(
            hand=cards_text(snapshot.state.hands[me]),
            left=[int(table.counts[seats[n]]) * playing[n] for n in range(1, players)],
            exchange=bool(snapshot.asked == GIVE),
            top=play_text(int(table.top)) if table.top else None,
            by=seats.index(table.owner) if table.top else None,
            passed=[n for n in range(players) if playing[n] and (table.passed >> seats[n]) & 1],
            revolution=bool(table.revolution),
            jack_back=bool(table.jack_back),
            lock="".join(suit for n, suit in enumerate(SUITS) if (table.lock >> n) & 1),
            champion=seats.index(table.champion) if table.previous[0] else None,
        )


def describe(seen: Seen) -> list[tuple[str, str]]:
    """Headings with their text."""

    def name(player: int | None) -> str:
        return tr("player {number}", number=player) if player else tr("you")

    if seen.top:
        table = [tr("{play} by {player}", play=for_people(seen.top), player=name(seen.by))]
    else:
        table = [tr("the exchange") if seen.exchange else tr("your lead")]
    table += [tr("{player} passed", player=name(player)) for player in seen.passed]
    table += [tr("in revolution")] * seen.revolution + [tr("under a jack-back")] * seen.jack_back
    table += [tr("locked to {suits}", suits=for_people(seen.lock))] * bool(seen.lock)
    lines = [
        (tr("Hand"), for_people(seen.hand)),
        (tr("Others' cards"), ", ".join(map(str, seen.left))),
        (tr("On the table"), ", ".join(table)),
    ]
    return lines + [(tr("Last game's winner"), name(seen.champion))] * (seen.champion is not None)
