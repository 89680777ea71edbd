"""`import_sheet`: read a sheet, and store its games in a run's folder."""

import hashlib
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa

from daifugo.analysis.repeating import arguments_of
from daifugo.arguments import takes
from daifugo.experiments.launch import as_run
from daifugo.requests import ImportRequest
from daifugo.sheets.grids import Grid, read_grids
from daifugo.sheets.layout import find_entries, find_header
from daifugo.sheets.places import KINDS, Games, find_games
from daifugo.sheets.words import heading_of, number_in, plain, title_rank
from daifugo.sim.errors import InputError, unknown
from daifugo.sim.files import user_path
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner import arrow
from daifugo.sim.runner.manifest import SHEET, JobDescription, ManifestArm
from daifugo.sim.runner.run import RunResult, run_job
from daifugo.sim.runner.threads import StopFlag
from daifugo.stored.run import Run


@takes(ImportRequest)
def import_sheet(request: ImportRequest) -> Run:
    """Store a club's score sheet as a run that has places and no cards."""
    return as_run(store(request))


def store(request: ImportRequest) -> RunResult:
    path, rules = user_path(request.sheet), DAIFUGO.load(request.rules, request.options)
    kind = request.cells and find_name(tr("kind of cell"), request.cells, KINDS)
    grids = read_grids(path)
    try:
        grid, header = _choose_tab(grids, request.tab)
        _require_names(grid, header, rules)
        games = find_games(find_entries(grid, header, rules.players), rules, kind)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    job = _SheetJob(games, rules, path, {"cells": kind, "tab": request.tab})
    arguments = arguments_of(job.describe())
    return run_job(
        job, arguments, len(games.set), seed=0, out=request.out, overwrite=request.overwrite
    )


def _choose_tab(grids: dict[str, Grid], tab: str | None) -> tuple[Grid, int]:
    """The grid that has the games, and the row of its header."""
    if tab is not None and tab not in grids:
        raise unknown(tr("tab"), tab, filter(None, grids))
    headers = {name: find_header(grids[name]) for name in (grids if tab is None else [tab])}
    found = {name: header for name, header in headers.items() if header is not None}
    if not found:
        raise InputError(
            tr(
                "No games were found. A sheet needs a row of names with a row of results for each "
                "game under it, or columns headed Game, Name and Place."
            )
        )
    if len(found) > 1:
        raise InputError(
            tr("Several tabs have results: {tabs}. Name one with --tab.", tabs=", ".join(found))
        )
    ((name, header),) = found.items()
    return grids[name], header


def _require_names(grid: Grid, header: int, rules: Rules) -> None:
    """Without a header, the first game would be taken for the names."""
    texts = [text for text in grid.loc[header] if plain(text) and not heading_of(text)]
    numbers = Counter(map(number_in, texts))
    titles = sum(title_rank(text) is not None for text in texts)
    games = Counter(range(1, rules.players + 1)), Counter(rules.points)
    has_headings = any(map(heading_of, grid.loc[header]))
    if not has_headings and (titles >= rules.players or any(game <= numbers for game in games)):
        raise InputError(
            tr("Row {row} looks like a game. Put a row of names above it.", row=header + 1)
        )


class _SheetJob:
    """The `Job` that stores a sheet. Its sets may differ in length, so a block is one game."""

    games_per_block = rows_per_block = ways = row_weight = 1
    microseconds_per_block = bytes_per_block = 1.0
    threads_help = False

    def __init__(
        self, games: Games, rules: Rules, path: Path, options: dict[str, str | None]
    ) -> None:
        self._games, self._rules, self._path, self._options = games, rules, path, options

    def describe(self) -> JobDescription:
        games = self._games
        arrays = (games.person, games.place, games.set)
        design = {
            "sheet": str(self._path),
            "people": games.people,
            "digest": hashlib.sha256(
                b"".join(each.astype("<i4").tobytes() for each in arrays)
            ).hexdigest()[:16],
            **{name: value for name, value in self._options.items() if value is not None},
        }
        arm = ManifestArm(label={}, options={}, lineup=(), replay_of=None, leader=None)
        rules = self._rules.model_dump(mode="json")
        return JobDescription(
            kind=SHEET, engine_version=0, rules=rules, strategies=[], design=design, arms=[arm]
        )

    def compile(self) -> None:
        """There is nothing to compile."""

    def speeding_up(
        self, blocks: int, idle_core: bool, wait: bool = False
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table:
        games = self._games
        columns = {
            "set": arrow.numbers(games.set.astype(np.int64)),
            "game": arrow.numbers(games.game.astype(np.int16)),
        }
        for player in range(self._rules.players):
            person = arrow.numbers(games.person[:, player].astype(np.int16))
            columns[f"person_{player}"] = arrow.categories(person, games.people)
            columns[f"place_{player}"] = arrow.numbers(games.place[:, player].astype(np.int8))
        return arrow.table(columns)
