"""Random rules and positions, and other things that several test files need."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st

import reference
from daifugo import InputError, Rules
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import LOCAL_RULES, choices

ROOT = Path(__file__).parent.parent
RECORDS = ROOT / "tests" / "records"
EXAMPLES = ROOT / "examples"

seeds = st.integers(0, 2**63 - 1)


def draw_rules(rng):
    """Any playable combination of the options. A new switch or word joins in by itself."""
    while True:
        players, local = rng.randint(3, 8), rng.choice([0, 0.2, 0.5, 0.9])
        options = {
            "players": players,
            "suits": rng.choice([3, 4, 4]),
            "jokers": rng.choice([0, 1, 2, 2]),
            "blind_cards": rng.choice([0, 1, 2, 5, 20]),
            "games_per_set": rng.randint(1, 4),
            "last_game_bonus": rng.randint(0, 3),
            "reseat_every": rng.randint(0, 2),
            "exchange": [rng.randint(0, 4) for _ in range(rng.randint(0, players // 2))],
            "revolution_min": rng.randint(2, 5),
            "sequence_revolution_min": rng.choice([0, 3, 4, 5]),
        }
        for option, field in Rules.model_fields.items():
            if field.annotation is bool:
                options[option] = rng.random() < (
                    local if option in LOCAL_RULES else 0.7 if field.default else 0.4
                )
            elif choices(option):
                options[option] = rng.choice(choices(option))
        try:
            return DAIFUGO.change(Rules(), options)
        except InputError:
            continue


def stacked_hands(rules, rng):
    """Short hands from a few neighbouring ranks, so that rare plays are common."""
    low = rng.randint(1, 9)
    ranks = {*reference.RANKS[low : low + rng.randint(4, 7)], *rng.sample("32468", 2)}
    cards = [card for card in reference.deck(rules) if card == "JK" or card[1] in ranks]
    rng.shuffle(cards)
    if rng.random() < 0.6:
        by = rng.randrange(2)
        cards.sort(key=lambda card: ord(card[by]) * (card != "JK") or rng.randint(50, 90))
    cuts = [0, *sorted(rng.sample(range(1, len(cards)), rules.players - 1)), len(cards)]
    return [cards[start:stop] for start, stop in pairwise(cuts)]


def python(*words, cwd=None, check=True, **environment):
    """Run Python in a process of its own."""
    result = subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=cwd,
        env={**os.environ, **{key: str(value) for key, value in environment.items()}},
        capture_output=True,
        text=True,
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def figure(report, metric, **by):
    """The one row of a report with this metric and exactly this `by`."""
    (row,) = [r for r in report[report.metric == metric].itertuples() if r.by == by]
    return row
