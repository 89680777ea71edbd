"""The report that any run of Daifugo gives, with a function for each of its sections."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

from daifugo.analysis import builtin_metrics
from daifugo.analysis.base import (
    SetsAnalysis,
    Tallies,
    add_metrics,
    interval_method,
    measure_metrics,
)
from daifugo.analysis.games.sets import Blocks, Sets
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.render.page import (
    HeatMap,
    IntervalChart,
    Section,
    TextTable,
    number_text,
    shown,
)
from daifugo.analysis.render.rule_names import (
    champion_title,
    place_label,
    titled,
)
from daifugo.analysis.render.tables import by_label, figure_table, mixed_table
from daifugo.analysis.stats.estimates import Measurements
from daifugo.analysis.stats.figures import Figure, Figures, Style
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.summaries.fairness import fairness_section
from daifugo.sim.engine.events import Event, counted_events
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules, about
from daifugo.sim.runner.manifest import ManifestArm

# The lead rules that go with a card, and what a note calls that card.
LEADING_CARDS = {
    "diamond_three": translatable("D3"),
    "spade_three": translatable("S3"),
    "heart_three": translatable("H3"),
    "club_three": translatable("C3"),
    "lowest_card": translatable("the lowest one"),
}


class Overview(SetsAnalysis):
    @cached_property
    def _before_reigns(self) -> list[Metric]:
        arm = self.arms[0]
        return [
            *(builtin_metrics.given_hand_metrics(self.rules) if "hand" in self.design else ()),
            *builtin_metrics.strategy_metrics(arm),
            *builtin_metrics.miyako_ochi_metrics(arm),
        ]

    @cached_property
    def _after_reigns(self) -> list[Metric]:
        return [
            *builtin_metrics.first_player_metrics(self.rules),
            *builtin_metrics.place_metrics(self.rules),
            *builtin_metrics.play_metrics(self.rules),
        ]

    def metrics(self) -> list[Metric]:
        return [
            *self._before_reigns,
            *builtin_metrics.defence_rates(self.rules),
            *self._after_reigns,
        ]

    def measure(self, blocks: Blocks) -> Mapping[Hashable, Measurements]:
        sets, metrics = blocks[0], [*self._before_reigns, *self._after_reigns]
        return measure_metrics(metrics, sets) | measure_reigns(sets)

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        add_metrics(figures, self._before_reigns, tallies, self.arms[0])
        add_reign_survival(figures, tallies, self.rules)
        add_metrics(figures, self._after_reigns, tallies, self.arms[0])

    def title(self) -> str:
        return tr("Daifugo simulation")

    def sections(self, figures: Figures) -> list[Section]:
        topics = (
            _strategies_section,
            lambda figures, arm: fairness_section(figures, arm.rules.players),
            miyako_ochi_section,
            first_player_section,
            _places_section,
            _play_section,
        )
        sections = [section(figures, self.arms[0]) for section in topics]
        if "hand" in self.design:
            sections.insert(0, _given_hand_section(figures, self.design["hand"], self.rules))
        return [section for section in sections if section]

    def method(self, level: str) -> list[str]:
        return [
            tr("Players are seated at random for each set, and carry their places through it."),
            interval_method(level),
        ]


def measure_reigns(sets: Sets) -> dict[Any, Measurements]:
    """The defence rates, in one group, so that they can be multiplied together."""
    measured: dict[Hashable, Any] = {}
    for rate in builtin_metrics.defence_rates(sets.rules):
        measured |= rate.sums(sets).keyed(rate.key)
    return {"reigns": measured}


def add_reign_survival(figures: Figures, tallies: Tallies, rules: Rules) -> None:
    """Add the Kaplan-Meier product of the defence rates within sets.

    It is not the survival of reigns in an endless set, because a set's end cuts off some players'
    reigns more than others'.
    """
    rates = builtin_metrics.defence_rates(rules)
    defences = [Sums.from_tally(tallies["reigns"], rate.key) for rate in rates]
    survival = None
    for games, defence in enumerate(defences, 2):
        if survival is None:
            survival = defence.mean
        elif survival.value:  # Once it is 0, the later rates have no games.
            survival *= defence.mean
        figures.probability("reign_survival", survival, defences[0].rows.value, games=games)


def _given_hand_section(figures: Figures, hand: str, rules: Rules) -> Section:
    title, places = tr("The given hand"), figures.select("hand_place")

    def place(figure: Figure) -> str:
        return place_label(figure.by["place"], rules.players)

    answer = tr(
        "A hand with {hand} is worth {points} points in a set's first game, against a par of "
        "{par:g}. It wins {wins} of the time, and its holder's set total is {total}.",
        hand=hand,
        points=shown(figures.one("hand_points"), "number"),
        par=sum(rules.points) / rules.players,
        wins=shown(places[0], "percent"),
        total=shown(figures.one("hand_set_points"), "number"),
    )
    chance = tr("Chance of the place")
    return Section(
        title,
        answer,
        [figure_table(tr("Place"), place, {chance: (places, "percent")})],
        [
            IntervalChart(
                "hand_place", chance, {"": by_label(places, place)}, "percent", 1 / rules.players
            )
        ],
        [
            tr(
                "Player 0 had those cards in every set, so the figures below are not those of fair deals."
            )
        ],
    )


def _strategies_section(figures: Figures, arm: ManifestArm) -> Section | None:
    if len(arm.strategies) == 1:  # Identical players all earn the mean.
        return None
    points = figures.select("points_per_game")
    best = max(points, key=lambda figure: figure.estimate or 0)
    name, par = best.by["strategy"], sum(arm.rules.points) / arm.rules.players
    corner = tr("Strategy")
    return Section(
        tr("Strategies"),
        tr(
            "{name} scored most: {points} points a game, against a par of {par:g}.",
            name=name,
            points=shown(best, "number"),
            par=par,
        ),
        [
            figure_table(
                corner,
                lambda figure: figure.by["strategy"],
                {
                    tr("Points a game"): (points, "number"),
                    tr("Games won"): (figures.select("win_rate"), "percent"),
                },
            ),
            figure_table(
                corner,
                lambda figure: figure.by["strategy"],
                {
                    tr("Points a set"): (figures.select("set_points"), "number"),
                    tr("Sets won"): (figures.select("set_win_rate"), "percent"),
                },
            ),
        ],
    )


def miyako_ochi_section(figures: Figures, arm: ManifestArm) -> Section:
    title, rate = tr("都落ち (the champion's fall)"), figures.one("miyako_ochi_rate")
    if rate.estimate is None:
        if arm.rules.miyako_ochi:
            why = tr(
                "With one game a set, no game has a {champion}.",
                champion=champion_title(arm.rules.players),
            )
        else:
            why = tr("These rules have no 都落ち.")
        return Section(title, why)

    rows = {
        tr("Of games with a {champion}", champion=champion_title(arm.rules.players)): rate,
        **by_label(
            figures.select("miyako_ochi_rate_by_game"),
            lambda f: tr("  in game {game}", game=f.by["game"]),
        ),
        tr("Sets with at least one"): figures.one("miyako_ochi_set_rate"),
    }
    reigns = by_label(
        figures.select("reign_survival"),
        lambda f: tr("Defence rates chained to {games} games", games=f.by["games"]),
    )
    overview = mixed_table(
        {
            **{name: (figure, "percent") for name, figure in rows.items()},
            tr("Falls per set"): (
                figures.one("miyako_ochi_per_set"),
                "number",
            ),
            **{name: (figure, "percent") for name, figure in reigns.items()},
            tr("Games per reign, cut off by the set"): (
                figures.one("reign_length"),
                "number",
            ),
        },
    )
    causes, share = figures.select("miyako_ochi_cause"), tr("Share of falls")
    by_place = figure_table(
        tr("Toppled by (previous place)"),
        lambda f: place_label(f.by["previous_place"], arm.rules.players),
        {share: ([f for f in causes if "previous_place" in f.by], "percent")},
    )
    by_strategy = figure_table(
        tr("Toppled by (strategy)"),
        lambda f: f.by["strategy"],
        {share: ([f for f in causes if "strategy" in f.by], "percent")},
    )
    defence_note = tr(
        "A defence rate is how often a reign of a given length wins its next game, "
        "where the set has one. Their product can differ from the share of reigns that "
        "would last so long in an endless set, above all among unequal players."
    )
    # The chart has every row but the last, which is a share of sets and not of games.
    by_game = {name.strip(): figure for name, figure in list(rows.items())[:-1]}
    return Section(
        title,
        tr(
            "The {champion} falls in {rate} of the games that begin with one.",
            rate=shown(rate, "percent"),
            champion=champion_title(arm.rules.players),
        ),
        [overview, by_place, by_strategy] if len(arm.strategies) > 1 else [overview, by_place],
        [IntervalChart("miyako_ochi_rate", tr("Falls"), {"": by_game}, "percent")],
        [defence_note],
    )


def _lead_caveats(rules: Rules) -> list[str]:
    """Notes on what else, under these rules, is mixed in with the advantage of leading."""
    notes = []
    if card := LEADING_CARDS.get(rules.first_lead):
        notes.append(
            tr(
                "The lead goes with a card, {card}, so this is the worth of both together.",
                card=tr(card),
            )
        )
    if rules._cards_dealt % rules.players:
        notes.append(tr("The deal is uneven: some players hold one card more than others."))
    return notes


def first_player_section(figures: Figures, arm: ManifestArm) -> Section:
    rules = arm.rules
    wins, par = shown(figures.one("first_leader_win_rate"), "percent"), f"{1 / rules.players:.1%}"

    def position(figure: Figure) -> str:
        n = figure.by["distance"]
        return tr("{distance} after the leader", distance=n) if n else tr("The leader")

    points, axis = figures.select("first_game_points"), tr("Points in game 1")
    return Section(
        tr("First-player advantage"),
        tr(
            "The leader of a set's first game wins it {wins} of the time, against a par of {par}.",
            wins=wins,
            par=par,
        ),
        [
            figure_table(tr("Turn order"), position, {axis: (points, "number")}),
            figure_table(
                tr("Starting seat"),
                lambda figure: str(figure.by["seat"]),
                {
                    tr("Points for the set"): (
                        figures.select("set_points_by_seat"),
                        "number",
                    )
                },
            ),
        ],
        [
            IntervalChart(
                "first_game_points",
                axis,
                {"": by_label(points, position)},
                "number",
                sum(rules.points) / rules.players,
            )
        ],
        _lead_caveats(rules),
    )


def _wider_margin(figure: Figure) -> float:
    """The distance from an estimate to the further end of its interval."""
    if figure.estimate is None or figure.low is None or figure.high is None:
        return 0.0
    return max(figure.high - figure.estimate, figure.estimate - figure.low)


def _places_section(figures: Figures, arm: ManifestArm) -> Section:
    if arm.rules.games_per_set == 1:
        return Section(
            tr("Places from game to game"), tr("With one game a set, no place carries on.")
        )
    return transition_section(figures, arm.rules.players)


def transition_section(figures: Figures, players: int) -> Section:
    def before(figure: Figure) -> str:
        return place_label(figure.by["previous_place"], players)

    cells: dict[str, dict[str, Figure]] = {}
    for figure in figures.select("place_transition"):
        cells.setdefault(before(figure), {})[str(figure.by["place"])] = figure
    previous, following = tr("Previous place"), tr("Next place")
    matrix = TextTable(
        [f"{previous} → {following}", *map(str, range(1, players + 1))],
        [
            [name, *(number_text(figure.estimate or 0, "percent", 1) for figure in row.values())]
            for name, row in cells.items()
        ],
    )
    margin = max(map(_wider_margin, figures.select("place_transition")))
    notes = [
        tr(
            "These tables are descriptive: they mix the exchange, the lead, 都落ち and skill. "
            "`daifugo study exchange` measures the exchange alone."
        )
    ]
    if any(figure.low is not None for figure in figures.select("place_transition")):
        notes.append(
            tr(
                "Every transition's interval is within {margin:.2f} percentage points of it.",
                margin=margin * 100,
            )
        )
    stays = shown(figures.one("place_transition", previous_place=1, place=1), "percent")
    index = shown(figures.one("place_mobility"), "number")
    points = {tr("Points"): (figures.select("points_by_previous_place"), "number")}
    return Section(
        tr("Places from game to game"),
        tr(
            "The {champion} wins again {stays} of the time. Mobility is {index}, where 0 "
            "means that places never change and 1 that they are drawn afresh.",
            stays=stays,
            index=index,
            champion=champion_title(players),
        ),
        [figure_table(previous, before, points), matrix],  # type: ignore[arg-type]
        [HeatMap("place_transition", previous, following, cells, "percent")],
        notes,
    )


def _event_label(event: Event) -> str:
    if event.is_declared:  # A user's own effect has only the name that they gave it.
        return tr("{name}, a game", name=event.name)
    return tr(
        "{english_name} ({game_name}), a game",
        english_name=event.name.replace("_", " ").capitalize(),
        game_name=about(event.option).name,
    )


def _play_section(figures: Figures, arm: ManifestArm) -> Section:
    turns = shown(figures.one("turns_per_game"), "number")
    events = {event.name: event for event in counted_events(arm.rules)}
    rows: dict[str, tuple[Figure, Style]] = {}
    for metric in builtin_metrics.play_metrics(arm.rules):
        figure = figures.one(metric.name, **metric.by)
        if figure.estimate is not None and metric is not builtin_metrics.LENGTH:
            event = events.get(metric.by.get("event", ""))
            name = _event_label(event) if event else titled(metric.label, arm.rules.players)
            rows[name] = figure, metric.style
    return Section(
        tr("Play"),
        tr("A game lasts {turns} turns, forced passes included.", turns=turns),
        [mixed_table(rows)] if rows else [],
    )
