"""Effects as people declare them, and rules by the names that people know."""

import random
import re
import tomllib

import pytest
from hypothesis import given, settings

import daifugo
from daifugo import DaifugoWarning, InputError, Rules, rules
from daifugo.sim.engine.events import all_events
from daifugo.sim.language import in_language
from daifugo.sim.rules.declarations import ACTION_NAMES, KEYS
from daifugo.sim.rules.effects import ACTIONS, CATALOGUE, RANKS, Effect
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import LOCAL_RULES, name_problem
from daifugo.sim.rules.spelling import parse_setting
from helpers import seeds

SIX_CUT = {"ranks": ["6"], "sizes": [1], "action": "clear"}
TABLE = '[effects.six_cut]\nranks = ["6"]\nsizes = [1]\naction = "clear"\n'
NEVER_FIRES = "changes nothing while no play that these rules allow can fire it"
ANY_PLAY = "{ranks = 6, action = clear}"


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (file := tmp_path / "mine.toml").write_text(text, "utf-8")
        return rules(file, **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        'effects.six_cut = {ranks = ["6"], sizes = [1], action = ["clear"]}',
        'effects = {six_cut = {ranks = ["\\u0036"], sizes = [1], action = "clear"}}',
        'effects.six_cut.ranks = [6]\neffects.six_cut.sizes = 1\neffects.six_cut.action = "clear"',
        "[effects]\nsix_cut = {\n  ranks = 6,  # Only sixes.\n  sizes = 1, action = clear,\n}",
        "[effects]\nsix_cut.ranks = 6\nsix_cut.sizes = [1]\nsix_cut.action = clear",
        "[ Effects . 'six_cut' ]  # Mine.\nRank = 6\nSize = '1'\nAction = CLEAR",
        "［効果．six_cut］\n数字＝６\n枚数　＝　１枚\n動作＝「流す」\n任意＝なし",
        'effects = {"six_cut": {"ranks": ["6"], "sizes": [1], "action": "clear"}}',
    ],
)
def test_every_way_to_declare_an_effect(load, text):
    assert load(text) == rules(effects={"six_cut": SIX_CUT})


def test_japanese_names_keys_and_values(load):
    chosen = load(
        "６切り = なし\n[効果.6切り]\n数字 = 10、11、q、1、joker\n動作 = 渡す、スキップ\n回数 = 1回\n"
        "任意 = あり\n場 = 同じ数字\n階段 = あり\nジョーカーなし = あり"
    )
    keys = {"ranks": ["T", "J", "Q", "A", "JK"], "action": ["give", "skip"], "times": "once"}
    keys |= {"optional": True, "follows": "equal", "sequences": True, "natural": True, "on": False}
    assert chosen == rules(effects={"6切り": keys})
    with in_language("ja"):
        assert DAIFUGO.describe(chosen) == "連盟 (6切り=なし)"


def test_every_key_and_action_can_be_typed():
    assert tuple(ACTION_NAMES) == ACTIONS
    assert set(KEYS) == set(Effect.model_fields) - {"name"}


def test_options_add_to_a_files_effects_and_change_them(load):
    other = {"ranks": ["4"], "action": "skip"}
    both = load(TABLE, effects={"other": other}, six_cut=False)
    assert both == rules(effects={"six_cut": SIX_CUT | {"on": False}, "other": other})
    assert rules(**dict(both)) == both
    assert rules(**dict(rules("house"))) == rules("house")
    assert rules(both, **{"Six-Cut": "あり"}).six_cut
    assert load(TABLE, effects={"six_cut": other}) == rules(effects={"six_cut": other})
    changed = load(TABLE, **{"effects.six_cut.ranks": 5})
    assert changed == rules(effects={"six_cut": SIX_CUT | {"ranks": ["5"]}})


@settings(max_examples=30)
@given(seed=seeds)
def test_printed_effects_load_back(tmp_path_factory, seed):
    rng, effects = random.Random(seed), {}
    for name in rng.sample(["a", "6切り", "Big-Two", "7", "ナナ・ハチ", "true", "ranks"], 3):
        effects[name] = {
            "on": rng.random() < 0.5,
            "ranks": rng.sample(RANKS, rng.randint(1, 4)),
            "sizes": rng.sample(range(1, 7), rng.randint(0, 2)),
            "sequences": rng.choice([None, True, False]),
            "action": list(dict.fromkeys(["give", *rng.sample(ACTIONS, rng.randint(0, 2))])),
            "times": rng.choice(["each", "naturals", "once"]),
            "optional": rng.random() < 0.5,
        }
    chosen = Rules(effects=effects)
    (file := tmp_path_factory.mktemp("rules") / "a.toml").write_text(
        text := daifugo.rule_file(chosen), "utf-8"
    )
    assert rules(file) == chosen
    assert tomllib.loads(text)["effects"] == chosen.model_dump(mode="json")["effects"]
    _, preset, *words = DAIFUGO.arguments(chosen)
    assert DAIFUGO.load(preset, [parse_setting(word, "") for word in words[1::2]]) == chosen


def test_each_printed_declaration_pastes_as_its_options_twin(cli, load):
    paragraphs = cli("rules", "--effects").stdout.split("\n\n")[1:]
    for paragraph, effect in zip(paragraphs, CATALOGUE.values(), strict=True):
        (pasted,) = load(daifugo.rule_file() + paragraph).effects
        assert pasted.declaration() == effect.declaration()


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (TABLE + "rnks = 5", 5, "Unknown key 'rnks'. Did you mean 'ranks'?"),
        (TABLE + "数字 = 5", 5, "ranks is given twice"),
        (TABLE + "optional = true", 5, "applies only to the actions give, discard. Delete it"),
        (TABLE + "times = once", 5, "times applies only to the actions skip"),
        (TABLE + "都落ち = なし", 5, "Move it above the first table"),
        (TABLE + "six_cut = false", 5, "Move it above the first table"),
        (TABLE + TABLE.replace("six_cut", "Six-Cut"), 5, "declared twice"),
        ("[effects.a]\nranks = 6\naction = claer", 3, "action 'claer'. Did you mean 'clear'?"),
        ("[effects.a]\nranks = []\naction = clear", 2, "ranks is empty"),
        ("[effects.a]\nsizes = []\naction = clear", 2, "sizes is empty"),
        ("[effects.a]\nranks = 14\naction = clear", 2, "'14' is not a rank"),
        ("[effects.a]\nsizes = 7\naction = clear", 2, "A group has 1 to 6 cards"),
        ("\n[effects.a]\naction = clear", 2, "Nothing says which plays fire it"),
        ("\n[effects.a]\nranks = 6", 2, "It has no action"),
        ("[effects.a]\nranks = 6\naction = []", 3, "It has no action"),
        ("[effects]\nranks = 6", 2, "An effect needs a name and keys"),
        ("[[effects]]\nranks = 6", 1, "but [effects.NAME]"),
        ("effects.a = {ranks = 6", 1, "never closed. Add a }"),
        ("[effects.Eight-Cut]", 1, "taken by the option eight_cut. Rename"),
        ("[効果.８切り]", 1, "taken by the option eight_cut. Rename"),
        ("[effects.a.b]", 1, "cannot name an effect"),
        ("[effects.six cut]", 1, "cannot name an effect"),
        ("".join(f"effects.e{n} = {ANY_PLAY}\n" for n in range(21)), 21, "the limit is 20"),
        ("エンペラー = あり", 1, "エンペラー is not supported"),
        ("A拾い = あり", 1, "A拾い is not supported"),
        ("decks = 2", 1, "decks is not supported"),
        ("7付け = あり", 1, "can be declared as an effect"),
        ("6スキップ = あり", 1, "'6スキップ'. `daifugo rules federation` lists the options"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_gets_its_file_line_and_fix(load, text, line, message):
    with pytest.raises(InputError, match=f"mine.toml, line {line}: .*{re.escape(message)}"):
        load(text)
    with in_language("ja"), pytest.raises(InputError, match=f"mine.toml.*{line}") as japanese:
        load(text)
    assert message not in str(japanese.value)


@pytest.mark.parametrize(
    "name",
    [
        *["Jokers", "2あがり禁止", "keys", "base", "effects", "model_dump", "copy", "strategy"],
        *["value", "other_option", "", "a b", "a=b", "a,b", "a.b", "a\x1b", "-a", "_a", "a" * 41],
    ],
)
def test_names_that_an_effect_cannot_have(name):
    with pytest.raises(InputError, match=r"taken|cannot name"):
        rules(effects={name: SIX_CUT})
    with pytest.raises(ValueError, match=r"taken|cannot name"):
        Rules(effects={name: SIX_CUT})


def test_no_effect_can_have_an_events_name_unless_it_takes_that_rules_place():
    events = [event for event in all_events(Rules()) if event.name not in LOCAL_RULES]
    assert events and all(name_problem(event.name) for event in events)


@pytest.mark.parametrize("mode", [[], ["--one-at-a-time"]])
@pytest.mark.parametrize(
    "varied", [f"effects.a={ANY_PLAY},{{}}", "effects.a.ranks=5,6", "効果.a.数字=5,6", "Effects={}"]
)
def test_declarations_cannot_be_varied(cli, varied, mode):
    words = ("sweep", "--set", f"effects.a={ANY_PLAY}", "--vary", varied, *mode, "--games", 8)
    assert "vary its name" in cli(*words, code=2).stderr


def test_declarations_cannot_be_varied_from_python():
    declared = {"a": {"ranks": ["6"], "action": "clear"}}
    with pytest.raises(daifugo.InputError, match="vary its name"):
        daifugo.sweep({"effects": [{}, declared]}, games=8)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("スートロック = なし", {"suit_lock": "off"}),
        ("マーク縛り = なし", {"suit_lock": "off"}),
        ("数字縛り = あり", {"rank_lock": True}),
        ("階段しばり = あり", {"rank_lock": True}),
        ("激しば = あり", {"strict_lock": True}),
        ("片しば = あり", {"suit_lock": "partial"}),
        ("2あがり禁止 = なし", {"foul_strongest": False}),
        ("最初の親 = スペードの3", {"first_lead": "spade_three"}),
        ("献上 = 自由", {"tribute": "any"}),
    ],
)
def test_rules_by_their_everyday_names(load, typed, clean):
    assert load(typed) == rules(**clean)


@pytest.mark.parametrize("name", ["反則上がり", "禁止あがり"])
def test_one_name_switches_every_foul_off(name):
    assert not rules(rules(foul_jack=True, foul_ace=True), **{name: "なし"})._has_fouls


@pytest.mark.parametrize(
    ("text", "note", "clean"),
    [
        ("階段革命 = あり", "sequence_revolution_min=4", {"sequence_revolution_min": 4}),
        ("カード交換 = あり", "exchange=[2,1]", {}),
        ("カード交換 = あり\n人数 = 3", "exchange=[1]", {"players": 3}),
        ("opening_card_required = true", "no card gives the lead", None),
        ("反則上がり = なし\nfoul_clears = true", "no finish is a foul", None),
        ("jokers = 0\neffects.five = {sizes = 5, action = clear}", NEVER_FIRES, None),
        ("effects.five = {sizes = 5, natural = true, action = clear}", NEVER_FIRES, None),
        ("jokers = 0\neffects.a = {ranks = JK, action = clear}", NEVER_FIRES, None),
        ("jokers = 1\neffects.a = {ranks = JK, sizes = 2, action = clear}", NEVER_FIRES, None),
        ("group_max = 2\neffects.a = {sizes = [3, 4], action = clear}", NEVER_FIRES, None),
        ("effects.a = {follows = equal, sizes = 4, action = clear}", NEVER_FIRES, None),
        ("blind_cards = 42\neffects.a = {sizes = 4, action = clear}", NEVER_FIRES, None),
        ("suits = 3\ngreat_revolution = true", NEVER_FIRES, None),
        ("reseat_by_place = true\nreseat_every = 2", "reseat_by_place is on", None),
    ],
)
def test_notes(load, text, note, clean):
    with pytest.warns(DaifugoWarning, match=re.escape(note)):
        loaded = load(text)
    assert clean is None or loaded == rules(**clean)


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@settings(max_examples=25)
@given(seed=seeds)
def test_an_effect_that_is_said_never_to_fire_does_not(seed):
    rng = random.Random(seed)
    effects = {
        f"e{number}": {
            "ranks": rng.choice([["JK"], list(RANKS), list(RANKS[:-1])]),
            "sizes": [rng.randint(1, 6)],
            "natural": rng.random() < 0.3,
            "follows": rng.choice(["anything", "equal"]),
            "sequences": rng.random() < 0.2,
            "action": "reverse",
        }
        for number in range(20)
    }
    deck = {"suits": rng.randint(3, 4), "jokers": rng.randint(0, 2), "blind_cards": 0}
    chosen = rules(players=2, group_max=rng.choice([0, 0, 3]), effects=effects, **deck)
    games = daifugo.simulate(chosen, "random", games=2000, seed=1).games()
    idle = [effect.name for effect in chosen.effects if not effect.can_fire(chosen)]
    assert idle and not games[[f"{name}_count" for name in idle]].to_numpy().any()
