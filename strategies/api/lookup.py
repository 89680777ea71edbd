"""Looking up the strategy that a spec names, such as `greedy` or `mine.py:bold:risk=2`."""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeAlias

from numba import types
from numba.extending import is_jitted, overload

from daifugo.sim.errors import InputError, shortened, unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import find_name, folded, plain
from daifugo.sim.runner.manifest import CONTEST_CLIENT, PIPE_PROGRAM
from daifugo.strategies.api import identity
from daifugo.strategies.api.definition import Strategy, strategy
from daifugo.strategies.api.specs import has_count, repeated, split_parameters
from daifugo.strategies.api.user_files import load_file, load_sources

StrategyLike: TypeAlias = Strategy | str | os.PathLike[str] | Callable[..., int]
Lineup: TypeAlias = StrategyLike | Sequence[StrategyLike]

BUILT_IN = (
    "random",
    "greedy",
    "heuristic",
    "counter",
    "spoiler",
    "learned",
    "montecarlo",
    "expert",
    "master",
)
PROGRAMS = (PIPE_PROGRAM, CONTEST_CLIENT)
DEFAULT = "heuristic"
ENTRY_POINT_GROUP = "daifugo.strategies"


def available() -> dict[str, Strategy]:
    """The strategies that have a name: the built-in ones, and those of installed packages."""
    names = (*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names))
    return {name: named(name) for name in names}


def find(spec: StrategyLike) -> Strategy:
    """The strategy for `name`, `name:key=value,...` or `path/to/file.py:name:key=value,...`."""
    if isinstance(spec, os.PathLike):
        spec = os.fspath(spec)
    if not isinstance(spec, str):
        return _as_strategy(spec)
    refuse_count(spec)
    if path := _path_in(spec):
        name, values = _split_at_colon(spec[len(path) + 1 :])
        found = _from_file(path, name)
    else:
        name, values = _split_at_colon(spec)
        found = named(name)
    return found.using(**split_parameters(values, spec, found._code.defaults))


def refuse_count(spec: object) -> None:
    """Refuse `SPEC*N` where there is no line-up to fill."""
    if has_count(spec):
        raise InputError(
            tr(
                "{spec} has a number of seats, but one strategy is needed here. Drop the number.",
                spec=shortened(spec),
            )
        )


def _find_in_jitted_code(spec: Any) -> Any:
    """Jitted code can find a strategy by a spec that is written out."""
    if not isinstance(spec, types.StringLiteral):
        return None
    found = find(spec.literal_value)

    def constant(spec: Any) -> Strategy:
        return found

    return constant


overload(find, prefer_literal=True)(_find_in_jitted_code)


def _split_at_colon(text: str) -> tuple[str, str]:
    before, *after = re.split("[:：]", text, maxsplit=1)
    return before, after[0] if after else ""


def _path_in(spec: str) -> str | None:
    """The file that a spec starts with. A path may hold any character, so the disk decides."""
    paths = [spec[: match.end()] for match in re.finditer(r"(?i)\.py(?=[:：]|$)", spec)]
    for path in paths:
        if os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113 (These never raise.)
            return path
    # After a built-in strategy's name, a path can only be a parameter.
    return (
        paths[0] if paths and folded(_split_at_colon(spec)[0]) not in BUILT_IN + PROGRAMS else None
    )


def listed(specs: Lineup) -> list[StrategyLike]:
    """One strategy or several, as a list. `heuristic*3` is three of them."""
    if isinstance(specs, str | os.PathLike) or callable(specs) or not isinstance(specs, Iterable):
        specs = [specs]
    return [
        each for spec in specs for each in (repeated(spec) if isinstance(spec, str) else [spec])
    ]


def find_all(specs: Lineup) -> list[Strategy]:
    """Find each strategy. Reports tell them apart by spec, so a second `play` becomes `play#2`.

    A strategy that is given twice is one object in the result.
    """
    given = listed(specs)
    by_text: dict[str, Strategy] = {}
    by_spec: dict[str, Strategy] = {}
    found = []
    for spec in given:
        if isinstance(spec, str | os.PathLike):
            if (text := os.fspath(spec)) not in by_text:
                # Each spelling of a file loads it anew, but they are all the one strategy.
                player = find(text)
                by_text[text] = by_spec.setdefault(player.spec, player)
            found.append(by_text[text])
        else:
            found.append(find(spec))
    return _with_unique_specs(found)


def _with_unique_specs(found: list[Strategy]) -> list[Strategy]:
    """Merge the strategies that are one player, and number the others that share a spec."""
    players: dict[Strategy, Strategy] = {}
    namesakes: dict[str, list[Strategy]] = {}
    # A strategy that a command can name keeps that name.
    for player in sorted(dict.fromkeys(found), key=lambda each: each._command_spec is None):
        others = namesakes.setdefault(player.spec, [])
        if twin := next((other for other in others if identity.same_player(other, player)), None):
            players[player] = players[twin]
            continue
        taken = {each.spec for each in players.values()}
        players[player], number = player, 1
        while players[player].spec in taken:
            number += 1
            players[player] = _numbered(player, number)
        others.append(player)
    return [players[player] for player in found]


def _numbered(player: Strategy, number: int) -> Strategy:
    """A copy named `name#number`, to tell it from another strategy of the same name."""
    copy = player.using()
    copy.name, copy._is_numbered = f"{player.name}#{number}", True
    return copy


def _found(
    candidate: Strategy | Callable[..., int],
    name: str,
    origin: str,
    find_again: Callable[[], Strategy] | None,
) -> Strategy:
    """A copy that knows where it came from. A cluster's worker calls `find_again` to load it."""
    copy = _as_strategy(candidate)
    copy.name, copy._origin, copy._find_again = name, origin, find_again
    return copy


def _as_strategy(candidate: Strategy | Callable[..., int]) -> Strategy:
    """A function that was never decorated is plain Python, unless numba has jitted it."""
    if isinstance(candidate, Strategy):
        return candidate.using()  # A copy notices globals that have changed since it was compiled.
    return strategy(jit=is_jitted(candidate))(candidate)


def named(given: str) -> Strategy:
    """A built-in or installed strategy. No name can make this run a file."""
    if (name := folded(given)) in BUILT_IN:
        module = importlib.import_module(f"daifugo.strategies.builtin.{name}")
        return _found(getattr(module, name), name, "built-in", partial(named, name))
    if name in PROGRAMS:
        module = importlib.import_module("daifugo.strategies.programs.strategies")
        return _found(getattr(module, name), name, "program", partial(named, name))
    installed = entry_points(group=ENTRY_POINT_GROUP)
    name = find_name(
        tr("strategy"), given, dict.fromkeys((*BUILT_IN, *PROGRAMS, *installed.names), "")
    )
    try:
        return _found(installed[name].load(), name, "installed", partial(named, name))
    except Exception as error:
        raise InputError(
            tr(
                "The installed strategy {name} cannot be loaded: {error}",
                name=name,
                error=repr(error),
            )
        ) from error


def _from_file(path: str, name: str | None) -> Strategy:
    module, sources = load_file(Path(os.path.expanduser(path)))  # noqa: PTH111
    contents = vars(module)
    own = [key for key, value in contents.items() if isinstance(value, Strategy)]
    if not name:
        # A strategy that another of them calls is not the one that the file offers.
        called = {
            id(each)
            for key in own
            for each in identity.mentioned_by(contents[key])
            if each is not contents[key]
        }
        own = [key for key in own if id(contents[key]) not in called] or own
        if len(own) != 1:
            raise InputError(
                tr(
                    "Name the strategy in {path}, as {path}:{name}.",
                    path=path,
                    name=own[0] if own else "NAME",
                )
            )
        name = own[0]
    if (name := plain(name)) not in contents:
        raise unknown(tr("strategy in {path}:", path=path), name, own)
    return _found(
        contents[name], f"{path}:{name}", "file", partial(_from_sources, sources, path, name)
    )


def _from_sources(sources: dict[str, bytes], path: str, name: str) -> Strategy:
    return _found(getattr(load_sources(sources), name), f"{path}:{name}", "file", None)
