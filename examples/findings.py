"""The tables and charts of docs/findings.md, from the runs that its commands make.

Usage: python examples/findings.py RUNS_FOLDER CHARTS_FOLDER
"""

import json
import sys
from functools import cache
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure as Canvas

import daifugo

RULES = ("federation", "house")
FIELDS = {"greedy": ("#0072B2", "o"), "learned": ("#D55E00", "s")}
runs, charts = map(Path, sys.argv[1:])


@cache
def report(study: str, rules: str, field: str) -> pd.DataFrame:
    return daifugo.load(runs / f"{study}-{rules}-{field}").report()


def gather(study: str, query: str, label: str) -> pd.DataFrame:
    """The same figures from a study's four runs. `label` is a format for each row's name."""
    parts = [
        report(study, rules, field).query(query).assign(rules=rules, field=field)
        for rules, field in product(RULES, FIELDS)
    ]
    figures = pd.concat(parts, ignore_index=True).dropna(subset="estimate")
    names = [{key: json.dumps(value).strip('"') for key, value in by.items()} for by in figures.by]
    labels = [label.format(metric=m, **by) for m, by in zip(figures.metric, names, strict=True)]
    return figures.assign(label=labels)


def table(figures: pd.DataFrame, form: str, scale: int = 1) -> None:
    """Print Markdown rows of `estimate ± margin`. `form` is a format, such as "+.3f"."""
    margin = (figures.high - figures.low) / 2 * scale
    cells = (figures.estimate * scale).map(f"{{:{form}}}".format)
    cells += " ± " + margin.map(f"{{:{form.lstrip('+')}}}".format)
    wide = figures.assign(cell=cells).pivot(
        index="label", columns=["rules", "field"], values="cell"
    )
    for label, row in wide.loc[figures.label.unique()].fillna("").iterrows():
        print(f"| {label} | {' | '.join(row)} |")
    print()


def chart(
    name: str, figures: pd.DataFrame, axis: str, par: float | None = 0, scale: int = 1
) -> None:
    """Save a panel for each rule set as `name`.png. A dashed line marks `par`."""
    labels = list(figures.label.unique())
    canvas = Canvas(figsize=(8, 1.3 + 0.3 * len(labels)), layout="constrained")
    for axes, rules in zip(canvas.subplots(1, 2, sharex=True, sharey=True), RULES, strict=True):
        for n, (field, (colour, marker)) in enumerate(FIELDS.items()):
            rows = figures[(figures.rules == rules) & (figures.field == field)]
            y = rows.label.map(labels.index) + 0.3 * n - 0.15
            axes.hlines(y, rows.low * scale, rows.high * scale, colour)
            axes.plot(rows.estimate * scale, y, marker, color=colour, markersize=5, label=field)
        if par is not None:
            axes.axvline(par, color="0.3", linewidth=1, linestyle="--")
        axes.set(title=rules, yticks=range(len(labels)), yticklabels=labels)
        axes.set(ylim=(len(labels) - 0.5, -0.5), axisbelow=True)
        axes.grid(color="0.92")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    canvas.supxlabel(axis, size="medium")
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    canvas.savefig(charts / f"{name}.png", dpi=110)


charts.mkdir(parents=True, exist_ok=True)

table(
    gather("falls", "metric in ('miyako_ochi_rate', 'miyako_ochi_set_rate')", "{metric}"),
    ".1f",
    100,
)
table(
    gather("falls", "metric == 'champion_stay_rate'", "wins again, 都落ち {miyako_ochi}"),
    ".1f",
    100,
)
by_game = gather("falls", "metric == 'miyako_ochi_rate_by_game'", "game {game}")
chart("falls", by_game, "Champions who fall (%)", None, 100)

exchange = gather("exchange", "metric == 'exchange_effect'", "place {place}")
table(exchange, "+.3f")
chart("exchange", exchange, "Points a game from the exchange, by previous place")

table(gather("lead", "metric == 'first_leader_win_rate'", "{metric}"), ".1f", 100)
first = gather("lead", "metric == 'first_game_lead_effect'", "game 1")
lead = pd.concat([first, gather("lead", "metric == 'lead_effect'", "place {place}")])
table(lead, "+.3f")
chart("lead", lead, "Points from leading: in game 1, and later by previous place")

seats = gather("lead", "metric == 'set_points_by_seat'", "seat {seat}")
table(seats, ".2f")
par = seats.groupby(["rules", "field"]).estimate.transform("mean")  # The set's total is fixed.
seats[["estimate", "low", "high"]] = seats[["estimate", "low", "high"]].sub(par, axis=0)
chart("seats", seats, "Points for the set above an equal share, by starting seat")

for outcome, axis in (
    ("place_mobility", "Change in place mobility"),
    ("challenger_edge", "Change in the stronger player's edge (points a game)"),
):
    base = gather("sweep", f"metric == '{outcome}'", "base rules")
    base = base[base.by.map(len) == 0]
    effects = gather(
        "sweep", f"metric == 'main_effect' and outcome == '{outcome}'", "{option}={value}"
    )
    if outcome == "challenger_edge":  # Among `learned` players the challenger is the weaker.
        for figures in (base, effects):
            among = figures.field == "learned"
            negated = -figures.loc[among, ["estimate", "high", "low"]].to_numpy()
            figures.loc[among, ["estimate", "low", "high"]] = negated
    order = effects.estimate.abs().groupby(effects.label).transform("max")
    effects = effects.loc[order.sort_values(ascending=False, kind="stable").index]
    table(base, ".3f")
    table(effects, "+.3f")
    chart(outcome, effects, axis)
