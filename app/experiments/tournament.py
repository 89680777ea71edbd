"""`daifugo study event --entrants N --rounds R`: checking an event's plan, and making its job."""

from daifugo.experiments.factors import values_of
from daifugo.experiments.launch import batch_for, fill_seats
from daifugo.requests import StudyRequest
from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.jobs.tournament import Tournament
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, settings_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.manifest import MAX_ENTRANTS, MAX_ROUNDS, TOURNAMENT, sets_in_event
from daifugo.strategies.api.lookup import find_all

MAX_SCORINGS = 16
MAX_GAMES_IN_AN_EVENT = 100_000
_PAIRINGS = {"random": "lot ランダム 抽選 くじ", "swiss": "スイス スイス式 スイスドロー"}


def options_given(request: StudyRequest) -> list[str]:
    """Those of the options for an event over several tables that the request has."""
    given = {name: getattr(request, name) is not None for name in ("entrants", "rounds", "pairing")}
    given |= {"final": request.final, "vary": bool(request.vary)}
    return [f"--{name}" for name, is_given in given.items() if is_given]


def tournament_of(request: StudyRequest, rules: Rules) -> Tournament:
    strategies = find_all(request.strategy)
    listed = len(strategies) if len(strategies) > 1 else rules.players
    entrants = whole_number(
        "entrants", listed if request.entrants is None else request.entrants, 1, MAX_ENTRANTS
    )
    _require_full_tables(entrants, rules.players)
    if request.rounds is None:
        raise InputError(tr("Say how many rounds the event has, as in --rounds 6."))
    design = {
        "entrants": entrants,
        "rounds": whole_number("rounds", request.rounds, 1, MAX_ROUNDS),
        "pairing": find_name(tr("pairing"), request.pairing or "random", _PAIRINGS),
        "final": request.final,
    }
    games = sets_in_event(design, rules.players) * rules.games_per_set
    if games > MAX_GAMES_IN_AN_EVENT:
        raise InputError(
            tr(
                "That event has {games:,} games, and the limit is {limit:,}.",
                games=games,
                limit=MAX_GAMES_IN_AN_EVENT,
            )
        )
    lineup, labels = fill_seats(strategies, entrants), _scorings(request, rules)
    arms = [Arm(DAIFUGO.change(rules, label), lineup, label) for label in labels]
    batch = batch_for(request, TOURNAMENT, rules, arms, games, **design)
    if batch.describe().record:
        raise InputError(
            tr(
                "An event over several tables stores only places, so it takes neither --record nor an outside program."
            )
        )
    return Tournament(batch)


def _require_full_tables(entrants: int, players: int) -> None:
    if entrants % players:
        fewer = entrants - entrants % players
        nearest = [str(n) for n in (fewer, fewer + players) if 0 < n <= MAX_ENTRANTS]
        raise InputError(
            tr(
                "{entrants} entrants do not fill tables of {players}. The nearest numbers that do: {nearest}.",
                entrants=entrants,
                players=players,
                nearest=", ".join(nearest),
            )
        )


def _scorings(request: StudyRequest, rules: Rules) -> list[dict[str, object]]:
    """The label of each arm: the ways of scoring to compare, or else one that is empty."""
    varied = [values_of(setting, rules) for setting in settings_of(request.vary or None)]
    if not varied:
        return [{}]
    (option, values), *others = varied
    if others or option not in ("points", "last_game_bonus") or len(values) > MAX_SCORINGS:
        raise InputError(
            tr(
                "An event can vary its scoring, in up to {limit} ways: either points or "
                "last_game_bonus, as in --vary 'points=[6,4,2,0],[5,2,1,0]'.",
                limit=MAX_SCORINGS,
            )
        )
    return [{option: value} for value in values]
