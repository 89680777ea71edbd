"""The columns of a player's game, each worked out only when it is asked for.

docs/reference/expressions.md describes them.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from daifugo.analysis.games.sets import Array, Sets
from daifugo.analysis.games.terms import MISSING, Kind, Term, Values
from daifugo.sim.engine.events import counted_events, event_names_of
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.manifest import SHEET, JobDescription

RULE_SET = "rules"  # The factor of a sweep whose values are whole rule sets.
_MOST_SETS_LISTED = 10_000  # As the possible values of the column `set`.


def columns_of(manifest: JobDescription) -> dict[str, Term]:
    """Every column of this run, by name. The count of a rule that is off is there, but missing."""
    options = {name: term for name, (term, _) in option_columns(manifest).items()}
    return _columns_of_games(manifest) | options


def option_columns(manifest: JobDescription) -> dict[str, tuple[Term, list[object]]]:
    """Each option that differs between the arms: its column, and its value in each arm.

    One that has another column's name, as `points` does, gets `option_` before it.
    """
    arms, taken = manifest.arms, _columns_of_games(manifest)
    names = dict.fromkeys(name for arm in arms for name in arm.options if name != "effects")
    values: dict[str, list[object]] = {
        name: [getattr(arm.rules, name) for arm in arms] for name in names
    }
    switches = [{effect.name: effect.on for effect in arm.rules.effects} for arm in arms]
    for name in dict.fromkeys(name for each in switches for name in each):
        values[name] = [each.get(name, False) for each in switches]
    if rule_sets := list(manifest.design.get("rule_sets", ())):
        values[RULE_SET] = [arm.label.get(RULE_SET, rule_sets[0]) for arm in arms]
    return {
        f"option_{name}" if name in taken else name: (_option_column(own), own)
        for name, own in values.items()
        if len(set(own)) > 1
    }


def _option_column(values: Sequence[object]) -> Term:
    kind = Kind.TRUTH if isinstance(values[0], bool) else Kind.NUMBER
    categories: tuple[str, ...] = ()
    if isinstance(values[0], int):
        numbers = np.array(values, bool if kind is Kind.TRUTH else np.int32)
    else:
        texts = list(map(value_text, values))
        kind, categories = Kind.TEXT, tuple(dict.fromkeys(texts))
        numbers = np.array(list(map(categories.index, texts)), np.int32)
    possible = sorted(set(numbers.tolist()))
    return Term(
        kind, lambda sets: Values(numbers[sets.arm.number]), (), categories, lambda rules: possible
    )


def _columns_of_sheet(people: Sequence[str]) -> dict[str, Term]:
    of_places = {
        name: term for name, term in COMMON_COLUMNS.items() if {*term.stored} <= {"place_P"}
    }
    person = Term(
        Kind.TEXT, lambda sets: Values(sets.by_player("person")), ("person_P",), tuple(people)
    )
    return {"set": _SET, "person": person, **of_places}


def _columns_of_games(manifest: JobDescription) -> dict[str, Term]:
    if manifest.kind == SHEET:
        return _columns_of_sheet(manifest.design["people"])
    # These import numba, which a report that asks no question of its own can do without.
    from daifugo.analysis.games.hands import DEALT_COLUMNS, EXCHANGE_COLUMNS
    from daifugo.sim.engine.state import FINISHES

    specs = tuple(strategy.spec for strategy in manifest.strategies)

    def neighbour(step: int) -> Term:
        return Term(Kind.TEXT, partial(_neighbour, specs, step), ("seat_P",), specs)

    events = event_names_of([arm.rules for arm in manifest.arms])
    return {
        "set": _SET,
        "arm": _number(
            lambda sets: np.int16(sets.arm.number), lambda rules: range(len(manifest.arms))
        ),
        "strategy": Term(Kind.TEXT, lambda sets: Values(_strategy(specs, sets)), (), specs),
        "strategy_before": neighbour(-1),
        "strategy_after": neighbour(+1),
        **COMMON_COLUMNS,
        "finish": Term(Kind.TEXT, partial(_finish, FINISHES), ("finish_P",), FINISHES),
        **DEALT_COLUMNS,
        **EXCHANGE_COLUMNS,
        **{f"{event}_count": event_count(event) for event in events},
    }


def event_count(event: str) -> Term:
    """The column `<name>_count`."""
    return _count(partial(_event_count, event), f"{event}_count")


def stored_columns(terms: Iterable[Term]) -> list[str]:
    """The names of the stored columns that these terms may read."""
    names: list[str] = []
    for name in dict.fromkeys(name for term in terms for name in term.stored):
        is_by_player = name.endswith("_P")
        names += [f"{name[:-1]}{n}" for n in range(MAX_PLAYERS)] if is_by_player else [name]
    return names


def _count(values: Callable[[Sets], Values], stored: str) -> Term:
    """Each play takes a card, so there are no more events of a kind than cards."""
    return Term(Kind.COUNT, values, (stored,), possible=lambda rules: range(rules._cards_dealt + 1))


def _number(
    data: Callable[[Sets], Array], possible: Callable[[Rules], Sequence[int]], *stored: str
) -> Term:
    """A column of numbers that is never missing."""
    return Term(Kind.NUMBER, lambda sets: Values(data(sets)), stored, possible=possible)


def _seats(rules: Rules) -> range:
    return range(rules.players)


def _places(rules: Rules) -> range:
    return range(1, rules.players + 1)


def _points(rules: Rules) -> list[int]:
    return sorted(set(rules.points))


def _set_totals(rules: Rules) -> list[int]:
    """From the lowest total to the highest, in the largest step that one place can be worth."""
    lowest = rules.games_per_set * min(rules.points)
    highest = rules.games_per_set * max(rules.points) + rules.last_game_bonus
    gaps = [better - worse for worse, better in pairwise(_points(rules))]
    return [*range(lowest, highest, max(1, rules.last_game_bonus, *gaps)), highest]


def _lengths(rules: Rules) -> range:
    """A game's turns are its plays, on each of which every player may pass."""
    return range(1, rules._cards_dealt * (rules.players + 1))


def _game(sets: Sets) -> Array:
    return np.arange(1, sets.games + 1, dtype=np.int16)[:, None]


def _player(sets: Sets) -> Array:
    return np.arange(sets.players, dtype=np.int8)[:, None, None]


def _strategy(specs: Sequence[str], sets: Sets) -> Array:
    return np.array([specs.index(spec) for spec in sets.arm.lineup], np.int16)[:, None, None]


def _neighbour(specs: Sequence[str], step: int, sets: Sets) -> Values:
    """The strategy of the player who sits `step` seats later in turn order."""
    neighbours_seat = (sets.seat + step) % sets.players
    strategy = np.zeros(sets.seat.shape, np.int16)
    for seat, code in zip(sets.seat, _strategy(specs, sets), strict=True):
        strategy += code * (neighbours_seat == seat)
    return Values(strategy)


def seats_after_leader(seat: Array, leads: Array) -> Array:
    """Each player's distance from the leader, in turn order. The first axis is the players'."""
    distance = seat - (seat * leads).sum(axis=0, dtype=np.int8)
    return distance + (distance < 0) * np.int8(len(seat))  # numpy's % is far slower.


def _distance(sets: Sets) -> Array:
    return seats_after_leader(sets.seat, sets.leads)


def _previous_place(sets: Sets) -> Values:
    before_first_game = np.zeros_like(sets.place[:, :1])
    return Values(np.concatenate([before_first_game, sets.previous], axis=1), _game(sets) > 1)


def _finish(finishes: Sequence[str], sets: Sets) -> Values:
    return Values(sum(np.int8(code) * sets.finished(how) for code, how in enumerate(finishes)))


def _fell(sets: Sets) -> Values:
    """Only the champion can fall, so this is missing for everyone else."""
    if not sets.rules.miyako_ochi:
        return MISSING
    return Values(sets.finished("fell"), COMMON_COLUMNS["previous_place"].values(sets).data == 1)


def _toppled(sets: Sets) -> Values:
    if not sets.rules.miyako_ochi:
        return MISSING
    return Values(sets.column("toppled_by") == _player(sets), _game(sets) > 1)


def _fouled(sets: Sets) -> Values:
    return Values(sets.finished("foul")) if sets.rules._has_fouls else MISSING


def _foul_count(sets: Sets) -> Values:
    if not sets.rules._has_fouls:
        return MISSING
    return Values(sets.finished("foul").sum(axis=0, dtype=np.int8))


def _bonus(sets: Sets) -> Array:
    won_last_game = (_game(sets) == sets.games) & (sets.place == 1)
    return won_last_game * np.array([sets.rules.last_game_bonus], np.int32)


def _event_count(event: str, sets: Sets) -> Values:
    is_on = any(each.name == event for each in counted_events(sets.rules))
    return Values(sets.column(f"{event}_count")) if is_on else MISSING


def _with_bonus(term: Term) -> Term:
    return replace(term, counts_bonus=True)


def common_facts(rules: Rules) -> Hashable:
    """All that `COMMON_COLUMNS` read of the rules. Arms that agree on it can be measured as one."""
    shape = rules.players, rules.games_per_set, rules.points, rules.last_game_bonus
    return shape, rules.miyako_ochi, rules._has_fouls


_SET = _number(lambda sets: sets.column("set")[:1], lambda rules: range(_MOST_SETS_LISTED), "set")
# These columns are alike in every run. `columns_of` adds those that depend on the run.
COMMON_COLUMNS = {
    "game": _number(_game, lambda rules: range(1, rules.games_per_set + 1)),
    "player": _number(_player, _seats),
    "seat": _number(lambda sets: sets.seat, _seats, "seat_P"),
    "leads": Term(Kind.TRUTH, lambda sets: Values(sets.leads), ("leader",)),
    "distance": _number(_distance, _seats, "leader", "seat_P"),
    "previous_place": Term(Kind.NUMBER, _previous_place, ("place_P",), possible=_places),
    "place": _number(lambda sets: sets.place, _places, "place_P"),
    "fell": Term(Kind.TRUTH, _fell, ("finish_P", "place_P")),
    "toppled": Term(Kind.TRUTH, _toppled, ("toppled_by",)),
    "fouled": Term(Kind.TRUTH, _fouled, ("finish_P",)),
    "points": _number(lambda sets: sets.points, _points, "place_P"),
    "bonus": _with_bonus(_number(_bonus, lambda rules: (0, rules.last_game_bonus), "place_P")),
    "set_points": _with_bonus(_number(lambda sets: sets.totals[:, None], _set_totals, "place_P")),
    "won_set": _with_bonus(
        Term(Kind.TRUTH, lambda sets: Values(sets.won_set[:, None]), ("place_P",))
    ),
    "turns": _number(lambda sets: sets.column("turns"), _lengths, "turns"),
    "foul_count": _count(_foul_count, "finish_P"),
}
