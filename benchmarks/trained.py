"""How strong `expert` and `master` are, in places a game. No training used the seed of these games."""

import warnings
from pathlib import Path

import click
from scipy import stats

import daifugo
from daifugo.strategies.learning import files, practice
from measure import scratch

SEED = 1
SIX_WITH_LOCAL_RULES = {"players": 6, "jokers": 2} | dict.fromkeys(
    ("seven_pass", "ten_discard", "five_skip", "queen_bomber"), True
)


def _edge(rules: daifugo.Rules, player: str, field: str, games: int) -> str:
    """How many places better than par one player finishes, with a 95% interval over sets."""
    lineup = [player, *[field] * (rules.players - 1)]
    run = daifugo.simulate(rules, lineup, games=games, seed=SEED)
    by_set = run.players().query("player == 0").groupby("set").place.mean()
    margin = by_set.sem() * stats.t.ppf(0.975, len(by_set) - 1)
    return f"{(rules.players + 1) / 2 - by_set.mean():+.3f} ± {margin:.3f}"


@click.group(chain=True)
def main() -> None:
    """Each command prints edges over par, with their 95% intervals."""
    warnings.simplefilter("ignore", daifugo.DaifugoWarning)


@main.command()
def home() -> None:
    """`expert` against `learned`, under the rules that `learned` was trained for."""
    for preset in ("federation", "house", "uecda"):
        print(f"{preset}: {_edge(daifugo.rules(preset), 'expert', 'learned', 60_000)}", flush=True)


@main.command()
def response() -> None:
    """What a best response gains on `expert`. It starts from the same weights, with the same budget."""
    local = daifugo.rules("house", **SIX_WITH_LOCAL_RULES)
    for name, rules, games in (
        ("house for six, with local rules", local, practice.PRACTICE_GAMES),
        ("federation", daifugo.rules("federation"), 6_000_000),
    ):
        with scratch() as out:
            start, trained = Path(out.parent, "start.npz"), Path(out.parent, "response.npz")
            start.write_bytes(files.encode(practice.practised(rules), ""))
            daifugo.train(rules, start=start, against="expert", games=games, seed=1001, out=trained)
            edge = _edge(rules, f"expert:weights={trained}", "expert", 100_000)
        print(f"{name}: {edge}", flush=True)


@main.command()
def search() -> None:
    """`master` against `expert`."""
    print(f"federation: {_edge(daifugo.rules('federation'), 'master', 'expert', 3000)}")


if __name__ == "__main__":
    main()
