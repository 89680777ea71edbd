"""A view tells the truth, and nothing that its player cannot know."""

import random
import re

import numpy as np
import pytest
from hypothesis import assume, given, settings

import daifugo
import reference
from daifugo import strategies as kit
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.state import Player
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import parse_play, parse_ranks
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import PASS, View, cards_text, parse_cards, play_text, strategy
from daifugo.strategies.api import contract
from helpers import decision, reference_pages, seeds

ADDRESSES = {"table", "answers", "callback", "memory", "stop"}


def views(rules, hands, watcher, history, turns):
    """Every byte that `watcher` can reach each time it is asked, as the same plays are made."""
    seen = []

    @strategy(jit=False)
    def repeat(view):
        if view.seat == watcher:
            player = seating.players[watcher]
            own = [
                np.asarray(player[f]).tobytes() for f in Player.__annotations__.keys() - ADDRESSES
            ]
            seen.append((seating.session.state.table.tobytes(), own))
        return history.get((view.plays_made, view.seat, view.leading), PASS)

    seating = Seating(rules, [repeat] * rules.players)
    seating.session.state.hands[: rules.players] = [parse_cards(" ".join(h)) for h in hands]
    entry_points.begin(seating.sessions, seating.players, False, 0)
    table = seating.session.state.table
    while sum(1 + int(e.passes).bit_count() for e in table.history[: table.history_size]) < turns:
        assert entry_points.try_turn(seating.sessions, entry_points.ask(seating.sessions), True)
    return seen


@settings(max_examples=60)
@given(seeds)
def test_shuffling_the_hidden_cards_changes_no_view(seed):
    rng = random.Random(seed)
    # These would need the same choices, which cards that were shuffled away cannot repeat.
    rules = contract.without_revealing_effects(random_rules(rng))
    # This would show whether the leader, who is chosen here and not by the rules, holds the card.
    rules = rules.model_copy(update={"opening_card_required": False})
    game = daifugo.Game(rules, seed=seed, first=0)
    hands, history, turns = [hand.split() for hand in game.hands], {}, 0
    stop = rng.randint(5, 40)
    while not game.over and (turns < stop or game.legal() == ["pass"]):
        seat, play = game.turn, rng.choice(game.legal())
        if play != "pass":
            history[len(history), seat, game.top is None] = parse_play(play)
        game.play(play)
        turns += 1

    watcher, left = rng.randrange(rules.players), [hand.split() for hand in game.hands]
    blind = [c for c in reference.deck(rules) if c != "JK" and not any(c in h for h in hands)]
    hidden = [*blind, *(card for seat, h in enumerate(left) if seat != watcher for card in h)]
    rng.shuffle(hidden)
    shuffled = [list(hand) for hand in hands]
    for seat in set(range(rules.players)) - {watcher}:
        for card in left[seat]:
            shuffled[seat].remove(card)
        shuffled[seat] += [hidden.pop() for _ in left[seat]]

    assert views(rules, hands, watcher, history, turns) == views(
        rules, shuffled, watcher, history, turns
    )


@pytest.mark.parametrize("order", ["simultaneous", "tribute_first"])
def test_the_richer_player_sees_the_tribute_only_when_it_comes_first(order):
    seen = set()

    @strategy(jit=False)
    def player(view):
        return view.random_play()

    @player.give
    def _(view, offered, number):
        seen.add((kit.count(view.got) / number, kit.count(offered) - kit.count(view.got)))
        return kit.lowest_cards(offered, number)

    daifugo.simulate("federation", player, games=20, options={"exchange_order": order}, seed=1)
    assert seen == {(order == "tribute_first", 13)}


def snapshot(view):
    seats, plays = range(view.rules.players), range(view.plays_made)
    legal = view.legal_plays().tolist()
    return {
        "where": (view.game, view.seat, view.champion),
        "cards": [cards_text(c) for c in (view.hand, view.gave, view.played, view.unseen)],
        "table": (play_text(view.top), view.leading, view.revolution, view.reversed),
        "local": (view.backwards, view.rank_locked),
        "lock": {name for suit, name in enumerate("SHDC") if view.is_locked(suit)},
        "seats": [
            (view.cards_left(s), view.is_playing(s), view.has_passed(s), view.previous_place(s))
            for s in seats
        ],
        "history": [
            (view.past_seat(n), play_text(view.past_play(n)), view.past_lead(n)) for n in plays
        ],
        "choices": [
            (cards_text(view.past_discard(n)), {r for r in range(3, 16) if view.past_named(n, r)})
            for n in plays
        ],
        "passes": sum(view.past_pass(n, seat) for n in plays for seat in seats),
        "plays": {
            play_text(p): (
                view.would_foul(p),
                view.would_lock(p),
                view.would_revolt(p),
                view.would_clear(p),
            )
            for p in legal
            if p != PASS
        },
    }


def expected(judge, record, taken):
    seat, previous = judge.turn, record["previous"] or [0] * judge.rules.players
    unseen = reference.deck(judge.rules)
    for card in judge.played + judge.hands[seat]:
        unseen.remove(card)
    cards = (judge.hands[seat], record["gave"][seat].split(), judge.played, unseen)
    plays = [turn for turn in taken if turn["play"] != "pass"]
    return {
        "where": (record["game"], seat, previous.index(1) if 1 in previous else kit.NOBODY),
        "cards": list(map(reference.text, cards)),
        "table": (str(judge.top or "pass"), not judge.top, judge.revolution, judge.reverse),
        "local": (judge.direction < 0, judge.rank_lock),
        "lock": judge.lock,
        "seats": [
            (len(hand), s in judge.playing, s in judge.passed, previous[s])
            for s, hand in enumerate(judge.hands)
        ],
        "history": [(t["seat"], t["play"], "lead" in t.get("events", ())) for t in plays],
        "choices": [(t.get("discarded", ""), set(parse_ranks(t.get("named", "")))) for t in plays],
        "passes": len(taken) - len(plays),
        "plays": {
            text: (judge.is_foul(p), "lock" in judge.events(p), judge.revolts(p), judge.clears(p))
            for text, p in judge.legal().items()
            if p
        },
    }


@settings(max_examples=15)
@given(seeds)
def test_a_view_agrees_with_the_reference(seed):
    rules, seen = random_rules(random.Random(seed)), []

    @strategy(jit=False)
    def watcher(view):
        seen.append(snapshot(view))
        return view.random_play()

    run = daifugo.simulate(rules, watcher, games=rules.games_per_set, seed=seed, record=True)
    for record in daifugo.replay(run):
        hands = [hand.split() for hand in record["hands"]]
        judge = reference.Referee(rules, hands, record["previous"], record["first"])
        for n, turn in enumerate(record["turns"]):
            if list(judge.legal()) != ["pass"]:
                assert seen.pop(0) == expected(judge, record, record["turns"][:n])
            judge.take(turn)
    assert not seen


def forecast(view, play):
    """What the view says that a play would do, if all that may be given or discarded is."""
    left = kit.count(view.hand) - kit.count(play)
    given = min(view.would_give(play), left)
    numbers = given, min(view.would_discard(play), left - given), view.would_bomb(play)
    assert view.cards_may_move or not given
    return {
        "numbers": numbers,
        "order": (view.revolution != view.would_revolt(play), view.reversed_after(play)),
        "backwards": view.backwards != view.would_reverse(play),
        "skips": view.would_skip(play),
        "clears": view.would_clear(play),
        "out": (view.would_go_out(play), view.would_foul_out(play)),
    }


@settings(max_examples=40)
@given(seeds)
def test_what_the_view_foretells_then_happens(seed):
    rules, seen = random_rules(random.Random(seed)), []

    @strategy(jit=False)
    def prophet(view):
        play = view.random_play()
        if play != PASS:
            seen.append(forecast(view, play))
        return play

    ends_with_trick = any(effect.until == "clear" for effect in rules._effects_in_force)
    run = daifugo.simulate(rules, prophet, games=rules.games_per_set, seed=seed, record=True)
    for record in daifugo.replay(run):
        hands = [hand.split() for hand in record["hands"]]
        judge = reference.Referee(rules, hands, record["previous"], record["first"])
        for turn in record["turns"]:
            seat, play = judge.turn, judge.legal()[turn["play"]]
            if play is None:
                judge.take(turn)
                continue
            told, reverse = seen.pop(0), judge.reverse_after(play)
            others = judge.playing - {seat} - (judge.passed if rules.pass_locks_out else set())
            events = judge.take(turn)
            chosen = [turn.get(key, "").split() for key in ("passed_on", "discarded", "named")]
            assert told["numbers"] == tuple(map(len, chosen))
            assert told["order"][1] == reverse
            if judge.top or not ends_with_trick:  # A clearing may undo what the play has just done.
                assert told["order"][0] == judge.revolution
                assert told["backwards"] == (judge.direction < 0)
            if judge.top and not judge.finish:
                assert min(told["skips"], len(others)) == len(judge.skipped) and not told["clears"]
            # The ranks that a bomb names are chosen later, and may empty the hand too.
            if told["out"][0] or not turn.get("named"):
                assert told["out"] == (not judge.hands[seat], "foul" in events)
    assert not seen


@pytest.mark.parametrize(("optional", "fewest"), [(True, 0), (False, 2)])
def test_an_optional_effect_lets_a_player_shed_fewer_cards(optional, fewest):
    asked = []

    @strategy(jit=False)
    def miser(view):
        asked.append(kit.count(view.hand) + kit.count(view.played))
        return view.random_play()

    @miser.discard
    def _(view, offered, number):
        asked.append((view.fewest_cards, number))
        return kit.lowest_cards(offered, view.fewest_cards)

    effects = {"drop": {"ranks": ["6"], "action": "discard", "optional": optional}}
    decision(miser, "S6 H6 S4 S5 S9|SK HK|D4|C4", "S6 H6", effects=effects)
    assert asked == [(fewest, 2), 4 + fewest]


@settings(max_examples=30)
@given(seeds)
def test_foul_cards_are_the_ranks_that_would_foul_if_led(seed):
    rules, agreed = random_rules(random.Random(seed)), []

    @strategy(jit=False)
    def prober(view):
        ranks = [kit.of_rank(view.hand, rank) for rank in range(3, 16)]
        for cards in filter(None, [*ranks, kit.jokers(kit.count_jokers(view.hand))]):
            if view.leading and view.is_legal(view.group(cards)):
                fouls = kit.holds(view.foul_cards(view.hand), cards)
                agreed.append(fouls == view.would_foul(view.group(cards)))
        return view.random_play()

    daifugo.simulate(rules, prober, games=rules.games_per_set, seed=seed)
    assert agreed and all(agreed)


def test_the_history_has_what_was_discarded_and_named():
    seen = []

    @strategy(jit=False)
    def watcher(view):
        seen.append(snapshot(view)["choices"])
        return view.legal_plays()[0]

    watcher.discard(lambda view, offered, number: parse_cards("H6 D7"))
    watcher.name_rank(lambda view, offered, number: 5 if number == 2 else kit.KING)
    hands = "ST HT H6 D7 S3|SQ HQ S4|SA HA S5|C4 C6"
    decision(watcher, hands, "ST HT", "SQ HQ", ten_discard=True, queen_bomber=True)
    assert seen == [[("H6 D7", set()), ("", {5, kit.KING})]]


@settings(max_examples=20)
@given(seeds)
def test_the_view_foretells_the_order_and_the_answer_to_a_joker(seed):
    rules = random_rules(random.Random(seed)).model_copy(update={"jack_back": True})
    foretold, agreed = {}, []
    may_beat_any = any("beat_any" in effect.action for effect in rules._effects_in_force)

    @strategy(jit=False)
    def prophet(view):
        if not view.leading:
            agreed.append(view.reversed == foretold[view.top])
        if play_text(view.top) == "JK":
            singles = [kit.cards_of(p) for p in view.legal_plays() if kit.count(p) == 1]
            counter = kit.common(view.hand, view.counter_card)
            agreed.append(
                kit.holds(sum(singles), counter) if may_beat_any else sum(singles) == counter
            )
        play = view.random_play()
        foretold[play] = view.reversed_after(play)
        return play

    daifugo.simulate(rules, prophet, games=rules.games_per_set, seed=seed)
    assume(agreed)  # Under some rules, every play clears the table.
    assert all(agreed)


def test_a_stored_hand_has_a_decoder_and_the_helpers_refuse_it():
    run = daifugo.simulate("federation", "random", games=4, seed=1, record=True)
    stored = run.players().query("game == 1").sort_values("seat").dealt
    assert (
        list(map(daifugo.hand_text, stored.to_numpy())) == next(iter(daifugo.replay(run)))["dealt"]
    )
    hand = np.int64(0x10000000000021)
    assert daifugo.hand_text(hand) == "S3 H4 JK"
    for helper in (cards_text, play_text, kit.count, kit.lowest_rank, lambda x: kit.join(0, x)):
        with pytest.raises(daifugo.InputError, match="hand_text"):
            helper(hand)
    for wrong in (float(hand), -1, "S3", parse_cards("JK")):
        with pytest.raises(daifugo.InputError, match="not a stored hand"):
            daifugo.hand_text(wrong)
    for text, cards in [("S5 JK=S6 S7", "S5 S7 JK"), ("H4", "H4"), ("JK", "JK"), ("pass", "")]:
        assert cards_text(np.int64(parse_play(text))) == cards


def test_card_helpers():
    hand = parse_cards("S3 H3 S9 DK CK HK JK")
    for cards, text in [
        (kit.of_rank(hand, kit.KING), "HK DK CK"),
        (kit.of_suit(hand, kit.SPADES), "S3 S9"),
        (kit.in_groups_of(hand, 2), "S3 H3"),
        (kit.lowest_cards(hand, 3), "S3 H3 S9"),
        (kit.lowest_cards(hand, 99), "S3 H3 S9 HK DK CK JK"),
        (kit.without(hand, parse_cards("S3 S4 JK JK")), "H3 S9 HK DK CK"),
        (kit.common(hand, parse_cards("S3 S4 JK JK")), "S3 JK"),
        (kit.join(kit.card(kit.TWO, kit.CLUBS), kit.jokers(2)), "C2 JK JK"),
    ]:
        assert cards_text(cards) == text
    assert (kit.lowest_rank(hand), kit.highest_rank(hand), kit.count(hand)) == (3, kit.KING, 7)


def test_every_member_of_a_view_is_documented():
    guide = reference_pages("strategy-api", "view", "cards")
    members = [name for name in vars(View) if not name.startswith("_")]
    assert [name for name in (*members, *kit.__all__) if not re.search(rf"\b{name}\b", guide)] == []
