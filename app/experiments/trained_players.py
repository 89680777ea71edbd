"""What a run does for its trained players: its trainings, any practice, and what its report needs."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from daifugo.sim.errors import DaifugoWarning, InputError, whole_number
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import MAX_GAMES
from daifugo.strategies.api.definition import Strategy

if TYPE_CHECKING:
    from daifugo.strategies.learning.practice import Practice

MAX_PRACTICES = 4096


def _trained_players(arms: Iterable[Arm]) -> list[Strategy]:
    """Those that may have a network. A run with none need not import the networks' code."""
    players = cast(Iterable[Strategy], dict.fromkeys(each for arm in arms for each in arm.lineup))
    return [player for player in players if any(player._every_resource())]


def _practices(arm: Arm, rules: Rules, trainings: int) -> "list[Practice]":
    practices: list[Practice | None] = []
    for player in _trained_players([arm]):
        from daifugo.strategies.learning.parameter import ExpertWeights

        for weights, parameters in player._every_resource():
            if isinstance(weights, ExpertWeights):
                practices += [weights.practice(parameters, rules, n) for n in range(trainings)]
    return [practice for practice in practices if practice]


def trainings_design(
    asked: int, arms: Sequence[Arm], games: int, games_per_block: int
) -> dict[str, int]:
    """What `--trainings` adds to a run's design. Without practice, there are only the shipped ones."""
    members = max(player._members for arm in arms for player in arm.lineup)
    if asked == members == 1:
        return {}
    trainings = asked
    if not any(_practices(arm, arm.rules, 1) for arm in arms):
        if members == 1:
            raise InputError(
                tr(
                    "--trainings needs a player with several: expert or master, with no member or "
                    "weights file named. Drop it, or seat one."
                )
            )
        trainings = min(asked, members)
    if trainings < asked:
        note = tr(
            "expert ships with {members} trainings, so the run has that many. With practice=GAMES "
            "it can have more.",
            members=members,
        )
        warnings.warn(note, DaifugoWarning, stacklevel=1)
    if whole_number("games", games, 1, MAX_GAMES) <= (trainings - 1) * games_per_block:
        raise InputError(
            tr(
                "{trainings} trainings need a set each. Ask for at least {least:,} games, or for "
                "fewer trainings.",
                trainings=trainings,
                least=trainings * games_per_block,
            )
        )
    return {"trainings": trainings}


def practice_for(batch: Batch, games: int) -> Callable[[int, bool], None] | None:
    """What does the practices that a run's players ask for, given the workers and `progress`."""
    blocks = -(-whole_number("games", games, 1, MAX_GAMES) // batch.games_per_block)
    practices: dict[Practice, None] = {}
    for number, arm in enumerate(batch.arms):
        needed = _practices(arm, batch.rules_of_sets(number), min(batch.trainings, blocks))
        practices |= dict.fromkeys(needed)
    if len(practices) > MAX_PRACTICES:
        raise InputError(
            tr(
                "That needs {count:,} practices, and the limit is {limit:,}. Vary less, or ask "
                "for fewer trainings.",
                count=len(practices),
                limit=MAX_PRACTICES,
            )
        )
    if not practices:
        return None
    from daifugo.strategies.learning.practice import practise

    return partial(practise, list(practices))


def notes_for_report(batch: Batch) -> dict[str, Any]:
    """The manifest's keys on networks. A report opens no weights file, and runs no user's code.

    `trained_under` has the rules of each weights file that is named. `away_from` has, for each
    user's strategy, the rules of any network that it calls where that is not at home.
    """
    players = _trained_players(batch.arms)
    if not players:
        return {}
    from daifugo.strategies.learning.parameter import homes_left, networks_of

    base_rules = batch.describe().base_rules
    files = {
        each.spec: each.home(base_rules)
        for player in players
        for each, _ in networks_of(player)
        if each.is_file
    }
    users = [
        each for each in players if each._origin != "built-in" or each._describe()["needs_code"]
    ]
    homes: dict[str, dict[Rules, None]] = defaultdict(dict)
    for number, arm in enumerate(batch.arms):
        for player in (each for each in users if each in arm.lineup):
            homes[player.spec] |= dict.fromkeys(
                homes_left(player, batch.rules_of_sets(number), base_rules)
            )
    notes = {
        "trained_under": {
            name: home.model_dump(mode="json") for name, home in files.items() if home
        },
        "away_from": {
            spec: [each.model_dump(mode="json") for each in left]
            for spec, left in homes.items()
            if left
        },
    }
    return {key: value for key, value in notes.items() if value}
