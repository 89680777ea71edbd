"""Timing commands and runs. Things that are compared run in turn, round by round."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

DAIFUGO = (sys.executable, "-m", "daifugo")


# A child inherits its parent's peak memory, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
sys.exit(code)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory.
    output: str


def run(*words: object) -> Usage:
    command = [sys.executable, "-S", "-c", _WATCHER, *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{words} failed:\n{result.stderr}")
    output, _, usage = result.stdout.rstrip().rpartition("\n")
    seconds, megabytes = map(float, usage.split())
    return Usage(seconds, megabytes, output)


@contextmanager
def scratch() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="daifugo-benchmark-"))
    try:
        yield folder / "run"
    finally:
        shutil.rmtree(folder)


def rate(play: Callable[[Path], object]) -> Callable[[], float]:
    """Stored rows a second, for a function that plays a run into a folder."""

    def timed() -> float:
        import daifugo

        with scratch() as out:
            started = time.perf_counter()
            play(out)
            seconds = time.perf_counter() - started
            manifest = daifugo.load(out).manifest
            return manifest["blocks"] * manifest["rows_per_block"] / seconds

    return timed


def in_turn(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Round by round, so that a slow spell of the machine falls on all alike. One round warms up."""
    results = [{name: timed() for name, timed in contenders.items()} for _ in range(rounds + 1)]
    by_name = {name: [each[name] for each in results[1:]] for name in contenders}
    for name, values in by_name.items():
        median = statistics.median(values)
        print(f"  {name}: {median:,.{0 if median > 100 else 2}f}")
    return by_name


def ratio(results: Mapping[str, list[float]], name: str, base: str, target: str = "") -> None:
    ratios = [a / b for a, b in zip(results[name], results[base], strict=True)]
    spread = f"{min(ratios):.3g} to {max(ratios):.3g}"
    wanted = f"; target {target}" if target else ""
    print(f"  {name} / {base} = {statistics.median(ratios):.3g} ({spread}{wanted})")
