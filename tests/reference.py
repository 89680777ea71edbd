"""The rules again, slowly and plainly: make every conceivable play, then filter.

It shares nothing with the engine but the names of the options.
"""

from collections import Counter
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
            if len(run) < 3 or sum(gaps[low:high]) > hand.count(JK):
                continue
            for declared in subsets(run, hand.count(JK)):
                naturals = tuple(card for card in run if card not in declared)
                if all(card in hand for card in naturals):
                    found.append(Play("sequence", naturals, declared))
    if rules.joker_reading == "declared":
        return found
    found.sort(key=lambda play: play.ranks[0], reverse=reverse)
    return list({(play.naturals, play.jokers): play for play in found}.values())


@lru_cache(maxsize=64)
def leads(hand, rules, reverse):
    return [*groups(hand, rules), *sequences(hand, rules, reverse)]


def check_exchange(rules, dealt, gave, previous):
    """Assert that the exchange is a legal one, and give the hands after it."""
    hands = [list(hand) for hand in dealt]
    expected = [0] * rules.players
    for pair, number in enumerate(rules.exchange if previous else ()):
        richer, poorer = previous.index(1 + pair), previous.index(rules.players - pair)
        expected[richer] = expected[poorer] = number
        strongest = sorted(dealt[poorer], key=lambda c: (-by_strength(c)[0], by_strength(c)[1]))
        owed = strongest[:number]
        if rules.exchange_order == "tribute_first":
            assert text(gave[poorer]) == text(owed)
        else:
            assert sorted(c[1] for c in gave[poorer] if c != JK) == sorted(
                c[1] for c in owed if c != JK
            )
            assert Counter(gave[richer]) <= Counter(dealt[richer])
        for giver, taker in ((poorer, richer), (richer, poorer)):
            for card in gave[giver]:
                hands[giver].remove(card)
                hands[taker].append(card)
    assert [len(cards) for cards in gave] == expected
    return hands


def leader(rules, hands, previous):
    rule = rules.later_lead if previous else rules.first_lead
    if rule == "diamond_three":
        return next((seat for seat, hand in enumerate(hands) if "D3" in hand), 0)
    if rule == "seat":
        return 0
    return previous.index(rules.players if rule == "poorest" else 1)


class Referee:
    def __init__(self, rules, hands, previous, first):
        self.rules, self.previous, self.turn = rules, previous, first
        self.hands = [list(hand) for hand in hands]
        self.playing = set(range(rules.players))
        self.revolution = False
        self.out, self.fouled, self.fell, self.finish = [], [], None, None
        self.toppled_by, self.played = None, []
        self.clear()

    def all_cards(self):
        return Counter(card for cards in (*self.hands, self.played) for card in cards)

    def clear(self):
        self.top, self.lock, self.jack_back, self.passed = None, set(), False, set()

    @property
    def reverse(self):
        return self.revolution != self.jack_back

    def legal(self):
        plays = leads(tuple(self.hands[self.turn]), self.rules, self.reverse)
        if self.top is None:
            return {str(play): play for play in plays}
        return {"pass": None} | {str(play): play for play in plays if self.beats(play)}

    def is_counter(self, play):
        rule = self.rules.joker_counter
        card = "S2" if rule == "spade_three_or_two" and self.revolution else "S3"
        return rule != "off" and str(self.top) == JK and play.cards == [card]

    def beats(self, play):
        top = self.top
        if top.kind == "jokers":
            return self.is_counter(play)
        if play.size != top.size:
            return False
        if play.kind == "jokers":
            return top.kind == "group"
        if play.kind != top.kind or (self.lock and not play.suits <= self.lock):
            return False
        mine, theirs = ([-r if self.reverse else r for r in p.ranks] for p in (play, top))
        return min(mine) > (min(theirs) if self.rules.sequence_overlap else max(theirs))

    def fires(self, play, name):
        counts = play.kind == "group" or self.rules.sequence_effects
        return counts and RANKS.index(name) in play.ranks

    def is_foul(self, play):
        rules = self.rules
        if rules.foul_spade_three and play.cards == ["S3"]:
            return True
        return not self.is_counter(play) and bool(
            (rules.foul_strongest and RANKS.index("3" if self.reverse else "2") in play.ranks)
            or (rules.foul_eight and rules.eight_cut and self.fires(play, "8"))
            or (rules.foul_joker == "any" and play.jokers)
            or (rules.foul_joker == "single" and play.cards == [JK])
        )

    def events(self, play):
        rules, top = self.rules, self.top
        least = rules.sequence_revolution_min if play.kind == "sequence" else rules.revolution_min
        happened = {
            "lead": top is None,
            "lock": rules.suit_lock == "full"
            and top
            and not self.lock
            and play.suits
            and play.suits == top.suits
            and (rules.joker_reading == "declared" or not (play.jokers or top.jokers)),
            "revolution": rules.revolution and play.kind != "jokers" and 0 < least <= play.size,
            "jack_back": rules.jack_back and self.fires(play, "J") and not self.jack_back,
            "eight_cut": rules.eight_cut and self.fires(play, "8"),
            "counter": self.is_counter(play),
        }
        return {name for name, happens in happened.items() if happens}

    def take(self, turn):
        """Take one turn of a record, and give its events."""
        play, seat, events = self.legal()[turn["play"]], self.turn, set()
        if play is None:
            self.passed.add(seat)
        else:
            events, foul = self.events(play), self.is_foul(play)
            for card in play.cards:
                self.hands[seat].remove(card)
                self.played.append(card)
            if "lock" in events:
                self.lock = play.suits
            self.revolution ^= "revolution" in events
            self.jack_back |= "jack_back" in events
            self.top, self.owner = play, seat
            if not self.rules.pass_locks_out:
                self.passed = set()
            if not self.hands[seat]:
                events |= self.go_out(seat, foul)
            if len(self.playing) <= 1:
                fallen = [] if self.fell is None else [self.fell]
                self.finish = [*self.out, *self.playing, *fallen, *self.fouled[::-1]]
                self.turn = None
                return events

        waiting = self.playing - self.passed
        if not self.rules.owner_may_continue:
            waiting -= {self.owner}
        if not waiting or events & {"eight_cut", "counter"}:
            self.clear()
            self.turn = self.owner if self.owner in self.playing else self.after(self.owner)[0]
        else:
            self.turn = next(s for s in self.after(seat) if s not in self.passed)
        return events

    def after(self, seat):
        """The seats still playing, in turn order after this one, which comes last."""
        players = self.rules.players
        return [s for n in range(players) if (s := (seat + 1 + n) % players) in self.playing]

    def go_out(self, seat, foul):
        self.playing.remove(seat)
        (self.fouled if foul else self.out).append(seat)
        events = {"foul" if foul else "out"}
        topples = self.rules.miyako_ochi_on_foul if foul else len(self.out) == 1
        champion = self.previous.index(1) if self.previous else None
        if self.rules.miyako_ochi and topples and champion in self.playing:
            self.playing.remove(champion)
            self.fell, self.toppled_by = champion, seat
            events.add("miyako_ochi")
        return events


def referee(rules, record):
    """Assert that a whole recorded game is right, and give the referee at its end."""
    dealt, gave, hands = ([t.split() for t in record[key]] for key in ("dealt", "gave", "hands"))
    exchanged = check_exchange(rules, dealt, gave, record["previous"])
    assert [text(hand) for hand in exchanged] == record["hands"]
    assert record["first"] == leader(rules, hands, record["previous"])
    judge = Referee(rules, hands, record["previous"], record["first"])
    for turn in record["turns"]:
        assert turn["seat"] == judge.turn
        assert sorted(turn.get("legal") or judge.legal()) == sorted(judge.legal())
        events = judge.take(turn)
        assert events == set(turn.get("events", events if "set" not in record else ()))
    assert record["finish"] == judge.finish
    assert (record.get("fouled", []), record.get("fell")) == (judge.fouled, judge.fell)
    return judge
