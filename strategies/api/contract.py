"""`check`, the test that a strategy is legal, reproducible and blind to hidden cards."""

import ctypes
import random
import warnings

import numpy as np

from daifugo.sim.engine import entry_points
from daifugo.sim.engine.plays import PASS
from daifugo.sim.errors import DaifugoWarning, StrategyError, whole_number
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, parse_cards, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import StrategyLike, find, named

# These actions reveal cards, so under them a game cannot be repeated with other hidden cards.
_REVEALING_ACTIONS = {"give", "discard", "bomb", "go_out"}


def check(strategy: StrategyLike, *, rule_sets: int = 60, seed: int = 0) -> None:
    """Raise StrategyError unless the strategy is legal, reproducible and blind to hidden cards.

    It is tried under the presets, and then under random rules, `rule_sets` in all.
    """
    player, rng = find(strategy), random.Random(seed)
    presets = [DAIFUGO.preset(name) for name in DAIFUGO.presets]
    for n in range(whole_number("rule_sets", rule_sets, 1, 10**6)):
        rules = presets[n] if n < len(presets) else random_rules(rng)
        rules = rules.model_copy(update={"games_per_set": min(rules.games_per_set, 4)})
        try:
            with warnings.catch_warnings(action="ignore", category=DaifugoWarning):
                _check_legal_and_reproducible(player, rules, rng)
                _check_blind(player, without_revealing_effects(rules), rng)
        except StrategyError as error:
            raise StrategyError(
                tr(
                    "{problem} The rules were {rules}.",
                    problem=error,
                    rules=DAIFUGO.describe(rules),
                )
            ) from error.__cause__


def without_revealing_effects(rules: Rules) -> Rules:
    revealing = [
        each.name for each in rules._effects_in_force if _REVEALING_ACTIONS & {*each.action}
    ]
    own = tuple(effect for effect in rules.effects if effect.name not in revealing)
    built_in = {name: False for name in revealing if name in Rules.model_fields}
    return rules.model_copy(update={**built_in, "effects": own})


def _check_legal_and_reproducible(player: Strategy, rules: Rules, rng: random.Random) -> None:
    """Play some sets, then all but the first again. State kept between sets makes them differ."""
    # Random opponents make the plays that the strategy would never make itself.
    lineup = (player, *rng.choices([player, named("random")], k=rules.players - 1))
    batch = Batch("simulate", rules, [Arm(rules, lineup)], record=False)
    seed, sets = rng.getrandbits(32), range(max(2, int(200 / player.cost)))
    whole = batch.play(seed, sets, StopFlag())
    rest = batch.play(seed, sets[1:], StopFlag())
    if not (whole and whole.slice(rules.games_per_set).equals(rest)):
        raise StrategyError(
            tr(
                "Strategy {spec} is not reproducible: the same sets gave different games. Take "
                "random numbers from the view, and keep state only in view.memory.",
                spec=player.spec,
            )
        )


def _check_blind(player: Strategy, rules: Rules, rng: random.Random) -> None:
    """Check that one seat plays the same when the cards that it cannot see are dealt again."""
    seating = Seating(rules, [player] * rules.players)
    session, state, seats = seating.session, seating.session.state, range(rules.players)
    session.seated[: rules.players] = seats
    session.places[: rules.players] = rng.sample(range(1, rules.players + 1), rules.players)

    def decide() -> int | None:
        return None if entry_points.must_pass(seating.sessions) else seating.ask()

    # 1. Play the start of a game, and note each turn.
    with seating.blaming():
        entry_points.deal_later_game(seating.sessions, seating.players, rng.getrandbits(32))
    start = np.asarray(seating.sessions).copy(), np.asarray(seating.players).copy()
    memories = {
        int(p.memory): ctypes.string_at(int(p.memory), 8 * p.memory_size) for p in seating.players
    }
    turns: list[tuple[int, int | None]] = []
    length = rng.randint(4, 40)
    while state.table.playing and len(turns) < length:
        turns.append((state.table.turn, play := decide()))
        entry_points.try_turn(seating.sessions, play or PASS, False)

    # 2. Take the game and the memories back to the start, and shuffle the cards that are hidden.
    watched_seat = rng.choice(turns)[0]
    hidden = [0 if seat == watched_seat else int(state.hands[seat]) for seat in seats]
    cards = cards_text(sum(hidden) + state.table.rules.deck - session.deck).split()
    rng.shuffle(cards)
    seating.sessions[:], seating.players[:] = start
    for address, contents in memories.items():
        ctypes.memmove(address, contents, len(contents))
    for seat, hand in enumerate(hidden):
        redealt = parse_cards(" ".join(cards.pop() for _ in cards_text(hand).split()))
        state.hands[seat] += redealt - hand

    # 3. Force the same turns, and compare the watched seat's answers.
    for seat, play in turns:
        # The other seats are asked too, so that a variable shared between seats would leak.
        if (again := decide()) != play and seat == watched_seat:
            raise StrategyError(
                tr(
                    "Strategy {spec} played {first}, but {second} once the cards that it cannot "
                    "see were shuffled. Share nothing between seats.",
                    spec=player.spec,
                    first=play_text(play or PASS),
                    second=play_text(again or PASS),
                )
            )
        entry_points.try_turn(seating.sessions, play or PASS, False)
