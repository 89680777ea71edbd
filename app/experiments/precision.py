"""`compare --precision`: ending a comparison once its results are precise enough."""

import math
from numbers import Real

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import Tallies, merge
from daifugo.analysis.studies.compare import Comparison
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import Manifest

# A confidence sequence needs a fair estimate of the variance before it can be believed.
MIN_BLOCKS_TO_STOP = 100
# The results are checked about this many times in a run of the expected length.
EXPECTED_LOOKS = 16


def check_precision(precision: object) -> float:
    if not isinstance(precision, Real) or not 0 < float(precision) < math.inf:
        raise InputError(
            tr("precision must be above 0, such as 0.02, not {given}.", given=shortened(precision))
        )
    # A float32 is taken as it is written, so that 0.05 does not become 0.05000000074505806.
    return float(str(precision) if isinstance(precision, np.floating) else precision)


class PrecisionTarget:
    """The `StoppingRule` that is met when every comparison is known to `precision` points a game.

    `level` is the confidence level. The intervals are confidence sequences, which stay valid
    however often they are looked at.
    """

    def __init__(self, rules: Rules, precision: float, level: float) -> None:
        self._precision, self._level = precision, level
        self._tallies: Tallies = {}
        # A margin shrinks as 1 / sqrt(blocks). Its size for one block is only a rough guess.
        margin_of_one_block = 0.3 * (max(rules.points) - min(rules.points))
        expected_blocks = (margin_of_one_block / max(precision, 1e-9)) ** 2
        self.blocks_per_look = max(int(expected_blocks / EXPECTED_LOOKS), MIN_BLOCKS_TO_STOP // 2)

    def begin(self, manifest: Manifest) -> None:
        self._analysis = Comparison(manifest)

    def is_enough(self, table: pa.Table) -> bool:
        merge(self._tallies, self._analysis.tally(table))
        blocks_seen = next(iter(self._tallies.values())).units
        if blocks_seen < MIN_BLOCKS_TO_STOP:
            return False
        figures = self._analysis.all_figures(self._tallies, self._level)
        return self._analysis.margin(figures) <= self._precision
