"""The ranges within which `tune` searches a strategy's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import find_name, parse_float, parse_integer, plain
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.parameters import text_of

# Either {"lead": (0, 3)}, or texts as `--range` takes them: ["lead=0:3"].
RangesLike: TypeAlias = Mapping[str, str | Iterable[float]] | Iterable[str]

MAX_BOUND = 10**15  # A float holds every whole number up to here.
STEPS = 1000  # A float is rounded to the fewest decimals that give its range this many steps.


@dataclass(frozen=True)
class Range:
    """One parameter's values, both ends included. The search sees them as fractions from 0 to 1."""

    name: str
    low: float
    high: float
    is_integer: bool

    def __str__(self) -> str:
        return f"{self.name}={text_of(self.low)}:{text_of(self.high)}"

    def value_at(self, fraction: float) -> float:
        width = self.high - self.low
        if self.is_integer:  # Each whole number has an equal share of the fractions.
            return min(self.low + int(fraction * (width + 1)), self.high)
        decimals = math.ceil(math.log10(STEPS) - math.log10(width))
        rounded = round(self.low + fraction * width, decimals) + 0.0  # The sum turns -0.0 into 0.0.
        return min(max(rounded, self.low), self.high)

    def fraction_at(self, value: float) -> float:
        """A value outside the range counts as the nearer end."""
        offset, width = min(max(value, self.low), self.high) - self.low, self.high - self.low
        return (offset + 0.5) / (width + 1) if self.is_integer else offset / width


def read_ranges(strategy: Strategy, given: RangesLike) -> list[Range]:
    """The checked ranges, in the order of the strategy's parameters."""
    entries: Iterable[tuple[str, object]]
    if isinstance(given, Mapping):
        entries = given.items()
    else:
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        entries = map(_name_and_ends, [given] if is_one else given)
    by_name: dict[str, Range] = {}
    for key, ends in entries:
        read = _read_range(strategy, key, ends)
        if by_name.setdefault(read.name, read) is not read:
            raise InputError(tr("{name} has two ranges. Keep one.", name=read.name))
    if not by_name:
        raise InputError(
            tr("There is nothing to tune. Give a parameter's range, as NAME=LOW:HIGH.")
        )
    return [by_name[name] for name in strategy.parameters if name in by_name]


def _name_and_ends(text: object) -> tuple[str, str]:
    name, equals, ends = plain(str(text)).partition("=")
    if not equals or not name.strip():
        raise InputError(
            tr("A range is NAME=LOW:HIGH, such as lead=0:3, not {given}.", given=shortened(text))
        )
    return name.strip(), ends


def _read_range(strategy: Strategy, key: str, ends: object) -> Range:
    # 1. The parameter must be a number.
    what = tr("parameter of {strategy}:", strategy=strategy.name)
    name = find_name(what, key, dict.fromkeys(strategy.parameters, ""))
    kind = type(strategy.parameters[name])
    if kind not in (int, float):
        raise InputError(
            tr(
                "{name}, of {strategy}, is not a number, so it cannot be tuned. Set it in the SPEC, "
                "or try its values with compare.",
                name=name,
                strategy=strategy.name,
            )
        )

    # 2. The ends must be two numbers of its type, in order.
    both = plain(ends).split(":") if isinstance(ends, str) else ends
    both = list(both) if isinstance(both, Iterable) else []
    if len(both) != 2:
        raise InputError(
            tr(
                "The range of {name} needs a low and a high end, such as 0:3, not {given}.",
                name=name,
                given=shortened(ends),
            )
        )
    parse = parse_integer if kind is int else parse_float
    low, high = (parse(tr("Each end of the range of {name}", name=name), end) for end in both)
    if not -MAX_BOUND <= low < high <= MAX_BOUND:
        raise InputError(
            tr(
                "The range of {name} must rise from its low end to its high end, within ±{limit:g}, "
                "and {given} does not.",
                name=name,
                limit=MAX_BOUND,
                given=shortened(ends),
            )
        )

    # 3. The strategy must accept both, and need the same practice with each.
    for end in (low, high):
        if strategy.using(**{name: end})._practice_games != strategy._practice_games:
            raise InputError(
                tr(
                    "{name} cannot be tuned, because each value would need its own practice. Try "
                    "its values with compare.",
                    name=name,
                )
            )
    return Range(name, low, high, is_integer=kind is int)
