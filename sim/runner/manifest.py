"""A run's manifest.json as a typed model. docs/reference/format.md describes each key."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_serializer

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.textfile import read_text

FORMAT = "daifugo-run"
FORMAT_VERSION = 3  # The formats differ in which keys they may have, so one model reads them all.
MAX_TRAININGS = 100
PIPE_PROGRAM, CONTEST_CLIENT = "program", "uecda"  # These strategies are outside programs.
# Runs of these kinds store only places: a score sheet, and an event over several tables.
SHEET, TOURNAMENT = "import", "study event tables"
MAX_ENTRANTS, MAX_ROUNDS = 512, 200
MAX_COUNT = 2**62  # No count of games or blocks is larger, so `len` can give it.
MANIFEST = "manifest.json"
MAX_MANIFEST_CHARACTERS = 20_000_000
# These keys decide a run's rows, and its `id` is their digest.
_ID_KEYS = (
    "kind",
    "engine_version",
    "record",
    "rules",
    "strategies",
    "design",
    "arms",
    "seed",
    "practice",
    "members",
)

# Besides its own arm, which the field fills, a cell of a sweep may be played in these ways.
CHALLENGED = "challenged"  # The challenger takes each seat in turn.
SWAPPED = "swapped"  # The field's strategy does so at a table of the challenger's.
REDRAWN = "redrawn"  # Each game is played again from its deal, with other random numbers.


class _JsonModel(BaseModel):
    """A JSON object that is written back as it was read, so that a run keeps its `id`.

    Unknown keys are kept, and a key that was absent stays absent although it has a default here.
    """

    model_config = ConfigDict(extra="allow", strict=True, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class ManifestStrategy(_JsonModel):
    """A strategy that a run uses. A casino strategy has only a spec, a name and parameters."""

    spec: str
    name: str
    origin: str = "built-in"
    parameters: dict[str, Any]
    version: Any = None
    code: str | None = None
    parameter_versions: dict[str, str] = {}
    needs_code: bool = False

    @property
    def needs_python(self) -> bool:
        """Whether it was a Python object, which no command line can name."""
        is_typed = self.origin == "program" or ".py" in self.spec.lower()
        return self.origin == "python" or (self.needs_code and not is_typed)

    def _has_valid_parameters(self) -> bool:
        """Each is a single value. A report reads two of the built-in players' by their names."""
        types = {"weights": str, "practice": int} if self.origin == "built-in" else {}
        return all(
            isinstance(value, types.get(name, (int, float, str)))
            for name, value in self.parameters.items()
        )


class ManifestArm(_JsonModel):
    """One of the ways in which a run plays each set."""

    label: dict[str, Any]
    options: dict[str, Any]  # The options that differ from the run's base rules.
    lineup: tuple[str, ...] = Field(strict=False)  # Each player's strategy, as a spec.
    replay_of: int | None  # The arm whose places each game starts from, if not this one.
    leader: int | None  # A seat that leads every game, whatever the rules say.
    redraws: bool = False  # Whether it is a replay with other random numbers and trainings.

    # These are not stored. The manifest that lists the arm sets them.
    _number: int = 0
    _rows: range = range(0)
    _base_options: dict[str, Any] = {}

    @field_serializer("lineup")
    def _lineup_as_list(self, lineup: tuple[str, ...]) -> list[str]:
        return list(lineup)

    @property
    def number(self) -> int:
        """The arm's index in the manifest, which is its value in the `arm` column."""
        return self._number

    @property
    def rows(self) -> slice:
        """Where the arm's games are among the rows of one block."""
        return slice(self._rows.start, self._rows.stop)

    @cached_property
    def rules(self) -> Rules:
        if "effects" in self.options:  # Those of the base rules may be others.
            return _daifugo_rules(self._base_options | self.options)
        base = _daifugo_rules(self._base_options)
        if not self.options:
            return base
        # Every difference is stored, so no option may adapt to the others.
        pinned: dict[str, Any] = {"points": base.points, "exchange": base.exchange}
        pinned |= {"unbeatable_clears": True} if base.unbeatable_clears else {}
        return DAIFUGO.change(base, pinned | self.options)

    def with_sets_of(self, games: int) -> Self:
        """A score sheet's arm, for those of its sets that have so many games."""
        arm = self.model_copy()
        arm._rows = range(games)
        vars(arm)["rules"] = self.rules.model_copy(update={"games_per_set": games})
        return arm

    @property
    def strategies(self) -> list[str]:
        """The distinct specs of the lineup, in order."""
        return list(dict.fromkeys(self.lineup))

    def players_of(self, strategy: str) -> list[int]:
        return [player for player, spec in enumerate(self.lineup) if spec == strategy]


class ManifestPractice(_JsonModel):
    """The weights that played in the arms of one rule set. Only runs of version 0.2.0 have these."""

    arms: list[int]
    games: int
    shipped: str  # The shipped weights that each practice began from, or that play if none did.
    digests: list[str]  # Those of the files in the run's `weights/`, one for each training.


class JobDescription(_JsonModel):
    """The part of a manifest that a job supplies: all that decides the rows, except the seed."""

    kind: str
    engine_version: int
    record: bool = False
    # This is not a `Rules`: it may be a casino game's, or lack options that are newer than the run.
    rules: dict[str, Any]
    strategies: list[ManifestStrategy]
    design: dict[str, Any] = {}
    arms: list[ManifestArm] = Field(default=[], min_length=1)  # A casino run has no such key.
    # How many of `expert`'s shipped trainings share the sets, unless the design says otherwise.
    members: int = Field(default=1, ge=1, le=MAX_TRAININGS)

    def model_post_init(self, context: Any) -> None:
        """Tell each arm its place in the run. A block holds the arms' sets one after another."""
        first_row = 0
        for number, arm in enumerate(self.arms):
            games = (self.rules | arm.options).get("games_per_set")
            if not isinstance(games, int):
                raise ValueError("games_per_set")
            arm._number, arm._base_options = number, self.rules
            arm._rows = range(first_row, first_row + games * self.sets_per_block)
            first_row = arm._rows.stop

    @property
    def sets_per_block(self) -> int:
        """In each arm. An event's block has a set for each table in each round, and for any final."""
        if self.kind != TOURNAMENT:
            return 1
        plan = _Plan.model_validate(self.design).model_dump()
        return sets_in_event(plan, self.base_rules.players)

    @property
    def base_rules(self) -> Rules:
        """The rules of a run of Daifugo, from which its arms may differ."""
        return _daifugo_rules(self.rules)

    @property
    def needs_python(self) -> bool:
        """Whether a strategy was a Python object, which no command line can name."""
        return any(strategy.needs_python for strategy in self.strategies)

    @property
    def layout_columns(self) -> list[str]:
        """The stored columns that say how many blocks a part has, and which training played each."""
        if self.kind == SHEET:
            return ["set", "game"]
        return ["set"] if self.trainings > 1 else ["game"]

    @property
    def trainings(self) -> int:
        """Block b is played with the weights of training b mod this."""
        return int(self.design.get("trainings", self.members))


class _Plan(_JsonModel):
    """The `design` of an event over several tables."""

    entrants: int = Field(ge=2, le=MAX_ENTRANTS)
    rounds: int = Field(ge=1, le=MAX_ROUNDS)
    pairing: Literal["random", "swiss"]
    final: bool


def sets_in_event(plan: Mapping[str, Any], players: int) -> int:
    return int(plan["entrants"] // players * plan["rounds"] + plan["final"])


class _Design(_JsonModel):
    """What a manifest's `design` may hold."""

    trainings: int = Field(default=1, ge=1, le=MAX_TRAININGS)
    precision: FiniteFloat = Field(default=1.0, gt=0)
    level: float = Field(default=0.95, gt=0, lt=1)
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    one_at_a_time: bool = False
    cells: int = Field(default=1, ge=1)
    outcome: list[str] = []
    rule_sets: dict[str, dict[str, Any]] = {}
    set: list[str] = []
    hand: str = ""
    people: list[str] = []


class _Header(_JsonModel):
    """The keys that come first in the file."""

    format: str
    format_version: int
    daifugo_version: str
    id: str
    games: int = Field(gt=0, le=MAX_COUNT)
    games_asked: int = Field(gt=0, le=MAX_COUNT)
    blocks: int = Field(gt=0, le=MAX_COUNT)
    blocks_per_part: int = Field(gt=0, le=MAX_COUNT)
    games_per_block: int = Field(gt=0, le=MAX_COUNT)
    rows_per_block: int = Field(gt=0, le=MAX_COUNT)


class Manifest(JobDescription, _Header):
    """All that is known of a run besides its games."""

    seed: int = Field(ge=0)
    arguments: list[str]
    cpu_per_decision: dict[str, int | FiniteFloat] = {}
    practice: list[ManifestPractice] = []
    trained_under: dict[str, dict[str, Any]] = {}  # The rules of each weights file that is named.
    # By spec: the rules of each network that a user's strategy calls under other rules.
    away_from: dict[str, list[dict[str, Any]]] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the manifest of the run in `folder`, and refuse one that is damaged or edited."""
        stored = read_manifest_json(folder)
        try:
            manifest = cls.model_validate(stored)
        except ValidationError as error:
            raise _wrong_key(folder, _first_key(error) or "rules") from None
        games = manifest.blocks * manifest.games_per_block
        if manifest.games != games or manifest.games > manifest.games_asked:
            raise damaged_manifest(folder, tr("its numbers of games and of blocks disagree"))
        if manifest.id != run_id(stored):
            problem = tr(
                "its id no longer fits its rules, strategies, arms and seed, so one of them was "
                "edited. Undo the edit, or play a new run"
            )
            raise damaged_manifest(folder, problem)
        if key := next(manifest._wrong_keys(), None):
            raise _wrong_key(folder, key)
        return manifest

    def _wrong_keys(self) -> Iterator[str]:
        """The keys that do not fit the others, or whose contents are of the wrong type."""
        try:
            _Design.model_validate(self.design)
        except ValidationError as error:
            yield f"design.{_first_key(error)}"
        if self.kind == "sweep" and not {"vary", "one_at_a_time", "cells"} <= self.design.keys():
            yield "design"
        if ("precision" in self.design) != ("level" in self.design):
            yield "design"
        if self.kind.startswith("casino ") == bool(self.arms):
            yield "arms"
        for number, strategy in enumerate(self.strategies):
            if not strategy._has_valid_parameters():
                yield f"strategies.{number}.parameters"
        if self.kind == SHEET:  # It has no line-up, and each of its blocks is one game.
            yield from ["design"] * (not {"people", "sheet"} <= self.design.keys())
            yield from ["blocks"] * (self.rows_per_block != 1 or self.blocks_per_part < self.blocks)
            return
        for arm in self.arms:
            yield from (f"arms.{arm.number}.{key}" for key in self._wrong_keys_of(arm))
        # The `id` does not cover the keys below, but the keys that it covers decide them.
        set_lengths = [len(arm._rows) for arm in self.arms] or [1]  # A casino's block is a round.
        if self.rows_per_block != sum(set_lengths):
            yield "rows_per_block"
        seats = len(self.arms[0].lineup) if self.kind == "compare" else 1
        if self.games_per_block != seats * min(set_lengths):
            yield "games_per_block"
        if self.games != self.games_asked and "precision" not in self.design:
            yield "games_asked"

    def _wrong_keys_of(self, arm: ManifestArm) -> Iterator[str]:
        specs, label = {strategy.spec for strategy in self.strategies}, arm.label
        players = self.design.get("entrants") or (self.rules | arm.options).get("players")
        if len(arm.lineup) != players or not specs.issuperset(arm.lineup):
            yield "lineup"
        if arm.replay_of is not None and not 0 <= arm.replay_of < arm.number:
            yield "replay_of"
        if arm.leader is not None and not 0 <= arm.leader < len(arm.lineup):
            yield "leader"

        is_matchup = self.kind == "compare" and "table" not in label
        if is_matchup and label.get("field") not in arm.lineup:
            yield "label"
        cells = {"sweep": self.design.get("cells"), "study skill": 1}.get(self.kind)
        if arm.redraws:
            return
        if is_matchup or (cells and arm.number >= cells):
            is_seat = type(label.get("player")) is int and 0 <= label["player"] < len(arm.lineup)
            if not is_seat or label.get("challenger") not in arm.lineup:
                yield "label"
        elif self.kind == "sweep":
            factors = self.design["vary"].keys()
            fits = (
                label.keys() <= factors if self.design["one_at_a_time"] else label.keys() == factors
            )
            if not fits:
                yield "label"


def _first_key(error: ValidationError) -> str:
    return ".".join(map(str, error.errors()[0]["loc"]))


def _wrong_key(folder: Path, key: str) -> InputError:
    return damaged_manifest(folder, tr("{key} is missing or wrong", key=key))


def _daifugo_rules(stored: dict[str, Any]) -> Rules:
    """An option that is newer than the run gets its default, which is how the run was played."""
    return _rules_of_json(json.dumps(stored))


@lru_cache(maxsize=16)
def _rules_of_json(text: str) -> Rules:
    return DAIFUGO.change(Rules(), json.loads(text))


def identifying_keys(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a manifest's JSON that decides the run's rows."""
    return {key: stored[key] for key in _ID_KEYS if key in stored}


def run_id(stored: Mapping[str, Any]) -> str:
    """The `id` that belongs to a manifest's JSON."""
    text = json.dumps(identifying_keys(stored), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def damaged_manifest(folder: Path, problem: object) -> InputError:
    return InputError(tr("{file} is damaged: {problem}.", file=folder / MANIFEST, problem=problem))


def read_manifest_json(folder: Path) -> dict[str, Any]:
    """The JSON of a manifest in daifugo's format. Its other keys are not checked."""
    file = folder / MANIFEST
    if not file.exists():
        raise _no_manifest(folder)
    if not file.is_file():
        raise damaged_manifest(folder, tr("it is a folder, a pipe or a device"))
    text = read_text(file, MAX_MANIFEST_CHARACTERS)  # A user's editor may have saved it again.
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged_manifest(folder, error) from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(
            tr("{folder} is not a run: its manifest.json is some other program's.", folder=folder)
        )
    if type(stored.get("format_version")) is not int:
        raise _wrong_key(folder, "format_version")
    if not 1 <= stored["format_version"] <= FORMAT_VERSION:
        raise InputError(
            tr(
                "{folder} is in format {found}, and this daifugo reads format {known}. Upgrade "
                "daifugo to open it.",
                folder=folder,
                found=stored["format_version"],
                known=FORMAT_VERSION,
            )
        )
    return stored


def _no_manifest(folder: Path) -> InputError:
    if folder.is_dir():
        message = tr("{folder} is not a run: it has no manifest.json.", folder=folder)
    else:
        message = tr("{folder} is not a run: there is no such folder.", folder=folder)
    if folder.is_file() or (folder.parent / MANIFEST).is_file():
        message += " " + tr("Name the folder that was given to --out.")
    return InputError(message)
