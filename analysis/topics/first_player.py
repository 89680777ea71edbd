"""First-player advantage, from each set's first game: later, the lead goes with a place."""

from collections.abc import Hashable

from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.tables import by_label, figure_table
from daifugo.analysis.stats.estimates import Measurements, Tally
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestArm

# The lead rules that go with a card, and what a note calls that card.
LEADING_CARDS = {
    "diamond_three": translatable("D3"),
    "spade_three": translatable("S3"),
    "heart_three": translatable("H3"),
    "club_three": translatable("C3"),
    "lowest_card": translatable("the lowest one"),
}


def first_leader_wins(sets: Sets) -> Array:
    return per_set(sets.leads[:, 0] & (sets.place[:, 0] == 1))


def measure(sets: Sets) -> Measurements:
    seat = sets.seat[:, 0]
    leaders_seat = per_set(seat * sets.leads[:, 0]).astype(seat.dtype)
    distance = (seat - leaders_seat) % sets.players  # This counts the seats after the leader.
    measured: dict[Hashable, Array | int] = {"sets": 1, "leader wins": first_leader_wins(sets)}
    for n in range(sets.players):
        measured["points", n] = per_set(sets.points[:, 0] * (distance == n))
        measured["total", n] = per_set(sets.totals * (seat == n))
    return measured


def add_figures(figures: Figures, tally: Tally, arm: ManifestArm) -> None:
    sets = tally["sets"]
    figures.share("first_leader_win_rate", tally["leader wins"], sets)
    for n in range(arm.rules.players):
        figures.mean("first_game_points", tally["points", n], sets, distance=n)
    for n in range(arm.rules.players):
        figures.mean("set_points_by_seat", tally["total", n], sets, seat=n)


def caveats(rules: Rules) -> list[str]:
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


def section(figures: Figures, arm: ManifestArm) -> Section:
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
        caveats(rules),
    )
