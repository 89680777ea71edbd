"""Every draw of cards, and so every deal, is exactly uniform."""

from collections import Counter
from itertools import pairwise
from math import comb

import numba
import numpy as np
import pytest
from scipy.stats import chisquare

import daifugo
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import streams
from daifugo.sim.records.notation import cards_text, parse_cards


@pytest.mark.parametrize("limit", [3, 7, 53, 54])
def test_every_number_comes_from_as_many_random_words(monkeypatch, limit):
    """A word's outcome rises with it, so only the first word of each outcome can be drawn again."""
    monkeypatch.setattr(streams, "_draw", lambda words, bits: words.pop())
    firsts = [-(-(outcome << 32) // limit) for outcome in range(limit + 1)]
    ways = set()
    for outcome, (first, end) in enumerate(pairwise(firsts)):
        words = [first + 1, first]
        assert streams.draw_below.py_func(words, limit) == outcome
        assert streams.draw_below.py_func([end - 1], limit) == outcome
        ways.add(end - first - (not words))
    assert ways == {2**32 // limit}


def test_a_draw_is_uniform_with_both_jokers():
    @numba.njit
    def draws(records, cards):
        streams.start(records[0], 1)
        return [streams.draw_cards(records[0], cards, 9) for _ in range(66_000)]

    cards = parse_cards("S3 C3 H4 D7 S9 HT CJ DK SA C2 JK JK")
    seen = Counter(draws(allocate(streams.Stream), cards))
    # A hand with one joker can be drawn in two ways.
    ways = np.array([1 + (cards_text(hand).count("JK") == 1) for hand in seen])
    assert ways.sum() == comb(12, 9) and chisquare(list(seen.values()), 300 * ways).pvalue > 0.001


def test_each_card_goes_to_each_seat_alike():
    games = daifugo.simulate("uecda", "random", games=60_000, seed=1).players()
    for card in range(53):
        holders = games.seat[(games.dealt.to_numpy() >> card) & 1 == 1]
        assert len(holders) == 60_000 and chisquare(np.bincount(holders)).pvalue > 0.001 / 53
