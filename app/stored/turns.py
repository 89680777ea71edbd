"""Stored games, made tidy: a row for each turn. docs/reference/turns.md has the columns."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.analysis.reader import RunReader
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine.state import NOBODY
from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.game import packed_ranks
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.language import tr
from daifugo.sim.records.notation import (
    cards_text,
    named_text,
    parse_cards,
    parse_play,
    parse_ranks,
    play_text,
)
from daifugo.sim.records.playback import NO_ROW, GameStart, Positions, Retracer
from daifugo.sim.records.recording import (
    TurnRow,
    event_texts,
    expand_histories,
    hands_text,
    receivers,
)
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner import arrow
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.stored.stored_batch import recording_batch, require_same_rows
from daifugo.stored.stored_sets import (
    Chunk,
    SetsLike,
    require_cards,
    set_spans,
    stored_chunks,
)
from daifugo.strategies.api.lookup import Lineup

MAX_TURNS = 10_000_000  # `turns()` holds no more than this, which takes about 1 GB.
GAMES_AT_A_TIME = 2000


def _parse_named(text: str) -> int:
    return packed_ranks(parse_ranks(text))


class _Choice(NamedTuple):
    """A choice that goes with a play: the action that asks for it, and its text both ways."""

    action: str
    text: Callable[[int], str]
    parse: Callable[[str], int]


_CHOICES = {
    "passed_on": _Choice("give", cards_text, parse_cards),
    "discarded": _Choice("discard", cards_text, parse_cards),
    "named": _Choice("bomb", named_text, _parse_named),
}


def all_turns(reader: RunReader, sets: SetsLike | None, strategy: Lineup) -> pd.DataFrame:
    spans, total = _spans(reader, sets), 0
    for chunk in stored_chunks(reader, spans, MAX_TURNS, ["turns"]):
        total += int(arrow.to_numpy(chunk.rows["turns"]).sum())
        if total > MAX_TURNS:
            raise InputError(
                tr(
                    "These sets have more than {limit:,} turns, which is too many for one table. "
                    "Take fewer sets, as in turns(range(100)), or use iter_turns().",
                    limit=MAX_TURNS,
                )
            )
    if not total:
        raise InputError(tr("None of these sets is stored in {path}.", path=reader.folder.path))
    return pd.concat(_TurnTables(reader, strategy).frames(spans), ignore_index=True)


def iter_turns(
    reader: RunReader, sets: SetsLike | None, strategy: Lineup
) -> Iterator[pd.DataFrame]:
    spans = _spans(reader, sets)
    return _TurnTables(reader, strategy).frames(spans)


def _spans(reader: RunReader, sets: SetsLike | None) -> list[range]:
    folder = reader.folder
    require_cards(folder)
    if sets is None:
        return [folder.blocks_of(part) for part in reader.stored_parts()]
    return set_spans(sets, folder.manifest.blocks)


class _TurnTables:
    """Makes the table of turns for each chunk of one run."""

    def __init__(self, reader: RunReader, strategy: Lineup) -> None:
        self._reader = reader
        self._manifest = manifest = reader.folder.manifest
        self._batch = None if manifest.record else recording_batch(reader.folder, strategy)
        self._stop = StopFlag()
        arms, rules = manifest.arms, [arm.rules for arm in manifest.arms]
        self._retracer = Retracer(rules)
        self._stored_columns = Columns(rules, record=False, has_arms=True)
        self._rules = rules
        actions = {action for each in rules for action in each._actions_in_force}
        self._has_receivers = any(each._gives_to_anyone for each in rules)
        self._choices = [name for name, choice in _CHOICES.items() if choice.action in actions]
        self._players = max(each.players for each in rules)

        self._specs = [strategy.spec for strategy in manifest.strategies]
        self._lineups = np.zeros((len(arms), MAX_PLAYERS), np.int16)  # Indexes into `_specs`.
        # For each row of a block: its arm, and how many rows back its previous places are.
        self._arm = np.zeros(manifest.rows_per_block, np.int16)
        self._rows_back = np.zeros(manifest.rows_per_block, np.int64)
        for arm in arms:
            self._lineups[arm.number, : len(arm.lineup)] = [*map(self._specs.index, arm.lineup)]
            source = arm if arm.replay_of is None else arms[arm.replay_of]
            self._arm[arm.rows] = arm.number
            self._rows_back[arm.rows] = arm.rows.start - source.rows.start + 1

    def frames(self, spans: list[range]) -> Iterator[pd.DataFrame]:
        if self._batch:
            self._batch.compile()
        chunks = stored_chunks(self._reader, spans, GAMES_AT_A_TIME)
        # The sets are played on another thread, so that this one can respond to Ctrl-C.
        yield from in_order(self._frame, chunks, 1, self._stop)

    def _frame(self, chunk: Chunk) -> pd.DataFrame:
        rows = chunk.rows
        seated = _Seated(rows, self._players)
        games = self._game_starts(chunk, seated)
        turns: Any = allocate(TurnRow, int(games.turns.sum()))
        if self._batch is None:
            events = _read_turns(rows, seated, games, turns, self._choices)
        else:
            results = self._batch.results(self._manifest.seed, chunk.blocks, self._stop)
            if self._stop.is_set():
                return pd.DataFrame()
            again = self._stored_columns.table(results, chunk.blocks)
            require_same_rows(self._manifest, rows, again)
            games.hands = results.states["exchanged"]
            expand_histories(results.states, turns)
            events = event_texts(turns.events, self._rules, np.repeat(games.arm, games.turns))
            events = events.cast(pa.large_string())
        positions = self._retracer.positions(games, turns)
        if positions is None:
            raise DaifugoError(
                tr(
                    "The engine no longer allows the turns that daifugo {version} stored, so their "
                    "positions cannot be worked out. replay still shows them.",
                    version=self._manifest.daifugo_version,
                )
            )
        return self._tidy(rows, seated, games, turns, positions, events)

    def _tidy(
        self,
        rows: pa.Table,
        seated: "_Seated",
        games: Any,
        turns: Any,
        positions: Positions,
        events: pa.Array,
    ) -> pd.DataFrame:
        lengths = np.copy(games.turns)
        turns_before_game = np.repeat(np.cumsum(lengths) - lengths, lengths)
        number = np.arange(1, len(turns) + 1, dtype=np.int64) - turns_before_game
        seat = turns.seat.astype(np.int8)
        # This indexes any array that has a row for each game and a column for each seat.
        mover = np.repeat(np.arange(len(games), dtype=np.int64) * MAX_PLAYERS, lengths) + seat
        strategy = self._lineups[games.arm[:, None], seated.player]
        plays = _texts(turns.play, play_text)
        offsets, text = hands_text(positions.hand)
        hands = pa.LargeStringArray.from_buffers(len(turns), *map(pa.py_buffer, (offsets, text)))
        tops = plays.take(arrow.numbers(positions.top_row, positions.top_row != NO_ROW))
        keys = [name for name in ("set", "arm", "game") if name in rows.column_names]
        columns = {
            **{name: np.repeat(arrow.to_numpy(rows[name]), lengths) for name in keys},
            "turn": number.astype(np.int16),
            "player": seated.player.take(mover),
            "strategy": pd.Categorical.from_codes(strategy.take(mover), pd.Index(self._specs)),
            "seat": seat,
            "hand": _strings(hands),
            "top": _strings(tops),
            "reversed": positions.reversed,
            "legal_plays": positions.legal_plays,
            "play": _strings(plays),
            **{name: _strings(_texts(turns[name], _CHOICES[name].text)) for name in self._choices},
            **({"passed_to": _seats(receivers(turns))} if self._has_receivers else {}),
            "events": _strings(events),
            "place": seated.by_seat(seated.places).take(mover),
        }
        return pd.DataFrame(columns, copy=False)

    def _game_starts(self, chunk: Chunk, seated: "_Seated") -> Any:
        """Each game's start, but for the hands."""
        rows, blocks = chunk.rows, len(chunk.blocks)
        games: Any = allocate(GameStart, len(rows))
        numbers = np.arange(len(rows), dtype=np.int64)
        games.arm = np.tile(self._arm, blocks)
        games.turns = arrow.to_numpy(rows["turns"])
        games.leader = seated.seats[numbers, arrow.to_numpy(rows["leader"])]
        is_later_game = arrow.to_numpy(rows["game"]) > 1
        rows_before = (numbers - np.tile(self._rows_back, blocks)) * is_later_game
        games.previous = seated.by_seat(seated.places[rows_before]) * is_later_game[:, None]
        return games


class _Seated:
    """Who sat where. Each array has a row for each game, and 0 for a player or seat it lacks."""

    def __init__(self, rows: pa.Table, players: int) -> None:
        self._rows, self._players = rows, players
        self.seats, self.places = self.by_player("seat"), self.by_player("place")
        # Absent players, who have no place, are sorted into the empty seats.
        order = np.where(self.places > 0, self.seats, MAX_PLAYERS)
        self.player = np.argsort(order, axis=1).astype(np.int8)

    def by_player(self, name: str) -> NDArray[Any]:
        columns = [self._rows[f"{name}_{player}"] for player in range(self._players)]
        values = [arrow.to_numpy(c.fill_null(0) if c.null_count else c) for c in columns]
        return np.pad(np.column_stack(values), ((0, 0), (0, MAX_PLAYERS - self._players)))

    def by_seat(self, by_player: NDArray[Any]) -> NDArray[Any]:
        return np.take_along_axis(by_player, self.player, axis=1)


def _read_turns(
    rows: pa.Table, seated: _Seated, games: Any, turns: Any, choices: list[str]
) -> pa.Array:
    """Fill in the hands and the turns from a recorded run's columns, and give the events."""
    hands: Any = seated.by_seat(seated.by_player("hand"))
    games.hands = hand_from_stored(hands)
    stored = rows["record"].combine_chunks().flatten()
    turns.seat = stored.field("seat").to_numpy()
    turns.play = _parsed(stored.field("play"), parse_play)
    for name in choices:
        turns[name] = _parsed(stored.field(name), _CHOICES[name].parse)
    if stored.type.get_field_index("passed_to") >= 0:
        seats = stored.field("passed_to").fill_null(NOBODY).to_numpy().astype(np.int64)
        turns.passed_to = (1 << (seats + 1)) >> 1  # A set of that seat, or of none.
    return stored.field("events").cast(pa.large_string())


def _parsed(texts: pa.Array, parse: Callable[[str], int]) -> NDArray[np.int64]:
    """Apply `parse` to a column, calling it once for each distinct text."""
    encoded = texts.dictionary_encode()
    distinct = np.array([parse(text) for text in encoded.dictionary.to_pylist()], np.int64)
    return distinct.take(encoded.indices.to_numpy())


def _texts(values: NDArray[np.int64], text: Callable[[int], str]) -> pa.Array:
    """Apply `text` to a column, calling it once for each distinct value."""
    codes, distinct = pd.factorize(values)
    return pa.array(map(text, distinct.tolist()), pa.large_string()).take(arrow.numbers(codes))


def _strings(texts: pa.Array) -> Any:
    """A column that leaves its text with Arrow, since Python strings are slow to make."""
    return pd.arrays.ArrowStringArray(texts)


def _seats(seats: pa.Array) -> Any:
    return seats.to_pandas(types_mapper={pa.int8(): pd.Int8Dtype()}.get).array
