"""A project of three small notebooks that need no model."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

SUM = """count = 2
rate = 0.5
flag = False
label = "x"
words = ["a"]
limit: int | None = None
note: str | None = "n"
size: int | list[int] = 1"""
SAVE = """import matplotlib.pyplot as plt, pandas as pd
row = {"total": count * rate, "flag": flag is True, "label": label, "words": len(words)}
result.save(plt.figure(), pd.DataFrame([row]))"""
WANT = "import biaslib\nraise biaslib.MissingPrerequisite('Install the thing.')"


def write_notebook(root, name, parameters, body):
    own = f'{parameters}\nout_dir = "figures/scratch"\nresult_name = "{name}"'
    cells = [
        new_code_cell(own, metadata={"tags": ["parameters"]}),
        new_code_cell(
            "from biaslib import notebook\nresult = notebook.start(out_dir, result_name)"
        ),
        new_code_cell(body),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), root / f"notebooks/{name}.ipynb"
    )


def build(root):
    (root / "notebooks/toy").mkdir(parents=True)
    (root / "params/quick/toy").mkdir(parents=True)
    (root / "params/quick/toy/sum--big.yaml").write_text("count: 100")
    write_notebook(root, "toy/sum", SUM, SAVE)
    write_notebook(root, "toy/broken", "divisor = 0", "1 / divisor")
    write_notebook(root, "toy/wanting", "", WANT)


def shell(line, cwd=None):
    """Run a line as a user of this environment would type it."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run(line, shell=True, cwd=cwd, env=os.environ | {"PATH": path}, **options)
