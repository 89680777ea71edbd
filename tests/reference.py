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
BY_RANK = {
    "five_skip": "5",
    "seven_pass": "7",
    "eight_cut": "8",
    "nine_reverse": "9",
    "ten_discard": "T",
    "queen_bomber": "Q",
    "two_clears": "2",
}
CLEARING = {
    "counter",
    "ambulance",
    "rokurokubi",
    "sandstorm",
    "four_stop",
    "two_clears",
    "clear_on_finish",
}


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


def is_cataclysm(rules, dealt, previous):
    poorest = dealt[previous.index(rules.players)] if previous else [JK]
    return rules.cataclysm and all(card != JK and card[1] in "3456789T" for card in poorest)


def check_exchange(rules, dealt, gave, previous):
    """Assert that the exchange is a legal one, and give the hands after it."""
    hands = [list(hand) for hand in dealt]
    if is_cataclysm(rules, dealt, previous):
        pair = previous.index(1), previous.index(rules.players)
        assert gave == [hand if seat in pair else [] for seat, hand in enumerate(dealt)]
        hands[pair[0]], hands[pair[1]] = hands[pair[1]], hands[pair[0]]
        return hands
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
        self.revolution = self.omen = False
        self.direction = 1
        self.out, self.fouled, self.fell, self.finish = [], [], None, None
        self.toppled_by, self.played = None, []
        self.clear()

    def all_cards(self):
        return Counter(card for cards in (*self.hands, self.played) for card in cards)

    def clear(self):
        self.top, self.lock, self.jack_back, self.passed = None, set(), False, set()
        self.rank_lock, self.cut_waits, self.skipped = False, False, set()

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

    def is_sandstorm(self, play):
        return self.rules.sandstorm and play.is_group("3", 3) and not play.jokers

    def beats(self, play):
        top, rules = self.top, self.rules
        if self.cut_waits:
            return play.is_group("4", 2)
        if self.is_sandstorm(play):
            return True
        if top.kind == "jokers":
            return self.is_counter(play)
        if play.size != top.size:
            return False
        if play.kind == "jokers":
            return top.kind == "group"
        if play.kind != top.kind:
            return False
        if rules.suit_lock == "full" and self.lock and not play.suits <= self.lock:
            return False
        if rules.suit_lock == "partial" and len(self.lock - play.suits) > play.plain:
            return False
        mine, theirs = ([-r if self.reverse else r for r in p.ranks] for p in (play, top))
        if self.rank_lock and min(mine) != min(theirs) + 1:
            return False
        if rules.equal_rank and mine == theirs:
            return True
        return min(mine) > (min(theirs) if rules.sequence_overlap else max(theirs))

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

    def new_lock(self, play):
        rules, top = self.rules, self.top
        if rules.joker_reading == "strongest" and (play.jokers or top.jokers):
            return set()
        if rules.suit_lock == "partial" or (rules.suit_lock == "full" and play.suits == top.suits):
            return (play.suits & top.suits) - self.lock
        return set()

    def events(self, play):
        rules, top = self.rules, self.top
        follows = top and not self.cut_waits and not self.is_sandstorm(play)
        step = abs(play.ranks[0] - top.ranks[0]) if follows and play.ranks and top.ranks else None
        least = rules.sequence_revolution_min if play.kind == "sequence" else rules.revolution_min
        large = rules.revolution and play.kind != "jokers" and 0 < least <= play.size
        coup, omen = rules.coup and play.is_group("9", 3), rules.omen and play.is_group("6", 3)
        happened = {
            "lead": top is None,
            "lock": follows and self.new_lock(play),
            "revolution": (large or coup or omen) and not self.omen,
            "coup": coup and not self.omen,
            "omen": omen and not self.omen,
            "jack_back": rules.jack_back and self.fires(play, "J") and not self.jack_back,
            "counter": self.is_counter(play),
            "rank_lock": rules.rank_lock and step == 1 and not self.rank_lock,
            "equal_rank": step == 0,
            "ambulance": rules.ambulance and play.is_group("9", 2),
            "rokurokubi": rules.rokurokubi and play.is_group("6", 2),
            "sandstorm": self.is_sandstorm(play),
            "four_stop": self.cut_waits,
            **{o: getattr(rules, o) and self.fires(play, name) for o, name in BY_RANK.items()},
        }
        return {name for name, happens in happened.items() if happens}

    def take(self, turn, rng=None):
        """Take one turn of a record, and give its events. With `rng`, make its choices first."""
        play, seat, events = self.legal()[turn["play"]], self.turn, set()
        if play is None:
            self.passed.add(seat)
        else:
            events, foul = (
                self.events(play),
                self.is_foul(play) and len(self.hands[seat]) == play.size,
            )
            self.move(play.cards, seat, self.played)
            if "lock" in events:
                self.lock = self.lock | self.new_lock(play)
            self.revolution ^= "revolution" in events
            self.jack_back |= "jack_back" in events
            self.rank_lock |= "rank_lock" in events
            self.omen |= "omen" in events
            self.cut_waits = self.rules.four_stop and "eight_cut" in events and play.size == 1
            if self.cut_waits:
                self.lock = set()
            self.top, self.owner = play, seat
            if not self.rules.pass_locks_out:
                self.passed = set()
            self.act(seat, 1 if play.kind == "sequence" else play.size, events, turn, rng)
            events |= self.go_out(seat, foul)
            if self.finish:
                self.turn = None
                return events

        waiting = self.playing - self.passed - self.skipped
        if self.cut_waits or not self.rules.owner_may_continue:
            waiting -= {self.owner}
        if not waiting or events & CLEARING or ("eight_cut" in events and not self.cut_waits):
            self.clear()
            self.turn = self.owner if self.owner in self.playing else self.after(self.owner)[0]
        else:
            self.turn = next(s for s in self.after(seat) if s in waiting)
        return events

    def move(self, cards, seat, pile):
        for card in cards:
            self.hands[seat].remove(card)
            pile.append(card)

    def act(self, seat, times, events, turn, rng):
        def choice(key, event, among, most):
            number = min(times, most) if event in events else 0
            if rng and number:
                turn[key] = " ".join(rng.sample(among, number))
            chosen = turn.get(key, "").split()
            assert len(chosen) == number
            return chosen

        hand = self.hands[seat]
        if "nine_reverse" in events:
            self.direction *= -1
        others = [s for s in self.after(seat) if s != seat and s not in self.passed]
        self.skipped = set(others[:times]) if "five_skip" in events else set()
        self.move(
            choice("passed_on", "seven_pass", hand, len(hand)),
            seat,
            self.hands[self.after(seat)[0]],
        )
        self.move(choice("discarded", "ten_discard", hand, len(hand)), seat, self.played)
        named = choice("named", "queen_bomber", RANKS[1:-1], times)
        for each in self.playing:
            self.move([c for c in self.hands[each] if c != JK and c[1] in named], each, self.played)

    def after(self, seat):
        """The seats still playing, in turn order after this one, which comes last."""
        seats = [
            (seat + n * self.direction) % self.rules.players
            for n in range(1, self.rules.players + 1)
        ]
        return [s for s in seats if s in self.playing]

    def go_out(self, mover, foul):
        rules, events, previous = self.rules, set(), self.previous or [0] * self.rules.players
        emptied = [s for s in (mover, *self.after(mover)[:-1]) if not self.hands[s]]
        valid = emptied[1:] if foul else emptied
        first_finish = valid[0] if valid and not self.out else None
        self.playing -= set(emptied)
        self.out += valid
        self.fouled += [mover] * foul
        events |= {name for name, happens in (("out", valid), ("foul", foul)) if happens}

        if rules.gekokujo and first_finish is not None and previous[first_finish] == rules.players:
            inverted = sorted(
                set(range(rules.players)) - set(self.fouled), key=lambda s: -previous[s]
            )
            self.finish = [*inverted, *self.fouled[::-1]]
            return events | {"gekokujo"}
        toppler = mover if foul and rules.miyako_ochi_on_foul else first_finish
        champion = previous.index(1) if self.previous else None
        if rules.miyako_ochi and toppler is not None and champion in self.playing:
            self.playing.remove(champion)
            self.fell, self.toppled_by = champion, toppler
            events.add("miyako_ochi")
        if len(self.playing) <= 1:
            fallen = [] if self.fell is None else [self.fell]
            self.finish = [*self.out, *self.playing, *fallen, *self.fouled[::-1]]
        elif emptied and rules.clear_on_finish:
            events.add("clear_on_finish")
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
        if turn is record["turns"][0] and is_cataclysm(rules, dealt, record["previous"]):
            events.add("cataclysm")
        assert events == set(turn.get("events", events if "set" not in record else ()))
    assert record["finish"] == judge.finish
    assert (record.get("fouled", []), record.get("fell")) == (judge.fouled, judge.fell)
    return judge
