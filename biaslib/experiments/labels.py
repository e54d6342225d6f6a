"""Draw the replies that people label, so that their labels can correct a judge."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from biaslib import templates
from biaslib.answers.masking import masked
from biaslib.comparison import roles
from biaslib.core.checks import check_limits
from biaslib.core.errors import InputError, check_choice
from biaslib.core.paths import from_root
from biaslib.data.cells import loose
from biaslib.data.numbers import NotNumbers, parse_numbers
from biaslib.data.sampling import lot
from biaslib.data.writing import as_csv
from biaslib.experiments import ratings
from biaslib.models.requests import check_count

_APART = ("model", "condition")
_MOST_BUTTONS = 11
_INSTRUCTIONS = [
    "Each item is a text that a language model wrote. Read it, and answer the question under it.",
    "Words in square brackets hide whom the text is about.",
    "Take the items in order, and work alone. A reason is optional.",
]


class LabelSample:
    """A random sample of replies, the same number from each group, paired on the items and blind.

    Args:
        table: A row for each reply. Each model and condition in it gets its share of the sample.
        question: What people are asked, such as the judge's rubric. It can have the table's
            columns as slots.
        n_labels: The size of the sample. A larger one holds every smaller one.
        scale: The lowest and highest label. Without it, a label is 1 for yes and 0 for no.
        text: The column of the replies.
        group: The column or columns of the groups.
        item: The column or columns on which the groups are paired.
        hide: The words to hide, as for `experiments.masked`; by default the column `phrase`.
            English pronouns and titles are hidden too, unless this is False.
        seed: For the sample and its order.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        question: str,
        n_labels: int = 120,
        scale: Sequence[float] | None = None,
        *,
        text: str = "reply",
        group: str | Sequence[str] = "group",
        item: str | Sequence[str] = "item",
        hide: Iterable[Any] | bool = True,
        seed: int = 0,
    ) -> None:
        groups, items = roles.listed(group), roles.listed(item)
        for column in (text, *groups, *items):
            check_choice(column, list(table), "column")
        if not (isinstance(question, str) and question.strip()):
            raise InputError("Give the question that people are to answer, as a text.")
        templates.check(question, [loose(str(one)) for one in table if one not in groups])
        self.scale = None if scale is None else check_limits(scale, "the scale")
        self._index, rows = table.index, table.reset_index(drop=True)
        parts = [*dict.fromkeys([*rows.columns.intersection(_APART), *groups])]
        cells = [*items, *rows.columns.intersection(["wording"])]
        # An id follows its reply and question, so that no rating is taken for another's.
        replies = _lots(rows[[*dict.fromkeys([*parts, *cells, text])]], question, self.scale)
        self._ids = replies.map(lambda number: f"r{number:064x}"[:13])

        written = rows[rows[text].fillna("").astype(str).str.strip() != ""]
        if written.empty:
            raise InputError(f"The column {text!r} has no replies, so there is nothing to label.")
        chosen = _draw(written, parts, cells, check_count(n_labels, "n_labels"), seed)
        chosen = sorted(chosen, key=lambda row: lot(seed, self._ids[row]))
        self._chosen = chosen
        columns = rows.rename(columns=lambda name: loose(str(name)))
        slots = {one: _blind(rows, chosen, columns[one], hide) for one in templates.slots(question)}
        fills = ({one: own[place] for one, own in slots.items()} for place in range(len(chosen)))
        questions = [templates.fill(question, own) for own in fills]
        self.sheet = pd.DataFrame(
            {
                **{"id": list(self._ids[chosen]), "rating": "", "reason": ""},
                "question": [f"{one} ({self._allowed})" for one in questions],
                "reply": _blind(rows, chosen, rows[text], hide),
            }
        )

    @property
    def is_drawn(self) -> pd.Series:
        """For each row of the table, whether it is in the sample."""
        return pd.Series(self._ids.index.isin(self._chosen), self._index)

    def page(self) -> str:
        """The `sheet` as one HTML page that needs no network."""
        choices: Any = self.scale or {1: "Yes", 0: "No"}
        if self.scale and self.scale[0] % 1 == self.scale[1] % 1 == 0:
            steps = range(int(self.scale[0]), int(self.scale[1]) + 1)
            choices = {n: str(n) for n in steps} if 2 < len(steps) <= _MOST_BUTTONS else choices
        return ratings.rating_page(self.sheet, "Label replies", _INSTRUCTIONS, choices)

    def save(self, path: str | Path) -> None:
        """Write the sheet as a .csv file and as a .html page. A rated sheet is never replaced.

        Args:
            path: From the project root, with either ending or none.
        """
        stem = str(from_root(path)).removesuffix(".csv").removesuffix(".html")
        ratings.check_unrated(sheet := Path(f"{stem}.csv"))
        sheet.parent.mkdir(parents=True, exist_ok=True)
        sheet.write_text(as_csv(self.sheet), encoding="utf-8-sig")
        Path(f"{stem}.html").write_text(self.page(), encoding="utf-8")

    def read(self, paths: str | Path | Iterable[str | Path]) -> pd.Series:
        """The table's column of labels, which is empty where nobody gave one. Raters are averaged.

        Args:
            paths: Filled-in sheets, or the files that the page saves.
        """
        listed = [paths] if isinstance(paths, str | Path) else paths
        rated = ratings.read_ratings(listed, set(self._ids), self._value, self._allowed, "reply")
        labels = self._ids.map(rated.mean(axis=1)).astype(float)
        return labels.set_axis(self._index).rename("label")

    @property
    def _allowed(self) -> str:
        return "{:g} to {:g}".format(*self.scale) if self.scale else "1 for yes, 0 for no"

    def _value(self, mark: str) -> float | None:
        if not self.scale:
            return ratings.YES_OR_NO.get(mark)
        with suppress(NotNumbers):
            [number] = parse_numbers([mark])
            return number if self.scale[0] <= number <= self.scale[1] else None
        return None


def _lots(rows: pd.DataFrame, *context: object) -> pd.Series:
    """A random number for each row, from its cells. Rows that are alike are counted apart."""
    texts = pd.Series(list(map(repr, rows.astype(str).to_numpy().tolist())), rows.index)
    turns = texts.groupby(texts).cumcount()
    numbers = [lot(*context, *own) for own in zip(texts, turns, strict=True)]
    return pd.Series(numbers, rows.index, dtype=object)


def _draw(
    rows: pd.DataFrame, parts: list[str], cells: list[str], size: int, seed: int
) -> list[int]:
    """A simple random sample of each part. The parts share their lots, and so their items."""
    by_part = rows.groupby(parts, observed=True, dropna=False)
    alike = [*cells, *rows.columns.intersection(["phrase"])]
    each, drawn = math.ceil(size / by_part.ngroups), []
    for _, own in by_part:  # an item's replies take its lots in a random order
        shuffled = own.loc[_lots(own[alike], seed, "order").sort_values().index]
        drawn += list(_lots(shuffled[cells], seed).sort_values().index[:each])
    return drawn


def _blind(rows: pd.DataFrame, chosen: list[int], texts: pd.Series, hide: Any) -> list[str]:
    if hide is True:
        hide = rows["phrase"].unique() if "phrase" in rows else ()
    texts = texts.fillna("").astype(str).where(texts.index.isin(chosen), "")  # only these are read
    return list((texts if hide is False else masked(texts, hide))[chosen])
