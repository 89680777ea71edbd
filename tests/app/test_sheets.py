"""Score sheets: as a run would write them, as people save them, and with mistakes in them."""

import csv
import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import daifugo
from daifugo.sheets import grids
from helpers import figure

PLACE_FIGURES = ["place_transition", "place_mobility", "points_by_previous_place"]
TITLES = {1: "大富豪", 2: "富豪", 3: "貧民", 4: "大貧民"}
NAMES = ["あおい", "Ben", "千尋", "Dai", "Emi"]
# Two sets of four games. Emi sits the first out, and あおい the second.
GAMES = [
    *([1, 2, 3, 4, ""], [4, 1, 2, 3, ""], [3, 1, 2, 4, ""], [2, 4, 1, 3, ""]),
    *(["", 2, 1, 4, 3], ["", 1, 4, 3, 2], ["", 4, 3, 2, 1], ["", 3, 2, 4, 1]),
]
LONG = [
    [n // 4 + 1, n % 4 + 1, name, place]
    for n, game in enumerate(GAMES)
    for name, place in zip(NAMES, game, strict=True)
    if place
]


@pytest.fixture
def imported(tmp_path):
    def run(rows, encoding="utf-8", delimiter=",", name="sheet.csv", **keywords):
        path = tmp_path / name
        if name.endswith(".xlsx"):
            workbook = openpyxl.Workbook()
            for row in rows:
                workbook.active.append([None if cell == "" else cell for cell in row])
            workbook.create_sheet("Notes").append(["Bring snacks"])
            workbook.save(path)
        else:
            csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
            path.write_bytes(text.getvalue().encode(encoding))
        return daifugo.import_sheet(path, **keywords)

    return run


def results(run):
    frame = run.players().astype({"person": str})
    return sorted(frame[["set", "game", "person", "place"]].itertuples(index=False, name=None))


def place_figures(report):
    rows = report[report.metric.isin(PLACE_FIGURES)]
    return rows[["estimate", "low", "high", "denominator", "units"]].to_numpy()


@pytest.fixture(scope="module")
def simulated():
    return daifugo.simulate(strategy=["greedy*2", "random*2"], games=800, seed=1)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
@pytest.mark.parametrize("cells", ["place", "points", "title"])
@pytest.mark.parametrize("shape", ["wide", "long"])
def test_a_runs_own_sheet_gives_its_figures(imported, simulated, shape, cells, name):
    players = simulated.players().assign(title=lambda frame: frame.place.map(TITLES))
    sheet = players[["set", "game", "player", cells]]
    if shape == "wide":
        sheet = sheet.pivot(index=["set", "game"], columns="player", values=cells).add_prefix("P")
    report = imported([list(sheet.columns), *sheet.to_numpy().tolist()], name=name).report()
    assert place_figures(report) == pytest.approx(place_figures(simulated.report()))
    last = simulated.estimate("place == 4", where="previous_place == 1")
    assert figure(report, "champion_last_rate").estimate == last.estimate[0]
    points = report[report.metric == "points_per_game"]
    own = simulated.estimate("points", by="player")
    assert points[["estimate", "low"]].to_numpy() == pytest.approx(own[["estimate", "low"]])


def cells_as(write):
    return [NAMES, *([write(cell) if cell else "休" for cell in game] for game in GAMES)]


def labelled(headings, label):
    return [[*headings, *NAMES], *([*label(n), *game] for n, game in enumerate(GAMES))]


SAVED = {
    "full width": cells_as(lambda place: "０１２３４"[place]),
    "ordinals": cells_as(lambda place: ["1st", "2位", " 3rd ", "4.0"][place - 1]),
    "points": cells_as(lambda place: ["+6", "4点", "2 pts", "±0"][place - 1]),
    "a title and empty rows": [
        ["Spring cup", "Room 2"],
        [],
        NAMES,
        [""] * 5,
        *GAMES,
        [],
        ["Thanks!"],
    ],
    "dates": labelled(["日付"], lambda n: [datetime.date(2026, 4, 1 + n // 3)]),
    "merged set cells": labelled(["セット"], lambda n: ["" if n % 4 else f"第{n // 4 + 1}"]),
    "rounds as sets": labelled(["Round"], lambda n: [n // 4 + 1]),
    "rounds as games": labelled(["回戦"], lambda n: [n % 4 + 1]),
    "running numbers": labelled(["Game No.", "Venue"], lambda n: [n + 1, "Hall"]),
    "totals": [*labelled(["Game"], lambda n: [n + 1]), [9], ["合計", 10, 18, 18, 27, 7]],
    "a row of dashes": [NAMES, ["-"] * 5, *GAMES],
    "bare totals": [NAMES, *GAMES, [10, 18, 18, 27, 7]],
    "the header again": [NAMES, *GAMES[:4], NAMES, *GAMES[4:]],
    "long": [["セット", "ゲーム", "名前", "順位"], *LONG, ["", "", "Total", 80]],
    "long, by name": [["Set", "Game", "Name", "Rank"], *sorted(LONG, key=lambda row: row[2])],
    "long, by place": [
        ["Set", "Game", "Name", "Place"],
        *sorted(LONG, key=lambda r: (*r[:2], r[3])),
    ],
    "long, bare": [["Player", "Result"], *(row[2:] for row in LONG)],
    "long, typed": [["Game", "Name", "Place"], [1, "あおい", 1], [1, "Ben", 2]]
    + [[game, name.replace("Ben", "Ｂｅｎ "), place] for _, game, name, place in LONG[2:]],
}


@pytest.mark.parametrize("rows", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("saved", [{}, {"encoding": "cp932", "delimiter": ";"}, {"name": "a.xlsx"}])
def test_a_sheet_as_people_save_it_gives_the_clean_result(imported, rows, saved):
    expected = [(set_ - 1, game, name, place) for set_, game, name, place in LONG]
    assert results(imported(rows, **saved)) == sorted(expected)


def changed(row, column, text):
    rows = [NAMES, *map(list, GAMES)]
    rows[row - 1][column] = text
    return rows


@pytest.mark.parametrize(
    "rows, keywords, message",
    [
        (changed(3, 2, 1), {}, "Cells B3 and C3 give the same place"),
        (changed(3, 2, ""), {}, "row 3 has 3 results.* cell C3, for '千尋'"),
        (changed(4, 1, 7), {}, "Cell B4 has '7', which is not a place from 1 to 4"),
        (changed(4, 1, "won"), {}, "Cell B4 has 'won'"),
        (
            [["Game", "Name", "Place"], *(r[1:] for r in LONG[:5] + LONG[6:])],
            {},
            "row 6 .* for 'Ben'",
        ),
        (
            [["Game", "Name", "Place"], *([1, "Ben", n] for n in (1, 2, 3, 4))],
            {},
            "C2 and C3 are one",
        ),
        (
            [NAMES, *GAMES],
            {"options": {"points": [4, 3, 2, 1]}},
            "--cells places or --cells points",
        ),
        ([NAMES, *GAMES], {"rules": "uecda"}, "have 4 people, and these rules have 5"),
        ([NAMES, *GAMES[1:]], {}, "row 5 has other people"),
        (labelled(["Game"], lambda n: [n + 1 + (n > 1)]), {}, "Row 4 has game 4"),
        (
            labelled(["Set", "Game"], lambda n: [n // 4 if n else "?", n % 4 + 1]),
            {},
            "Row 3 begins",
        ),
        (labelled(["Game"], lambda n: [8 - n]), {}, "numbered backwards"),
        ([["Ben", *NAMES[1:]], *GAMES], {}, "A1 and B1 have the same name"),
        (GAMES, {}, "Row 1 looks like a game"),
        ([NAMES], {}, "No games were found"),
        ([], {}, "No games were found"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(imported, tmp_path, rows, keywords, message):
    with pytest.raises(daifugo.InputError, match=message):
        imported(rows, out=tmp_path / "run", **keywords)
    assert not (tmp_path / "run").exists()


def test_the_choice_between_places_and_points_is_followed(imported):
    options = {"points": [4, 3, 2, 1]}
    as_places, as_points = (
        imported([NAMES, *GAMES], options=options, cells=cells).players().place
        for cells in ("places", "points")
    )
    assert as_places[:4].tolist() == GAMES[0][:4] and (as_places + as_points == 5).all()


def test_sets_of_unequal_length_carry_no_place_across_their_ends(imported):
    rng = np.random.default_rng(1)
    sets = np.repeat(range(60), rng.integers(1, 7, 60))
    places = rng.permuted(np.tile([1, 2, 3, 4], (len(sets), 1)), axis=1)
    run = imported([["Set", *"ABCD"], *np.column_stack([sets, places]).tolist()])
    next_place = places[1:][places[:-1] == 1][sets[1:] == sets[:-1]]
    stays = figure(run.report(), "champion_stay_rate")
    assert (stays.estimate, stays.denominator) == ((next_place == 1).mean(), len(next_place))
    assert stays.units == 60 and len(run.games()) == len(sets) == len(run.players()) / 4
    assert run.estimate("place", by="person").estimate.tolist() == pytest.approx(
        places.mean(axis=0)
    )


def test_a_sheet_beyond_the_limit_is_refused(imported, tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "vast.xlsx")
    with pytest.raises(daifugo.InputError, match="1,000,000 rows"):
        daifugo.import_sheet(tmp_path / "vast.xlsx")
    monkeypatch.setattr(grids, "MAX_ROWS", 8)
    with pytest.raises(daifugo.InputError, match="too large"):
        imported([NAMES, *GAMES])


def test_beside_a_simulation(imported, simulated, cli):
    places = simulated.games().filter(like="place_")
    imported([list("ABCD"), *places.to_numpy().tolist()], out="club")
    rows = json.loads(cli("report", "club", "--beside", "greedy", "--json").stdout)
    beside = [row for row in rows if row["by"].get("beside") == "greedy"]
    expected = daifugo.simulate(strategy="greedy", games=100_000, seed=0).report()
    frame = pd.DataFrame(beside)
    assert place_figures(frame) == pytest.approx(place_figures(expected))
    text = cli("report", "club", "--beside", "greedy").stdout
    assert "differ from the simulation" in text and "cannot tell a fall" in text
    with pytest.raises(daifugo.InputError, match="is a simulation"):
        simulated.report(beside="greedy")


@pytest.mark.parametrize(
    "words, message",
    [
        (["replay"], "only places"),
        (["resume"], "daifugo import"),
        (["estimate", "fell"], "Unknown column"),
    ],
)
def test_what_needs_cards_is_refused(imported, cli, words, message):
    imported([NAMES, *GAMES], out="club")
    assert message in cli(words[0], "club", *words[1:], code=2).output


def test_names_stay_text(imported, cli, tmp_path):
    names = ["=1+1", "<b>x</b>", "[red]$a_{b}%", "007", "\x1b[2Jz"]
    imported([names, *GAMES], out="club")
    exports = ["--html", "a.html", "--csv", "a.csv", "--latex", "a.tex", "--figures", "charts"]
    text = cli("report", "club", *exports).stdout
    assert "[red]$a_{b}%" in text and "007" in text and "\x1b[2J" not in text
    page, table, latex = (
        (tmp_path / f"a.{end}").read_text("utf-8") for end in ("html", "csv", "tex")
    )
    assert "<b>x</b>" not in page and "&lt;b&gt;x" in page
    assert ",=1+1" not in table and "'=1+1" in table and r"a\_\{b\}\%" in latex
