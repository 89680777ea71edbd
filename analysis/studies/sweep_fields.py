"""What a sweep says when it varies the field: whether each rule's effect holds in all of them."""

from collections.abc import Callable, Sequence

from daifugo.analysis.render.page import Cell, Style, TextTable, table_cell
from daifugo.analysis.stats.figures import Figure, clear_sign
from daifugo.analysis.studies.contrasts import FIELD
from daifugo.sim.language import tr, translatable

FIELDS_IN_A_TABLE = 3  # More columns of intervals than this do not fit a terminal.


class EffectsByField:
    """One outcome's `effect_by_strategy` figures. `name` gives the name of a figure's change."""

    def __init__(self, figures: Sequence[Figure], name: Callable[[Figure], str]) -> None:
        self._by_field: dict[str, dict[str, Figure]] = {}
        for figure in figures:
            self._by_field.setdefault(figure.by[FIELD], {})[name(figure)] = figure
        self._changes = list(dict.fromkeys(map(name, figures)))

    @property
    def series(self) -> dict[str, dict[str, Figure]]:
        """For a chart: each field's effects, less those with no value."""
        return {
            field: {name: f for name, f in effects.items() if f.estimate is not None}
            for field, effects in self._by_field.items()
        }

    def tables(self, style: Style) -> list[TextTable]:
        """A row for each change, and a column for each field."""
        fields, tables = list(self._by_field), []
        for first in range(0, len(fields), FIELDS_IN_A_TABLE):
            some = fields[first : first + FIELDS_IN_A_TABLE]
            rows: list[list[str | Cell]] = [
                [change, *(table_cell(self._by_field[field][change], style) for field in some)]
                for change in self._changes
            ]
            tables.append(TextTable([tr("Effect in each field"), *some], rows))
        return tables

    def answer(self) -> str:
        """Sort the changes by how their effects agree."""
        rise, fall, opposite, partial = [], [], [], []
        for change in self._changes:
            signs = {clear_sign(effects[change]) for effects in self._by_field.values()}
            if signs == {1}:
                rise.append(change)
            elif signs == {-1}:
                fall.append(change)
            elif signs >= {1, -1}:
                opposite.append(change)
            elif signs != {0}:
                partial.append(change)
        sentences = [
            tr(sentence, changes="; ".join(changes))
            for sentence, changes in (
                (translatable("Raised in every field by {changes}."), rise),
                (translatable("Lowered in every field by {changes}."), fall),
                (
                    translatable("Raised in one field and lowered in another by {changes}."),
                    opposite,
                ),
                (translatable("Clearly changed in only some fields by {changes}."), partial),
            )
            if changes
        ]
        return " ".join(sentences) or tr("No rule's effect is clear of zero in any field.")
