"""Holding a sheet's results to the rules: each becomes a place, in a game of a set."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from daifugo.analysis.games.sets import Array
from daifugo.sheets.grids import cell_name
from daifugo.sheets.layout import Entries, changes, count_in, each
from daifugo.sheets.words import Heading, name_key, number_in, title_rank
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import value_text

MAX_PEOPLE = 1000
MAX_GAMES_IN_A_SET = 10_000
KINDS = {"places": "place 順位", "points": "point 得点 点数", "titles": "title 階級 称号"}


class Games(NamedTuple):
    """A sheet's games. `person` and `place` are indexed [game, player]."""

    people: list[str]
    person: Array  # An index into `people`. It is the same throughout a set.
    place: Array
    set: Array  # This is from 0.
    game: Array  # This is within the set, from 1.


def find_games(entries: Entries, rules: Rules, kind: str | None) -> Games:
    """`kind` is one of KINDS, or None to tell it from the results."""
    results, players = entries.results, rules.players
    if results.empty:
        raise InputError(tr("The sheet has no games."))
    people, person = _people(results)
    _check_sizes(results, players)
    values = _values(results, rules, kind or _kind_of(entries, rules))

    # From here on, a row of each array is a game, with its people in order.
    order = np.lexsort([person, results["game"]]).reshape(-1, players)
    person, values = person[order], values[order]
    cells = results[["row", "column"]].to_numpy()[order]
    _refuse_repeats(person, cells, tr("Cells {first} and {second} are one person's, in one game."))
    _refuse_repeats(
        values,
        cells,
        tr(
            "Cells {first} and {second} give the same place in one game. Each place must come once."
        ),
    )
    starts_set = _set_starts(entries.labels, rules.games_per_set, cells[:, 0, 0])
    _check_same_people(person, starts_set, cells[:, :, 0].min(axis=1))
    sets = starts_set.cumsum() - 1
    game = np.arange(len(sets), dtype=np.int64) - np.flatnonzero(starts_set)[sets] + 1
    if game.max() > MAX_GAMES_IN_A_SET:
        raise InputError(tr("A set may have {limit:,} games at most.", limit=MAX_GAMES_IN_A_SET))
    return Games(people, person, values.argsort(axis=1).argsort(axis=1) + 1, sets, game)


def _people(results: pd.DataFrame) -> tuple[list[str], Array]:
    """The names, each as it is first written, and whose each result is."""
    person, keys = pd.factorize(each(results["name"], name_key, object))
    if len(keys) > MAX_PEOPLE:
        raise InputError(tr("A sheet may have {limit:,} people at most.", limit=MAX_PEOPLE))
    first_written = results["name"].iloc[np.unique(person, return_index=True)[1]]
    return [unicodedata.normalize("NFC", " ".join(name.split())) for name in first_written], person


def _check_sizes(results: pd.DataFrame, players: int) -> None:
    sizes = np.bincount(results["game"])
    if (sizes == players).all():
        return
    if (sizes == sizes[0]).all() and len(sizes) > 1:
        raise InputError(
            tr(
                "The sheet's games have {found} people, and these rules have {players}. Give "
                "--set players={found}, or other rules.",
                found=sizes[0],
                players=players,
            )
        )
    game = int(np.flatnonzero(sizes != players)[0])
    own = results[results["game"] == game]
    message = tr(
        "The game in row {row} has {found} results, and these rules have {players} players.",
        row=own["row"].min() + 1,
        found=len(own),
        players=players,
    )
    # Whoever is missing most likely played in a game nearby.
    nearby = results[abs(results["game"] - game) == 1]
    absent = nearby[~nearby["name"].isin(own["name"])]
    if len(own) < players and len(absent):
        likeliest = absent[absent["name"] == absent["name"].mode()[0]].iloc[0]
        if own["row"].nunique() == 1 and own["column"].nunique() == len(own) > 1:
            cell = cell_name(own["row"].iloc[0], likeliest["column"])
            hint = tr(
                "Is a place missing in cell {cell}, for {name}?",
                cell=cell,
                name=shortened(likeliest["name"]),
            )
        else:
            hint = tr("Is a place missing for {name}?", name=shortened(likeliest["name"]))
        message += f" {hint}"
    raise InputError(message)


def _kind_of(entries: Entries, rules: Rules) -> str:
    if entries.heading in (Heading.PLACES, Heading.POINTS, Heading.TITLES):
        is_titles = ~np.isnan(each(entries.results["text"], title_rank, float))
        return "titles" if is_titles.mean() > 0.5 else entries.heading.name.lower()
    fits = {kind: np.isfinite(_read(entries.results, rules, kind)).sum() for kind in KINDS}
    could_be_either = fits["places"] == fits["points"] > fits["titles"]
    if could_be_either and list(rules.points) != list(range(1, rules.players + 1)):
        says_place = each(
            entries.results["text"],
            lambda text: text.strip().endswith(("位", "着", "st", "nd", "rd", "th")),
        )
        if says_place.any():
            return "places"
        raise InputError(
            tr(
                "The sheet's numbers could be places or points, since these rules give the points "
                "{points}. Say which, with --cells places or --cells points.",
                points=value_text(rules.points),
            )
        )
    return max(fits, key=fits.__getitem__)


def _read(results: pd.DataFrame, rules: Rules, kind: str) -> Array:
    """Each result as a number that is lower for a better place, or NaN if it is not of this kind."""
    if kind == "titles":
        return each(results["text"], title_rank, float)
    numbers = range(1, rules.players + 1) if kind == "places" else rules.points
    places: dict[int | None, int] = {number: place for place, number in enumerate(numbers)}
    if kind == "points":  # A set's last game may be written with its bonus.
        places.setdefault(rules.points[0] + rules.last_game_bonus, 0)
    return each(results["text"], lambda text: places.get(number_in(text)), float)


def _values(results: pd.DataFrame, rules: Rules, kind: str) -> Array:
    values = _read(results, rules, kind)
    if np.isfinite(values).all():
        return values
    wrong = results[np.isnan(values)].iloc[0]
    expected = {
        "places": tr("a place from 1 to {players}", players=rules.players),
        "points": tr("one of these rules' points, {points}", points=value_text(rules.points)),
        "titles": tr("a title from 大富豪 to 大貧民"),
    }
    raise InputError(
        tr(
            "Cell {cell} has {text}, which is not {expected}. If the club scores in another way, "
            "give its points with --set points=[...].",
            cell=cell_name(wrong["row"], wrong["column"]),
            text=shortened(wrong["text"]),
            expected=expected[kind],
        )
    )


def _refuse_repeats(values: Array, cells: Array, message: str) -> None:
    """Raise `message`, with the names of two cells, if a game has some value twice."""
    order = values.argsort(axis=1, kind="stable")
    repeats = np.argwhere(np.diff(np.take_along_axis(values, order, axis=1)) == 0)
    if len(repeats):
        game, position = repeats[0]
        first, second = (cell_name(*cells[game, n]) for n in order[game, position : position + 2])
        raise InputError(message.format(first=first, second=second))


def _set_starts(labels: dict[Heading, Array], games_per_set: int, rows: Array) -> Array:
    """Whether each game begins a set: as the labels say, or else by the rules' length."""
    labels, games = dict(labels), len(rows)
    if (rounds := labels.pop(Heading.ROUND, None)) is not None:
        counts_sets = Heading.GAME in labels or not changes([rounds], games).all()
        labels[Heading.ROUND if counts_sets else Heading.GAME] = rounds
    starts = changes(
        [each for key, each in labels.items() if key not in (Heading.DATE, Heading.GAME)], games
    )
    is_told = Heading.SET in labels or Heading.ROUND in labels
    if Heading.GAME in labels:
        numbers = each(pd.Series(labels[Heading.GAME], dtype="category"), count_in, float)
        steps = np.diff(numbers, prepend=np.nan)
        if (steps == -1).sum() > (steps == 1).sum():
            raise InputError(
                tr("The sheet's games are numbered backwards. Put the earliest first.")
            )
        if (steps < 0).any() and (goes_on := starts & (steps > 0) & (numbers > 1)).any():
            row = rows[goes_on][0] + 1
            raise InputError(
                tr("Row {row} begins a new set, but its game's number goes on.", row=row)
            )
        is_told |= (steps < 0).any()
        starts |= steps < 0
        if (steps == 1).any() and (skips := (steps > 1) & ~starts).any():
            game = np.flatnonzero(skips)[0]
            raise InputError(
                tr(
                    "Row {row} has game {number:.0f}, and the game before it in its set is missing.",
                    row=rows[game] + 1,
                    number=numbers[game],
                )
            )
    if is_told:
        return starts
    since_start = np.arange(games, dtype=np.int64) - np.flatnonzero(starts)[starts.cumsum() - 1]
    return since_start % games_per_set == 0


def _check_same_people(person: Array, starts_set: Array, rows: Array) -> None:
    has_changed = changes(person.T, len(person)) & ~starts_set
    if has_changed.any():
        raise InputError(
            tr(
                "The game in row {row} has other people than the one before it, in the same set. "
                "Check the names, or say where sets end, with a column headed Set or with --set "
                "games_per_set=N.",
                row=rows[has_changed][0] + 1,
            )
        )
