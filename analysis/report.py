"""`Report`: some figures as text, a page, charts or files. `daifugo.report` finds a DataFrame's."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from daifugo.sim.errors import InputError
from daifugo.sim.language import current_language, tr

if TYPE_CHECKING:  # Playing a run needs none of these, and they are slow to import.
    import pandas as pd
    from matplotlib.figure import Figure as Canvas

    from daifugo.analysis.render.exports import PathLike
    from daifugo.analysis.render.page import Page
    from daifugo.analysis.stats.figures import Figures

# A frame keeps its report in this attribute. pandas would copy `attrs`, and write them to files.
_ATTRIBUTE = "_daifugo_report"


class Reportable(Protocol):
    """Whatever has a report, such as a stored run or a review."""

    def figures(self, level: float) -> "Figures": ...

    def page(self, level: float, lang: str) -> "Page": ...


class Report:
    """A report at one confidence level. It is held in memory, and needs no run's folder."""

    def __init__(self, figures: "Figures", page: Callable[[str], "Page"]) -> None:
        """`page` gives the page in a language."""
        self._figures, self._page = figures, page

    def __repr__(self) -> str:
        return self.text(current_language())

    def _repr_html_(self) -> str:
        from daifugo.analysis.render.webpage import notebook_html

        return notebook_html(self._page(current_language()))

    def text(self, lang: str = "en") -> str:
        """The report as the command prints it."""
        from daifugo.analysis.render.terminal import page_text

        return page_text(self._page(lang))

    def html(self, lang: str = "en") -> str:
        """The report as one self-contained page, with its charts."""
        from daifugo.analysis.render.webpage import page_html

        return page_html(self._page(lang))

    def plots(self, lang: str = "en") -> dict[str, "Canvas"]:
        """The page's charts by name, as matplotlib figures."""
        from daifugo.analysis.render.plots import draw_all

        return draw_all(self._page(lang))

    def export(
        self,
        *,
        html: "PathLike | None" = None,
        csv: "PathLike | None" = None,
        latex: "PathLike | None" = None,
        figures: "PathLike | None" = None,
        lang: str = "en",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write what `--html`, `--csv`, `--latex` and `--figures` do, and give the files' paths."""
        from daifugo.analysis.render.exports import Exports

        exports = Exports.checked(html, csv, latex, figures, overwrite=overwrite)
        return exports.write_stored(self._page, lang, self._figures)


def with_report(
    frame: "pd.DataFrame", figures: "Figures", page: Callable[[str], "Page"]
) -> "pd.DataFrame":
    """Let `report(frame)` find these figures, and their page in each language."""
    vars(frame)[_ATTRIBUTE] = Report(figures, page)
    return frame


def report(frame: "pd.DataFrame") -> Report:
    """The report behind the DataFrame that a study, comparison, sweep or the like gave."""
    found = getattr(frame, _ATTRIBUTE, None)
    if not isinstance(found, Report):
        raise InputError(
            tr(
                "report takes the DataFrame that a function such as study gave, and not a copy or "
                "a part of it. For a stored run, use load(DIR)."
            )
        )
    return found
