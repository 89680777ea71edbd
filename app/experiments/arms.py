"""The arms of the three named studies: the ways in which each plays the same sets."""

from contextlib import suppress

from daifugo.experiments.launch import need_later_games
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.jobs.seating import Contestant
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules

DOSES = ((), (1,), (2, 1), (3, 2))


def exchange_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    if not any(rules.exchange):
        raise InputError(
            "These rules have no exchange to study. Add one with --set exchange=[2,1]."
        )
    need_later_games(rules, "has an exchange")

    def arm(exchange: tuple[int, ...], miyako_ochi: bool, replay_of: int | None) -> Arm:
        options = {"exchange": list(exchange), "miyako_ochi": miyako_ochi}
        label = {**options, "replay": replay_of is not None}
        return Arm(DAIFUGO.change(rules, options), lineup, label, replay_of)

    made = [arm(exchange, rules.miyako_ochi, None) for exchange in (rules.exchange, ())]
    made += [arm(exchange, not rules.miyako_ochi, 0) for exchange in (rules.exchange, ())]
    for dose in (dose[: rules.players // 2] for dose in DOSES):
        if dose != rules.exchange:
            with suppress(InputError):  # The hands are too small for it.
                made.append(arm(dose, rules.miyako_ochi, 0))
    return made


def first_player_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    replays = [Arm(rules, lineup, {"leading_seat": seat}, 0, seat) for seat in range(rules.players)]
    return [Arm(rules, lineup), *replays]


def miyako_ochi_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    need_later_games(rules, "has a champion")
    both = ({"miyako_ochi": on} for on in (rules.miyako_ochi, not rules.miyako_ochi))
    return [Arm(DAIFUGO.change(rules, options), lineup, options) for options in both]
