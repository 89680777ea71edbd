"""`daifugo tune`: candidates play on duplicate deals, and the best is scored on other deals."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from daifugo.analysis.report import with_report
from daifugo.analysis.strategy_reports.tuning import TunedParameter, Tuning, tally_scores
from daifugo.arguments import takes
from daifugo.experiments.launch import challenges, require_one_strategy, words_for_strategy
from daifugo.experiments.trained_players import practice_for
from daifugo.requests import TuneRequest
from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.progress import GAMES, announcing_compilation, progress_bar
from daifugo.sim.runner.run import MAX_GAMES, choose_seed, choose_workers
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import find_all
from daifugo.strategies.learning.parameter import homes_left
from daifugo.tuning.parameter_search import Budget, Range, Values, read_ranges, search

if TYPE_CHECKING:
    import pandas as pd

# A thread plays one candidate for about this long at a time, and for at most this many games.
MICROSECONDS_PER_TASK, GAMES_PER_TASK = 200_000, 20_000
# What a strategy works out from its code. None of it depends on its numeric parameters.
_FROM_CODE = ("_identity", "_called", "_addresses")


@takes(TuneRequest)
def tune(request: TuneRequest) -> "pd.DataFrame":
    """Search for the parameters that score most against `field`, and score them on new deals.

    The frame's `attrs` have the `best` spec, its tuned `parameters`, the `seed`, the `command`, the
    `warnings` and the search's `trials`, whose highest scores are inflated by luck.
    """
    result, level = make_tuning(request), request.level
    figures = result.figures(level)
    frame = figures.frame()
    frame.attrs.update(
        best=result.best,
        parameters={each.name: each.best for each in result.parameters},
        seed=result.seed,
        command=result.command,
        trials=result.trials,
        warnings=result.warnings,
    )
    return with_report(frame, figures, lambda lang: result.page(level, lang))


def make_tuning(request: TuneRequest) -> Tuning:
    # 1. Check the request.
    require_one_strategy("strategy", request.strategy)
    require_one_strategy("field", request.field)
    rules, seed = DAIFUGO.load(request.rules, request.options), choose_seed(request.seed)
    games = whole_number("games", request.games, 1, MAX_GAMES)
    workers, progress = choose_workers(request.workers), request.progress
    start, opponent = find_all([request.strategy, request.field])
    searched = read_ranges(start, request.ranges)
    budget = _budget(games, rules, len(searched))

    # 2. Practise and compile, once for all the candidates.
    first = _challenge(rules, start, opponent)
    with announcing_compilation(progress):
        if practise := practice_for(first, games):
            practise(workers, progress)
        first.compile()

    # 3. Search. The seed's first sets are held back, and then score the winner and the start.
    start_values = tuple(start.parameters[each.name] for each in searched)
    with progress_bar(games, GAMES, progress) as advance:
        threads = workers if first.threads_help else 1
        trials = _Trials(rules, start, opponent, searched, seed, threads, advance)
        trials.next_set = budget.scoring_sets
        best_values = search(searched, start_values, budget, seed, trials.play_round)
        searching_games = trials.games
        with closing(trials.points([best_values, start_values], range(budget.scoring_sets))) as new:
            scores = tally_scores(new, rules)

    arguments = None
    if start._command_spec and opponent._command_spec:
        used = {"range": searched, "field": opponent.spec, "games": games, "seed": seed}
        arguments = words_for_strategy("tune", start.spec, rules, request.flags() | used)
    return Tuning(
        rules=rules,
        start=start.spec,
        best=trials.candidate(best_values).spec,
        field=opponent.spec,
        parameters=[
            TunedParameter(each.name, each.low, each.high, before, after)
            for each, before, after in zip(searched, start_values, best_values, strict=True)
        ],
        seed=seed,
        games_asked=games,
        searching_games=searching_games,
        arguments=arguments,
        trials=trials.log,
        scores=scores,
        homes_left={each.spec: homes_left(each, rules, rules) for each in (start, opponent)},
    )


def _budget(games: int, rules: Rules, parameters: int) -> Budget:
    games_per_block = rules.players * rules.games_per_set
    least = Budget.fewest_blocks(parameters) * games_per_block
    if games < least:
        raise InputError(
            tr(
                "{games:,} games are too few to search these ranges and score the result. Ask for at "
                "least {least:,} games, and for many more to get a useful answer.",
                games=games,
                least=least,
            )
        )
    return Budget.of(games // games_per_block, parameters)


def _challenge(rules: Rules, challenger: Strategy, field: Strategy) -> Batch:
    """The games that `compare` plays for one strategy against a field."""
    return Batch("tune", rules, challenges(rules, challenger, field, {}), record=False)


class _Trials:
    """Plays candidates against the field, and keeps the account of their games."""

    def __init__(
        self,
        rules: Rules,
        start: Strategy,
        field: Strategy,
        ranges: Sequence[Range],
        seed: int,
        threads: int,
        advance: Callable[[int], None],
    ) -> None:
        self._rules, self._start, self._field, self._seed = rules, start, field, seed
        self._names, self._threads, self._advance = [r.name for r in ranges], threads, advance
        self._rounds = 0
        self._spare_blocks = 0  # What a round cannot share equally goes to the next.
        self.next_set = 0  # The first set that no round has used.
        self.games = 0
        self.log: list[dict[str, Any]] = []

    def _named(self, values: Values) -> dict[str, float]:
        return dict(zip(self._names, values, strict=True))

    def candidate(self, values: Values) -> Strategy:
        """The start with these values. It shares the start's machine code, so nothing compiles."""
        candidate = self._start.using(**self._named(values))
        vars(candidate).update({k: v for k, v in vars(self._start).items() if k in _FROM_CODE})
        return candidate

    def play_round(self, candidates: Sequence[Values], blocks: int) -> list[float]:
        """Each candidate's points a game, on the same new deals. Equal candidates play once."""
        distinct = list(dict.fromkeys(candidates))
        share, self._spare_blocks = divmod(blocks + self._spare_blocks, len(distinct))
        sets = range(self.next_set, self.next_set + share)
        with closing(self.points(distinct, sets)) as pieces:
            totals = sum((piece.sum(axis=1) for piece in pieces), np.zeros(len(distinct)))
        games = len(sets) * self._rules.players * self._rules.games_per_set
        scores = dict(zip(distinct, (totals / games).tolist(), strict=True))
        self.log += [
            {"round": self._rounds, "parameters": self._named(each), "games": games, "score": score}
            for each, score in scores.items()
        ]
        self.next_set, self._rounds = sets.stop, self._rounds + 1
        return [scores[each] for each in candidates]

    def points(
        self, candidates: Sequence[Values], sets: range
    ) -> Generator[NDArray[np.int64], None, None]:
        """The points in each block, a piece of `sets` at a time, with a row for each candidate."""
        rules, stop = self._rules, StopFlag()
        batches = [_challenge(rules, self.candidate(each), self._field) for each in candidates]
        by_time = int(MICROSECONDS_PER_TASK / batches[0].microseconds_per_block)
        size = max(min(by_time, GAMES_PER_TASK // batches[0].rows_per_block), 1)
        firsts = range(0, len(sets), size)
        points_by_place = np.array([0, *rules.points], np.int64)

        def play(task: tuple[Batch, range]) -> NDArray[np.int64]:
            batch, piece = task
            places = batch.results(self._seed, piece, stop).place
            # The axes are player, set, arm and game. In arm n the candidate is player n.
            places = places.reshape(rules.players, len(piece), rules.players, rules.games_per_set)
            return points_by_place[places.diagonal(axis1=0, axis2=2)].sum(axis=(1, 2))

        tasks = ((batch, sets[first : first + size]) for first in firsts for batch in batches)
        with closing(in_order(play, tasks, self._threads, stop)) as played:
            for _ in firsts:
                points = np.array([next(played) for _ in batches], np.int64)
                games = points.size * batches[0].rows_per_block
                self.games += games
                self._advance(games)
                yield points
