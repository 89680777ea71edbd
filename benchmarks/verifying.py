"""`verify` against another installation's, such as the release's, on the same records."""

import sys
from functools import partial
from pathlib import Path

import click

from measure import in_turn, ratio, run

# The first record is verified beforehand, so that importing and compiling are not timed.
_TIMED = """
import gzip, sys, tempfile, time, daifugo
file = sys.argv[1]
with (gzip.open if file.endswith(".gz") else open)(file, "rb") as lines:
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as first:
        first.write(lines.readline())
        first.flush()
        daifugo.verify(first.name)
started = time.process_time()
games = daifugo.verify(file).games
print(games / (time.process_time() - started))
"""


def games_a_second(python: str, file: Path) -> float:
    """By CPU time, in a new process, so that no text has been parsed before."""
    return float(run(python, "-P", "-c", _TIMED, file).output)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--release", required=True, help="The Python of an installed release.")
@click.option("--rounds", default=3)
def main(files: tuple[Path, ...], release: str, rounds: int) -> None:
    """Games verified a second. Give files of some hundreds of records, with their legal plays."""
    for file in files:
        print(file.name)
        pythons = {"this": sys.executable, "release": release}
        timers = {name: partial(games_a_second, python, file) for name, python in pythons.items()}
        ratio(in_turn(timers, rounds), "this", "release", "10 or more")


if __name__ == "__main__":
    main()
