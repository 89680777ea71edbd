"""`daifugo simulate`: a run with one set of rules and one lineup."""

from daifugo.arguments import takes
from daifugo.experiments.launch import as_run, batch_for, fill_seats, start
from daifugo.requests import SimulateRequest
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.run import RunResult
from daifugo.stored.run import Run
from daifugo.strategies.api.lookup import find_all


@takes(SimulateRequest)
def simulate(request: SimulateRequest) -> Run:
    """Play games, and store them. Without `out`, they last only as long as the `Run`."""
    return as_run(play(request))


def play(request: SimulateRequest) -> RunResult:
    rules = DAIFUGO.load(request.rules, request.options)
    lineup = fill_seats(find_all(request.strategy), rules.players)
    return start(batch_for(request, "simulate", rules, [Arm(rules, lineup)]), request)
