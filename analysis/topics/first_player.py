"""First-player advantage, from each set's first game: later, the lead goes with a place."""

from collections.abc import Hashable

from daifugo.analysis.estimates import Features, Tally
from daifugo.analysis.figures import Figure, Figures
from daifugo.analysis.render.page import Intervals, Section, figure_table, labelled, shown
from daifugo.analysis.render.words import Words
from daifugo.analysis.sets import Array, Sets, per_set
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestArm


def first_leader_wins(sets: Sets) -> Array:
    return per_set(sets.leads[:, 0] & (sets.place[:, 0] == 1))


def features(sets: Sets) -> Features:
    seat = sets.seat[:, 0]
    distance = (seat - per_set(seat * sets.leads[:, 0]).astype(seat.dtype)) % sets.players
    found: dict[Hashable, Array | int] = {"sets": 1, "leader wins": first_leader_wins(sets)}
    for n in range(sets.players):
        found["points", n] = per_set(sets.points[:, 0] * (distance == n))
        found["total", n] = per_set(sets.totals * (seat == n))
    return found


def figures(out: Figures, tally: Tally, arm: ManifestArm) -> None:
    sets = tally["sets"]
    out.share("first_leader_win_rate", tally["leader wins"], sets)
    for n in range(arm.rules.players):
        out.mean("first_game_points", tally["points", n], sets, distance=n)
    for n in range(arm.rules.players):
        out.mean("set_points_by_seat", tally["total", n], sets, seat=n)


def caveats(rules: Rules, say: Words) -> list[str]:
    notes = []
    if rules.first_lead == "diamond_three":
        notes.append(
            say(
                "The lead goes with a card, D3, so this is the worth of both together.",
                "親はダイヤの3を持つ人なので、これは親の利とそのカードを合わせた効果です。",
            )
        )
    if rules._cards_dealt % rules.players:
        notes.append(
            say(
                "The deal is uneven: some players hold one card more than others.",
                "配られる枚数は均等ではなく、1枚多い人がいます。",
            )
        )
    return notes


def section(figures: Figures, arm: ManifestArm, say: Words) -> Section:
    rules = arm.rules
    wins, par = shown(figures.one("first_leader_win_rate"), "percent"), f"{1 / rules.players:.1%}"

    def position(figure: Figure) -> str:
        n = figure.by["distance"]
        return say(f"{n} after the leader", f"親の{n}人あと") if n else say("The leader", "親")

    points, axis = figures.select("first_game_points"), say("Points in game 1", "第1ゲームの得点")
    return Section(
        say("First-player advantage", "先手の利"),
        say(
            f"The leader of a set's first game wins it {wins} of the time, against a par of {par}.",
            f"第1ゲームの親の勝率は {wins} です（均等なら {par}）。",
        ),
        [
            figure_table(say, say("Turn order", "手番"), position, {axis: (points, "number")}),
            figure_table(
                say,
                say("Starting seat", "最初の席"),
                lambda figure: str(figure.by["seat"]),
                {
                    say("Points for the set", "セットの合計点"): (
                        figures.select("set_points_by_seat"),
                        "number",
                    )
                },
            ),
        ],
        [
            Intervals(
                "first_game_points",
                axis,
                {"": labelled(points, position)},
                "number",
                sum(rules.points) / rules.players,
            )
        ],
        caveats(rules, say),
    )
