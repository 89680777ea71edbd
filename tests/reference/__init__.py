"""The rules again, slowly and plainly: make every conceivable play, then filter.

It shares nothing with the engine but the names of the options, and the keys of a declaration.
"""

from reference.effects import CATALOGUE
from reference.game import Referee, referee
from reference.opening import check_seats, leader
from reference.plays import JK, RANKS, SUITS, by_strength, deck, groups, leads, sequences, text

__all__ = [
    "CATALOGUE",
    "JK",
    "RANKS",
    "SUITS",
    "Referee",
    "by_strength",
    "check_seats",
    "deck",
    "groups",
    "leader",
    "leads",
    "referee",
    "sequences",
    "text",
]
