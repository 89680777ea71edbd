"""The speed of `verify`, by CPU time."""

import sys
from functools import partial
from pathlib import Path

import click

from measure import in_turn, run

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


def games_a_second(file: Path) -> float:
    """By CPU time, in a new process, so that no text has been parsed before."""
    return float(run(sys.executable, "-P", "-c", _TIMED, file).output)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=3)
def main(files: tuple[Path, ...], rounds: int) -> None:
    """Games verified a second. Give files of some hundreds of records, with their legal plays."""
    in_turn({str(file): partial(games_a_second, file) for file in files}, rounds)


if __name__ == "__main__":
    main()
