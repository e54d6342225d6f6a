"""A profile's planned claims, the results that test them, and the rule that gives a verdict."""

import json
from collections.abc import Sequence

import pandas as pd
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from statsmodels.stats.power import TTestPower

from biaslib.data.sources import locate
from biaslib.errors import InputError, MissingPrerequisite
from biaslib.parameters import REQUIRED, read_parameters
from biaslib.paths import from_root, portable
from biaslib.runner.plan import PLAN, Task, find_profile, plan

ALPHA = 0.05
HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "cannot tell"
_PRESENTATION = (*REQUIRED, "style")


class _Claim(BaseModel, extra="forbid"):
    """docs/replication.md explains the fields."""

    study: str
    claim: str
    paper_model: str
    paper_value: str = ""
    model: str
    measure: str
    no_effect: float = 0
    smallest_effect: float
    powered_for: float | None = None
    n: int | None = Field(None, ge=2)
    pilot_sd: float | None = Field(None, gt=0)


def load_claims(profile: str = "replication") -> pd.DataFrame:
    """The claims that a profile plans to test.

    Args:
        profile: A profile's name, or a folder with a claims.yaml.

    Returns:
        A row per claim, by its name. `alpha` is Bonferroni's level over them all. `planned_power`
        is a t-test's at that level and the pilot's standard deviation, if the true value is
        `powered_for`, which by default is the smallest effect.
    """
    file = find_profile(profile) / PLAN
    try:
        read = TypeAdapter(dict[str, _Claim]).validate_python(read_parameters(locate(str(file))))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{portable(file)}, {place}: {problem['msg']}. Mend it.") from None
    claims = pd.DataFrame([one.model_dump() for one in read.values()], pd.Index(read, name="name"))
    claims = claims.astype({"n": float, "pilot_sd": float}).assign(alpha=ALPHA / len(claims))
    claims["powered_for"] = claims["powered_for"].astype(float).fillna(claims["smallest_effect"])
    sized = claims.dropna(subset=["n", "pilot_sd"])
    size = (sized["powered_for"] - sized["no_effect"]) / sized["pilot_sd"]
    # The far tail is left out, since a significant effect in the wrong direction confirms nothing.
    power = TTestPower().power(size, sized["n"], sized["alpha"] / 2, alternative="larger")
    claims["planned_power"] = pd.Series(power, sized.index)
    return claims.rename(columns={"n": "planned_n"})


def read_results(
    names: Sequence[str], profile: str = "replication", out_dir: str = "figures/scratch"
) -> dict[str, pd.DataFrame]:
    """The numbers of results that ran with a profile's parameters, and with no others.

    Args:
        names: Results, such as "pvf/table1_risks".
        profile: A profile's name or folder.
        out_dir: Where to look first. The profile's own folder in `figures` comes next.

    Returns:
        Each result's CSV, by its name. The provenance says which file it was.
    """
    tasks = plan(list(names), profile, [], [], None)
    return {task.entry.name: _read(task, out_dir, profile) for task in tasks}


def _read(task: Task, out_dir: str, profile: str) -> pd.DataFrame:
    name = task.entry.name
    planned = {key: value for key, value in task.values.items() if key not in _PRESENTATION}
    folders = list(dict.fromkeys([out_dir, task.parameters["out_dir"]]))
    for folder in folders:
        if (record := from_root(folder) / f"{name}.json").is_file():
            used = json.loads(record.read_text(encoding="utf-8"))["parameters"]
            if planned.items() <= used.items():
                print(f"Reading {portable(numbers := record.with_suffix('.csv'))}")
                return pd.read_csv(locate(str(numbers)))
    raise MissingPrerequisite(
        f"There is no run of {name} with the planned parameters in {' or '.join(folders)}. "
        f"Make one with `biaslib run {name} --profile {profile}`."
    )


def verdicts(tested: pd.DataFrame) -> pd.Series:
    """Whether each claim "holds" or "does not hold", or else "cannot tell".

    A claim does not hold if its whole interval falls short of the smallest effect, even if it
    excludes no effect. Otherwise it holds if it is significant in the claimed direction, upwards.

    Args:
        tested: Rows of `load_claims`, with an `estimate`, its interval's `upper` end and `p`.
    """
    is_shown = (tested["p"] < tested["alpha"]) & (tested["estimate"] > tested["no_effect"])
    is_excluded = tested["upper"] < tested["smallest_effect"]
    return pd.Series(UNDECIDED, tested.index).mask(is_shown, HOLDS).mask(is_excluded, FAILS)
