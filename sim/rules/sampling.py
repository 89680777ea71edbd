"""Random rule sets, to test with."""

from random import Random

from daifugo.sim.errors import InputError
from daifugo.sim.rules.effects import ACTIONS, MAX_EFFECTS, MAX_GROUP, RANKS
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import LOCAL_RULES, Rules, choices


def random_rules(rng: Random) -> Rules:
    """Any playable combination of the options. Every switch and choice is drawn, new ones too."""
    while True:
        players = rng.randint(2, 8)
        local_rule_chance = rng.choice([0, 0.1, 0.2, 0.5, 0.9])
        options: dict[str, object] = {
            "players": players,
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
            "group_max": rng.randint(1, MAX_GROUP) if rng.random() < local_rule_chance / 2 else 0,
            "passes_to_clear": rng.randint(1, 4) if rng.random() < local_rule_chance / 2 else 0,
            "lock_max_size": rng.randint(1, 3) if rng.random() < local_rule_chance else 0,
        }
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
        effects = {f"effect_{n}": _random_declaration(rng) for n in range(declared)}
        return Rules.model_validate({**dict(rules), "effects": effects})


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
