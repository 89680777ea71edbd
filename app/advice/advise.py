"""`daifugo advise`: the expected points of each choice in a position that its player describes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from daifugo.advice.description import typed_flags
from daifugo.advice.position import DescribedPosition
from daifugo.analysis.stats.estimates import Tally, count_differing
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.analysis.stats.intervals import DifferingBlocks, critical_value
from daifugo.analysis.strategy_reports.advice import Advice, Choice
from daifugo.analysis.strategy_reports.positions import Seen
from daifugo.arguments import takes
from daifugo.requests import AdviseRequest
from daifugo.sim.errors import whole_number
from daifugo.sim.records.notation import cards_text, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.commands import command_line, command_words
from daifugo.sim.runner.run import choose_seed
from daifugo.strategies.search.adviser import FOULS, OPEN, WINS, Adviser

if TYPE_CHECKING:
    import pandas as pd

MAX_PLAYOUTS = 10**7
MIN_DEALS = 8  # Each choice gets this many deals, however small the budget is.
CONTENDERS = 8  # Among many choices, this many get the most deals.


@takes(AdviseRequest)
def advise(request: AdviseRequest) -> "pd.DataFrame":
    """A row for each legal play, or with `exchange` for each gift, with its expected points.

    You are player 0, and the others count from 1 in turn order. The best row comes first, and
    `attrs` has the `seed`.
    """
    import pandas as pd

    advice = make_advice(request)
    frame = pd.DataFrame(advice.rows())
    frame.attrs["seed"] = advice.seed
    return frame


def make_advice(request: AdviseRequest) -> Advice:
    rules, level = DAIFUGO.load(request.rules, request.options), request.level
    playouts = whole_number("playouts", request.playouts, 1, MAX_PLAYOUTS)
    seed, position = choose_seed(request.seed), DescribedPosition(rules, request)
    adviser, snapshot = Adviser(rules, position.snapshots), position.snapshots[0]
    table = snapshot.state.table

    verdicts = {c: OPEN if request.exchange else adviser.verdict(c) for c in position.choices}
    certain_place = {WINS: int(table.best_free_place), FOULS: int(table.worst_free_place)}
    # A finish can still take any place that is free, so these bound the points.
    possible = rules.points[certain_place[WINS] - 1 : certain_place[FOULS]]
    samples = dict(_sample(adviser, [c for c in verdicts if verdicts[c] == OPEN], playouts, seed))

    choices = []
    for choice, verdict in verdicts.items():
        if verdict == OPEN:
            figure = _mean(samples[choice], possible, level)
        else:
            exact = float(rules.points[certain_place[verdict] - 1])
            figure = Figure("points", {}, exact, exact, exact, level, 0, 0)
        text = cards_text(position.owed + choice) if request.exchange else play_text(choice)
        follow_up = {} if request.exchange else adviser.follow_up(choice)
        choices.append(Choice(text, figure, verdict == WINS, verdict == FOULS, follow_up))
    by_text = {
        each.play: samples.get(choice) for each, choice in zip(choices, verdicts, strict=True)
    }
    choices = _best_first(choices)
    choices = [each._replace(is_tied=_are_tied(choices[0], each, by_text)) for each in choices]
    flags = typed_flags(replace(request, playouts=playouts, seed=seed))
    words = command_words("advise", rules=DAIFUGO.arguments(rules), **flags)
    command = command_line(["daifugo", *words])
    return Advice(rules, Seen.of(snapshot), certain_place[WINS], choices, seed, command)


def _best_first(choices: list[Choice]) -> list[Choice]:
    """By expected points. Of two that tie, a forced win goes first, and a foul last.

    Contenders go before the rest, of whose many rough estimates some are high by luck. An exact
    value owes nothing to luck, so it joins the contenders if it is as high as any of theirs.
    """

    def worth(choice: Choice) -> tuple[float, bool, bool]:
        return choice.points.estimate or 0, choice.forced_win, not choice.foul

    most_deals = max(choice.points.denominator for choice in choices)
    lowest = min(worth(choice) for choice in choices if choice.points.denominator == most_deals)

    def contends(choice: Choice) -> bool:
        return choice.points.denominator in (0, most_deals) and worth(choice) >= lowest

    return sorted(choices, key=lambda choice: (contends(choice), worth(choice)), reverse=True)


def _are_tied(
    best: Choice, other: Choice, samples: Mapping[str, NDArray[np.float64] | None]
) -> bool:
    """Whether the deals that both were tried on leave it open which is the better."""
    sampled = [samples[each.play] for each in (best, other)]
    deals = min((len(points) for points in sampled if points is not None), default=MIN_DEALS)
    ours, theirs = (
        np.full(deals, each.points.estimate, dtype=np.float64) if points is None else points[:deals]
        for each, points in zip((best, other), sampled, strict=True)
    )
    gaps = ours - theirs
    margin = critical_value(deals, best.points.level) * gaps.std(ddof=1) / np.sqrt(deals)
    return bool(gaps.mean() <= margin)


def _sample(
    adviser: Adviser, choices: list[int], playouts: int, seed: int
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Each choice with its points on independent deals.

    Among many choices, a pilot picks the contenders. Its deals are then thrown away, since the
    luck that picked a choice would otherwise raise its estimate.
    """

    def points(some: list[int], budget: int, first_deal: int = 0) -> NDArray[np.float64]:
        deals = max(budget // len(some), MIN_DEALS)
        return adviser.points(some, seed, range(first_deal, first_deal + deals)).T

    if len(choices) > 2 * CONTENDERS:
        pilot = points(choices, playouts // 4, first_deal=MAX_PLAYOUTS).mean(axis=1)
        ranked = [choices[n] for n in np.argsort(-pilot, kind="stable")]
        contenders, others = ranked[:CONTENDERS], ranked[CONTENDERS:]
        yield from zip(contenders, points(contenders, playouts * 3 // 8), strict=True)
        yield from zip(others, points(others, playouts * 3 // 8), strict=True)
    elif choices:
        yield from zip(choices, points(choices, playouts), strict=True)


def _mean(points: NDArray[np.float64], possible: Sequence[int], level: float) -> Figure:
    """If nearly every deal ends alike, the interval allows for rare deals that were not drawn."""
    figures, deals = Figures(len(points), level), len(points)
    unusual = count_differing(points - np.median(points))
    differing = DifferingBlocks(unusual, min(possible), max(possible))
    figures.paired("points", Tally({"points": points}, deals)["points"] / deals, deals, differing)
    return figures.one("points")
