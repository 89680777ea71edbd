"""A report's figures as CSV, for a spreadsheet or a statistics package."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable

from daifugo.analysis.figures import Figure
from daifugo.sim.errors import printable

# Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
ENCODING = "utf-8-sig"
SIGNATURE = "metric,".encode(ENCODING)
_NUMBERS = ("estimate", "low", "high", "level", "denominator", "units")
_FORMULA_STARTS = ("=", "+", "-", "@")


def figures_csv(figures: Iterable[Figure]) -> str:
    """The rows of `--json`, with a column for each key of `by`. Numbers are not rounded."""
    rows = list(figures)
    keys = list(dict.fromkeys(key for figure in rows for key in figure.by))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_field, ["metric", *keys, *_NUMBERS]))
    for figure in rows:
        labels = [figure.metric, *map(figure.by.get, keys)]
        writer.writerow([*map(_field, labels), *(getattr(figure, name) for name in _NUMBERS)])
    return text.getvalue()


def _field(label: object) -> str:
    if label is None:
        return ""
    if not isinstance(label, str):
        return json.dumps(label, ensure_ascii=False)
    # A spreadsheet would run such text as a formula. A leading apostrophe keeps it text.
    is_formula = unicodedata.normalize("NFKC", label).lstrip().startswith(_FORMULA_STARTS)
    return "'" * is_formula + printable(label)
