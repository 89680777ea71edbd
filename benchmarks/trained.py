"""How strong and how settled `expert` is. No training used the seeds of these games."""

import warnings
from pathlib import Path
from random import Random

import click
import numpy as np
import pandas as pd
from scipy import stats

import daifugo
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.sampling import rules_near
from daifugo.strategies.learning import files
from measure import scratch

SEED = 1
RULE_CHANGES = {
    "miyako_ochi": [False],
    "eight_cut": [False],
    "jack_back": [True],
    "ten_discard": [True],
    "seven_pass": [True],
}
# Each of these changes no place: some rules, and an option with two values.
PLACEBOS = [
    ("federation", {}, "unbeatable_clears", [False, True]),
    ("house", {}, "unbeatable_clears", [False, True]),
    ("federation", {}, "last_game_bonus", [2, 0]),
    ("federation", {}, "points", [[6, 4, 2, 0], [3, 2, 1, 0]]),
    (
        "federation",
        {"effects": {"both": {"rank": "JK", "size": 2, "action": "clear"}}},
        "both",
        [False, True],
    ),
]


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
@click.argument("number", type=click.IntRange(0, 2))
def response(number: int) -> None:
    """What 2 million games against `expert` gain on it: under `federation`, or rules drawn at random."""
    rules = daifugo.rules()
    if number:
        rules = rules_near(daifugo.rules(("house", "uecda")[number - 1]), Random(number))
    with scratch() as out:
        start, trained = Path(out.parent, "start.npz"), Path(out.parent, "response.npz")
        start.write_bytes(files.encode(files.member(0), ""))
        daifugo.train(rules, start=start, against="expert", games=2_000_000, seed=1, out=trained)
        edge = _edge(rules, f"expert:weights={trained}", "expert", 200_000)
    print(f"{DAIFUGO.describe(rules)}: {edge}", flush=True)


@main.command()
def placebo() -> None:
    """How many of 40 sweeps find an effect on places of a rule that changes none."""
    finding = 0
    for seed in range(40):
        preset, options, option, values = PLACEBOS[seed % len(PLACEBOS)]
        frame = daifugo.sweep({option: values}, preset, options=options, games=200_000, seed=seed)
        effects = frame.query("metric == 'main_effect' and outcome != 'turns_per_game'")
        if option in (
            "points",
            "last_game_bonus",
        ):  # With the same places, another may win the set.
            effects = effects.query("outcome != 'seat_gap'")
        finding += bool(((effects.low > 0) | (effects.high < 0)).any())
    print(f"{finding} of 40")


@main.command()
@click.argument("spec")
@click.argument("games", type=int)
def effects(spec: str, games: int) -> None:
    """The main findings at a table of SPEC, and five rules' effects on the champion staying."""

    def show(name: str, frame: pd.DataFrame, query: str) -> None:
        row = frame.query(query).iloc[0]
        print(f"{name}: {np.round([row.estimate, row.low, row.high], 4)}", flush=True)

    keywords = {"strategy": spec, "games": games, "seed": SEED}
    show("都落ち rate", daifugo.simulate(**keywords).report(), "metric == 'miyako_ochi_rate'")
    keywords["games"] = games // 5  # These studies play each game in several ways.
    study = daifugo.study("exchange", **keywords)
    show("exchange", study, "metric == 'exchange_effect' and place == 1")
    study = daifugo.study("first-player", **keywords)
    show("lead", study, "metric == 'first_game_lead_effect'")
    keywords["games"] = games
    sweep = daifugo.sweep(
        RULE_CHANGES, one_at_a_time=True, outcomes=["champion_stay_rate"], **keywords
    )
    for option in RULE_CHANGES:
        show(option, sweep, f"metric == 'main_effect' and option == '{option}'")


@main.command()
def search() -> None:
    """`master` against `expert`."""
    print(f"federation: {_edge(daifugo.rules('federation'), 'master', 'expert', 3000)}")


if __name__ == "__main__":
    main()
