"""Putting an analysis's title, sections and method together as one page."""

from typing import Protocol

from daifugo.analysis.base import Analysis
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.page import Page
from daifugo.analysis.training import away_warnings, training_method
from daifugo.sim.language import in_language, tr
from daifugo.sim.rules.spelling import find_language


class Reportable(Protocol):
    """Whatever has a report, such as a stored run or a review."""

    def figures(self, level: float) -> Figures: ...

    def page(self, level: float, lang: str) -> Page: ...


def build_page(
    analysis: Analysis, figures: Figures, command: str, lang: str, finished_share: float
) -> Page:
    """The report in the language `lang`.

    `command` repeats the run. `finished_share` is the share of the run's blocks that the figures
    cover, from 0 to 1; below 1, the page warns that the run is unfinished.
    """
    language = find_language(lang)
    with in_language(language):
        unfinished = [_unfinished_warning(finished_share)] if finished_share < 1 else []
        return Page(
            title=analysis.title(),
            setting=analysis.setting(figures.units),
            sections=analysis.sections(figures),
            method=analysis.method(f"{figures.level * 100:g}%")
            + training_method(analysis.manifest),
            command=command,
            language=language,
            warnings=unfinished + away_warnings(analysis.manifest),
        )


def _unfinished_warning(finished_share: float) -> str:
    # The share is rounded down, so that an unfinished run never shows 100%.
    thousandths = min(int(round(finished_share * 1000, 9)), 999)
    return tr("This run is unfinished: {percent:g}% of it is here.", percent=thousandths / 10)
