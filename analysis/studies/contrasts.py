"""A sweep's main effects and two-way interactions, each as a weighted sum of its cells.

A cell is one combination of the varied options' values.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from typing import Any, NamedTuple

from daifugo.analysis.estimates import Quantity, Tally, total
from daifugo.sim.runner.manifest import ManifestArm


class Contrast(NamedTuple):
    metric: str
    by: dict[str, Any]
    weights: dict[int, float]  # The keys are cells' numbers.

    def estimate(self, tally: Tally) -> Quantity:
        return total(tally[cell] * weight for cell, weight in self.weights.items()) / tally["sets"]


def one_at_a_time_contrasts(
    cells: Sequence[ManifestArm], base_options: Mapping[str, Any]
) -> Iterator[Contrast]:
    """Each cell less the first one, which has the base rules."""
    for cell in cells[1:]:
        ((option, value),) = cell.label.items()
        by = {"option": option, "value": value, "baseline": base_options[option]}
        yield Contrast("main_effect", by, {cell.number: 1, 0: -1})


def factorial_contrasts(
    cells: Sequence[ManifestArm], varied: Mapping[str, Sequence[Any]]
) -> Iterator[Contrast]:
    """The contrasts of a full factorial design. An option's first value is its baseline."""
    changes_by_option = [
        [{"option": option, "value": value, "baseline": baseline} for value in others]
        for option, (baseline, *others) in varied.items()
    ]
    for change in chain.from_iterable(changes_by_option):
        yield Contrast("main_effect", change, _weights(_signs(cells, **change), corners=2))
    for two_options in combinations(changes_by_option, 2):
        for change, other in product(*two_options):
            both_signs = zip(_signs(cells, **change), _signs(cells, **other), strict=True)
            signs = [sign * other_sign for sign, other_sign in both_signs]
            by = change | {f"other_{key}": value for key, value in other.items()}
            yield Contrast("interaction", by, _weights(signs, corners=4))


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
