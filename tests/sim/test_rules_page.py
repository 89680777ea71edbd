"""The rules page's tables say what the code says. A failure prints the rows to paste."""

import pytest

import daifugo
from daifugo.sim.rules.declarations import ACTION_NAMES, KEYS
from daifugo.sim.rules.options import LOCAL_RULES, OPTIONS, about, allowed_values
from daifugo.sim.rules.presets import PRESETS
from daifugo.sim.rules.spelling import value_text
from helpers import ROOT

CORE = [option for option in OPTIONS if option not in LOCAL_RULES]


def option_rows(options, corner="Option"):
    rows = [f"| {corner} | Japanese | Meaning | Values | Default |", "|---|---|---|---|---|"]
    for option in options:
        note, default = about(option), value_text(getattr(daifugo.Rules(), option))
        names = "、".join(note.names.split())
        rows.append(
            f"| `{option}` | {names} | {note.english} | {allowed_values(option)} | {default} |"
        )
    return rows


def preset_rows():
    others = list(PRESETS)
    rows = [f"| Differs | {' | '.join(others)} |", "|---" * (len(PRESETS) + 1) + "|"]
    for option in OPTIONS:
        cells = [value_text(PRESETS[name].options.get(option, "")) for name in others]
        if any(cells):
            rows.append(f"| `{option}` | {' | '.join(cells)} |")
    return rows


PAGE = (ROOT / "docs" / "reference" / "rules.md").read_text(encoding="utf-8")
TABLES = [option_rows(CORE), option_rows(LOCAL_RULES, "Local rule"), preset_rows()]


def documented(page, rows):
    """The whole of the page's table that has the same first heading as these rows."""
    corner = rows[0].split("|")[1]
    (table,) = [block for block in page.split("\n\n") if block.startswith(f"|{corner}|")]
    return table.splitlines()


@pytest.mark.parametrize("rows", TABLES, ids=["options", "local rules", "presets"])
def test_a_table_has_the_codes_rows_and_no_other(rows):
    assert documented(PAGE, rows) == rows, "\n".join(rows)
    stale = PAGE.replace(rows[-1], f"{rows[-1]}\n| `gone` | An option that was removed |")
    assert documented(stale, rows) != rows


@pytest.mark.parametrize(("corner", "names"), [("Key", KEYS), ("Action", ACTION_NAMES)])
def test_the_reference_lists_every_key_and_action(corner, names):
    page = (ROOT / "docs" / "reference" / "effects.md").read_text(encoding="utf-8")
    listed = [row.split(" | ")[:2] for row in documented(page, [f"| {corner} |"])[2:]]
    assert listed == [[f"| `{name}`", others.split()[0]] for name, others in names.items()]
