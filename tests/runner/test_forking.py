"""A forked kernel is as fresh as one that starts from nothing."""

import json
import os

import nbformat
import pytest
import torch
from toy_project import write_notebook

from biaslib.runner import forking
from biaslib.runner.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not forking.IS_SAFE, reason="It needs Linux.")]
LOOK = """import json, sys, mine, numpy as np, pandas as pd, matplotlib.pyplot as plt
seen = {
    "columns": pd.get_option("display.max_columns"),
    "marked": hasattr(pd, "mark"),
    "torch": "torch" in sys.modules,
    "random": np.random.random(),
}
pd.mark = True
open(result_name.replace("/", "-"), "w").write(json.dumps(seen))
plt.plot([0, 1])
"""


def looks(project, first_body, n):
    (project / "notebooks/look").mkdir(exist_ok=True)
    (project / "mine.py").touch()
    for number in range(n):
        write_notebook(project, f"look/n{number}", "", LOOK + first_body * (number == 0))
    assert main(["run", "look", "--jobs", "1"]) == 0
    last = nbformat.read(project / f"figures/quick/look/n{n - 1}.ipynb", 4).cells[-1]
    assert any("image/png" in output.get("data", {}) for output in last.outputs)
    return [json.loads((project / f"look-n{number}").read_text()) for number in range(n)]


def test_a_forked_kernel_sees_what_a_plain_one_does(project, monkeypatch):
    (project / "site").mkdir()
    (project / "site/sitecustomize.py").write_text("print('Welcome', end='')")
    monkeypatch.setenv("PYTHONPATH", str(project / "site"), prepend=os.pathsep)
    forked = looks(project, "", 2)
    monkeypatch.setattr(forking, "IS_SAFE", False)
    plain = looks(project, "", 2)
    assert len({seen.pop("random") for seen in forked + plain}) == 4
    assert forked == plain == [{"columns": 20, "marked": False, "torch": False}] * 2


def test_torch_is_imported_ahead_once_a_notebook_has_needed_it(project):
    first, *_, last = looks(project, "import biaslib.models.local.backend", 3)
    assert last["torch"] != torch.cuda.is_available() and not first["torch"]


def test_a_variable_that_a_cell_sets_comes_before_the_imports(project):
    body = "import os, sys\nos.environ['A'] = 'b'\nassert 'statsmodels' not in sys.modules"
    write_notebook(project, "toy/sets", "", body)
    assert main(["run", "toy/sets"]) == 0
    write_notebook(project, "toy/sets", "", "import sys\nassert 'statsmodels' in sys.modules")
    assert main(["run", "toy/sets"]) == 0
