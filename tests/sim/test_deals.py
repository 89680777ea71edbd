"""Every draw of cards, and so every deal, is exactly uniform."""

from collections import Counter
from math import comb, perm

import numba
import numpy as np
import pytest
from scipy.stats import chisquare

import daifugo
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import streams
from daifugo.sim.records.notation import cards_text, parse_cards


@pytest.mark.parametrize("size, number", [(5, 1), (5, 3), (7, 4), (6, 6)])
def test_every_hand_comes_from_as_many_random_numbers(monkeypatch, size, number):
    """With fractions of ten bits, all of them can be tried."""

    class RedrawnError(Exception):
        pass

    def only(numbers, bits):
        if not numbers:
            raise RedrawnError
        return numbers.pop()

    for name, value in {"_FRACTION_BITS": 10, "_ONE": 1024, "_draw": only}.items():
        monkeypatch.setattr(streams, name, value)
    monkeypatch.setattr(streams, "popcount", int.bit_count)
    hands = Counter()
    for fraction in range(1024):
        try:
            hands[streams._draw_batch.py_func([fraction], (1 << size) - 1, number)] += 1
        except RedrawnError:
            continue
    assert len(hands) == comb(size, number) and len(set(hands.values())) == 1
    assert hands.total() == 1024 - 1024 % perm(size, number)


def test_a_draw_of_several_batches_is_uniform_with_both_jokers():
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
