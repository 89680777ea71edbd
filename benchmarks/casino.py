"""The casino games: Blackjack against published returns, and speed and memory."""

from functools import partial

import click

import daifugo
from measure import DAIFUGO, in_turn, rate, ratio, run

GAMES = ("baccarat", "double-up", "blackjack")
# Wizard of Odds' figures for six decks and basic strategy, seen second-hand. By (hits soft 17, surrender).
PUBLISHED = {
    (False, "off"): -0.406,
    (False, "late"): -0.334,
    (True, "off"): -0.619,
    (True, "late"): -0.531,
}


@click.group(chain=True)
def main() -> None:
    """Run on an idle machine."""


@main.command()
@click.option("--rounds", default=200_000_000)
def published(rounds: int) -> None:
    """The four returns, which should be within 0.03 percentage points."""
    for (hits, surrender), theirs in PUBLISHED.items():
        options = {"dealer_hits_soft_17": hits, "surrender": surrender}
        row = daifugo.casino("blackjack", games=rounds, options=options, seed=1).iloc[0]
        print(f"{options}: {row.estimate:.4%} ± {row.high - row.estimate:.4%}, published {theirs}%")


@main.command()
def speed() -> None:
    """One core, with Parquet and the analysis, against `federation` with `random` players."""

    def play(game: str, out: object) -> None:
        daifugo.casino(game, "house", games=2_400_000, seed=1, workers=1, out=str(out))

    yardstick = rate(
        lambda out: daifugo.simulate("federation", "random", games=120_000, workers=1, out=out)
    )
    results = in_turn(
        {"federation": yardstick, **{game: rate(partial(play, game)) for game in GAMES}}, rounds=3
    )
    for game in GAMES:
        ratio(results, game, "federation", "5 or more")
        peaks = (
            run(*DAIFUGO, "casino", game, "--games", n).megabytes for n in (2 * 10**6, 20 * 10**6)
        )
        print(f"  peak MB at 2 and 20 million rounds: {', '.join(f'{peak:.0f}' for peak in peaks)}")


if __name__ == "__main__":
    main()
