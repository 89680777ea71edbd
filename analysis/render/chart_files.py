"""The names of the files that `--figures` writes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

FORMATS = ("pdf", "svg")
MAX_STEM_LENGTH = 60  # Sixty characters of any script fit in a file's name.

# A page has its charts only once the games are played. These patterns match the files that each
# command that plays may then write, so that a file which is in the way is found beforehand.
_STEMS = {
    "study": (
        *("exchange_effect", "exchange_effect_by_miyako_ochi", "exchange_dose_effect"),
        *("lead_effect", "first_game_points", "miyako_ochi_rate", "miyako_ochi_effect"),
        "event_win_rate",
    ),
    "compare": ("leaderboard", "strategy_matrix", "points_per_game", "points_per_game-against-*"),
    "sweep": (
        *("miyako_ochi_rate", "champion_last_rate", "first_player_advantage", "seat_gap"),
        *("place_mobility", "bottom_to_top_rate", "turns_per_game"),
        *("challenger_edge", "challenger_set_win_rate"),
    ),
    "casino": ("expected_return",),
    "tune": ("points_per_game",),
    "review": ("regret",),
}
_STEMS["resume"] = ("place_transition", *chain(*_STEMS.values()))  # It takes a run of any kind.


def possible_files(folder: Path, command: str) -> list[Path]:
    """The files in `folder` that a command's charts may replace, if that command plays games."""
    patterns = [f"{stem}.{suffix}" for stem in _STEMS.get(command, ()) for suffix in FORMATS]
    return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def stems(names: Iterable[str]) -> Iterator[str]:
    """Each chart's name as a file's, fit for any system and for \\includegraphics."""
    taken = set()
    for name in names:
        stem = re.sub(r"\W+", "-", name.lower())[:MAX_STEM_LENGTH].strip("-") or "chart"
        numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(each for each in numbered if each not in taken)
        taken.add(free)
        yield free
