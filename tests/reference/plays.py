"""Cards, and every play that a hand could lead."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

SUITS = "SHDC"
RANKS = "-3456789TJQKA2+"
JK = "JK"


def rank(card):
    return RANKS.index(card[1])


def by_strength(card):
    return (99, 0) if card == JK else (rank(card), SUITS.index(card[0]))


def text(cards):
    return " ".join(sorted(cards, key=by_strength))


def deck(rules):
    return [s + r for r in RANKS[1:-1] for s in SUITS[: rules.suits]] + [JK] * rules.jokers


def subsets(items, largest=99):
    sizes = range(min(largest, len(items)) + 1)
    return [subset for size in sizes for subset in combinations(items, size)]


@dataclass(frozen=True)
class Play:
    kind: str  # group, jokers or sequence
    naturals: tuple = ()
    declared: tuple = ()  # The cards that jokers show.
    plain: int = 0  # Jokers that show nothing.

    @property
    def jokers(self):
        return len(self.declared) + self.plain

    @property
    def cards(self):
        return [*self.naturals, *[JK] * self.jokers]

    @property
    def size(self):
        return len(self.cards)

    @property
    def ranks(self):
        return sorted({rank(card) for card in self.naturals + self.declared})

    @property
    def suits(self):
        return {card[0] for card in self.naturals + self.declared}

    def is_group(self, name, size):
        return (self.kind, self.size, self.ranks) == ("group", size, [RANKS.index(name)])

    def __str__(self):
        shown = sorted(self.naturals + self.declared, key=by_strength)
        words = [card if card in self.naturals else f"JK={card}" for card in shown]
        return " ".join(words + [JK] * self.plain)


def groups(hand, rules):
    for jokers in range(hand.count(JK) + 1):
        if jokers:
            yield Play("jokers", plain=jokers)
        for name in RANKS:
            for naturals in subsets([c for c in hand if c != JK and c[1] == name])[1:]:
                if rules.joker_reading == "strongest":
                    yield Play("group", naturals, plain=jokers)
                    continue
                missing = [s + name for s in SUITS[: rules.suits] if s + name not in naturals]
                for declared in combinations(missing, min(jokers, len(missing))):
                    yield Play("group", naturals, declared, jokers - len(declared))


def sequences(hand, rules, reverse):
    if not rules.sequences:
        return []
    ends = {"none": "", "top": "-" if reverse else "+", "both": "-+"}[rules.joker_past_end]
    ladder = [name for name in RANKS if name not in "-+" or name in ends]
    found = []
    for suit in SUITS:
        cards = [suit + name for name in ladder]
        gaps = [card not in hand for card in cards]
        for low, high in combinations(range(len(cards) + 1), 2):
            run = cards[low:high]
            if len(run) < rules.sequence_min or sum(gaps[low:high]) > hand.count(JK):
                continue
            for declared in subsets(run, hand.count(JK)):
                naturals = tuple(card for card in run if card not in declared)
                if naturals and all(card in hand for card in naturals):
                    found.append(Play("sequence", naturals, declared))
    if rules.joker_reading == "declared":
        return found
    found.sort(key=lambda play: play.ranks[0], reverse=reverse)
    return list({(play.naturals, play.jokers): play for play in found}.values())


@lru_cache(maxsize=64)
def leads(hand, rules, reverse):
    allowed = [play for play in groups(hand, rules) if play.size <= (rules.group_max or 6)]
    return [*allowed, *sequences(hand, rules, reverse)]
