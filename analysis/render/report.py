"""Putting an analysis's title, sections and method together as one page."""

from daifugo.analysis.base import Analysis
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.page import Page
from daifugo.analysis.render.words import Words


def build_page(
    analysis: Analysis, figures: Figures, command: str, lang: str, finished_share: float
) -> Page:
    """The report in the language `lang`.

    `command` repeats the run. `finished_share` is the share of the run's blocks that the figures
    cover, from 0 to 1; below 1, the page warns that the run is unfinished.
    """
    say = Words(lang)
    warnings = []
    if finished_share < 1:
        # The share is rounded down, so that an unfinished run never shows 100%.
        thousandths = min(int(round(finished_share * 1000, 9)), 999)
        share = f"{thousandths / 10:g}%"
        warnings.append(
            say(
                f"This run is unfinished: {share} of it is here.",
                f"この実行は未完了です（{share}）。",
            )
        )
    return Page(
        analysis.title(say),
        analysis.setting(figures.units, say),
        analysis.sections(figures, say),
        analysis.method(f"{figures.level * 100:g}%", say),
        command,
        say,
        warnings,
    )
