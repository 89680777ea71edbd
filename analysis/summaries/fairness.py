"""Whether rules are fair, in everyday words: whether the lead or the last game decides a game."""

from collections.abc import Callable, Sequence

from daifugo.analysis.builtin_metrics import BOTTOM_TO_TOP, FIRST_PLAYER, MOBILITY
from daifugo.analysis.render.page import Section
from daifugo.analysis.render.rule_names import champion_title
from daifugo.analysis.stats.figures import Figure, Figures, clear_sign
from daifugo.sim.language import tr, translatable

MAX_CHANGES = 4
# For each outcome: what to say when a change lowers it, and when it raises it.
_CONSEQUENCES = {
    FIRST_PLAYER.name: (
        translatable("the first leader wins about {games:.1f} fewer games in 100"),
        translatable("the first leader wins about {games:.1f} more games in 100"),
    ),
    MOBILITY.name: (
        translatable("places change hands less often"),
        translatable("places change hands more often"),
    ),
    BOTTOM_TO_TOP.name: (
        translatable("the poorest wins about {games:.1f} fewer games in 100"),
        translatable("the poorest wins about {games:.1f} more games in 100"),
    ),
}
_VERDICTS = {
    (True, False): translatable("{change} makes the game fairer: {consequences}."),
    (False, True): translatable("{change} makes the game less fair: {consequences}."),
    (True, True): translatable("{change} cuts both ways: {consequences}."),
    (False, False): translatable("{change} makes no clear difference to fairness."),
}


def fairness_section(figures: Figures, players: int) -> Section:
    """For the report on one rule set."""
    par, leader = 1 / players, figures.one("first_leader_win_rate")
    verdicts = {
        1: tr("Going first helps"),
        -1: tr("Going first hurts"),
        0: tr("These games show no clear effect of going first"),
    }
    sentences = [
        tr(
            "{verdict}: the first leader wins about {wins:.0f} games in 100, where an even chance is {par:.0f}.",
            verdict=verdicts[clear_sign(leader, par)],
            wins=100 * (leader.estimate or 0),
            par=100 * par,
        )
    ]
    stays, rises = (
        figures.one("place_transition", previous_place=n, place=1) for n in (1, players)
    )
    if stays.estimate is not None and rises.estimate is not None:
        verdicts = {
            1: tr("Winners keep winning"),
            -1: tr("Winning makes the next game harder"),
            0: tr("They show no clear head start for a winner"),
        }
        sentences.append(
            tr(
                "{verdict}: the {champion} wins about {stays:.0f} of the next 100 games, and the poorest {rises:.0f}.",
                verdict=verdicts[clear_sign(stays, par)],
                champion=champion_title(players),
                stays=100 * stays.estimate,
                rises=100 * rises.estimate,
            )
        )
    return Section(tr("Is it fair?"), " ".join(sentences))


def fairness_of_changes(
    figures: Figures, players: int, name: Callable[[Figure], str]
) -> Section | None:
    """For a sweep that has the standard outcomes. `name` gives the name of an effect's change."""
    pars = {FIRST_PLAYER.name: 0, MOBILITY.name: 1, BOTTOM_TO_TOP.name: 1 / players}
    effects: dict[str, list[Figure]] = {}
    fair_direction = {}
    for outcome, par in pars.items():
        cells = [cell.estimate for cell in figures.select(outcome) if cell.estimate is not None]
        fair_direction[outcome] = 1 if sum(cells) < par * len(cells) else -1
        for effect in figures.select("main_effect", outcome=outcome):
            # Other players are no change of rules, and another number of them moves every par.
            if effect.by["option"] not in ("players", "strategy") and effect.estimate is not None:
                effects.setdefault(name(effect), []).append(effect)
    if not all(figures.select(outcome) for outcome in pars) or not effects:
        return None

    def sentence(change: str, clear: Sequence[Figure]) -> str:
        towards = {clear_sign(each) * fair_direction[each.by["outcome"]] for each in clear}
        consequences = (
            tr(
                _CONSEQUENCES[each.by["outcome"]][clear_sign(each) > 0],
                games=100 * abs(each.estimate or 0),
            )
            for each in clear
        )
        return tr(
            _VERDICTS[1 in towards, -1 in towards],
            change=change,
            consequences=tr("; ").join(consequences),
        )

    clear = {change: list(filter(clear_sign, own)) for change, own in effects.items()}
    largest = sorted(
        clear, key=lambda change: -sum(abs(each.estimate or 0) for each in clear[change])
    )
    first, *others = (sentence(change, clear[change]) for change in largest[:MAX_CHANGES])
    if len(largest) > MAX_CHANGES:
        others.append(tr("The other changes have smaller clear effects, or none."))
    meaning = tr(
        "Fair here means that neither going first nor the last game's result decides who wins."
    )
    return Section(tr("Is it fairer?"), first, notes=[*others, meaning])
