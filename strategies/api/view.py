"""What a strategy sees. Each member is written once, and works in jitted code and plain Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from daifugo.sim.compiler.handles import Handle, handle_at, handle_type
from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import trailing_zeros
from daifugo.sim.compiler.records import Array, array_at, pointer_to
from daifugo.sim.engine import actions, asking, effects, events, groups, movegen, streams, turn
from daifugo.sim.engine.cards import (
    NO_RANK,
    THREE,
    TWO,
    Cards,
    common,
    count,
    naturals,
    of_rank,
    without,
)
from daifugo.sim.engine.plays import PASS, Play, cards_of, is_sequence, rank_of
from daifugo.sim.engine.state import (
    NOBODY,
    HistoryEntry,
    Player,
    Table,
    has_fallen,
    is_reversed,
    table_at,
)
from daifugo.sim.language import translatable
from daifugo.sim.rules.effects import MAX_GROUP
from daifugo.strategies.api.rules_view import read_only

# A view is the address of its Player record, which `player_of(view)` gives.
player_of: Any = pointer_to(Player)

# Jitted code raises these in English. They are translated where they are caught.
_NO_SUCH_SEAT = translatable("there is no such seat")
_NO_SUCH_PLAY = translatable("there is no such play in the history")
_BAD_LIMIT = translatable("random_below needs a limit from 1 to 2**31")


@jit
def table_of(view: "View") -> Table:
    return table_at(player_of(view).table)


@jit
def _checked_seat(view: "View", seat: int) -> int:
    if not 0 <= seat < table_of(view).rules.players:
        raise IndexError(_NO_SUCH_SEAT)
    # The mask changes no valid seat. It tells the compiler that the index is not negative.
    return seat & 7


@jit
def history_entry(view: "View", n: int) -> HistoryEntry:
    if not 0 <= n < table_of(view).history_size:
        raise IndexError(_NO_SUCH_PLAY)
    return table_of(view).history[n]


@jit
def events_set_off(view: "View", play: Play) -> int:
    """All the events of a legal play at once, which is quicker than asking several `would_`s."""
    return 0 if play == PASS else effects.events_of(table_of(view), play)


@jit
def _events(view: "View", play: Play) -> int:
    return effects.events_but_locks(table_of(view), play)


@jit
def _times(view: "View", play: Play, with_action: int) -> int:
    """The number that the play gives an action. `with_action` is the effects that have it."""
    if with_action == 0 or play == PASS:
        return 0
    return actions.times_of(table_of(view).rules.triggers, play, _events(view, play) & with_action)


class View(Handle):
    """A game as one player knows it. The engine hands it to a strategy with each question."""

    # These members are known to this player alone.

    @property
    def seat(self) -> int:
        """This player's seat."""
        return int(player_of(self).seat)

    @property
    def hand(self) -> Cards:
        """The cards that this player holds."""
        return int(player_of(self).hand)

    @property
    def gave(self) -> Cards:
        """The cards that this player gave in the exchange."""
        return int(player_of(self).gave)

    @property
    def got(self) -> Cards:
        """The cards that this player got in the exchange."""
        return int(player_of(self).got)

    @property
    def passed_on(self) -> Cards:
        """Every card that this player has passed on by 7渡し in this game."""
        return int(player_of(self).passed_on)

    @property
    def received(self) -> Cards:
        """Every card that this player has been passed by 7渡し in this game."""
        return int(player_of(self).received)

    @property
    def fewest_cards(self) -> int:
        """While it is asked for cards, the fewest that will do. Only `optional` makes that fewer."""
        return int(player_of(self).fewest)

    @property
    def unseen(self) -> Cards:
        """Every card not yet played and not in this hand: the other hands and the blind cards."""
        return without(table_of(self).rules.deck - table_of(self).played, self.hand)

    @property
    def memory(self) -> Array[int]:
        """As many integers as the strategy asked for, to use freely. Zeroed before each game."""
        return array_at(player_of(self).memory, player_of(self).memory_size, np.int64)

    # These members are known to every player.

    @property
    def rules(self) -> Any:
        """The options by name. A choice, such as suit_lock, is its value's position: `off` is 0."""
        return read_only(table_of(self).rules)

    @property
    def game(self) -> int:
        """This game's number in its set, from 1."""
        return table_of(self).game

    @property
    def leading(self) -> bool:
        """Whether the table is clear."""
        return table_of(self).top == 0

    @property
    def top(self) -> Play:
        """The play to beat, or PASS when the table is clear."""
        return table_of(self).top if table_of(self).top else PASS

    @property
    def owner(self) -> int:
        """The seat that made the latest play, or NOBODY."""
        return table_of(self).owner

    @property
    def champion(self) -> int:
        """The seat that won the game before, or NOBODY."""
        return table_of(self).champion

    @property
    def revolution(self) -> bool:
        """Whether a revolution holds."""
        return table_of(self).revolution != 0

    @property
    def reversed(self) -> bool:
        """Whether 3 is now the strongest rank, by a revolution or a jack-back."""
        return is_reversed(table_of(self))

    @property
    def cards_may_move(self) -> bool:
        """Whether these rules let a player give cards to another during a game, as 7渡し does."""
        return table_of(self).rules.triggers.give != 0

    @property
    def may_go_out_early(self) -> bool:
        """Whether these rules let some play discard the rest of a hand, as ラッキーセブン does."""
        return table_of(self).rules.triggers.go_out != 0

    @property
    def counter_card(self) -> Cards:
        """The card that now beats a lone joker, or 0 if none does."""
        return movegen.counter_card(table_of(self))

    @property
    def played(self) -> Cards:
        """Every card that has been put down face up in this game."""
        return table_of(self).played

    @property
    def backwards(self) -> bool:
        """Whether play goes down the seats, after 9リバース."""
        return table_of(self).backwards != 0

    @property
    def rank_locked(self) -> bool:
        """Whether 数縛り holds."""
        return table_of(self).rank_lock != 0

    @property
    def locked(self) -> bool:
        """Whether a suit lock holds."""
        return table_of(self).lock != 0

    def is_locked(self, suit: int) -> bool:
        """Whether this is one of the suits that a lock has fixed."""
        # A shift by 64 or more is undefined in machine code, so the suit is masked.
        return ((table_of(self).lock >> (suit & 63)) & 1) == 1

    def cards_left(self, seat: int) -> int:
        """How many cards a seat holds."""
        return table_of(self).counts[_checked_seat(self, seat)]

    def is_playing(self, seat: int) -> bool:
        """Whether a seat is still in the game."""
        return ((table_of(self).playing >> _checked_seat(self, seat)) & 1) == 1

    def has_fallen(self, seat: int) -> bool:
        """Whether a seat is a beaten champion, who may be playing on under miyako_ochi_at_end."""
        return has_fallen(table_of(self), _checked_seat(self, seat))

    def has_passed(self, seat: int) -> bool:
        """Whether a seat's pass still stands."""
        return ((table_of(self).passed >> _checked_seat(self, seat)) & 1) == 1

    def previous_place(self, seat: int) -> int:
        """A seat's place in the game before, or 0 in a set's first game."""
        return table_of(self).previous[_checked_seat(self, seat)]

    def place(self, seat: int) -> int:
        """The place that a seat has gone out in, or 0."""
        return table_of(self).places[_checked_seat(self, seat)]

    def score(self, seat: int) -> int:
        """A seat's points from the earlier games of this set."""
        return table_of(self).scores[_checked_seat(self, seat)]

    # The turns so far.

    @property
    def plays_made(self) -> int:
        """How many plays, passes aside, have been made in this game."""
        return table_of(self).history_size

    def past_play(self, n: int) -> Play:
        """The n-th of those plays, from 0."""
        return history_entry(self, n).play

    def past_seat(self, n: int) -> int:
        """The seat that made the n-th play."""
        return history_entry(self, n).seat

    def past_lead(self, n: int) -> bool:
        """Whether the n-th play was made on a clear table."""
        return (history_entry(self, n).events & events.LEAD) != 0

    def past_pass(self, n: int, seat: int) -> bool:
        """Whether a seat passed on the n-th play. Nobody can tell whether it had to."""
        return ((history_entry(self, n).passes >> _checked_seat(self, seat)) & 1) == 1

    def past_discard(self, n: int) -> Cards:
        """The cards that went with the n-th play by 10捨て."""
        return history_entry(self, n).discarded

    def past_receiver(self, n: int) -> int:
        """The seat that got cards with the n-th play by 7渡し, or NOBODY."""
        passed_to = history_entry(self, n).passed_to
        return trailing_zeros(passed_to) if passed_to else NOBODY

    def past_named(self, n: int, rank: int) -> bool:
        """Whether the n-th play named this rank for Qボンバー."""
        named = history_entry(self, n).named
        # The named ranks are packed in four bits each.
        while named and (named & 0b1111) != rank:
            named >>= 4
        return named != 0

    # Choosing a play.

    def legal_plays(self) -> Array[Play]:
        """Every legal play, with PASS last if it is one. The next call reuses the array."""
        return self.legal_plays_of(self.hand)

    def legal_plays_of(self, cards: Cards) -> Array[Play]:
        """The legal plays that use only these cards of the hand. The next call reuses the array."""
        plays: Array[Play] = player_of(self).plays
        return plays[: movegen.list_plays(table_of(self), common(self.hand, cards), plays)]

    def is_legal(self, play: Play) -> bool:
        """Whether this player may make the play now."""
        return movegen.is_legal(table_of(self), self.hand, play)

    def group(self, cards: Cards) -> Play:
        """The play of these cards: some of one rank, with any jokers, or jokers alone."""
        return groups.group_of(table_of(self), cards)

    @property
    def beaters(self) -> Cards:
        """The natural cards in hand whose rank and suit let them follow in a group of the top's size."""
        table = table_of(self)
        takes_plain_group = (not is_sequence(table.top)) & (
            table.requirement.size == count(table.top)
        )
        return naturals(self.hand & table.requirement.beaters) * takes_plain_group

    def strength(self, play: Play) -> int:
        """A play's weakest rank in the current order: 1 to 13, and 15 for jokers alone."""
        if rank_of(play) == NO_RANK:
            return 15
        if self.reversed:
            return TWO + 1 - rank_of(play) - (count(play) - 1 if is_sequence(play) else 0)
        return rank_of(play) - THREE + 1

    def weakest(self, cards: Cards) -> Cards:
        """All those of the natural `cards` that have the weakest rank in the current order."""
        held = naturals(cards)
        return of_rank(held, asking.weakest_rank(table_of(self), held))

    def would_clear(self, play: Play) -> bool:
        """Whether a legal play would clear the table at once, as an eight-cut does."""
        return play != PASS and (_events(self, play) & events.CLEAR) != 0

    def would_lock(self, play: Play) -> bool:
        """Whether a legal play would start a lock."""
        return (events_set_off(self, play) & events.LOCK) != 0

    def would_revolt(self, play: Play) -> bool:
        """Whether a legal play would make a revolution, or undo one."""
        return play != PASS and (_events(self, play) & events.REVOLUTION) != 0

    def reversed_after(self, play: Play) -> bool:
        """Whether 3 would be the strongest rank while a legal play lay on the table."""
        return effects.reversed_after(table_of(self), _events(self, play) if play != PASS else 0)

    def would_reverse(self, play: Play) -> bool:
        """Whether a legal play would reverse the direction of play, as 9リバース does."""
        return play != PASS and (_events(self, play) & table_of(self).rules.triggers.reverse) != 0

    def would_skip(self, play: Play) -> int:
        """How many players a legal play would skip, if so many are still to answer."""
        return _times(self, play, table_of(self).rules.triggers.skip)

    def would_give(self, play: Play) -> int:
        """How many cards a legal play would let this player give away, if it still has so many."""
        return _times(self, play, table_of(self).rules.triggers.give)

    def would_discard(self, play: Play) -> int:
        """How many cards a legal play would let this player discard, if it still has so many."""
        return _times(self, play, table_of(self).rules.triggers.discard)

    def would_bomb(self, play: Play) -> int:
        """How many ranks a legal play would let this player name, for everyone to discard."""
        return _times(self, play, table_of(self).rules.triggers.bomb)

    def would_go_out(self, play: Play) -> bool:
        """Whether a legal play would empty this hand, with all that it gives or discards."""
        triggers = table_of(self).rules.triggers
        if cards_of(play) == self.hand:
            return True
        if play == PASS or (triggers.go_out | triggers.give | triggers.discard) == 0:
            return False
        shed = count(play) + self.would_give(play) + self.would_discard(play)
        return shed >= count(self.hand) or (_events(self, play) & triggers.go_out) != 0

    def would_foul_out(self, play: Play) -> bool:
        """Whether a legal play would empty this hand in that way, and be a foul."""
        if cards_of(play) == self.hand:
            return self.would_foul(play)
        return (
            table_of(self).rules.triggers.foul != 0
            and self.would_go_out(play)
            and effects.is_declared_foul(table_of(self), _events(self, play))
        )

    def group_actions(self, rank: int, size: int) -> int:
        """The actions that a group of this rank and size has, as a lead with as few jokers as can be.

        Each action is the bit at its position in `daifugo.strategies.ACTIONS`.
        """
        if not (THREE <= rank <= TWO and 1 <= size <= MAX_GROUP):
            return 0
        return effects.group_actions(table_of(self), rank, size)

    def would_foul(self, play: Play) -> bool:
        """Whether the play would be a foul if it were this player's last, now."""
        table = table_of(self)
        return play != PASS and effects.is_foul(table, play, effects.events_of(table, play))

    def could_beat(self, cards: Cards, play: Play) -> bool:
        """Whether one hand of all `cards` could follow a legal play. If `unseen` cannot, nobody can."""
        return play != PASS and turn.could_be_followed(
            table_of(self), play, cards, player_of(self).spare_requirement
        )

    def foul_cards(self, cards: Cards) -> Cards:
        """Those of `cards` that could not be led, a rank at a time, as a valid last play."""
        return effects.foul_cards(table_of(self), cards)

    # This player's own random stream.

    def random_below(self, limit: int) -> int:
        """A uniform integer from 0 to `limit` - 1."""
        if not 0 < limit <= 1 << 31:
            raise ValueError(_BAD_LIMIT)
        return streams.draw_below(player_of(self).stream, limit)

    def random_fraction(self) -> float:
        """A uniform number from 0 up to, but not including, 1."""
        return streams.draw_fraction(player_of(self).stream)

    def random_cards(self, cards: Cards, number: int) -> Cards:
        """That many of `cards`, uniformly, or all if there are fewer."""
        return streams.draw_cards(player_of(self).stream, cards, min(number, count(cards)))

    def random_play(self) -> Play:
        """A uniform choice from `legal_plays()`, but faster. It reuses the same array."""
        return movegen.draw_play(table_of(self), player_of(self))


VIEW = handle_type(View)
view_at: Callable[[int], View] = handle_at(VIEW)
