"""A sweep's main effects and two-way interactions, each as a weighted sum of its cells.

A cell is one combination of the varied options' values.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from typing import Any, NamedTuple

from daifugo.analysis.stats.estimates import Quantity, total
from daifugo.sim.runner.manifest import ManifestArm

FIELD = "strategy"  # The factor that varies the field, as `--vary` and the cells' labels name it.


class Contrast(NamedTuple):
    metric: str
    by: dict[str, Any]
    weights: dict[int, float]  # The keys are cells' numbers.

    def estimate(self, means: Mapping[int, Quantity]) -> Quantity:
        return total(means[cell] * weight for cell, weight in self.weights.items())


def one_at_a_time_contrasts(
    cells: Sequence[ManifestArm], base_options: Mapping[str, Any]
) -> Iterator[Contrast]:
    """Each cell less the first one, which has the base rules."""
    for cell in cells[1:]:
        ((option, value),) = cell.label.items()
        by = {"option": option, "value": value, "baseline": base_options[option]}
        yield Contrast("main_effect", by, {cell.number: 1, 0: -1})


def one_at_a_time_contrasts_in_fields(
    cells: Sequence[ManifestArm], base_options: Mapping[str, Any], fields: Sequence[str]
) -> Iterator[Contrast]:
    """The same, where every field plays the base rules and then each change of them.

    Each change makes a small factorial with the fields. The fields are compared under the base
    rules alone.
    """
    base = cells[: len(fields)]
    new_fields = _changes(FIELD, fields)
    for field in new_fields:
        yield Contrast("main_effect", field, _weights(_signs(base, **field), corners=2))
    for first in range(len(fields), len(cells), len(fields)):
        ((option, value),) = (item for item in cells[first].label.items() if item[0] != FIELD)
        change = {"option": option, "value": value, "baseline": base_options[option]}
        signs = [-1] * len(fields) + [0] * (len(cells) - len(fields))
        signs[first : first + len(fields)] = [1] * len(fields)
        yield Contrast("main_effect", change, _weights(signs, corners=2))
        for field in new_fields:
            yield _interaction(change, signs, field, _signs(cells, **field))
        yield from _in_each_field(cells, change, signs, fields)


def factorial_contrasts(
    cells: Sequence[ManifestArm], varied: Mapping[str, Sequence[Any]], fields: Sequence[str]
) -> Iterator[Contrast]:
    """The contrasts of a full factorial design. An option's first value is its baseline.

    `fields` are the values of the factor FIELD, if it is among those `varied`.
    """
    changes_by_option = [_changes(option, values) for option, values in varied.items()]
    for change in chain.from_iterable(changes_by_option):
        signs = _signs(cells, **change)
        yield Contrast("main_effect", change, _weights(signs, corners=2))
        if change["option"] != FIELD:
            yield from _in_each_field(cells, change, signs, fields)
    for two_options in combinations(changes_by_option, 2):
        for change, other in product(*two_options):
            yield _interaction(change, _signs(cells, **change), other, _signs(cells, **other))


def _changes(option: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    return [{"option": option, "value": value, "baseline": values[0]} for value in values[1:]]


def _interaction(
    change: dict[str, Any], signs: list[int], other: dict[str, Any], other_signs: list[int]
) -> Contrast:
    products = [sign * other_sign for sign, other_sign in zip(signs, other_signs, strict=True)]
    by = change | {f"other_{key}": value for key, value in other.items()}
    return Contrast("interaction", by, _weights(products, corners=4))


def _in_each_field(
    cells: Sequence[ManifestArm], change: dict[str, Any], signs: list[int], fields: Sequence[str]
) -> Iterator[Contrast]:
    """A change's effect within the cells of each field."""
    for field in fields:
        own = [sign * (cell.label[FIELD] == field) for cell, sign in zip(cells, signs, strict=True)]
        yield Contrast("effect_by_strategy", change | {FIELD: field}, _weights(own, corners=2))


def _signs(cells: Sequence[ManifestArm], option: str, value: object, baseline: object) -> list[int]:
    """For each cell: 1 if the option has the value, -1 if it has the baseline, and otherwise 0."""
    settings = [cell.label[option] for cell in cells]
    return [int(setting == value) - int(setting == baseline) for setting in settings]


def _weights(signs: list[int], corners: int) -> dict[int, float]:
    """Scale the signs so that the contrast is averaged over the options that are not in it.

    `corners` is the number of combinations of values that it compares: 2, or 4 for an interaction.
    """
    cells_used = sum(map(abs, signs))
    return {cell: sign * corners / cells_used for cell, sign in enumerate(signs) if sign}
