"""From a spec, such as `greedy` or `mine.py:bold:risk=2`, to a strategy."""

import importlib
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeAlias

from numba.core.dispatcher import Dispatcher

from daifugo.sim.errors import InputError, unknown
from daifugo.sim.rules.spelling import find_name, folded, plain
from daifugo.strategies import parameters
from daifugo.strategies.definition import Strategy, strategy
from daifugo.strategies.userfiles import load_file, load_sources

StrategyLike: TypeAlias = Strategy | str | Callable[..., int]
Lineup: TypeAlias = StrategyLike | Sequence[StrategyLike]

BUILT_IN = ("random", "greedy", "heuristic", "counter", "spoiler", "learned", "montecarlo")
DEFAULT = "heuristic"
ENTRY_POINT_GROUP = "daifugo.strategies"


def available() -> dict[str, Strategy]:
    """The strategies that have a name: the built-in ones, and those of installed packages."""
    names = (*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names))
    return {name: named(name) for name in names}


def find(spec: StrategyLike) -> Strategy:
    """The strategy for `name`, `name:key=value,...` or `path/to/file.py:name:key=value,...`."""
    if not isinstance(spec, str):
        return _as_strategy(spec)
    has_name = folded(spec.partition(":")[0]) in BUILT_IN  # Then a path can only be a parameter.
    if match := not has_name and re.fullmatch(
        r"(?i)([^=]*?\.py|.*?\.py(?=:\w+(?::|$)))(?::([^:]*)(?::(.*))?)?", spec
    ):
        found, listed = _from_file(match[1], match[2]), match[3]
    else:
        name, _, listed = spec.replace("：", ":").partition(":")
        found = named(name)
    return found.using(**parameters.split(listed, spec))


def listed(specs: Lineup) -> list[StrategyLike]:
    return list(specs) if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]


def find_all(specs: Lineup) -> list[Strategy]:
    """Reports tell strategies apart by their specs, so two that share one must be the same."""
    given = listed(specs)
    found = {spec: find(spec) for spec in dict.fromkeys(given)}
    by_spec: dict[str, Strategy] = {}
    for strategy in found.values():
        first = by_spec.setdefault(strategy.spec, strategy)
        if first._describe() != strategy._describe():
            raise InputError(f"Two different strategies are called {strategy.spec}. Rename one.")
    return [by_spec[found[spec].spec] for spec in given]


def _as_strategy(candidate: Strategy | Callable[..., int]) -> Strategy:
    """A function that was never decorated is plain Python, unless numba has jitted it."""
    if isinstance(candidate, Strategy):
        return candidate.using()  # A copy, which looks afresh at what the function reads.
    return strategy(jit=isinstance(candidate, Dispatcher))(candidate)


def named(given: str) -> Strategy:
    """A built-in or installed strategy. No name can make this run a file."""
    if (name := folded(given)) in BUILT_IN:
        module = importlib.import_module(f"daifugo.strategies.{name}")
        return _as_strategy(getattr(module, name))._found(name, "built-in", partial(named, name))
    installed = entry_points(group=ENTRY_POINT_GROUP)
    name = find_name("strategy", given, dict.fromkeys((*BUILT_IN, *installed.names), ""))
    try:
        return _as_strategy(installed[name].load())._found(name, "installed", partial(named, name))
    except Exception as error:
        raise InputError(f"The installed strategy {name} cannot be loaded: {error!r}") from error


def _from_file(path: str, name: str | None) -> Strategy:
    module, sources = load_file(Path(path).expanduser())
    contents = vars(module)
    own = [key for key, value in contents.items() if isinstance(value, Strategy)]
    if not name:
        if len(own) != 1:
            raise InputError(f"Name the strategy in {path}, as {path}:{own[0] if own else 'NAME'}.")
        name = own[0]
    if (name := plain(name)) not in contents:
        raise unknown(f"strategy in {path}:", name, own)
    return _as_strategy(contents[name])._found(
        f"{path}:{name}", "file", partial(_from_sources, sources, path, name)
    )


def _from_sources(sources: dict[str, str], path: str, name: str) -> Strategy:
    return _as_strategy(getattr(load_sources(sources), name))._found(f"{path}:{name}", "file", None)
