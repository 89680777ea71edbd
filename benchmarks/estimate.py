"""`daifugo estimate` against `daifugo report` on the same run: CPU time, and peak memory."""

import resource
from collections.abc import Callable

import click

from measure import DAIFUGO, in_turn, ratio, run, scratch

QUESTIONS = {
    "points by strategy": ["points", "--by", "strategy"],
    "falls by jokers": ["fell", "--by", "dealt_jokers"],
    "wins by fewest plays": ["place == 1", "--by", "dealt_fewest_plays"],
    "four groupings": [
        "points",
        *("--by", "dealt_twos", "--by", "dealt_pairs", "--by", "seat", "--by", "strategy_before"),
        *("--where", "revolution_count == 0"),
    ],
}


def _childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command()
@click.option("--games", default=20_000_000)
@click.option("--rounds", default=3)
@click.option("--run", "folder", metavar="DIR", help="Read this run, and play none.")
def main(games: int, rounds: int, folder: str | None) -> None:
    """Time whole commands, with their start-up and all their threads."""
    megabytes: dict[str, float] = {}

    def cpu_seconds(name: str, *words: object) -> Callable[[], float]:
        def timed() -> float:
            started = _childrens_cpu_seconds()
            megabytes[name] = max(megabytes.get(name, 0), run(*DAIFUGO, *words).megabytes)
            return _childrens_cpu_seconds() - started

        return timed

    with scratch() as out:
        if folder is None:
            run(
                *DAIFUGO,
                "simulate",
                "--strategy=greedy",
                "--seed=1",
                "--games",
                games,
                "--out",
                out,
            )
        contenders = {"report": cpu_seconds("report", "report", folder or out)}
        for name, question in QUESTIONS.items():
            contenders[name] = cpu_seconds(name, "estimate", folder or out, *question)
        print("CPU seconds")
        results = in_turn(contenders, rounds)
    for name in QUESTIONS:
        ratio(results, name, "report", "3 or less")
    print("Peak memory (target: under 500 MB)")
    for name, peak in megabytes.items():
        print(f"  {name}: {peak:.0f} MB")


if __name__ == "__main__":
    main()
