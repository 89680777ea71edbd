"""From a player's description to a table of the engine, or to the reason why there is none."""

import math
import warnings
from itertools import combinations
from typing import Any

import numpy as np

from daifugo.advice.description import (
    check_types,
    is_given,
    read_hand,
    read_numbers,
    require_length,
)
from daifugo.advice.top_play import Aftermath, Trial, aftermath
from daifugo.requests import AdviseRequest
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import events
from daifugo.sim.engine.cards import JOKER, JOKERS, NATURALS, Cards
from daifugo.sim.engine.plays import Play, is_sequence
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.state import DECK_SIZE, FELL, FOULED, GIVE, MAX_PLAYS, PLAY, WENT_OUT
from daifugo.sim.errors import DaifugoWarning, InputError, shortened, whole_number
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, play_text, size_of
from daifugo.sim.records.typed_cards import (
    cards_with_suits,
    matching_plays,
    read_cards,
    read_suits,
    which_reading,
)
from daifugo.sim.rules.options import Rules
from daifugo.strategies.search import positions
from daifugo.strategies.search.positions import Snapshot

MAX_GIFTS = 2000
_NEED_A_TOP_PLAY = ("by", "passed", "lock", "rank_lock", "jack_back")


class DescribedPosition:
    """A snapshot of the position, and the player's `choices`: the legal plays, or the gifts."""

    def __init__(self, rules: Rules, described: AdviseRequest) -> None:
        self._rules, self._described = rules, described
        self.snapshots = allocate(Snapshot)
        self._snapshot, self._table = self.snapshots[0], self.snapshots[0].state.table
        write_rulebook(self._table.rules, rules)
        self._deck, self._triggers = int(self._table.rules.deck), self._table.rules.triggers
        self._dealt = size_of(self._deck) - rules.blind_cards
        check_types(described)

        self._hand = self._snapshot.state.hands[0] = read_hand(described, self._deck)
        left = read_numbers("left", described.left, 0, DECK_SIZE)
        require_length("left", left, rules.players - 1, rules.players)
        self._counts = [size_of(self._hand), *left]
        self._passed = read_numbers("passed", described.passed, 1, rules.players - 1)
        self._previous = self._read_previous()
        self.owed: Cards = 0  # The cards that the rules put in every gift.
        self.choices = self._set_up_exchange() if described.exchange else self._set_up_turn()

        suits_matter = rules.sequences or rules.suit_lock != "off"
        if suits_matter and self._hand & NATURALS != cards_with_suits(described.hand):
            note = tr(
                "Suits matter under these rules, and the hand is taken to be {hand}.",
                hand=cards_text(self._hand),
            )
            warnings.warn(note, DaifugoWarning, stacklevel=1)

    def _read_previous(self) -> list[int]:
        players = self._rules.players
        previous = read_numbers("previous", self._described.previous, 1, players)
        if previous and sorted(previous) != list(range(1, players + 1)):
            raise InputError(
                tr(
                    "previous must give each place from 1 to {players} to one seat.",
                    players=players,
                )
            )
        self._table.previous[: len(previous)] = previous
        self._table.game = 2 if previous else 1
        return previous

    def _exchange_size(self) -> int:
        """How many cards the player swaps. Their gift and the cards that they got are read too."""
        if not self._previous:
            raise InputError(tr("An exchange needs previous: everyone's place in the last game."))
        place, players = self._previous[0], self._rules.players
        pair = min(place, players + 1 - place) - 1
        number = int(self._table.rules.exchange[pair]) if pair < players // 2 else 0
        gave = self._snapshot.gave = read_cards(self._described.gave, self._deck - self._hand)
        got = self._snapshot.got = read_cards(self._described.got, self._deck)
        if {size_of(gave), size_of(got)} - {0, number}:
            raise InputError(
                tr("From place {place}, gave and got are {n} cards each.", place=place, n=number)
            )
        return number

    def _set_up_exchange(self) -> list[Cards]:
        for name in (*_NEED_A_TOP_PLAY, "top", "played", "revolution", "places", "gave"):
            if is_given(self._described, name):
                raise InputError(tr("The exchange comes first, so it has no {name}.", name=name))
        number, place, players = self._exchange_size(), self._previous[0], self._rules.players
        if number == 0 or place > players // 2:
            raise InputError(tr("From place {place}, you choose no gift.", place=place))
        # The sizes are checked as they were dealt. Under tribute_first, the hand has the tribute.
        tribute = number if self._rules.exchange_order == "tribute_first" else 0
        counts = [self._counts[0] - tribute, *self._counts[1:]]
        if sum(counts) == self._dealt - tribute:
            counts[self._previous.index(players + 1 - place)] += tribute
        if sum(counts) != self._dealt or max(counts) - min(counts) > 1:
            raise InputError(
                tr(
                    "No deal of {dealt} cards gives hands of {sizes}, when you hold {tribute} "
                    "cards of tribute.",
                    dealt=self._dealt,
                    sizes=self._counts,
                    tribute=tribute,
                )
            )
        positions.begin(self.snapshots, False)
        self._snapshot.asked, self._table.counts[:players] = GIVE, counts
        self._snapshot.got *= bool(tribute)

        self.owed, offered = positions.gift_choice(self.snapshots, number)
        cards = [1 << bit for bit in range(JOKER.bit_length()) if (offered & NATURALS) >> bit & 1]
        cards += [JOKER] * (offered // JOKER)
        to_choose = number - size_of(self.owed)
        if math.comb(len(cards), to_choose) > MAX_GIFTS:
            raise InputError(tr("There are over {limit:,} gifts to choose from.", limit=MAX_GIFTS))
        return list(dict.fromkeys(map(sum, combinations(cards, to_choose))))

    def _set_up_turn(self) -> list[Play]:
        described, table = self._described, self._table
        if described.gave or described.got:
            self._exchange_size()
        positions.begin(self.snapshots, sum(self._counts) == self._dealt and not described.top)
        self._snapshot.asked, table.counts[: len(self._counts)] = PLAY, self._counts
        self._check_rules_allow()
        table.revolution = bool(described.revolution)
        self._take_places()
        top = self._read_top() if described.top else 0
        self._take_played(top & (NATURALS | JOKERS))
        if top:
            self._lay_top(top)
        self._check_hand_sizes(top)
        return self._plays_of(self._hand)

    def _plays_of(self, cards: Cards) -> list[Play]:
        plays: Any = np.empty(MAX_PLAYS, np.int64)
        return list(plays[: positions.plays_of(self.snapshots, cards, plays)].tolist())

    def _check_rules_allow(self) -> None:
        rules, triggers = self._rules, self._triggers
        allowed = {
            "revolution": rules.revolution or triggers.revolution or triggers.last_revolution,
            "jack_back": triggers.back,
            "lock": rules.suit_lock != "off" or rules.strict_lock,
            "rank_lock": rules.rank_lock or rules.strict_lock,
        }
        for name, is_allowed in allowed.items():
            if is_given(self._described, name) and not is_allowed:
                raise InputError(tr("These rules have no {name}.", name=name))
        for name in _NEED_A_TOP_PLAY:
            if is_given(self._described, name) and not self._described.top:
                raise InputError(tr("{name} needs top: a clear table has none.", name=name))

    def _take_places(self) -> None:
        """Those with no cards have left the game. A champion who did not finish first has fallen."""
        table, players, champion = self._table, self._rules.players, int(self._table.champion)
        empty = [seat for seat in range(players) if self._counts[seat] == 0]
        places = [0, *read_numbers("places", self._described.places, 0, players)]
        if len(places) > 1:
            require_length("places", places[1:], players - 1, players)
        else:
            in_order = sorted(empty, key=lambda seat: seat != champion)
            places = [in_order.index(seat) + 1 if seat in empty else 0 for seat in range(players)]

        # Finishes take the places from the top, and fouls take them from the bottom.
        taken, free = [p for p in places if p], sorted(set(range(1, players + 1)) - set(places))
        someone_won, someone_fouled = free[0] > 1, free[-1] < players
        topples = someone_won or (someone_fouled and self._rules.miyako_ochi_on_foul)
        fell = self._rules.miyako_ochi and self._previous and topples and not places[champion]
        gone = {seat for seat in range(players) if places[seat]}
        placed_as_emptied = gone <= set(empty) <= gone | ({champion} if fell else set())
        has_gap = free[-1] - free[0] >= len(free)
        if len(set(taken)) < len(taken) or has_gap or not placed_as_emptied:
            raise InputError(
                tr(
                    "places cannot be {places}. Each player with no cards has a place of their "
                    "own: the best that was free, or the worst after a foul.",
                    places=places[1:],
                )
            )
        table.places[:players] = places
        table.best_free_place, table.worst_free_place = free[0], free[-1]
        for seat in gone:
            table.finishes[seat] = WENT_OUT if places[seat] < free[0] else FOULED
        if fell:
            if champion == 0:
                raise InputError(tr("You won the last game, so you fell when another finished."))
            table.toppled_by = places.index(1 if someone_won else players)
            table.finishes[champion] = FELL
            if not (self._rules.miyako_ochi_at_end and self._counts[champion]):
                gone.add(champion)
        if len(gone) == players - 1:
            raise InputError(tr("The game is over."))
        table.playing -= sum(1 << seat for seat in gone)

    def _read_top(self) -> Play:
        text, free = self._described.top or "", self._deck - self._hand
        read_cards(text, free)  # This says so if the hand leaves too few of a card.
        # What a joker stands for in a sequence can depend on the order when it was played.
        is_reversed = bool(self._described.revolution) != bool(self._described.jack_back)
        in_this_order = self._readings(text, free, is_reversed)
        in_the_other = self._readings(text, free, not is_reversed)
        plays = in_this_order or in_the_other
        differ = in_the_other and set(in_the_other) != set(plays)
        if differ and any(map(self._changes_order, plays + in_the_other)):
            raise InputError(which_reading(text, dict.fromkeys(plays + in_the_other)))
        if not plays:
            raise InputError(tr("{top} is no play under these rules.", top=shortened(text)))
        top = min(plays, key=lambda play: size_of(play & cards_with_suits(self._described.played)))
        # Where the text leaves out the suits, it does not matter which one a joker has.
        has_suits = top & NATURALS == cards_with_suits(text)
        rivals = [play for play in plays if (play ^ top) & (NATURALS | JOKERS) == 0]
        if not has_suits:
            rivals = [play for play in rivals if is_sequence(play) and is_sequence(top)]
        if len(rivals) > 1:
            raise InputError(which_reading(text, rivals))
        return top

    def _readings(self, text: str, cards: Cards, is_reversed: bool) -> list[Play]:
        revolution, self._table.revolution = int(self._table.revolution), is_reversed
        plays = matching_plays(text, self._plays_of(cards))
        self._table.revolution = revolution
        return plays

    def _changes_order(self, play: Play) -> bool:
        set_off = positions.events_of_lead(self.snapshots, play)
        return bool(set_off & self._table.rules.order_events)

    def _take_played(self, top: Cards) -> None:
        """`played` may name cards of the top play again, if they can be no others."""
        text, free = self._described.played, self._deck - self._hand
        try:
            played = top + read_cards(text, free - top)
        except InputError:
            played = read_cards(text, free)
            played = ((played | top) & NATURALS) + max(played & JOKERS, top & JOKERS)
        held = sum(self._counts)
        if held + size_of(played) > self._dealt:
            raise InputError(
                tr(
                    "{held} cards in hands and {played} played are more than the {dealt} dealt.",
                    held=held,
                    played=size_of(played),
                    dealt=self._dealt,
                )
            )
        if size_of((free - played) & NATURALS) < self._rules.blind_cards:
            raise InputError(tr("Too many cards are named: the blind cards are never jokers."))
        self._table.played = played

    def _lay_top(self, top: Play) -> None:
        described, table, players = self._described, self._table, self._rules.players
        if self._makes_revolution(top):
            table.revolution = self._revolution_after(top)
        table.jack_back = self._back_after(top)
        listed = sum(1 << seat for seat in set(self._passed)) & int(table.playing)
        out_of_trick = listed if self._rules.pass_locks_out else 0
        owner, after = self._owner(top, out_of_trick)

        # Those between the owner and the player were skipped, or had their turn and did not follow.
        between = sum(1 << seat for seat in range(owner + 1, players))
        passing = between & int(table.playing) & ~after.skipped
        # An effect that needs an equal play under it may have skipped more than a lead does.
        unexplained = passing & ~listed and not self._triggers.equal_only & self._triggers.skip
        if after.turned_play_round and owner and unexplained:
            raise InputError(
                tr(
                    "{top} reversed the direction of play. Count the players in the direction that "
                    "it goes now, and name in passed all who have passed on it.",
                    top=play_text(top),
                )
            )
        table.top, table.owner = top, owner
        table.passed, table.waiting = out_of_trick | passing, after.waiting & ~passing
        table.lock, table.rank_lock = self._locked_suits(top), bool(described.rank_lock)
        table.jack_back, table.blocked_events = after.jack_back, after.blocked_events
        table.short_revolution, table.short_reverse = after.short_revolution, after.short_reverse
        if table.jack_back:
            table.blocked_events |= self._triggers.only_back
        entry, table.history_size = table.history[0], 1
        entry.play, entry.seat, entry.passes = top, owner, passing
        entry.events = after.events | (events.LOCK if table.lock else 0)
        positions.set_top_play(self.snapshots, after.events)

    def _back_after(self, top: Play) -> bool:
        """Where a second back undoes the first, a top play that has one may be either."""
        given = self._described.jack_back
        backs = positions.events_of_lead(self.snapshots, top) & self._triggers.back
        if backs and self._rules.jack_back_toggles and given is None:
            raise InputError(
                tr(
                    "{top} began a back or undid one. Say which, with --jack-back or "
                    "--no-jack-back (in Python, jack_back=True or False).",
                    top=play_text(top),
                )
            )
        return bool(given)

    def _makes_revolution(self, play: Play) -> bool:
        return bool(positions.events_of_lead(self.snapshots, play) & events.REVOLUTION)

    def _revolution_after(self, top: Play) -> bool:
        """A play that makes a revolution also undoes one, so it matters what came before it."""
        given = self._described.revolution
        if given or positions.events_of_lead(self.snapshots, top) & events.CLEAR:
            return bool(given)  # A top play that clears the table is refused either way.
        if not self._may_have_revolted_before(top):
            if given is not None:
                raise InputError(
                    tr(
                        "{top} made a revolution: there can have been none for it to undo.",
                        top=play_text(top),
                    )
                )
            return True
        if given is None:
            raise InputError(
                tr(
                    "{top} made a revolution or undid one. Say which order is in force now, with "
                    "--revolution or --no-revolution (in Python, revolution=True or False).",
                    top=play_text(top),
                )
            )
        return False

    def _may_have_revolted_before(self, top: Play) -> bool:
        triggers, top_cards = self._triggers, top & (NATURALS | JOKERS)
        gone = self._dealt - sum(self._counts) - size_of(top)
        if gone and triggers.equal_only & (triggers.revolution | triggers.last_revolution):
            return True  # Such an effect needs a play under it, and so no lead would show it.
        named = int(self._table.played) - top_cards
        cards = named if size_of(named) == gone else self._deck - self._hand - top_cards
        plays = [play for play in self._plays_of(cards) if size_of(play) <= gone]
        return any(map(self._makes_revolution, plays))

    def _owner(self, top: Play, out_of_trick: int) -> tuple[int, Aftermath]:
        """Who made the top play. Unless that is given, it is the nearest player who can have."""
        table, players = self._table, self._rules.players
        if self._described.by is None:
            seats = [seat for seat in range(players - 1, 0, -1) if seat not in self._passed]
            playing = [seat for seat in seats if (table.playing >> seat) & 1]
            owners = playing + [seat for seat in seats if table.places[seat]] or [0]
        else:
            owners = [whole_number("by", self._described.by, 0, players - 1)]
        if owners[0] in self._passed and self._rules.pass_locks_out:
            raise InputError(
                tr("Player {n} cannot have both passed and made the top play.", n=owners[0])
            )
        if owners[0] == 0 and not self._rules.owner_may_continue:
            raise InputError(tr("When all pass on your play, the table clears. Leave top out."))
        refusals = []
        for trial in (trial for owner in owners for trial in self._trials(owner, out_of_trick)):
            try:
                after = aftermath(self.snapshots, top, trial)
            except InputError as refusal:
                refusals.append(refusal)
                continue
            passed_on_it = out_of_trick - trial.passed
            if not passed_on_it & ~after.waiting:
                return trial.owner, after
        raise refusals[0]

    def _trials(self, owner: int, out_of_trick: int) -> list[Trial]:
        """The ways in which `owner` may have made the top play, the plainest first.

        A description does not say who passed on that play and who before it, nor what lies under
        it. Those matter only to a skip and to `passes_to_clear`. Under the latter, as many as can
        be are taken to have passed on it.
        """
        counts_passes = self._rules.passes_to_clear > 0
        between = out_of_trick & -(2 << owner)
        subsets = [seats for seats in range(between + 1) if seats & between == seats]
        equal_skips = counts_passes and self._triggers.equal_only & self._triggers.skip
        return [
            Trial(owner, out_of_trick - passed_on_it, on_an_equal)
            for on_an_equal in ((False, True) if equal_skips else (False,))
            for passed_on_it in sorted(subsets, key=int.bit_count, reverse=counts_passes)
        ]

    def _locked_suits(self, top: Play) -> int:
        lock, on_show = self._described.lock, (top >> 56) & 0b1111
        # A joker that declares no suit may be standing in for a locked one.
        most_suits = 1 if is_sequence(top) else min(size_of(top), self._rules.suits)
        unshown = most_suits - on_show.bit_count()
        if not lock:
            return 0
        if lock == "top" or not isinstance(lock, str):
            if not (on_show and unshown):  # No lock bears on what beats jokers alone.
                return on_show
            if most_suits == self._rules.suits:
                return int(self._table.rules.all_suits)
            raise InputError(
                tr("{top} has a joker, so name the locked suits in lock.", top=play_text(top))
            )
        suits = read_suits(lock)
        is_partial = suits and on_show & ~suits
        too_many = (suits & ~on_show).bit_count() > unshown
        if too_many or (is_partial and self._rules.suit_lock != "partial"):
            raise InputError(
                tr("{top} cannot be locked to {suits}.", top=play_text(top), suits=shortened(lock))
            )
        return suits

    def _check_hand_sizes(self, top: Play) -> None:
        if self._triggers.give:  # Cards that are passed on can make a hand of any size.
            return
        largest = math.ceil(self._dealt / self._rules.players)
        for seat, held in enumerate(self._counts):
            if (cards := held + (size_of(top) if seat == self._table.owner else 0)) > largest:
                raise InputError(
                    tr(
                        "Player {n} would have held {cards} cards, but no deal gives over {largest}. "
                        "You are player 0.",
                        n=seat,
                        cards=cards,
                        largest=largest,
                    )
                )
