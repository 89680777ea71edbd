"""Random rule sets, to test with."""

from random import Random

from daifugo.sim.errors import InputError
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import LOCAL_RULES, Rules, choices


def random_rules(rng: Random) -> Rules:
    """Any playable combination of the options. Every switch and choice is drawn, new ones too."""
    while True:
        players = rng.randint(3, 8)
        local_rule_chance = rng.choice([0, 0.2, 0.5, 0.9])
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
            "sequence_revolution_min": rng.choice([0, 3, 4, 5]),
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
            return DAIFUGO.change(Rules(), options)
        except InputError:
            continue
