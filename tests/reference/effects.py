"""Declared effects: which plays fit one, and the number that it gives its actions."""

from dataclasses import dataclass
from functools import lru_cache

from reference.plays import JK, RANKS

CATALOGUE = {
    "jack_back": {"ranks": ["J"], "action": "back"},
    "eight_cut": {"ranks": ["8"], "action": "clear"},
    "five_skip": {"ranks": ["5"], "action": "skip"},
    "seven_pass": {"ranks": ["7"], "action": "give"},
    "ten_discard": {"ranks": ["T"], "action": "discard"},
    "nine_reverse": {"ranks": ["9"], "action": "reverse"},
    "queen_bomber": {"ranks": ["Q"], "action": "bomb"},
    "ambulance": {"ranks": ["9"], "sizes": [2], "action": "clear"},
    "rokurokubi": {"ranks": ["6"], "sizes": [2], "action": "clear"},
    "sandstorm": {"ranks": ["3"], "sizes": [3], "natural": True, "action": "beat_any"},
    "coup": {"ranks": ["9"], "sizes": [3], "action": "revolution"},
    "omen": {"ranks": ["6"], "sizes": [3], "action": "last_revolution"},
    "two_clears": {"ranks": ["2"], "action": "clear"},
    "king_skip": {"ranks": ["K"], "action": "skip"},
    "queen_reverse": {"ranks": ["Q"], "action": "reverse"},
    "two_back": {"ranks": ["2"], "action": "back"},
    "seven_revolution": {"ranks": ["7"], "sizes": [3], "action": "revolution"},
    "great_revolution": {
        "ranks": ["2"],
        "sizes": [4],
        "natural": True,
        "action": ["revolution", "go_out"],
    },
    "lucky_seven": {"ranks": ["7"], "sizes": [3], "natural": True, "action": "go_out"},
    "foul_jack": {"ranks": ["J"], "action": "foul"},
    "foul_ace": {"ranks": ["A"], "action": "foul"},
    "equal_skips": {"follows": "equal", "action": "skip", "times": "once"},
    "two_beats_any": {"ranks": ["2"], "sizes": [1], "action": "beat_any"},
}


@dataclass
class Effect:
    name: str
    action: str | list
    ranks: tuple = (*RANKS[1:-1], JK)
    sizes: tuple = ()
    natural: bool = False
    follows: str = "anything"
    sequences: bool | None = None
    times: str = "each"
    optional: bool = False
    until: str = "end"
    to: str = "next"
    on: bool = True

    @property
    def actions(self):
        return {self.action} if isinstance(self.action, str) else set(self.action)

    def own_cards(self, play):
        """The play's cards that have, or stand for, one of this effect's ranks."""
        if play.kind == "sequence":
            return [card for card in play.naturals + play.declared if card[1] in self.ranks]
        name = JK if play.kind == "jokers" else play.naturals[0][1]
        return play.cards if name in self.ranks else []

    def fits(self, play, rules):
        if not self.own_cards(play) or (self.natural and play.jokers):
            return False
        if play.kind != "sequence":
            return not self.sizes or play.size in self.sizes
        if self.sequences is None:
            return rules.sequence_effects and not self.sizes
        return self.sequences

    def number(self, play):
        cards = self.own_cards(play)
        naturals = [card for card in cards if card in play.naturals]
        return {"each": len(cards), "naturals": len(naturals), "once": 1}[self.times]


@lru_cache(maxsize=64)
def effects_in_force(rules):
    built_in = {name: keys for name, keys in CATALOGUE.items() if getattr(rules, name)}
    declarations = built_in | rules.model_dump()["effects"]
    effects = [Effect(name, **keys) for name, keys in declarations.items()]
    return [effect for effect in effects if effect.on]


def actions_of(effects):
    return {action for effect in effects for action in effect.actions}


def number_of(action, effects, play):
    return sum(effect.number(play) for effect in effects if action in effect.actions)
