import random

import pytest
from hypothesis import given

import daifugo
from daifugo import InputError, rules
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.language import in_language
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import choices
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.rules.spelling import Setting, option_name, value_name, value_text
from helpers import seeds


@pytest.mark.parametrize(
    ("preset", "players", "points", "exchange"),
    [
        ("federation", 2, (2, 0), (1,)),
        ("federation", 3, (4, 2, 0), (1,)),
        ("federation", 6, (10, 8, 6, 4, 2, 0), (2, 1)),
        ("uecda", 8, (8, 7, 6, 5, 4, 3, 2, 1), (2, 1)),
        ("federation-3", 4, (6, 4, 2, 0), (1,)),
    ],
)
def test_points_and_exchange_follow_the_players(preset, players, points, exchange):
    changed = rules(preset, players=players)
    assert (changed.points, changed.exchange) == (points, exchange)
    assert changed.blind_cards == rules(preset).blind_cards


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 9}, "players cannot be 9. It takes 2 to 8"),
        ({"players": 1}, "players cannot be 1. It takes 2 to 8"),
        ({"players": 3.5}, "players needs a whole number"),
        ({"points": [3, 2, 1]}, "points has 3 entries, but there are 4 players"),
        ({"blind_cards": 43}, "this deck can spare 42"),
        ({"exchange": [14]}, "a hand may have only 13"),
        ({"exchange": [1, 1, 1]}, "only 2 pair"),
        ({"exchange": [-1]}, "exchange cannot be -1"),
        ({"sequence_revolution_min": 2}, "at least 3"),
        ({"foul_joker": "singel"}, "Did you mean 'single'"),
        ({"eight_cut": "maybe"}, "true or false"),
        ({"miyako": True}, "Did you mean 'miyako_ochi'"),
    ],
)
def test_impossible_rules_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rules(**options)


@given(seeds)
def test_any_rules_can_be_said_as_a_preset_and_changes(seed):
    chosen = random_rules(random.Random(seed))
    preset, changes = DAIFUGO.nearest_preset(chosen)
    assert DAIFUGO.change(DAIFUGO.preset(preset), changes) == chosen


@pytest.mark.parametrize("family", [DAIFUGO, *FAMILIES.values()])
def test_every_value_has_a_japanese_name_that_is_accepted_as_input(family):
    model = family.model
    for option, default in model():
        values = (True, False) if isinstance(default, bool) else choices(option, model)
        for value in values:
            assert option_name(option, model) == option
            assert value_name(option, value, model) == value_text(value)
            with in_language("ja"):
                key, name = option_name(option, model), value_name(option, value, model)
            assert not name.isascii()
            assert family.parse([Setting(key, name)])[option].value == value


def test_rules_are_described_in_the_current_language():
    chosen = rules(suit_lock="partial", miyako_ochi=False)
    assert DAIFUGO.describe(chosen) == "federation (suit_lock=partial, miyako_ochi=false)"
    with in_language("ja"):
        assert DAIFUGO.describe(chosen) == "連盟 (縛り=片縛り, 都落ち=なし)"


def test_the_lists(cli):
    assert all(name in cli("rules").stdout for name in daifugo.presets())
    assert all(name in cli("strategies").stdout for name in daifugo.strategies.available())
