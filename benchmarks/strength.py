"""How well the built-in strategies play. The seed is one that no tuning used."""

import click
import pandas as pd
from scipy import stats

import daifugo

SEED = 1
RULES = ("federation", "house")
LADDER = (
    ("greedy", "random"),
    ("heuristic", "greedy"),
    ("counter", "heuristic"),
    ("spoiler", "counter"),
    ("learned", "heuristic"),
)


def _meet(rules: str, strategy: str, field: str, games: int) -> None:
    row = daifugo.compare(strategy, field, rules=rules, games=games, seed=SEED).iloc[0]
    print(
        f"{rules}: {strategy} against {field}: {row.estimate:.3f} [{row.low:.3f}, {row.high:.3f}]"
    )


@click.group(chain=True)
def main() -> None:
    """Each command prints estimates with their 95% intervals."""


@main.command()
@click.option("--games", default=400_000)
def ladder(games: int) -> None:
    """Points a game for one strategy against a field of the one below it."""
    for rules in RULES:
        for strategy, field in LADDER:
            _meet(rules, strategy, field, games)
        report = daifugo.simulate(rules, "heuristic", games=games, seed=SEED).report()
        row = report[report.metric == "foul_rate"].iloc[0]
        print(
            f"{rules}: heuristic games with a foul: {row.estimate:.3%} [{row.low:.3%}, {row.high:.3%}]"
        )


@main.command()
@click.option("--games", default=3200)
def search(games: int) -> None:
    """The same for `montecarlo`, which is slow."""
    for rules in RULES:
        _meet(rules, "montecarlo", "learned", games)


@main.command()
@click.option("--games", default=600_000)
def spoiler(games: int) -> None:
    """Who gains when the poorest player is a spoiler and not a counter, by previous place.

    A spoiler plays a set's first game as a counter does, so the second games are paired.
    """
    for rules in RULES:
        players = daifugo.rules(rules).players

        def second_games(first: str, rules: str = rules, players: int = players) -> pd.DataFrame:
            lineup = [first, *["counter"] * (players - 1)]
            run = daifugo.simulate(
                rules, lineup, games=games, options={"games_per_set": 2}, seed=SEED
            )
            return run.players().query("game == 2").set_index("set")

        plain = second_games("counter")
        poorest = plain.query(f"player == 0 and previous_place == {players}").index
        for spec in ("spoiler", "spoiler:foul=false"):
            gain = plain.assign(points=second_games(spec).points.array - plain.points.array).loc[
                poorest
            ]
            by_place = gain.groupby("previous_place").points
            margins = by_place.sem() * stats.t.ppf(0.975, len(poorest) - 1)
            gains = (
                f"{mean:+.3f} ± {margin:.3f}"
                for mean, margin in zip(by_place.mean(), margins, strict=True)
            )
            print(f"{rules}: {spec}: {' | '.join(gains)}")


if __name__ == "__main__":
    main()
