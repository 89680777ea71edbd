"""The numbers that tune the evaluation in evaluation.py."""

from typing import NamedTuple


class Weights(NamedTuple):
    """What each consideration is worth, where a middling play still to make costs about 1.

    They were tuned by stochastic approximation in self-play under `federation` and `house`, with
    seeds from 1000 up. The first five are `heuristic`'s parameters.
    """

    # Winning the lead is worth this much when following.
    lead: float = 1.19
    # Playing a joker costs this much.
    joker: float = 2.73
    # Starting a lock gains this if the player can top it, and loses this if not.
    lock: float = 0.17
    # A revolution's effect on the rest of the hand is multiplied by this.
    revolution: float = 1.28
    # When following, a play must score more than this to be preferred to a pass.
    patience: float = -0.05
    # Each group in hand is this much of a burden, before its strength is considered.
    burden: float = 1.28
    # The weakest rank adds this to a group's burden, and the strongest adds nothing.
    weakness: float = 0.63
    # A group that is sure to hold is this much less of a burden.
    control: float = 1.85
    # Keeping a group of 8s is worth this under the eight-cut. Being negative, it is a small burden.
    eight: float = -0.34
    # Each answer that the opponents may have threatens a play by this much.
    threat: float = 0.4
    # An answer that needs a pair counts as this fraction of one that needs a single card.
    pair_answer: float = 0.74
    # Each play that the hand saves by forming sequences is worth this much.
    sequence: float = 0.69
    # A lead from which the hand is sure to go out is worth this much more.
    endgame: float = 5.22
    # Keeping the lead is worth this much when leading.
    keeping_lead: float = 0.23
    # A lead is worth this much more, divided by the size of the shortest opposing hand.
    danger: float = 0.45
    # With one safe rank left, each rank that would foul costs this. Tuning made it a small bonus.
    last_safe: float = -0.13


TUNED = Weights()
