"""`daifugo study NAME`: the named studies, and the arms in which each plays the same sets."""

from contextlib import suppress
from typing import TYPE_CHECKING

from daifugo.arguments import takes
from daifugo.experiments.launch import (
    as_run,
    batch_for,
    fill_seats,
    further_arms,
    require_one_strategy,
    require_two_blocks,
    start,
    usual_challenger,
)
from daifugo.experiments.tournament import options_given, tournament_of
from daifugo.requests import StudyRequest
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.jobs.seating import Contestant
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.manifest import REDRAWN, SWAPPED
from daifugo.sim.runner.run import RunResult
from daifugo.strategies.api.lookup import find_all, listed

if TYPE_CHECKING:
    import pandas as pd

# The exchange study also replays each game with these exchanges, from none to a large one.
EXCHANGE_SIZES = ((), (1,), (2, 1), (3, 2))


def real_arm(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """Only the real games."""
    return [Arm(rules, lineup)]


def exchange_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """Sets with and without the exchange, and replays of the real games with other exchanges."""
    if not any(rules.exchange):
        raise InputError(
            tr("These rules have no exchange to study. Add one with --set exchange=[2,1].")
        )
    if rules.games_per_set == 1:
        raise InputError(
            tr("With one game a set, no game has an exchange. Set games_per_set to 2 or more.")
        )

    def arm(exchange: tuple[int, ...], miyako_ochi: bool, replay_of: int | None) -> Arm:
        options = {"exchange": list(exchange), "miyako_ochi": miyako_ochi}
        label = {**options, "replay": replay_of is not None}
        return Arm(DAIFUGO.change(rules, options), lineup, label, replay_of)

    with_and_without = (rules.exchange, ())
    arms = [arm(exchange, rules.miyako_ochi, replay_of=None) for exchange in with_and_without]
    arms += [arm(exchange, not rules.miyako_ochi, replay_of=0) for exchange in with_and_without]
    exchanging_pairs = rules.players // 2
    for sizes in EXCHANGE_SIZES:
        exchange = sizes[:exchanging_pairs]
        if exchange != rules.exchange:
            with suppress(InputError):  # The hands may be too small for this exchange.
                arms.append(arm(exchange, rules.miyako_ochi, replay_of=0))
    return arms


def first_player_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """The real games, and a replay of them with each seat leading."""
    replays = [
        Arm(rules, lineup, {"leading_seat": seat}, replay_of=0, leader=seat)
        for seat in range(rules.players)
    ]
    return [Arm(rules, lineup), *replays]


def miyako_ochi_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """The real rules, and then the same rules with 都落ち switched the other way."""
    if rules.games_per_set == 1:
        raise InputError(
            tr("With one game a set, no game has a champion. Set games_per_set to 2 or more.")
        )
    both = ({"miyako_ochi": on} for on in (rules.miyako_ochi, not rules.miyako_ochi))
    return [Arm(DAIFUGO.change(rules, options), lineup, options) for options in both]


# Each study's arms, and the other spellings that are accepted for its name.
_STUDIES = {
    "exchange": (exchange_arms, "カード交換 交換"),
    "first-player": (first_player_arms, "先手 先手の利"),
    "miyako-ochi": (miyako_ochi_arms, "都落ち"),
    "skill": (real_arm, "luck 運と実力 実力"),
    "event": (real_arm, "events tournament 大会"),
}


@takes(StudyRequest)
def study(request: StudyRequest) -> "pd.DataFrame":
    """Run a named study, and give its figures.

    `games` counts games under the real rules; the replays are extra. With `out`, `load(out)` gives
    the games, the page and the plots.
    """
    return as_run(play(request)).report(request.level)


def play(request: StudyRequest) -> RunResult:
    spellings = {name: others for name, (_, others) in _STUDIES.items()}
    name = find_name(tr("study"), request.name, spellings)
    rules = DAIFUGO.load(request.rules, request.options)
    if name != "skill" and request.challenger is not None:
        raise InputError(
            tr("{option} is only for the study {name}.", option="--challenger", name="skill")
        )
    if of_events := options_given(request):
        if name != "event":
            raise InputError(
                tr("{option} is only for the study {name}.", option=of_events[0], name="event")
            )
        tournament = tournament_of(request, rules)
        require_two_blocks(request.games, tournament.games_per_block)
        return start(tournament, request)
    require_one_strategy("challenger", request.challenger)
    given = listed(request.strategy)
    others = [request.challenger or usual_challenger(given)] if name == "skill" else []
    everyone = find_all([*given, *others])
    arms_of, _ = _STUDIES[name]
    arms = arms_of(rules, fill_seats(everyone[: len(given)], rules.players))
    if others:
        arms += further_arms(arms, (SWAPPED, REDRAWN), everyone[-1])
    batch = batch_for(request, f"study {name}", rules, arms)
    require_two_blocks(request.games, batch.games_per_block)
    return start(batch, request)
