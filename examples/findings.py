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
FIELDS = {"weak": ("#0072B2", "o"), "strong": ("#D55E00", "s")}
runs, charts = map(Path, sys.argv[1:])


@cache
def report(run: str) -> pd.DataFrame:
    return daifugo.load(runs / run).report()


def figures_of(run: str, query: str, label: str) -> pd.DataFrame:
    """Some rows of a run's report. `label` is a format for each row's name."""
    figures = report(run).query(query).dropna(subset="estimate")
    names = [{key: json.dumps(value).strip('"') for key, value in by.items()} for by in figures.by]
    settings = [", ".join(f"{key}={value}" for key, value in by.items()) for by in names]
    labels = [
        label.format(metric=metric, setting=setting or "base rules", **by)
        for metric, setting, by in zip(figures.metric, settings, names, strict=True)
    ]
    return figures.assign(label=labels, run=run)


def gather(study: str, query: str, label: str, rule_sets: tuple[str, ...] = RULES) -> pd.DataFrame:
    """The same figures from a study's runs, one for each rule set and field."""
    parts = [
        figures_of(f"{study}-{rules}-{field}", query, label).assign(rules=rules, field=field)
        for rules, field in product(rule_sets, FIELDS)
    ]
    return pd.concat(parts, ignore_index=True)


def table(figures: pd.DataFrame, form: str, scale: int = 1) -> None:
    """Print Markdown rows of `estimate ± margin`, with a column for each run.

    `form` is a format, such as "+.3f". A figure is in bold if its column `bold` is true.
    """
    margin = (figures.high - figures.low) / 2 * scale
    cells = (figures.estimate * scale).map(f"{{:{form}}}".format)
    cells += " ± " + margin.map(f"{{:{form.lstrip('+')}}}".format)
    if "bold" in figures:
        cells = cells.mask(figures.bold, "**" + cells + "**")
    wide = figures.assign(cell=cells).pivot(index="label", columns="run", values="cell")
    for label, row in wide.loc[figures.label.unique(), figures.run.unique()].fillna("").iterrows():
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


def miyako_ochi() -> None:
    rates = gather("falls", "metric in ('miyako_ochi_rate', 'miyako_ochi_set_rate')", "{metric}")
    stays = gather("falls", "metric == 'champion_stay_rate'", "wins again, {setting}")
    table(pd.concat([rates, stays], ignore_index=True), ".1f", 100)
    by_game = gather("falls", "metric == 'miyako_ochi_rate_by_game'", "game {game}")
    chart("falls", by_game, "Champions who fall (%)", None, 100)


def exchange() -> None:
    effects = gather("exchange", "metric == 'exchange_effect'", "place {place}")
    table(effects, "+.3f")
    chart("exchange", effects, "Points a game from the exchange, by previous place")


def lead() -> None:
    table(gather("lead", "metric == 'first_leader_win_rate'", "{metric}"), ".1f", 100)
    first = gather("lead", "metric == 'first_game_lead_effect'", "game 1")
    later = gather("lead", "metric == 'lead_effect'", "place {place}")
    effects = pd.concat([first, later], ignore_index=True)
    table(effects, "+.3f")
    chart("lead", effects, "Points from leading: in game 1, and later by previous place")


def seats() -> None:
    totals = gather("lead", "metric == 'set_points_by_seat'", "seat {seat}")
    table(totals, ".2f")
    equal_share = totals.groupby("run").estimate.transform("mean")  # The set's total is fixed.
    interval = ["estimate", "low", "high"]
    totals[interval] = totals[interval].sub(equal_share, axis=0)
    chart("seats", totals, "Points for the set above an equal share, by starting seat")
    table(gather("seats", "metric == 'seat_gap'", "{setting}", ("federation",)), "+.1f", 100)


def jokers() -> None:
    parts = []
    for rules, field in product(RULES, FIELDS):
        run = f"lead-{rules}-{field}"
        first_games = "arm == 0 and game == 1"  # Arm 0 is the set as it was played.
        means = daifugo.load(runs / run).estimate("points", "dealt_jokers", first_games)
        parts.append(means.assign(label=means.dealt_jokers, run=run))
    table(pd.concat(parts, ignore_index=True), ".3f")


def event() -> None:
    query = "metric == 'event_win_rate'"
    for field in ("heuristic", "learned"):
        rates = figures_of(f"event-{field}", query, "{strategy}, {sets} sets")
        table(rates[rates.label.str.fullmatch("expert.*, (1|5|20) sets")], ".1f", 100)
        needed = report(f"event-{field}").query("metric == 'sets_needed'").iloc[0]
        print(f"Sets needed: {needed.estimate:g} [{needed.low:g}, {needed.high:g}]\n")


def rule_changes(outcome: str, form: str, axis: str) -> None:
    """Each variant's own figure, in bold where its difference from the base rules is clear."""
    cells = gather("sweep", f"metric == '{outcome}'", "{setting}")
    effects = gather(
        "sweep", f"metric == 'main_effect' and outcome == '{outcome}'", "{option}={value}"
    )
    if outcome == "challenger_edge":  # In a strong field the challenger is the weaker player.
        strong = cells.field == "strong"
        negated = -cells.loc[strong, ["estimate", "high", "low"]].to_numpy()
        cells.loc[strong, ["estimate", "low", "high"]] = negated
    clear = effects[(effects.low > 0) | (effects.high < 0)]
    cells["bold"] = (cells.run + cells.label).isin(clear.run + clear.label)
    largest_change = effects.estimate.abs().groupby(effects.label).max()
    order = cells.label.map(largest_change).sort_values(
        ascending=False, na_position="first", kind="stable"
    )
    table(cells.loc[order.index], form)
    chart(outcome, cells.loc[order.index], axis, None)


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
    table(figures_of("contest", query, "{metric}, {setting}"), ".3f")


charts.mkdir(parents=True, exist_ok=True)
miyako_ochi()
exchange()
lead()
seats()
jokers()
event()
rule_changes("place_mobility", ".3f", "Place mobility")
rule_changes("challenger_edge", ".2f", "The stronger player's edge (points a game)")
contest()
