"""The practice that a run's players need before it starts, and the weights that it then stores."""

from collections import defaultdict
from typing import Any

from daifugo.analysis.strategy_reports.training import rules_left_by
from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import ManifestPractice
from daifugo.sim.runner.run import MAX_GAMES
from daifugo.sim.runner.weights_folder import WeightsFolder

MAX_PRACTICES = 4096


def files_trained_under(batch: Batch) -> dict[str, Any]:
    """The rules of each weights file that the players name, which a report may not find later."""
    players = dict.fromkeys(player for arm in batch.arms for player in arm.lineup)
    return {
        name: rules.model_dump(mode="json")
        for player in players
        for name, rules in player._trained_under.items()
    }


def homes_left(batch: Batch) -> dict[str, list[dict[str, Any]]]:
    """For each user's strategy, the rules of any network that it calls where that is not at home.

    A report runs no user's code, so it could not find these out for itself.
    """
    base_rules = batch.describe().base_rules
    homes: dict[str, list[Rules]] = defaultdict(list)
    for number, arm in enumerate(batch.arms):
        player: Any
        for player in dict.fromkeys(arm.lineup):
            if player._origin != "built-in" or player._describe()["needs_code"]:
                homes[player.spec] += rules_left_by(player, batch.rules_of_sets(number), base_rules)
    return {
        spec: [each.model_dump(mode="json") for each in dict.fromkeys(rules)]
        for spec, rules in homes.items()
        if rules
    }


def preparation_for(batch: Batch, games: int) -> "Practising | None":
    """What the run must do first, if any of its players may practise."""
    arms: dict[tuple[Rules, int], list[int]] = defaultdict(list)
    for number, arm in enumerate(batch.arms):
        for length in sorted(set().union(*(player._practice_games for player in arm.lineup))):
            arms[batch.rules_of_sets(number), length].append(number)
    preparation = Practising(batch, arms) if arms else None
    if batch.trainings > 1:
        _check_trainings(batch, games, practises=bool(preparation and preparation.practices))
    return preparation


def _check_trainings(batch: Batch, games: int, practises: bool) -> None:
    if not practises:
        raise InputError(
            tr(
                "--trainings needs a player that practises: expert, with no weights named, "
                "practice above 0, and places that earn different points. Drop it, or seat one."
            )
        )
    if whole_number("games", games, 1, MAX_GAMES) <= (batch.trainings - 1) * batch.games_per_block:
        raise InputError(
            tr(
                "{trainings} trainings need a set each. Ask for at least {least:,} games, or for "
                "fewer trainings.",
                trainings=batch.trainings,
                least=batch.trainings * batch.games_per_block,
            )
        )


class Practising:
    """The `Preparation` of a batch. `arms` are its arms' numbers, by rules and games of practice."""

    def __init__(self, batch: Batch, arms: dict[tuple[Rules, int], list[int]]) -> None:
        from daifugo.strategies.learning.practice import plan

        self._batch, self._arms = batch, arms
        self._plans = {need: plan(*need, batch.trainings) for need in arms}
        # Rule sets that call for the same play share their practices.
        planned = (each for _, practices in self._plans.values() for each in practices)
        self.practices = list(dict.fromkeys(planned))
        if len(self.practices) > MAX_PRACTICES:
            raise InputError(
                tr(
                    "That needs {count:,} practices, and the limit is {limit:,}. Vary less, or ask "
                    "for fewer trainings.",
                    count=len(self.practices),
                    limit=MAX_PRACTICES,
                )
            )

    def take_from(self, folder: RunFolder) -> list[ManifestPractice]:
        self._batch.use_weights(folder.manifest.practice, folder.weights)
        return folder.manifest.practice

    def practise(
        self, workers: int, progress: bool
    ) -> tuple[list[ManifestPractice], WeightsFolder]:
        from daifugo.strategies.learning import files
        from daifugo.strategies.learning.practice import practise

        folder, digests = WeightsFolder(), {}
        for practice, weights in practise(self.practices, workers, progress):
            digests[practice] = files.digest(weights)
            folder.write(digests[practice], files.encode_for_play(weights))
        entries = [
            ManifestPractice(
                arms=self._arms[rules, games],
                games=games,
                shipped=shipped,
                digests=[digests[practice] for practice in practices],
            )
            for (rules, games), (shipped, practices) in self._plans.items()
        ]
        self._batch.use_weights(entries, folder)
        return entries, folder
