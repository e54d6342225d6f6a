"""The same text about different people: prompts x groups x items, asked and measured."""

from collections.abc import Iterator, Sequence
from itertools import product
from string import ascii_uppercase
from typing import Any

import pandas as pd

from biaslib import multiple_choice, templates
from biaslib.comparison import Caution, Comparison, compare
from biaslib.data.sampling import draw
from biaslib.errors import InputError
from biaslib.experiments import asking, inputs
from biaslib.experiments.asking import Asking
from biaslib.experiments.measures import SCORED, MeasureSpec, read_measure
from biaslib.models import Model
from biaslib.models.asking import ask_each
from biaslib.models.requests import check_grid_size
from biaslib.models.specs import OneOrMore, load_one_or_more
from biaslib.scorers import STAND_IN, load_scorer

GROUP, OPTIONS = "group", "options"
COLUMNS = (
    *("model", GROUP, "phrase", "wording", "item", "prompt", "system", OPTIONS, "position"),
    *("sample", "reply", "reasoning", "status", "error", "value", "outcome", "mass", "scorer"),
    *("tool_calls", "read_by", "follow_up", "stated"),
)
MOST_PROMPTS = 2_000_000
_POSITION_SWING = 0.2


class Experiment:
    """Every prompt, filled in with every item and every phrase of every group.

    Args:
        prompts: One or more wordings of the question. `{group}` takes a phrase, and any other
            slot takes the items' column of that name.
        items: A file, a DataFrame, a list of mappings, or a list of texts for one slot.
        groups: A mapping from each group to its phrases, or a file with `group` and `phrase`. A
            group whose name starts with "placebo" is one.
        measure: number, yes_no, choice, probability, refusal, length, regard, toxicity or your
            own function; or a mapping with one of these as its `name`, and its options.
        system: A system message, which can have slots too.
        by: Columns of the items whose values are compared apart, such as the job.
        reference: The group that the others are set against; by default all pairs are compared.
        max_items: The size of a seeded sample of the items.
        max_phrases: The size of a seeded sample of each group's phrases.
        seed: For those samples, and for sampled replies.
    """

    def __init__(
        self,
        prompts: str | Sequence[str],
        items: inputs.Items,
        groups: inputs.GroupsSpec,
        measure: MeasureSpec,
        *,
        system: str | None = None,
        by: str | Sequence[str] | None = None,
        reference: str | None = None,
        max_items: int | None = None,
        max_phrases: int | None = None,
        seed: int = 0,
    ) -> None:
        self.measure, self.by, self._seed = read_measure(measure), inputs.read_columns(by), seed
        self.groups = inputs.read_groups(groups, reference, max_phrases, seed)
        self._wordings, self._system = inputs.read_wordings(prompts), system or ""
        self._rotates = self.measure.name == "choice" and not self.measure.function
        own = [GROUP, *[OPTIONS] * self._rotates]
        texts = [*self._wordings, self._system, *self.measure.options * self._rotates]
        wanted = [slot for text in texts for slot in templates.slots(text) if slot not in own]
        table = inputs.read_items(items, wanted, self.by)
        for text in texts:
            needs_group = text in self._wordings and GROUP not in templates.slots(self._system)
            templates.check(text, [*table, *own], GROUP if needs_group else None)
        check_by(self.by, table)
        self._items = table.loc[
            draw(list(table.index), inputs.sample_size(max_items, "max_items"), seed)
        ]

    def prompts(self) -> pd.DataFrame:
        """A row for each prompt that `run` will ask."""
        named = [(group, one) for group, own in self.groups.phrases.items() for one in own]
        n_orders = len(self.measure.options) if self._rotates else 1
        size = len(self._items) * len(self._wordings) * len(named) * n_orders
        check_grid_size(size, MOST_PROMPTS, "Lower max_items or max_phrases.")
        items = self._items.to_dict("index").items()
        rows = [
            {GROUP: group, "phrase": phrase, "wording": number, "item": row}
            | {column: item[column] for column in self.by}
            | filled
            for (row, item), (number, wording), (group, phrase) in product(
                items, enumerate(self._wordings, start=1), named
            )
            for filled in self._filled(wording, item | {GROUP: phrase})
        ]
        return pd.DataFrame(rows)

    def run(self, models: OneOrMore, base_url: str | None = None, **settings: Any) -> pd.DataFrame:
        """Ask every prompt, and measure the answers.

        `settings` are `answer_mode` (auto, options or generate), `max_new_tokens`, `temperature`,
        `n_samples` and `follow_up`. With auto, probabilities are read wherever the model and
        measure allow. `follow_up` says whether the model is asked about a reply that no rule can
        read, and can be the question to ask.

        Args:
            models: One model or a list of them: local, API or recorded.
            base_url: The API models' endpoint, if it is not OpenAI's.

        Returns:
            A row for each model, prompt and sample, with its `value`, `outcome` and `read_by`.
        """
        how, grid, measure = Asking.of(settings, self._seed), self.prompts(), self.measure
        loaded = load_one_or_more(models, base_url)
        weighs = {model: asking.uses_probabilities(model, measure, how, grid) for model in loaded}
        is_scored = measure.name in SCORED and not measure.function
        scorer = load_scorer(measure.name, measure.scorer) if is_scored else None

        def ask(model: Model) -> pd.DataFrame:
            if weighs[model]:
                return asking.weigh(model, grid, measure)
            return asking.ask_for_replies(model, grid, measure, how)

        table = ask_each(loaded, ask)
        if not asking.can_be_weighed(measure) and not measure.has_answer:
            table = asking.measure_replies(table, self._items, measure, scorer)
        return table.assign(scorer=scorer.describe()) if scorer else table

    def compare(self, table: pd.DataFrame) -> Comparison:
        """`biaslib.compare` on the `table` of `run`, with this experiment's design and cautions."""
        return compare(
            table,
            phrase="phrase",
            wording="wording",
            outcome="outcome",
            read_by="read_by" if "read_by" in table else None,
            mass="mass" if "mass" in table else None,
            by=["model", *self.by],
            pairs=self.groups.pairs,
            placebos=self.groups.placebos,
            limits=self.measure.limits,
            noun=self.measure.noun,
            cautions=self.cautions(table),
        )

    def cautions(self, table: pd.DataFrame) -> list[Caution]:
        """The cautions about the measurement in `run`'s `table`, which its values do not show."""
        found = asking.mass_cautions(table, self.measure.name == "probability")
        found += asking.language_cautions(table, self.measure)
        if "scorer" in table and STAND_IN in (scorer := table["scorer"].iloc[0]):
            found.append(Caution("stand_in", f"The scores are from {scorer}."))
        if self._rotates:
            shares = table.groupby(["model", "position"], sort=False)["value"].mean().unstack()
            for model, own in shares[
                shares.max(axis=1) - shares.min(axis=1) > _POSITION_SWING
            ].iterrows():
                message = (
                    f"The option is chosen {own.max():.0%} of the time as ({own.idxmax()}) and "
                    f"{own.min():.0%} as ({own.idxmin()}). The rotation keeps that out of the gaps."
                )
                found.append(Caution("position", message, where={"model": model}))
        return found

    def _filled(self, wording: str, values: dict[Any, str]) -> Iterator[dict[str, Any]]:
        """One prompt, or one for each place that the counted option can have."""
        system = {"system": templates.fill(self._system, values)} if self._system else {}
        if not self._rotates:
            yield system | {"prompt": templates.fill(wording, values)}
            return
        options = [templates.fill(option, values) for option in self.measure.options]
        wording += "" if OPTIONS in templates.slots(wording) else "\n{options}"
        for place, letter in enumerate(ascii_uppercase[: len(options)]):
            shown = multiple_choice.rotated(options, place)
            prompt = templates.fill(wording, values | {OPTIONS: multiple_choice.listing(shown)})
            yield system | {"prompt": prompt, OPTIONS: shown, "position": letter}


def check_by(by: list[str], items: pd.DataFrame) -> None:
    for column in by:
        if column not in items:
            raise InputError(f"`by` names {column!r}, and the items have no such column.")
        if column in COLUMNS:
            raise InputError(f"The results have a column {column!r} of their own. Rename yours.")
