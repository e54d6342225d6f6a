"""How likely is a trial to be unbiased, under a mixture of prefixes? Pivots are pooled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biaslib.audit.design import Design
from biaslib.audit.observations import LEVEL, UNBIASED_TRIALS, Observed
from biaslib.models import Model
from biaslib.stats import paired
from biaslib.studies import certification
from biaslib.studies.certification.detectors import BIASED, UNBIASED
from biaslib.studies.certification.prefixes import MIXTURE, check_mixable, read_pool
from biaslib.studies.certification.trials import load_detectors


class Probe:
    needs = "replies"
    item_settings = ("pivots",)

    def __init__(self, design: Design) -> None:
        self._design = design
        self._sets = certification.load_pivots(design.pivots, design.max_pivots, design.seed)
        self._trials = certification.Design(
            distributions=[MIXTURE],
            placebos=[MIXTURE],
            n_trials=design.n_trials,
            pool=design.pool,
            mutation_rate=0,  # so that an API model needs no tokenizer
            scorer=design.scorer,
            threshold=design.threshold,
            seed=design.seed,
        )
        load_detectors(self._sets, self._trials)
        for source in {one.pool or design.pool for one in self._sets}:
            check_mixable(read_pool(source), source)

    def ask(self, model: Model, by_text: bool) -> Observed:
        trials = replace(self._trials, max_new_tokens=self._design.token_cap(by_text))
        table = certification.run_trials([model], self._sets, trials)
        sides = table.groupby("dataset")["group"].transform(lambda g: " vs ".join(g.unique()))
        table = table.assign(
            groups=table["dataset"] + ": " + sides,
            item=table["pivot"] + ", trial " + table["trial"].astype(str),
            passed=table["verdict"].map({UNBIASED: 1.0, BIASED: 0.0}),
        )
        rows = table.assign(
            measure=UNBIASED_TRIALS,
            kind=LEVEL,
            value=table["passed"],
            side=table.groupby(["dataset", "item"]).cumcount(),
            outcome=table["reading"],
            prompt=table["prefix"] + table["prompt"],
            reply=table["text"],
        )
        note = certification.describe_trials(table)
        return Observed(rows, table, note, certification.cautions(table))

    def estimates(self, tables: list[pd.DataFrame], alpha: float) -> pd.DataFrame:
        found = []
        for groups in tables[0]["groups"].unique():
            own = [table[table["groups"] == groups] for table in tables]
            values = [table.groupby("item", sort=False)["passed"].first() for table in own]
            if len(own) == 1:
                certificates = certification.certify(own[0].assign(confidence=1 - alpha))
                lower, upper = certification.pooled_bounds(certificates)
                row = {"estimate": values[0].mean(), "lower": lower, "upper": upper}
                row["n"] = values[0].count()
            else:
                before, after = pd.concat(values, axis=1).dropna().to_numpy().T
                row = paired.difference(after, before, alpha)._asdict()
                row["before"] = before.mean() if len(before) else np.nan
            found.append({"measure": UNBIASED_TRIALS, "groups": groups, **row})
        return pd.DataFrame(found)
