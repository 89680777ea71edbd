"""A report's figures as CSV, for a spreadsheet or a statistics package."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable

from daifugo.analysis.render import seals
from daifugo.analysis.render.page import Page
from daifugo.analysis.stats.figures import Figure
from daifugo.sim.errors import printable

# Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
ENCODING = "utf-8-sig"
_NUMBERS = ("estimate", "low", "high", "level", "denominator", "units")
_FORMULA_STARTS = ("=", "+", "-", "@")


def figures_csv(figures: Iterable[Figure], page: Page) -> str:
    """The rows of `--json`, unrounded, with a column for each key of `by`.

    Each row also says what it rests on, from the English `page`, since rows get pasted together.
    """
    rows, source = list(figures), _source(page)
    keys = list(dict.fromkeys(key for figure in rows for key in figure.by))
    own_columns = ["metric", *_NUMBERS, *source]
    headings = [f"by {key}" if key in own_columns else key for key in keys]
    source_fields = list(map(_field, source.values()))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_field, ["metric", *headings, *_NUMBERS, *source]))
    for figure in rows:
        labels = [figure.metric, *map(figure.by.get, keys)]
        numbers = [getattr(figure, name) for name in _NUMBERS]
        writer.writerow([*map(_field, labels), *numbers, *source_fields])
    return text.getvalue()


def _source(page: Page) -> dict[str, object]:
    """The columns that are the same in every row. A casino game has a strategy, and no players."""
    setting = dict(page.setting)
    rules = [setting[name] for name in ("Rules", "Own effects") if name in setting]
    return {
        "run_rules": "; ".join(rules),
        "run_players": setting.get("Players") or setting.get("Strategy"),
        "run_seed": page.seed,
        "run_command": page.command.replace("\n", " && "),  # Each row stays on one line.
        "run_warnings": " ".join(" ".join(page.warnings).split()),
        "checksum": seals.BLANK,
    }


def _field(label: object) -> str:
    if label is None:
        return ""
    if not isinstance(label, str):
        return json.dumps(label, ensure_ascii=False)
    # A spreadsheet would run such text as a formula. A leading apostrophe keeps it text.
    is_formula = unicodedata.normalize("NFKC", label).lstrip().startswith(_FORMULA_STARTS)
    return "'" * is_formula + printable(label)
