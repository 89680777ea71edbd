"""`daifugo review`: a judge plays out the alternatives to each decision of a strategy."""

import heapq
import math
import threading
from contextlib import closing, nullcontext
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from daifugo.analysis.report import with_report
from daifugo.analysis.strategy_reports.positions import Seen
from daifugo.analysis.strategy_reports.review import SITUATIONS, Mistake, Review
from daifugo.arguments import takes
from daifugo.experiments.launch import require_one_strategy, require_two_blocks, words_for_strategy
from daifugo.requests import ReviewRequest
from daifugo.sim.engine.cards import count
from daifugo.sim.engine.plays import PASS
from daifugo.sim.engine.state import GIVE
from daifugo.sim.errors import whole_number
from daifugo.sim.records.notation import cards_text, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestStrategy
from daifugo.sim.runner.progress import GAMES, announcing_compilation, progress_bar
from daifugo.sim.runner.run import choose_seed, choose_workers
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.strategies.api.lookup import find_all
from daifugo.strategies.learning.parameter import homes_left
from daifugo.strategies.search.positions import Snapshot
from daifugo.strategies.search.review import Judge, WatchedGame, decision_key, watch_games

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES = 10**6
MIN_PLAYOUTS, MAX_PLAYOUTS = 16, 100_000
# To score a choice takes one deal for this many of the play-outs that made it.
PLAYOUTS_PER_SCORING_DEAL = 8
COSTLIEST_SHOWN, RECHECK_DEALS = 5, 500
CHOOSING, SCORING, RECHECKING = range(3)  # Each purpose has its own deals.


@takes(ReviewRequest)
def review(request: ReviewRequest) -> "pd.DataFrame":
    """The points a game that a strategy loses to a judge's choices, overall and by `situation`.

    It takes one seat against copies of `field`. The frame's `attrs` have the `seed`, the `command`,
    the `warnings` and the `costliest` decisions.
    """
    result, level = make_review(request), request.level
    figures = result.figures(level)
    frame = figures.frame()
    costliest = [each._asdict() for each in result.costliest]
    for each in costliest:
        each.update(each.pop("seen")._asdict())
    frame.attrs.update(
        seed=result.seed, command=result.command, costliest=costliest, warnings=result.warnings
    )
    return with_report(frame, figures, lambda lang: result.page(level, lang))


class _Finding(NamedTuple):
    """The judge's view of one decision, which is the `n`-th of its game."""

    game: WatchedGame
    n: int
    best: int
    regret: float


class _Judges(threading.local):
    """A judge for each thread."""

    def __init__(self, rules: Rules, playouts: int, seed: int, stop: StopFlag) -> None:
        self._judge, self._seed = Judge(rules, playouts, stop), seed
        self._deals = playouts // PLAYOUTS_PER_SCORING_DEAL

    def _key(self, game: WatchedGame, n: int, purpose: int) -> int:
        return decision_key(self._seed, game.set, game.game, n, purpose)

    def _scored(self, game: WatchedGame, n: int, best: int, purpose: int, deals: int) -> _Finding:
        if best == game.snapshots[n].answer:
            return _Finding(game, n, best, 0.0)
        regret = self._judge.gain(game.snapshots, n, self._key(game, n, purpose), best, deals)
        return _Finding(game, n, best, regret)

    def findings(self, game: WatchedGame) -> list[_Finding]:
        findings = []
        for n in range(len(game.snapshots)):
            best = self._judge.best(game.snapshots, n, self._key(game, n, CHOOSING))
            findings.append(self._scored(game, n, best, SCORING, self._deals))
        return findings

    def recheck(self, finding: _Finding) -> _Finding:
        return self._scored(finding.game, finding.n, finding.best, RECHECKING, RECHECK_DEALS)


def make_review(request: ReviewRequest) -> Review:
    # 1. Check the request.
    require_one_strategy("strategy", request.strategy)
    require_one_strategy("field", request.field)
    rules, seed = DAIFUGO.load(request.rules, request.options), choose_seed(request.seed)
    games = whole_number("games", request.games, 1, MAX_GAMES)
    playouts = whole_number("playouts", request.playouts, MIN_PLAYOUTS, MAX_PLAYOUTS)
    workers, progress = choose_workers(request.workers), request.progress
    require_two_blocks(games, rules.games_per_set)
    sets = math.ceil(games / rules.games_per_set)
    player, opponent = find_all([request.strategy, request.field])
    lineup, total = [player, *[opponent] * (rules.players - 1)], sets * rules.games_per_set

    # 2. One thread plays the games in order, and the workers judge them.
    regret = np.zeros((sets, len(SITUATIONS)), np.float64)
    decisions = np.zeros((sets, len(SITUATIONS)), np.int64)
    costliest: list[_Finding] = []
    stop_playing, stop_judging = StopFlag(), StopFlag()
    with announcing_compilation(progress):
        judges = _Judges(rules, playouts, seed, stop_judging)
        watched = watch_games(rules, lineup, seed, sets, stop_playing)
        with (
            closing(in_order(lambda _: next(watched), range(total), 1, stop_playing)) as played,
            closing(
                in_order(lambda g: judges.findings(g), played, workers, stop_judging)
            ) as judged,
            # The bar appears only after the first game, which may have to wait for the compiler.
            nullcontext(next(judged)) as first,
            progress_bar(total, GAMES, progress) as advance,
        ):
            for findings in chain([first], judged):
                for finding in findings:
                    for column in _columns(finding.game.snapshots[finding.n]):
                        regret[finding.game.set, column] += finding.regret
                        decisions[finding.game.set, column] += 1
                costliest = heapq.nlargest(
                    COSTLIEST_SHOWN, costliest + findings, lambda f: f.regret
                )
                advance(1)

    # 3. The highest of many estimates are too high, so those decisions are scored again.
    rechecked = sorted(map(judges.recheck, costliest), key=lambda finding: -finding.regret)
    mistakes = [_mistake(finding) for finding in rechecked if finding.regret > 0]
    arguments = None
    if not any(ManifestStrategy(**each._describe()).needs_python for each in (player, opponent)):
        used = {"field": opponent.spec, "games": games, "playouts": playouts, "seed": seed}
        arguments = words_for_strategy("review", player.spec, rules, request.flags() | used)
    homes = {each.spec: homes_left(each, rules, rules) for each in (player, opponent)}
    return Review(
        rules,
        player.spec,
        opponent.spec,
        seed,
        playouts,
        arguments,
        regret,
        decisions,
        mistakes,
        homes,
    )


def _columns(snapshot: Snapshot) -> list[int]:
    """The situations that a decision counts in."""
    if snapshot.asked == GIVE:
        names = ["exchange"]
    else:
        state, seat = snapshot.state, snapshot.seat
        kind = "pass" if snapshot.answer == PASS else "follow" if state.table.top else "lead"
        thirds_left = 3 * state.table.counts[seat] / count(state.exchanged[seat])
        names = [kind, "opening" if thirds_left > 2 else "middle" if thirds_left > 1 else "endgame"]
    return [list(SITUATIONS).index(name) for name in names]


def _mistake(finding: _Finding) -> Mistake:
    game, snapshot = finding.game, finding.game.snapshots[finding.n]
    text = cards_text if snapshot.asked == GIVE else play_text
    played, better = text(int(snapshot.answer)), text(finding.best)
    return Mistake(game.set, game.game, Seen.of(snapshot), played, better, finding.regret)
