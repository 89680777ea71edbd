"""How strong `expert` and `master` are, in places a game. No training used the seed of these games."""

import json
import resource
import subprocess
import time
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
LISTED = {
    "federation-3": ("federation-3", {}),
    "federation with 10捨て": ("federation", {"ten_discard": True}),
    "federation with Qボンバー": ("federation", {"queen_bomber": True}),
    "house for six, with local rules": ("house", SIX_WITH_LOCAL_RULES),
    "president": ("president", {}),
}
# These programs run in the first release, which draws only the options that it has.
_DRAW = """
import random, sys
from daifugo.sim.rules.sampling import random_rules
print(random_rules(random.Random(int(sys.argv[1]))).model_dump_json())
"""
_TRAIN = """
import json, sys, daifugo
preset, options, games, out = json.loads(sys.argv[1])
daifugo.train(preset, options=options, games=games, seed=1000, workers=1, out=out, overwrite=True)
"""


def _edge(rules: daifugo.Rules, player: str, field: str, games: int) -> str:
    """How many places better than par one player finishes, with a 95% interval over sets."""
    lineup = [player, *[field] * (rules.players - 1)]
    run = daifugo.simulate(rules, lineup, games=games, seed=SEED)
    by_set = run.players().query("player == 0").groupby("set").place.mean()
    margin = by_set.sem() * stats.t.ppf(0.975, len(by_set) - 1)
    return f"{(rules.players + 1) / 2 - by_set.mean():+.3f} ± {margin:.3f}"


def _release(python: str, program: str, argument: object) -> tuple[str, float]:
    """A program's output, and the CPU seconds that it took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    words = [python, "-W", "ignore", "-c", program, json.dumps(argument)]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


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
@click.option("--release", required=True, help="A Python that has the first release installed.")
def away(release: str) -> None:
    """`expert` against players that the first release trained for the rules, from a million games."""
    drawn = {
        f"drawn with seed {seed}": ("federation", json.loads(_release(release, _DRAW, seed)[0]))
        for seed in range(1, 6)
    }
    with scratch() as out:
        file = str(out.with_suffix(".npz"))
        _release(release, _TRAIN, ["federation", {}, 1, file])  # This compiles it.
        next(practice.Practice(daifugo.rules(), 1, 0, "federation").trainer().run(1))
        for name, (preset, options) in (LISTED | drawn).items():
            rules = daifugo.rules(preset, **options)
            training = _release(release, _TRAIN, [preset, options, 1_000_000, file])[1]
            practices = practice.plan(rules, practice.PRACTICE_GAMES)[1]
            for each in practices:
                each.cache_entry.unlink(missing_ok=True)
            started = time.process_time()
            list(practice.practise(practices, workers=1, progress=False))
            practising = time.process_time() - started
            edge = _edge(rules, "expert", f"learned:weights={file}", 24_000)
            print(f"{name}: {edge}; CPU s {practising:.0f} against {training:.0f}", flush=True)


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
