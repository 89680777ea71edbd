"""What happens in a game: its length, its fouls, and how often each rule fires."""

from daifugo.analysis.games.sets import Sets, per_set
from daifugo.analysis.render.page import Section, Style, shown
from daifugo.analysis.render.tables import mixed_table
from daifugo.analysis.stats.estimates import Measurements, Tally
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.sim.engine.events import Event, all_events, counted_events
from daifugo.sim.language import tr
from daifugo.sim.rules.options import LOCAL_RULES, about
from daifugo.sim.runner.manifest import ManifestArm


def measure(sets: Sets) -> Measurements:
    return {
        "games": sets.games,
        "turns": per_set(sets.column("turns")),
        "games with a foul": per_set(sets.finished("foul").any(axis=0)),
        **{e: per_set(sets.column(f"{e.name}_count")) for e in counted_events(sets.rules)},
    }


def add_figures(figures: Figures, tally: Tally, arm: ManifestArm) -> None:
    games = tally["games"]
    figures.mean("turns_per_game", tally["turns"], games)
    if arm.rules._has_fouls:
        figures.share("foul_rate", tally["games with a foul"], games)
    else:
        figures.missing("foul_rate")
    for event in all_events(arm.rules):
        if event in tally:
            figures.rate("events_per_game", tally[event], games, event=event.name)
        elif event.option and not event.is_declared and event.option not in LOCAL_RULES:
            figures.missing("events_per_game", event=event.name)


def _row_name(event: Event) -> str:
    if event.is_declared:  # A user's own effect has only the name that they gave it.
        return tr("{name}, a game", name=event.name)
    return tr(
        "{english_name} ({game_name}), a game",
        english_name=event.name.replace("_", " ").capitalize(),
        game_name=about(event.option).name,
    )


def section(figures: Figures, arm: ManifestArm) -> Section:
    turns = shown(figures.one("turns_per_game"), "number")
    rows: dict[str, tuple[Figure, Style]] = {}
    if arm.rules._has_fouls:
        rows[tr("Games with a foul")] = (
            figures.one("foul_rate"),
            "percent",
        )
    for event in counted_events(arm.rules):
        rows[_row_name(event)] = figures.one("events_per_game", event=event.name), "number"
    return Section(
        tr("Play"),
        tr("A game lasts {turns} turns, forced passes included.", turns=turns),
        [mixed_table(rows)] if rows else [],
    )
