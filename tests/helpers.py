"""Random rules and positions, and other things that several test files need."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st

import daifugo
import reference
from daifugo.sim.engine import entry_points
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import parse_cards, parse_play, play_text
from daifugo.strategies import find

ROOT = Path(__file__).parent.parent
RECORDS = ROOT / "tests" / "records"
EXAMPLES = ROOT / "examples"

seeds = st.integers(0, 2**63 - 1)


def reference_pages(*names):
    """The text of these pages of docs/reference."""
    pages = [ROOT / "docs" / "reference" / f"{name}.md" for name in names]
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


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


def played(options, hands, *turns, previous=None):
    """A turn is a play, or a play and its choices."""
    game = daifugo.Game(
        daifugo.rules(**options), hands=hands.split("|"), previous=previous, first=0
    )
    for turn in turns:
        play, choices = (turn, {}) if isinstance(turn, str) else turn
        game.play(play, **choices)
    return game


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


def decision(player, hands, *turns, previous=None, **options):
    """What a strategy plays after these turns."""
    rules = daifugo.rules(options.pop("base", "federation"), **options)
    seating = Seating(rules, [find(player)] * rules.players)
    state = seating.session.state
    state.hands[: rules.players] = [parse_cards(hand) for hand in hands.split("|")]
    state.table.previous[: rules.players] = previous or 0
    entry_points.begin(seating.sessions, seating.players, False, 0)
    for turn in turns:
        assert entry_points.try_turn(seating.sessions, parse_play(turn), False)
    return play_text(seating.ask())
