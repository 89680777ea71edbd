"""Random rule sets: any at all, to test with, and likely ones, to train under."""

from random import Random
from typing import Any

from daifugo.sim.errors import InputError
from daifugo.sim.rules.effects import ACTIONS, MAX_EFFECTS, MAX_GROUP, RANKS
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import LOCAL_RULES, OPTIONS, Rules, choices

# These are the rules that tables most often add or leave out.
_POPULAR = [
    "miyako_ochi",
    "eight_cut",
    "jack_back",
    "revolution",
    "sequences",
    "suit_lock",
    "pass_locks_out",
    "equal_rank",
    "five_skip",
    "seven_pass",
    "ten_discard",
    "queen_bomber",
    "nine_reverse",
    "rank_lock",
    "exchange",
    "jokers",
]


def random_rules(rng: Random) -> Rules:
    """Any playable combination of the options. Every switch and choice is drawn, new ones too."""
    while True:
        players = rng.randint(2, 8)
        local_rule_chance = rng.choice([0, 0.1, 0.2, 0.5, 0.9])
        options = {"players": players, **_random_numbers(rng, players)}
        for limit in ("group_max", "passes_to_clear", "lock_max_size"):
            if rng.random() >= local_rule_chance / 2:
                options[limit] = 0
        for option, field in Rules.model_fields.items():
            if field.annotation is bool:
                if option in LOCAL_RULES:
                    chance = local_rule_chance
                else:
                    chance = 0.7 if field.default else 0.4
                options[option] = rng.random() < chance
            elif choices(option):
                options[option] = rng.choice(choices(option))
        try:
            rules = DAIFUGO.change(Rules(), options)
        except InputError:
            continue
        declared = rng.choice([0, 0, 0, 1, 1, 2, 3, 5, rng.randint(16, MAX_EFFECTS)])
        return Rules.model_validate({**dict(rules), "effects": _random_effects(rng, declared)})


def rules_near(preset: Rules, rng: Random) -> Rules:
    """The preset with a few changes, such as a table or a researcher might make."""
    while True:
        changes: dict[str, Any] = {}
        players = (
            rng.choice([2, 3, 3, 4, 5, 5, 6, 6, 7, 8]) if rng.random() < 0.3 else preset.players
        )
        numbers = _random_numbers(rng, players)
        for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12])):
            option = rng.choice(_POPULAR if rng.random() < 0.5 else OPTIONS)
            if option in numbers:
                changes[option] = numbers[option]
            elif choices(option):
                changes[option] = rng.choice(choices(option))
            elif Rules.model_fields[option].annotation is bool:
                changes[option] = not getattr(preset, option)
        if rng.random() < 0.2:
            changes["effects"] = _random_effects(rng, rng.choice([1, 1, 1, 2, 3]))
        if rng.random() < 0.1:
            changes["points"] = _random_points(rng, players)
        try:
            rules = DAIFUGO.change(preset, {**changes, "players": players})
        except InputError:
            continue
        if rules != preset and len(set(rules.points)) > 1:
            return rules


def _random_numbers(rng: Random, players: int) -> dict[str, Any]:
    return {
        "suits": rng.choice([3, 4, 4]),
        "jokers": rng.choice([0, 1, 2, 2]),
        "blind_cards": rng.choice([0, 1, 2, 5, 20]),
        "games_per_set": rng.randint(1, 4),
        "last_game_bonus": rng.randint(0, 3),
        "reseat_every": rng.randint(0, 2),
        "exchange": [rng.randint(0, 4) for _ in range(rng.randint(0, players // 2))],
        "revolution_min": rng.randint(2, 5),
        "sequence_revolution_min": rng.choice([0, 0, 2, 3, 4, 5]),
        "sequence_min": rng.choice([2, 3, 3, 3, 4, 5]),
        "group_max": rng.randint(1, MAX_GROUP),
        "passes_to_clear": rng.randint(1, 4),
        "lock_max_size": rng.randint(1, 3),
    }


def _random_points(rng: Random, players: int) -> list[int]:
    """Points for the winner alone, against the loser alone, in uneven steps, or in no order."""
    uneven = [rng.randint(0, 10) for _ in range(players)]
    for_winner, against_loser = [1, *[0] * (players - 1)], [*[1] * (players - 1), 0]
    in_order, reversed_order = sorted(uneven, reverse=True), list(range(players))
    kinds = [for_winner, against_loser, in_order, uneven, reversed_order]
    return rng.choices(kinds, [2, 2, 3, 2, 1])[0]


def _random_effects(rng: Random, number: int) -> dict[str, dict[str, object]]:
    return {f"effect_{n}": _random_declaration(rng) for n in range(number)}


def _random_declaration(rng: Random) -> dict[str, object]:
    """A trigger and up to three actions. Each key that has a default is often left out."""
    actions = rng.sample(ACTIONS, rng.choice([1, 1, 1, 2, 3]))
    trigger: dict[str, object] = {
        "ranks": rng.sample(RANKS, rng.choice([1, 1, 2, 4])),
        "sizes": rng.sample(range(1, rng.choice([3, MAX_GROUP]) + 1), rng.randint(1, 2)),
        "follows": "equal",
    }
    keys = {key: trigger[key] for key in rng.choices(list(trigger), [6, 2, 1], k=rng.randint(1, 2))}
    has_a_number = {"skip", "give", "discard", "bomb"} & set(actions)
    for key, value, chance in (
        ("natural", True, 0.2),
        ("sequences", rng.random() < 0.7, 0.4),
        ("times", rng.choice(["naturals", "once"]), 0.6 if has_a_number else 0),
        ("optional", True, 0.5 if {"give", "discard"} & set(actions) else 0),
        ("until", "clear", 0.5 if {"reverse", "revolution"} & set(actions) else 0),
        ("to", "anyone", 0.5 if "give" in actions else 0),
        ("on", False, 0.1),
    ):
        if rng.random() < chance:
            keys[key] = value
    return {**keys, "action": actions}
