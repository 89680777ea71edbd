"""The named rule sets."""

from typing import Any, NamedTuple

from daifugo.sim.language import translatable


class Preset(NamedTuple):
    """A named rule set, given as its differences from the options' defaults."""

    names: str  # Its Japanese names, separated by spaces. All are accepted as input.
    summary: str
    options: dict[str, Any]

    @property
    def japanese_name(self) -> str:
        return self.names.split()[0]


# The presets tycoon and president have no blind cards, bonus, sequences, locks or fouls.
_SIMPLIFIED = {
    "blind_cards": 0,
    "last_game_bonus": 0,
    "sequences": False,
    "suit_lock": "off",
    "foul_strongest": False,
    "foul_eight": False,
    "foul_joker": "off",
    "foul_spade_three": False,
}

# Article 17 of the federation's rule book clears the table after a play that nothing can beat.
_FEDERATION = {"unbeatable_clears": True}

PRESETS = {
    "federation": Preset(
        "連盟 連盟公式 公式",
        translatable("The Japan Daifugo Federation's official rules, for four"),
        _FEDERATION,
    ),
    "federation-3": Preset(
        "連盟3人",
        translatable("The federation's semi-official rules for three"),
        {
            **_FEDERATION,
            "players": 3,
            "suits": 3,
            "jokers": 1,
            "blind_cards": 1,
            "points": (4, 2, 0),
            "exchange": (1,),
            "revolution_min": 3,
        },
    ),
    "federation-5": Preset(
        "連盟5人",
        translatable("The federation's semi-official rules for five"),
        {**_FEDERATION, "players": 5, "blind_cards": 4, "points": (8, 6, 4, 2, 0)},
    ),
    "house": Preset(
        "ハウス ハウスルール",
        translatable("One region's house rules, with Jバック and 階段革命, for five"),
        {
            "players": 5,
            "jokers": 1,
            "blind_cards": 0,
            "points": (8, 6, 4, 2, 0),
            "last_game_bonus": 0,
            "sequence_effects": True,
            "joker_past_end": "none",
            "sequence_revolution_min": 4,
            "jack_back": True,
            "joker_counter": "spade_three_or_two",
            "foul_joker": "single",
            "foul_spade_three": False,
            "miyako_ochi_on_foul": True,
        },
    ),
    "uecda": Preset(
        "電通大",
        translatable("The UEC computer Daihinmin contest's rules, for five"),
        {
            "players": 5,
            "jokers": 1,
            "blind_cards": 0,
            "games_per_set": 100,
            "points": (5, 4, 3, 2, 1),
            "last_game_bonus": 0,
            "reseat_every": 3,
            "deal_from": "richest",
            "first_lead": "diamond_three",
            "later_lead": "diamond_three",
            "exchange_order": "tribute_first",
            "sequence_overlap": False,
            "sequence_effects": True,
            "joker_reading": "declared",
            "joker_past_end": "both",
            "sequence_revolution_min": 5,
            "owner_may_continue": True,
            "foul_strongest": False,
            "foul_eight": False,
            "foul_joker": "off",
            "foul_spade_three": False,
            "miyako_ochi": False,
        },
    ),
    "tycoon": Preset(
        "タイクーン",
        translatable("The version in Persona 5 Royal, as its players describe it, for four"),
        {
            **_SIMPLIFIED,
            "games_per_set": 3,
            "points": (30, 20, 10, 0),
            "first_lead": "diamond_three",
        },
    ),
    "president": Preset(
        "プレジデント",
        translatable("The Western game President, for four"),
        {
            **_SIMPLIFIED,
            "jokers": 0,
            "points": (3, 2, 1, 0),
            "equal_rank": True,
            "pass_locks_out": False,
            "revolution": False,
            "eight_cut": False,
            "joker_counter": "off",
            "miyako_ochi": False,
        },
    ),
}
