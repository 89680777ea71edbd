"""The contract that every strategy should keep, as a test that anyone can run."""

import random
import warnings

import numpy as np

from daifugo.sim.engine import stepping
from daifugo.sim.engine.plays import PASS
from daifugo.sim.errors import DaifugoWarning, StrategyError, whole_number
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import cards_text, parse_cards, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import StrategyLike, find, named

# Their choices show cards, so a game could not be repeated with other cards hidden.
_SHOW_CARDS = ("seven_pass", "ten_discard", "queen_bomber")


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
                _check_blind(
                    player, rules.model_copy(update=dict.fromkeys(_SHOW_CARDS, False)), rng
                )
        except StrategyError as error:
            raise StrategyError(
                f"{error} The rules were {DAIFUGO.describe(rules)}."
            ) from error.__cause__


def _check_legal_and_reproducible(player: Strategy, rules: Rules, rng: random.Random) -> None:
    """Random opponents make the plays that it would never make itself."""
    lineup = (player, *rng.choices([player, named("random")], k=rules.players - 1))
    batch = Batch("simulate", rules, [Arm(rules, lineup)], record=False)
    seed, sets = rng.getrandbits(32), range(max(2, int(200 / player.cost)))
    whole, rest = (batch.play(seed, some, StopFlag()) for some in (sets, sets[1:]))
    if not (whole and whole.slice(rules.games_per_set).equals(rest)):
        raise StrategyError(
            f"Strategy {player.spec} is not reproducible: the same sets gave different games. Take "
            "random numbers from the view, and keep state only in view.memory."
        )


def _check_blind(player: Strategy, rules: Rules, rng: random.Random) -> None:
    seating = Seating(rules, [player] * rules.players)
    session, state, seats = seating.session, seating.session.state, range(rules.players)
    session.seated[: rules.players] = seats
    session.places[: rules.players] = rng.sample(range(1, rules.players + 1), rules.players)

    def decide() -> int | None:
        return None if stepping.must_pass(seating.sessions) else seating.ask()

    with seating.blaming():
        stepping.deal_later_game(seating.sessions, seating.players, rng.getrandbits(32))
    start = np.array(seating.sessions), np.array(seating.players)
    turns: list[tuple[int, int | None]] = []
    length = rng.randint(4, 40)
    while state.table.playing and len(turns) < length:
        turns.append((state.table.turn, play := decide()))
        stepping.try_turn(seating.sessions, play or PASS, False)

    watcher = rng.choice(turns)[0]
    hidden = [0 if seat == watcher else int(state.hands[seat]) for seat in seats]
    cards = cards_text(sum(hidden) + state.table.rules.deck - session.deck).split()
    rng.shuffle(cards)
    seating.sessions[:], seating.players[:] = start
    for seat, hand in enumerate(hidden):
        state.hands[seat] += (
            parse_cards(" ".join(cards.pop() for _ in cards_text(hand).split())) - hand
        )

    for seat, play in turns:
        # The others are asked too, and ignored: that is where a shared variable would leak.
        if (again := decide()) != play and seat == watcher:
            raise StrategyError(
                f"Strategy {player.spec} played {play_text(play or PASS)}, but {play_text(again or PASS)} "
                "once the cards that it cannot see were shuffled. Share nothing between seats."
            )
        stepping.try_turn(seating.sessions, play or PASS, False)
