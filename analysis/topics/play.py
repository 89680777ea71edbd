"""What happens in a game: its length, its fouls, and how often each rule fires."""

from daifugo.analysis.estimates import Features, Tally
from daifugo.analysis.figures import Figure, Figures
from daifugo.analysis.render.page import Section, Style, listing, shown
from daifugo.analysis.render.words import Words
from daifugo.analysis.sets import Sets, per_set
from daifugo.sim.engine.events import EVENTS, counted_events
from daifugo.sim.rules.options import LOCAL_RULES, about
from daifugo.sim.runner.manifest import ManifestArm


def features(sets: Sets) -> Features:
    return {
        "games": sets.games,
        "turns": per_set(sets.column("turns")),
        "games with a foul": per_set(sets.finished("foul").any(axis=0)),
        **{e: per_set(sets.column(f"{e.name}_count")) for e in counted_events(sets.rules)},
    }


def figures(out: Figures, tally: Tally, arm: ManifestArm) -> None:
    games = tally["games"]
    out.mean("turns_per_game", tally["turns"], games)
    if arm.rules._has_fouls:
        out.share("foul_rate", tally["games with a foul"], games)
    else:
        out.missing("foul_rate")
    for event in EVENTS:
        if event in tally:
            out.rate("events_per_game", tally[event], games, event=event.name)
        elif event.option and event.option not in LOCAL_RULES:
            out.missing("events_per_game", event=event.name)


def section(figures: Figures, arm: ManifestArm, say: Words) -> Section:
    turns = shown(figures.one("turns_per_game"), "number")
    rows: dict[str, tuple[Figure, Style]] = {}
    if arm.rules._has_fouls:
        rows[say("Games with a foul", "反則上がりのあるゲーム")] = (
            figures.one("foul_rate"),
            "percent",
        )
    for event in counted_events(arm.rules):
        english, japanese = event.name.replace("_", " ").capitalize(), about(event.option).name
        name = say(f"{english} ({japanese}), a game", f"{japanese}（1ゲームあたり）")
        rows[name] = figures.one("events_per_game", event=event.name), "number"
    return Section(
        say("Play", "ゲームの内容"),
        say(
            f"A game lasts {turns} turns, forced passes included.",
            f"1ゲームの長さは {turns} 手です（出せないときのパスを含む）。",
        ),
        [listing(say, rows)] if rows else [],
    )
