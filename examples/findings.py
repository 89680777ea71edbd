"""The tables and charts of docs/findings.md, from the runs that its commands make.

Usage: python examples/findings.py RUNS_FOLDER CHARTS_FOLDER
"""

import json
import sys
from functools import cache
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure as Canvas

import daifugo

RULES = {"federation": ("#0072B2", "o"), "house": ("#D55E00", "s")}
runs, charts = map(Path, sys.argv[1:])


@cache
def report(run: str) -> pd.DataFrame:
    return daifugo.load(runs / run).report()


def figures_of(run: str, query: str, row: str, column: str = "") -> pd.DataFrame:
    """Some figures of a run. `row` and `column` are formats for where each goes in a table."""
    figures = report(run).query(query).dropna(subset="estimate")
    names = []
    for metric, by in zip(figures.metric, figures.by, strict=True):
        texts = {key: json.dumps(value).strip('"') for key, value in by.items()}
        setting = ", ".join(f"`{key}={value}`" for key, value in texts.items())
        names.append(texts | {"metric": metric, "setting": setting or "The base rules"})
    return figures.assign(
        row=[row.format(**each) for each in names], column=[column.format(**each) for each in names]
    )


def under_both(study: str, query: str, row: str, column: str = "") -> pd.DataFrame:
    """The same figures from a study's run under each rule set."""
    parts = [
        figures_of(f"{study}-{rules}", query, row, f"{rules} {column}").assign(rules=rules)
        for rules in RULES
    ]
    return pd.concat(parts, ignore_index=True)


def table(figures: pd.DataFrame, form: str, scale: int = 1, bold: bool = False) -> None:
    """Print Markdown rows of `estimate ± margin`. With `bold`, those clear of 0 stand out."""
    margin = (figures.high - figures.low) / 2 * scale
    cells = (figures.estimate * scale).map(f"{{:{form}}}".format)
    cells += " ± " + margin.map(f"{{:{form.lstrip('+')}}}".format)
    if bold:
        cells = cells.mask(figures.low * figures.high > 0, "**" + cells + "**")
    wide = figures.assign(cell=cells).pivot(index="row", columns="column", values="cell")
    for name, row in wide.loc[figures.row.unique(), figures.column.unique()].fillna("").iterrows():
        print(f"| {name} | {' | '.join(row)} |")
    print()


def chart(name: str, figures: pd.DataFrame, axis: str, scale: int = 1) -> None:
    """Save effects as `name`.png, with a colour for each rule set."""
    rows = list(figures.row.unique())
    canvas = Canvas(figsize=(6.5, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = canvas.subplots()
    for n, (rules, (colour, marker)) in enumerate(RULES.items()):
        own = figures[figures.rules == rules]
        y = own.row.map(rows.index) + 0.3 * n - 0.15
        axes.hlines(y, own.low * scale, own.high * scale, colour)
        axes.plot(own.estimate * scale, y, marker, color=colour, markersize=5, label=rules)
    axes.axvline(0, color="0.3", linewidth=1, linestyle="--")
    axes.set(yticks=range(len(rows)), yticklabels=[row.strip("`") for row in rows], xlabel=axis)
    axes.set(ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
    axes.grid(color="0.92")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    canvas.legend(loc="outside upper right", ncols=2)
    canvas.savefig(charts / f"{name}.png", dpi=110)


def miyako_ochi() -> None:
    table(under_both("falls", "metric.str.endswith('_rate')", "{setting}", "{metric}"), ".1f", 100)
    effects = "metric == 'main_effect' and outcome == 'champion_stay_rate'"
    table(under_both("falls", effects, "`{option}={value}`"), "+.1f", 100, bold=True)


def exchange() -> None:
    effects = under_both("exchange", "metric == 'exchange_effect'", "Place {place}")
    table(effects, "+.2f")
    chart("exchange", effects, "Points a game from the exchange, by previous place")


def lead() -> None:
    table(
        under_both("lead", "metric == 'first_leader_win_rate'", "The first leader wins (%)"),
        ".1f",
        100,
    )
    table(
        under_both("lead", "metric == 'first_game_lead_effect'", "Points from leading game 1"),
        "+.2f",
    )
    table(under_both("lead", "metric == 'lead_effect'", "Later, from place {place}"), "+.2f")
    table(figures_of("seats", "metric == 'seat_gap'", "{setting}"), "+.1f", 100)


def rule_changes() -> None:
    effects = under_both("rules", "metric == 'main_effect'", "`{option}={value}`", "{outcome}")
    size = effects.estimate.abs().groupby(effects.row).transform("max")
    effects = effects.loc[size.sort_values(ascending=False, kind="stable").index]
    table(effects, "+.1f", 100, bold=True)
    stays = effects[(effects.outcome == "champion_stay_rate") & (effects.option != "exchange")]
    chart("rules", stays, "Effect on the champion winning again (percentage points)", 100)


def skill() -> None:
    for metric, form, scale in (
        ("skill_edge", ".2f", 1),
        ("games_to_tell", ".2f", 1),
        ("deal_share", ".1f", 100),
    ):
        table(figures_of("skill", f"metric == '{metric}'", "`{rules}`"), form, scale)
    table(
        figures_of("skill-rules", "metric == 'main_effect'", "`{option}={value}`"),
        "+.2f",
        bold=True,
    )


def contest() -> None:
    run = daifugo.load(runs / "contest")
    shares = {
        place: run.estimate(f"place == {place}", "previous_place", "arm == 0 and game > 1")
        .set_index("previous_place")
        .estimate
        for place in range(1, 6)
    }
    print(pd.DataFrame(shares).round(3), end="\n\n")
    query = "metric in ('place_mobility', 'bottom_to_top_rate')"
    table(figures_of("contest", query, "{setting}", "{metric}"), ".3f")


charts.mkdir(parents=True, exist_ok=True)
for section in (miyako_ochi, exchange, lead, rule_changes, skill, contest):
    section()
