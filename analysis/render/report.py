"""Putting an analysis's title, sections and method together as one page."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from daifugo.analysis.base import Analysis
from daifugo.analysis.render.page import Page
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.strategy_reports.training import training_method
from daifugo.sim.language import in_language
from daifugo.sim.rules.spelling import find_language


class Reportable(Protocol):
    """Whatever has a report, such as a stored run or a review."""

    def figures(self, level: float) -> Figures: ...

    def page(self, level: float, lang: str) -> Page: ...


class Provenance(NamedTuple):
    """The words of a page that need the run's folder, which may be gone when the page is made."""

    command: str  # It repeats the run.
    warnings: list[str]


def build_page(
    analysis: Analysis, figures: Figures, provenance: Mapping[str, Provenance], lang: str
) -> Page:
    """The report in the language `lang`. `provenance` has an entry for each language."""
    language = find_language(lang)
    with in_language(language):
        return Page(
            title=analysis.title(),
            setting=analysis.setting(figures.units),
            sections=analysis.sections(figures),
            method=analysis.method(f"{figures.level * 100:g}%")
            + training_method(analysis.manifest),
            command=provenance[language].command,
            language=language,
            warnings=provenance[language].warnings,
            seed=analysis.manifest.seed,
        )
