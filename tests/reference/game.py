"""A referee for the turns of one game."""

from collections import Counter

from reference.effects import actions_of, effects_in_force, number_of
from reference.opening import check_exchange, is_cataclysm, leader, leading_card
from reference.plays import JK, RANKS, leads, text

REVOLTS = {"revolution", "last_revolution"}
CLEARING = {"counter", "four_stop", "unbeatable_clears", "clear_on_finish", "foul_clears"}


class Referee:
    def __init__(self, rules, hands, previous, first):
        self.rules, self.previous, self.turn = rules, previous, first
        self.hands = [list(hand) for hand in hands]
        self.playing = set(range(rules.players))
        self.revolution = self.omen = False
        self.direction = 1
        self.out, self.fouled, self.fell, self.finish = [], [], None, None
        self.toppled_by, self.played = None, []
        card = leading_card(rules, hands, previous)
        self.opening_card = card if rules.opening_card_required and card in hands[first] else None
        self.after_trick = (self.revolution, self.direction)
        self.clear()

    def all_cards(self):
        return Counter(card for cards in (*self.hands, self.played) for card in cards)

    def clear(self):
        self.top, self.lock, self.jack_back, self.passed = None, set(), False, set()
        self.rank_lock, self.cut_waits, self.skipped = False, False, set()
        self.revolution, self.direction = self.after_trick
        self.passes_in_a_row = 0

    @property
    def reverse(self):
        return self.revolution != self.jack_back

    def legal(self):
        plays = leads(tuple(self.hands[self.turn]), self.rules, self.reverse)
        if self.top is None:
            return {str(p): p for p in plays if self.opening_card in (None, *p.naturals)}
        return {"pass": None} | {str(play): play for play in plays if self.beats(play)}

    def is_counter(self, play):
        rule = self.rules.joker_counter
        card = "S2" if rule == "spade_three_or_two" and self.revolution else "S3"
        return rule != "off" and str(self.top) == JK and play.cards == [card]

    def step(self, play):
        """How many ranks stronger than the top play it is, or None if the two do not compare."""
        top = self.top
        if not top or (play.kind, play.size) != (top.kind, top.size) or not play.ranks:
            return None
        return (play.ranks[0] - top.ranks[0]) * (-1 if self.reverse else 1)

    def fitting(self, play, follows):
        effects = effects_in_force(self.rules)
        return [each for each in effects if each.follows == follows and each.fits(play, self.rules)]

    def beats_any(self, play):
        return not self.cut_waits and "beat_any" in actions_of(self.fitting(play, "anything"))

    def beats(self, play):
        top, rules, step = self.top, self.rules, self.step(play)
        if self.cut_waits:
            return play.is_group("4", 2)
        if self.beats_any(play):
            return True
        if top.kind == "jokers":
            return self.is_counter(play)
        if play.kind == "jokers":
            return top.kind == "group" and play.size == top.size
        if step is None or not self.obeys_lock(play):
            return False
        if self.rank_lock and step != 1:
            return False
        if step == 0:
            return rules.equal_rank or bool(self.fitting(play, "equal"))
        if step == -1 and play.size == 1:
            return rules.down_number and play.suits == top.suits
        return step >= (play.size if play.kind == "sequence" and not rules.sequence_overlap else 1)

    def obeys_lock(self, play):
        if self.rules.suit_lock == "partial":
            return len(self.lock - play.suits) <= play.plain
        return not self.lock or play.suits <= self.lock

    def is_compared(self, play):
        return self.top is not None and not self.cut_waits and not self.beats_any(play)

    def fired(self, play):
        """The effects that a legal play fires, less those that could change nothing."""
        effects = self.fitting(play, "anything")
        if self.is_compared(play) and self.step(play) == 0:
            effects += self.fitting(play, "equal")
        is_backed = self.jack_back and not self.rules.jack_back_toggles
        effects = [each for each in effects if not (is_backed and each.actions == {"back"})]
        return [each for each in effects if not (self.omen and each.actions <= REVOLTS)]

    def is_foul(self, play):
        rules, fired = self.rules, self.fired(play)
        if "go_out" in actions_of(fired) or self.turn == self.fell:
            return False
        if rules.foul_spade_three_any and "S3" in play.cards:
            return True
        if "foul" in actions_of(fired) or (rules.foul_spade_three and play.cards == ["S3"]):
            return True
        return not (self.is_compared(play) and self.is_counter(play)) and bool(
            (rules.foul_strongest and RANKS.index("3" if self.reverse else "2") in play.ranks)
            or (rules.foul_eight and any(effect.name == "eight_cut" for effect in fired))
            or (rules.foul_joker == "any" and play.jokers)
            or (rules.foul_joker == "single" and play.cards == [JK])
        )

    def is_small(self, play):
        return play.size <= (self.rules.lock_max_size or 99)

    def may_lock(self, play):
        rules, has_jokers = self.rules, self.top and (play.jokers or self.top.jokers)
        jokers_may = rules.joker_reading == "declared" or rules.joker_locks
        return self.is_compared(play) and self.is_small(play) and (jokers_may or not has_jokers)

    def same_suits(self, play):
        """The suits of both plays, if there is just one set that both could have."""
        if not (self.may_lock(play) and play.suits and self.top.suits):
            return set()
        size = 1 if play.kind == "sequence" else min(play.size, self.rules.suits)
        shown = play.suits | self.top.suits | self.lock
        return shown if len(shown) == size else set()

    def locks_strictly(self, play):
        return self.rules.strict_lock and self.same_suits(play) and self.step(play) == 1

    def new_lock(self, play):
        rule, locked = self.rules.suit_lock, set()
        if rule != "off" or self.locks_strictly(play):
            locked = self.same_suits(play)
        if rule == "partial" and self.may_lock(play):
            locked = locked | (play.suits & self.top.suits)
        return locked - self.lock

    def is_large(self, play):
        rules = self.rules
        least = rules.sequence_revolution_min if play.kind == "sequence" else rules.revolution_min
        return rules.revolution and play.kind != "jokers" and 0 < least <= play.size

    def revolts(self, play):
        return bool(self.is_large(play) or REVOLTS & actions_of(self.fired(play))) and not self.omen

    def backed_after(self, play):
        backs = "back" in actions_of(self.fired(play))
        return self.jack_back != backs if self.rules.jack_back_toggles else self.jack_back or backs

    def reverse_after(self, play):
        return (self.revolution != self.revolts(play)) != self.backed_after(play)

    def after_trick_with(self, play):
        """The revolution and the direction that will hold once the table has cleared."""
        fired, (revolution, direction) = self.fired(play), self.after_trick
        lasting = actions_of(effect for effect in fired if effect.until == "end")
        lasts = self.is_large(play) or "revolution" in lasting
        if self.revolts(play) and (lasts or "last_revolution" in actions_of(fired)):
            revolution = not revolution
        return revolution, -direction if "reverse" in lasting else direction

    def is_unbeatable(self, play):
        if play.kind == "sequence":
            return RANKS.index("-" if self.reverse_after(play) else "+") in play.ranks
        return play.size == (2 if play.kind == "jokers" else 6)

    def events(self, play):
        """What a play sets off before anyone goes out. An effect that only fouls must wait."""
        rules, strict = self.rules, self.locks_strictly(play)
        step = self.step(play) if self.is_compared(play) else None
        locks_rank = strict or (rules.rank_lock and self.is_small(play))
        happened = {
            "lead": self.top is None,
            "lock": self.new_lock(play),
            "revolution": self.revolts(play),
            "counter": self.is_compared(play) and self.is_counter(play),
            "rank_lock": locks_rank and step == 1 and not self.rank_lock,
            "strict_lock": strict and (self.new_lock(play) or not self.rank_lock),
            "equal_rank": step == 0,
            "down_number": step == -1,
            "four_stop": self.cut_waits,
            "unbeatable_clears": rules.unbeatable_clears and self.is_unbeatable(play),
            **{effect.name: effect.actions != {"foul"} for effect in self.fired(play)},
        }
        return {name for name, happens in happened.items() if happens}

    def makes_cut_wait(self, play):
        return self.rules.four_stop and play.size == 1 and "eight_cut" in self.events(play)

    def clears(self, play):
        """Whether a play clears the table at once, whoever goes out."""
        waiting = "eight_cut" if self.makes_cut_wait(play) else None
        actions = actions_of(effect for effect in self.fired(play) if effect.name != waiting)
        if self.rules.down_number_clears and "down_number" in self.events(play):
            return True
        return bool(actions & {"clear", "beat_any"} or self.events(play) & CLEARING)

    def take(self, turn, rng=None):
        """Take one turn of a record, and give its events. With `rng`, make its choices first."""
        play, seat = self.legal()[turn["play"]], self.turn
        if play is None:
            self.passed.add(seat)
            self.passes_in_a_row += 1
            events, clears = set(), self.passes_in_a_row == self.rules.passes_to_clear
        else:
            clears, self.passes_in_a_row = self.clears(play), 0
            events = self.make(play, turn, rng)
            if self.finish:
                self.turn = None
                return events

        waiting = self.playing - self.passed - self.skipped
        if self.cut_waits or not self.rules.owner_may_continue:
            waiting -= {self.owner}
        if not waiting or clears or events & CLEARING:
            self.clear()
            self.turn = self.owner if self.owner in self.playing else self.after(self.owner)[0]
        else:
            self.turn = next(s for s in self.after(seat) if s in waiting)
        return events

    def make(self, play, turn, rng):
        seat, events, fired = self.turn, self.events(play), self.fired(play)
        actions, cut_waits = actions_of(fired), self.makes_cut_wait(play)
        foul = self.is_foul(play) and len(self.hands[seat]) == play.size
        self.after_trick, backed = self.after_trick_with(play), self.backed_after(play)
        self.lock = set() if cut_waits else self.lock | self.new_lock(play)
        self.move(play.cards, seat, self.played)
        self.revolution ^= "revolution" in events
        self.jack_back = backed
        self.rank_lock |= "rank_lock" in events
        self.omen |= "last_revolution" in actions
        self.top, self.owner, self.cut_waits, self.opening_card = play, seat, cut_waits, None
        if not self.rules.pass_locks_out:
            self.passed = set()
        self.act(play, fired, turn, rng)
        may_foul = "go_out" not in actions and seat != self.fell
        foul |= not self.hands[seat] and "foul" in actions and may_foul
        if foul:
            events |= {effect.name for effect in fired}
        return events | self.go_out(seat, foul)

    def move(self, cards, seat, pile):
        for card in cards:
            self.hands[seat].remove(card)
            pile.append(card)

    def act(self, play, fired, turn, rng):
        seat, hand = self.turn, self.hands[self.turn]

        def choice(key, action, among, compulsory):
            fewest, most = (
                min(number_of(action, each, play), len(among)) for each in (compulsory, fired)
            )
            if rng and most:
                turn[key] = " ".join(
                    rng.sample(among, rng.choice([most, rng.randint(fewest, most)]))
                )
            chosen = turn.get(key, "").split()
            assert fewest <= len(chosen) <= most
            return chosen

        if "reverse" in actions_of(fired):
            self.direction *= -1
        others = [s for s in self.after(seat) if s != seat and s not in self.passed]
        self.skipped = set(others[: number_of("skip", fired, play)])
        compulsory = [effect for effect in fired if not effect.optional]
        if given := choice("passed_on", "give", hand, compulsory):
            to_anyone = any(effect.to == "anyone" for effect in fired)
            receivers = self.after(seat)[:-1] if to_anyone else self.after(seat)[:1]
            if rng and to_anyone:
                turn["passed_to"] = rng.choice(receivers)
            assert "passed_to" in turn or len(receivers) == 1
            assert turn.get("passed_to", receivers[0]) in receivers
            self.move(given, seat, self.hands[turn.get("passed_to", receivers[0])])
        self.move(choice("discarded", "discard", hand, compulsory), seat, self.played)
        named = choice("named", "bomb", RANKS[1:-1], fired)
        for each in self.playing:
            self.move([c for c in self.hands[each] if c != JK and c[1] in named], each, self.played)
        if "go_out" in actions_of(fired):
            self.move(list(hand), seat, self.played)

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
        placed = [seat for seat in valid if seat != self.fell]
        first_finish = placed[0] if placed and not self.out else None
        self.playing -= set(emptied)
        self.out += placed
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
        if rules.miyako_ochi and toppler is not None and champion in self.playing - {self.fell}:
            if not rules.miyako_ochi_at_end:
                self.playing.remove(champion)
            self.fell, self.toppled_by = champion, toppler
            events.add("miyako_ochi")
        if len(self.playing) <= 1:
            fallen = [] if self.fell is None else [self.fell]
            self.finish = [*self.out, *(self.playing - {self.fell}), *fallen, *self.fouled[::-1]]
        elif emptied:
            events |= {"clear_on_finish"} if rules.clear_on_finish else set()
            events |= {"foul_clears"} if rules.foul_clears and foul else set()
        return events


def referee(rules, record, last_leader=-1):
    """Assert that a whole recorded game is right, and give the referee at its end."""
    dealt, gave, hands = ([t.split() for t in record[key]] for key in ("dealt", "gave", "hands"))
    exchanged = check_exchange(rules, dealt, gave, record["previous"])
    assert [text(hand) for hand in exchanged] == record["hands"]
    assert record["first"] == leader(rules, hands, record["previous"], last_leader)
    judge = Referee(rules, hands, record["previous"], record["first"])
    for turn in record["turns"]:
        assert turn["seat"] == judge.turn
        assert sorted(turn.get("legal") or judge.legal()) == sorted(judge.legal())
        events = judge.take(turn)
        if turn is record["turns"][0] and is_cataclysm(rules, dealt, record["previous"]):
            events.add("cataclysm")
        assert events == set(turn.get("events", events if "set" not in record else ())), turn
    assert record["finish"] == judge.finish
    assert (record.get("fouled", []), record.get("fell")) == (judge.fouled, judge.fell)
    return judge
