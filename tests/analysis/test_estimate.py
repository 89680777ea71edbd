"""`estimate`, against the report and against the same question asked by hand in pandas."""

import json
import shlex
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import daifugo
from daifugo.analysis.reader import RunReader
from daifugo.analysis.summaries.questions import AnswerReader
from daifugo.sim.runner.manifest import Manifest
from helpers import ROOT, figure

STORED = ROOT / "tests" / "stored" / "format-1"
MIXED = ["greedy", "greedy", "greedy", "random"]
NUMBERS = ["estimate", "low", "high", "denominator", "units"]
# Each is a metric of the report, and then its value, groups and condition as a question.
REPORTED = [
    ("points_per_game", "points", ["strategy"], None),
    ("set_points", "set_points", ["strategy"], None),
    ("win_rate", "place == 1", ["strategy"], None),
    ("set_win_rate", "won_set", ["strategy"], None),
    ("foul_finish_rate", "fouled", ["strategy"], None),
    ("miyako_ochi_rate", "fell", [], None),
    ("miyako_ochi_rate", "finish == 'fell'", [], "previous_place == 1"),
    ("miyako_ochi_rate_by_game", "fell", ["game"], None),
    ("first_leader_win_rate", "place == 1", [], "leads and game == 1"),
    ("first_game_points", "points", ["distance"], "game == 1"),
    ("set_points_by_seat", "set_points", ["seat"], "game == 1"),
    ("points_by_previous_place", "points", ["previous_place"], None),
    ("turns_per_game", "turns", [], None),
    ("foul_rate", "foul_count > 0", [], None),
]


@pytest.fixture(scope="module")
def run():
    return daifugo.simulate("federation", MIXED, games=4000, seed=1)


@pytest.fixture(scope="module")
def players(run):
    return run.players(hands=True)


def assert_same_as_report(run):
    report = run.report(0.9)

    def check(row, metric, **by):
        reported = figure(report, metric, **by)
        assert [row[name] for name in NUMBERS] == pytest.approx(
            [getattr(reported, name) for name in NUMBERS], rel=1e-9, abs=1e-12
        ), (metric, by)

    for metric, value, by, where in REPORTED:
        rows = run.estimate(value, by, where, level=0.9).to_dict("records")
        assert len(rows) == (report.metric == metric).sum()
        for row in rows:
            check(row, metric, **{name: row[name] for name in by})
    for event in ("revolution", "eight_cut", "lock", "counter"):
        check(run.estimate(f"{event}_count", level=0.9).iloc[0], "events_per_game", event=event)
    poorest_topples = run.estimate("previous_place == 4", where="toppled", level=0.9)
    check(poorest_topples.iloc[0], "miyako_ochi_cause", previous_place=4)
    for _, row in run.estimate("place == 4", "previous_place", level=0.9).iterrows():
        check(row, "place_transition", previous_place=row.previous_place, place=4)


@pytest.mark.parametrize(("lineup", "games"), [(MIXED, 200), ("greedy", 2000), (MIXED, 130_000)])
def test_it_equals_the_report(lineup, games):
    """The first run has rare events, the second exact win rates, and the third several parts."""
    run = daifugo.simulate("federation", lineup, games=games, seed=2)
    assert (len(run._reader.stored_parts()) > 1) == (games > 100_000)
    assert_same_as_report(run)


def test_it_equals_the_report_of_a_released_run():
    assert_same_as_report(daifugo.load(STORED / "simulate"))


def test_it_equals_the_report_with_several_trainings(run, monkeypatch):
    over_sets = run.estimate("points", "previous_place")
    monkeypatch.setattr(Manifest, "trainings", 3)
    shared = daifugo.load(run.path)
    assert_same_as_report(shared)
    assert (shared.estimate("points", "previous_place").high > over_sets.high + 1e-6).any()


def by_hand(rows, value, sets):
    """A ratio of sums over sets, with Student's interval."""
    sums = value.groupby(rows["set"]).agg(["sum", "size"])
    mean = sums["sum"].sum() / sums["size"].sum()
    variance = ((sums["sum"] - mean * sums["size"]) ** 2).sum() * sets / (sets - 1)
    margin = stats.t.ppf(0.975, sets - 1) * variance**0.5 / len(rows)
    return [mean, mean - margin, mean + margin, len(rows), sets]


def test_groups_agree_with_pandas_and_a_rare_one_counts_only_its_own_sets(run, players):
    answer = run.estimate("previous_place - place", ["strategy", "dealt_twos"], "seat != 2")
    rows = players.dropna().query("seat != 2")
    groups = rows.groupby(["strategy", "dealt_twos"], observed=True)
    assert list(zip(answer.strategy, answer.dealt_twos, strict=True)) == list(groups.groups)
    for (_, group), got in zip(groups, answer[NUMBERS].to_numpy(), strict=True):
        sets = group["set"].nunique()
        expected = by_hand(group, group.previous_place - group.place, sets if sets < 100 else 1000)
        assert list(got) == pytest.approx(expected)
    assert answer.units.min() < 100 < answer.units.max()


def test_a_few_sets_that_agree_give_no_interval(run):
    for where in ("set == 7", "set < 5 and place == 1"):
        assert run.estimate("points", where=where).low.isna().all()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("place * 100 + turns * 0", lambda p: p.place * 100.0),
        ("2 <= place <= 3", lambda p: p.place.between(2, 3)),
        ("place == 1 & seat == 0 | leads", lambda p: (p.place == 1) & (p.seat == 0) | p.leads),
        ("ＰＬＡＣＥ　＝　１ AND !Leads", lambda p: (p.place == 1) & ~p.leads),
        ("finish not in [fell, 'foul']", lambda p: ~p.finish.isin(["fell", "foul"])),
        ("“Random” = strategy", lambda p: p.strategy == "random"),
        (
            "max(place, seat, 2) % 3 - abs(-seat)",
            lambda p: np.maximum(p.place, p.seat).clip(2) % 3 - p.seat,
        ),
        ("points / dealt_jokers", lambda p: (p.points / p.dealt_jokers)[p.dealt_jokers > 0]),
        ("previous_place != 1", lambda p: p.previous_place != 1),
        ("previous_place == 1 or leads", lambda p: (p.previous_place == 1) | p.leads),
        ("previous_place == 1 and leads", lambda p: (p.previous_place == 1) & p.leads),
        ("missing(previous_place)", lambda p: p.previous_place.isna()),
        ("holds('S3 JK')", lambda p: (p.dealt % 2 == 1) & (p.dealt >= 2**52)),
        ("dealt >= 2**52", lambda p: p.dealt_jokers > 0),
        ("bonus", lambda p: p.bonus),
        ("(2 - place) ** 0.5 > 0", lambda p: (p.place == 1)[p.place <= 2]),
        ("seat ** -1 < 1", lambda p: (p.seat > 1)[p.seat > 0]),
        ("`place` - `Seat`", lambda p: p.place - p.seat),
    ],
)
def test_an_expression_means_what_it_does_in_pandas(run, players, expression, expected):
    values, answer = expected(players).dropna(), run.estimate(expression, "player")
    assert list(answer.estimate) == pytest.approx(list(values.groupby(players.player).mean()))
    if "previous_place" in expression and "missing" not in expression:
        assert answer.denominator.sum() == len(values) < len(players)


def test_a_group_may_be_an_expression(run):
    answer = run.estimate("points", ["place / 10 + 0.2", "place == 1"])
    assert answer.iloc[:, :3].to_numpy().tolist() == [
        [0.3, True, 6], [0.4, False, 4], [0.5, False, 2], [0.6, False, 0]
    ]  # fmt: skip


def test_tiny_groups_stay_apart(run):
    assert list(run.estimate("points", "place * 1e-12").estimate) == [6, 4, 2, 0]


def test_a_hand_with_both_jokers_is_compared_to_the_last_card(run, players):
    hand = int(players.dealt[(players.dealt >= 2**53) & (players.dealt % 4 == 1)].iloc[0])
    assert run.estimate("place", where=f"dealt == {hand}").denominator[0] == 1
    with pytest.raises(daifugo.InputError, match="nothing to average"):
        run.estimate("place", where=f"dealt == {hand - 1}")


def test_neighbours(run, players):
    seated = players.sort_values(["set", "game", "seat"])
    strategies = seated.strategy.to_numpy().reshape(-1, 4)
    for name, shift in (("strategy_before", 1), ("strategy_after", -1)):
        neighbour = np.roll(strategies, shift, axis=1).ravel()
        expected = seated.points.groupby(neighbour).mean()
        assert list(run.estimate("points", name).estimate) == pytest.approx(list(expected))
    assert run.estimate("strategy == strategy_after").estimate[0] == 0.5


@cache
def fewest_plays(cards, shortest):
    """Try every sequence that the natural cards, as (rank, suit), could give up."""
    best = len({rank for rank, _ in cards})
    for (low, suit), (high, other_suit) in combinations(sorted(cards), 2):
        sequence = {(rank, suit) for rank in range(low, high + 1)}
        if suit == other_suit and len(sequence) >= shortest and sequence <= cards:
            best = min(best, 1 + fewest_plays(cards - sequence, shortest))
    return best


@pytest.mark.parametrize(
    ("options", "shortest"), [({}, 3), ({"sequence_min": 4}, 4), ({"sequences": False}, 99)]
)
def test_the_dealt_hand_is_counted_as_its_cards_read(options, shortest):
    run = daifugo.simulate("federation", "random", games=100, seed=3, options=options)
    assert list(run.players(hands=True))[:12] == list(run.players())
    for row in run.players(hands=True).itertuples():
        cards = daifugo.hand_text(row.dealt).split()
        naturals = frozenset(("3456789TJQKA2".index(c[1]), c[0]) for c in cards if c != "JK")
        ranks = Counter(card[1] for card in cards if card != "JK")
        sizes = Counter(ranks.values())
        assert row[13:22] == (
            *(len(cards), cards.count("JK"), ranks["2"], ranks["A"], ranks["8"]),
            *(sizes[2], sizes[3], sizes[4], fewest_plays(naturals, shortest)),
        )


@pytest.mark.parametrize("name", ["compare", "exchange", "first-player", "miyako-ochi", "sweep"])
def test_a_studys_arms_are_kept_apart(name):
    run = daifugo.load(STORED / name)
    expected = run.players().dropna().groupby(["arm", "previous_place"]).points.mean()
    answer = run.estimate("points", ["arm", "previous_place"])
    assert list(answer.estimate) == pytest.approx(list(expected))
    selected = run.estimate("points", "previous_place", "arm == 1")
    assert selected.equals(answer[answer.arm == 1].drop(columns="arm").reset_index(drop=True))
    for by, where in (((), None), ("arm > 0", None), ((), "arm < 2")):
        with pytest.raises(daifugo.InputError, match=r"(?s)Group by arm.*\n  1: "):
            run.estimate("points", by, where)


def test_a_rule_that_is_off_is_left_out_and_not_zero():
    run = daifugo.load(STORED / "miyako-ochi")
    with pytest.warns(daifugo.DaifugoWarning, match="1: miyako_ochi=false"):
        assert list(run.estimate("fell", "arm").arm) == [0]
    with pytest.warns(daifugo.DaifugoWarning, match="The column fell"):
        run.estimate("finish == 'fell'", "arm")
    sweep = daifugo.load(STORED / "sweep")
    with pytest.warns(daifugo.DaifugoWarning, match="eight_cut=false"):
        cuts = sweep.estimate("eight_cut_count", "arm")
    expected = sweep.games().groupby("arm").eight_cut_count.mean().dropna()
    assert dict(zip(cuts.arm, cuts.estimate, strict=True)) == pytest.approx(expected.to_dict())


def test_a_run_that_could_stop_early_gets_confidence_sequences(tmp_path):
    same = {"games": 400, "seed": 1}
    daifugo.compare("greedy", "random", out=tmp_path / "fixed", **same)
    daifugo.compare("greedy", "random", out=tmp_path / "early", precision=0.001, **same)
    fixed, early = (
        daifugo.load(tmp_path / name).estimate("turns", "arm") for name in ("fixed", "early")
    )
    assert fixed.estimate.equals(early.estimate) and (early.high > fixed.high).all()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"value": "pionts"}, "Did you mean 'points'"),
        ({"by": "jokers"}, "Did you mean 'dealt_jokers'"),
        ({"where": "prev_place == 1"}, "Did you mean 'previous_place'"),
        ({"where": "strategy == 'gredy'"}, "Did you mean 'greedy'"),
        ({"where": "finish == fall"}, "Did you mean 'fell'"),
        ({"value": "mx(place, 2)"}, "Did you mean 'max'"),
        ({"value": "strategy"}, "is text"),
        ({"where": "strategy < 'random'"}, "is text"),
        ({"value": "dealt % 2"}, "is a hand"),
        ({"by": "dealt"}, "is a hand"),
        ({"where": "place"}, "not a condition"),
        ({"where": "place == 1 or seat"}, "not a condition"),
        ({"where": "place == 9"}, "nothing to average"),
        ({"value": "previous_place", "where": "game == 1"}, "nothing to average"),
        ({"value": "jack_back_count"}, "its rule is off"),
        ({"by": ["set", "game"]}, "more than 1,000 groups"),
        ({"by": [f"place + {n}" for n in range(9)]}, "at most 8"),
        ({"value": "9 ** 9 ** 9 ** 9"}, "beyond 1e"),
        ({"where": "9 ** 9 ** 9 - 9 ** 9 ** 9 > 0"}, "beyond 1e"),
        ({"by": "(-place) ** 0.5"}, "nothing to average"),
        ({"value": "(-place) ** 0.5 > 0"}, "nothing to average"),
        ({"value": "place == 1 # and game == 2"}, "Cannot read"),
        ({"where": "place == 1 ＃ first"}, "Cannot read"),
        ({"value": "`place"}, "Cannot read"),
        ({"value": "`plcae`"}, "Did you mean 'place'"),
        ({"value": "1" * 200}, "beyond 1e"),
        ({"value": "place + " * 50 + "1"}, "up to 300 characters"),
        ({"value": " "}, "Give a column"),
        ({"value": len}, "Give a column"),
        ({"by": 3}, "Give a column"),
        ({"value": "place =="}, "Cannot read"),
        ({"value": "place\0"}, "Cannot read"),
        ({"value": "holds('X9')"}, "X9"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_a_bad_question_gets_a_message(run, question, message):
    with pytest.raises(daifugo.InputError, match=message):
        run.estimate(**{"value": "points", **question})


def test_the_deepest_expression_is_read_or_refused(run):
    for text in ("-" * 294 + "place", "!" * 294 + "leads", "(" * 140 + "seat" + ")" * 140):
        try:
            assert run.estimate(text).estimate[0] in (2.5, 0.25, 1.5)
        except daifugo.InputError as error:
            assert "Cannot read" in str(error)


@pytest.mark.parametrize(
    "code",
    [
        "open('made', 'w')",
        "__import__('pathlib').Path('made').touch()",
        "place.tofile('made')",
        "[open('made', 'w') for x in [1]]",
        "(lambda: open('made', 'w'))()",
        "strategy == open('made', 'w')",
        "f\"{open('made', 'w')}\"",
    ],
)
def test_an_expression_runs_no_code(cli, run, tmp_path, code):
    for arguments in ([code], ["points", "--by", code], ["points", "--where", code]):
        assert "Error: " in cli("estimate", run.path, *arguments, code=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_casino_run_has_no_players(cli):
    assert "not a run of Daifugo" in cli("estimate", STORED / "baccarat", "points", code=2).stderr


def test_only_the_columns_that_it_needs_are_read(run, monkeypatch):
    read, read_part = set(), RunReader.read_part

    def spy(self, part, columns):
        read.update((table := read_part(self, part, columns)).column_names)
        return table

    monkeypatch.setattr(RunReader, "read_part", spy)
    run.estimate("turns", "leads", "lock_count > 0")
    assert read == {"game", "turns", "leader", "lock_count"}


@pytest.mark.parametrize("value", ["place == 1", "-place"])
def test_the_printed_commands_repeat_the_answer(cli, run, tmp_path, value):
    question = ["--by", "holds('S3')", "--where", "game == 1", "--where", "seat > 0"]
    text = cli("estimate", run.path, *question, "--level", 0.9, "--", value).stdout
    playing, asking = text.partition("To repeat: ")[2].splitlines()
    cli(*shlex.split(playing)[1:])
    assert cli(*shlex.split(asking)[1:]).stdout == text


def test_a_caption_names_the_rows_that_were_selected(cli, run, tmp_path):
    cli("estimate", run.path, "points", "--by", "strategy", "--where", "leads", "--latex", "t.tex")
    caption = "By strategy, in 2 groups. Only rows where leads count.}"
    assert caption in (tmp_path / "t.tex").read_text(encoding="utf-8")


def test_the_command(cli, run, tmp_path):
    question = ["place == 1", "--by", "Dealt_Jokers", "--by", "strategy"]
    question += ["--where", "game == 2 or game == 3", "--where", "leads"]
    expected = run.estimate("place == 1", ["dealt_jokers", "strategy"], "1 < game < 4 and leads")
    rows = pd.DataFrame(json.loads(cli("estimate", run.path, *question, "--json").stdout))
    assert rows[NUMBERS].equals(expected[NUMBERS])
    assert rows.by[0] == {"dealt_jokers": 0, "strategy": "greedy"}

    text = cli("estimate", run.path, *question, "--html", "page.html").stdout
    assert "descriptive" in text and f"{expected.estimate[0]:.1%}" in text
    assert "<img" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "単純な集計" in cli("estimate", run.path, "fell", "--lang", "ja").stdout


@pytest.mark.thorough
def test_intervals_cover():
    """Sets are independent, so the 2,000 replications are stretches of one run."""
    questions = [
        ("fell", ["dealt_jokers"], "dealt_jokers < 2"),
        ("points", ["strategy_before"], "strategy == greedy"),
        ("eight_cut_count", [], "previous_place == 4 and dealt_eights > 1"),
    ]
    games, covered = 400, []
    far = daifugo.simulate("federation", MIXED, games=2_000_000, seed=10**6)
    run = daifugo.simulate("federation", MIXED, games=games * 2000, seed=0)
    table = pa.concat_tables(run._reader.tables())
    for question in questions:
        truths = far.estimate(*question).estimate
        answer, hits = AnswerReader(run._reader, *question).analysis(), []
        for start in range(0, len(table), games):
            figures = answer.all_figures(answer.tally(table.slice(start, games)), 0.95)
            hits.append(
                [f.low <= truth <= f.high for f, truth in zip(figures, truths, strict=True)]
            )
        covered += list(np.mean(hits, axis=0))
    print(f"coverage {np.round(covered, 4)}")
    assert min(covered) >= 0.934 and max(covered) <= 0.966
