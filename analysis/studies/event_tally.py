"""Sets grouped into events, as a run's parts go by.

An event of n sets is the next n sets, by number, that share a training of the players. So events
do not depend on where the parts end: one that a part leaves open is finished by a later part.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from daifugo.analysis.games.sets import Array
from daifugo.analysis.stats.estimates import Tally

# The lengths of event that are measured, in sets.
LENGTHS = (*range(1, 21), 25, 30, 35, 40, 50, 60, 70, 80, 100, 150, 200, 300, 500, 1000)


class _Standings(NamedTuple):
    """Some events, or some stretches of them. The last axis of each array runs over those."""

    event: Array  # The event's number. Modulo the number of trainings, it is the event's training.
    sets: Array  # How many sets have been added up.
    totals: Array  # Each player's points in those sets.


def _added_up(stretches: _Standings) -> _Standings:
    """One entry for each event."""
    order = np.argsort(stretches.event, kind="stable")
    event = stretches.event[order]
    starts = np.flatnonzero(np.diff(event, prepend=-1))
    sets = np.add.reduceat(stretches.sets[order], starts)
    return _Standings(event[starts], sets, np.add.reduceat(stretches.totals[:, order], starts, 1))


class EventTally(Tally):
    """A tally of one player's points for each strategy, over sets, that also tallies events.

    `numbers` are the sets' numbers, `totals` is indexed [player, set], and `players` gives each
    strategy's players. `wins[n]` tallies the share of each event of n sets that a strategy won.
    """

    def __init__(
        self, numbers: Array, totals: Array, players: Mapping[str, Sequence[int]], trainings: int
    ) -> None:
        points = {strategy: totals[list(own)].mean(axis=0) for strategy, own in players.items()}
        super().__init__(points, len(numbers))
        self._players, self._trainings = players, trainings
        self.wins: dict[int, Tally] = {}
        self._open: dict[int, _Standings] = {}
        position, training = np.divmod(numbers.astype(np.int64), trainings)
        one_each, totals = np.ones_like(position), totals.astype(np.int64)
        for length in LENGTHS:
            event = position // length * trainings + training
            self._settle(length, _Standings(event, one_each, totals))

    def merge(self, other: Tally) -> None:
        assert isinstance(other, EventTally)
        super().merge(other)
        for length, wins in other.wins.items():
            self._add_wins(length, wins)
        for length, theirs in other._open.items():
            both = zip(self._open[length], theirs, strict=True)
            self._settle(length, _Standings(*(np.concatenate(pair, axis=-1) for pair in both)))

    def _settle(self, length: int, stretches: _Standings) -> None:
        """Tally the events that have all their sets, and keep the others open."""
        standings = _added_up(stretches)
        is_whole = standings.sets == length
        self._open[length] = _Standings(*(array[..., ~is_whole] for array in standings))
        if not is_whole.any():
            return
        totals = standings.totals[:, is_whole]
        is_top = totals == totals.max(axis=0)
        sharing = is_top.sum(axis=0)
        shares = {
            ("won", strategy): is_top[list(own)].sum(axis=0) / sharing
            for strategy, own in self._players.items()
        }
        trainings = standings.event[is_whole] % self._trainings if self._trainings > 1 else None
        self._add_wins(length, Tally({"events": 1, **shares}, len(sharing), trainings))

    def _add_wins(self, length: int, wins: Tally) -> None:
        if length in self.wins:
            self.wins[length].merge(wins)
        else:
            self.wins[length] = wins
