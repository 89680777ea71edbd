"""A sweep's main effects and two-way interactions, each as a weighted sum of its cells.

A cell is one combination of the varied options' values.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.runner.manifest import ManifestArm

Signs = NDArray[np.int8]  # For each cell: 1 if it is added, -1 if it is taken away, or 0.
FIELD = "strategy"  # The factor that varies the field, as `--vary` and the cells' labels name it.


class Contrast(NamedTuple):
    metric: str
    by: dict[str, Any]
    weights: NDArray[np.float64]  # One for each cell.


def one_at_a_time_contrasts(
    cells: Sequence[ManifestArm], base_options: Mapping[str, Any]
) -> Iterator[Contrast]:
    """Each cell less the first one, which has the base rules."""
    for cell in cells[1:]:
        ((option, value),) = cell.label.items()
        by = {"option": option, "value": value, "baseline": base_options[option]}
        weights = np.zeros(len(cells), np.float64)
        weights[[cell.number, 0]] = 1, -1
        yield Contrast("main_effect", by, weights)


def one_at_a_time_contrasts_in_fields(
    cells: Sequence[ManifestArm], base_options: Mapping[str, Any], fields: Sequence[str]
) -> Iterator[Contrast]:
    """The same, where every field plays the base rules and then each change of them.

    Each change makes a small factorial with the fields. The fields are compared under the base
    rules alone.
    """
    of_fields = [(change, _signs(cells, **change)) for change in _changes(FIELD, fields)]
    variant = np.arange(len(cells), dtype=np.int64) // len(fields)
    for field, signs in of_fields:
        yield Contrast("main_effect", field, _weights(signs * (variant == 0), corners=2))
    for first in range(len(fields), len(cells), len(fields)):
        ((option, value),) = (item for item in cells[first].label.items() if item[0] != FIELD)
        change = {"option": option, "value": value, "baseline": base_options[option]}
        signs = (variant == variant[first]).astype(np.int8) - (variant == 0)
        yield Contrast("main_effect", change, _weights(signs, corners=2))
        for field, its_signs in of_fields:
            yield _interaction(change, signs, field, its_signs)
        yield from _in_each_field(cells, change, signs, fields)


def factorial_contrasts(
    cells: Sequence[ManifestArm], varied: Mapping[str, Sequence[Any]], fields: Sequence[str]
) -> Iterator[Contrast]:
    """The contrasts of a full factorial design. An option's first value is its baseline.

    `fields` are the values of the factor FIELD, if it is among those `varied`.
    """
    changes_by_option = [
        [(change, _signs(cells, **change)) for change in _changes(option, values)]
        for option, values in varied.items()
    ]
    for change, signs in chain.from_iterable(changes_by_option):
        yield Contrast("main_effect", change, _weights(signs, corners=2))
        if change["option"] != FIELD:
            yield from _in_each_field(cells, change, signs, fields)
    for two_options in combinations(changes_by_option, 2):
        for one, other in product(*two_options):
            yield _interaction(*one, *other)


def _changes(option: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    return [{"option": option, "value": value, "baseline": values[0]} for value in values[1:]]


def _interaction(
    change: dict[str, Any], signs: Signs, other: dict[str, Any], other_signs: Signs
) -> Contrast:
    by = change | {f"other_{key}": value for key, value in other.items()}
    return Contrast("interaction", by, _weights(signs * other_signs, corners=4))


def _in_each_field(
    cells: Sequence[ManifestArm], change: dict[str, Any], signs: Signs, fields: Sequence[str]
) -> Iterator[Contrast]:
    """A change's effect within the cells of each field."""
    for field in fields:
        own = signs * np.array([cell.label[FIELD] == field for cell in cells], bool)
        yield Contrast("effect_by_strategy", change | {FIELD: field}, _weights(own, corners=2))


def _signs(cells: Sequence[ManifestArm], option: str, value: object, baseline: object) -> Signs:
    """For each cell: 1 if the option has the value, -1 if it has the baseline, and otherwise 0."""
    settings = [cell.label[option] for cell in cells]
    return np.array([(each == value) - (each == baseline) for each in settings], np.int8)


def _weights(signs: Signs, corners: int) -> NDArray[np.float64]:
    """Scale the signs so that the contrast is averaged over the options that are not in it.

    `corners` is the number of combinations of values that it compares: 2, or 4 for an interaction.
    """
    return signs * np.float64(corners / np.count_nonzero(signs))
