"""`biaslib run` with one kernel for all the tests of a process, so that torch is imported once.

The tests in runner/ cover what a fresh kernel adds.
"""

import atexit
import os
import re
import shlex
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import nbformat

from biaslib.runner import execute
from biaslib.runner.cli import main
from biaslib.runner.kernels import Kernels

ROOT = Path(__file__).parents[1]
READ_WHEN_USED = ("BIASLIB_", "PYTEST_")  # any other variable may have been read at an import
FORGET = """
import os, sys
for name in [name for name in os.environ if name.startswith({prefixes!r})]:
    del os.environ[name]
os.environ.update({variables!r})
if "matplotlib.pyplot" in sys.modules:
    sys.modules["matplotlib.pyplot"].close("all")
get_ipython().reset()
"""
# Laying a figure out and rendering it take most of a notebook's time.
STOP_DRAWING = """
import matplotlib.pyplot, pathlib, shutil, unittest.mock
from biaslib.notebook import results

def keep_the_pictures(figure, stem):
    for picture in map(pathlib.Path, (f"{stem}.png", f"{stem}.pdf")):
        if (earlier := picture.parents[1] / picture.name).exists():
            shutil.copy(earlier, picture)

patches = [
    unittest.mock.patch.object(results, "_draw", keep_the_pictures),
    unittest.mock.patch("biaslib.plots.words.fit"),
    unittest.mock.patch("matplotlib.figure.Figure.savefig"),
    unittest.mock.patch("matplotlib.backend_bases.FigureCanvasBase.print_figure"),
]
for one in patches:
    one.start()
"""


class WarmKernel:
    """Stands in for the runner's `Kernels`. It restarts only if the environment calls for it."""

    def __init__(self):
        self._stack, self._kernel, self._started_with, self._variables = ExitStack(), None, {}, {}
        atexit.register(self._stack.close)

    @contextmanager
    def __call__(self, notebooks, variables):
        self._variables = variables
        try:
            yield self
        except BaseException:  # it may still be busy
            self._stack.close()
            raise
        finally:
            self._variables = {}

    def lend(self):
        """The kernel, with no variables, and with this test's environment."""
        environment = os.environ | self._variables
        fixed = {k: v for k, v in environment.items() if not k.startswith(READ_WHEN_USED)}
        if fixed != self._started_with or not self._kernel.is_alive():
            self._stack.close()
            with chdir(ROOT):
                self._kernel = self._stack.enter_context(
                    Kernels([ROOT / "notebooks/pvf/worked_example.ipynb"], {})
                ).lend()
            self._started_with = fixed
        own = {k: v for k, v in environment.items() if k not in fixed}
        assert not self.run([apart(FORGET.format(prefixes=READ_WHEN_USED, variables=own))], False)
        return self._kernel

    def give_back(self, kernel):
        pass

    def run(self, cells, store_history=True):
        """What went wrong in the first cell that fails, if one does."""
        client = self._kernel.blocking_client()
        client.start_channels(stdin=False, hb=False, control=False, iopub=False)
        try:
            for cell in cells:
                reply = client.execute(cell, store_history=store_history, reply=True, timeout=600)
                if reply["content"]["status"] != "ok":
                    told = "\n".join(reply["content"].get("traceback", ()))
                    return f"In the cell\n{cell}\n" + re.sub(r"\x1b\[[\d;]*m", "", told)[-2000:]
            return ""
        finally:
            client.stop_channels()

    def run_without_drawing(self, cells):
        assert not self.run([apart(STOP_DRAWING)], False)
        try:
            return self.run(cells)
        finally:
            self.run([apart("import unittest.mock; unittest.mock.patch.stopall()")], False)


KERNEL = WarmKernel()


def apart(code):
    """A cell that leaves the notebook's variables alone."""
    return f"exec({code!r}, {{'get_ipython': get_ipython}})"


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def cells_of(task):
    """The code that papermill would run."""
    sources = []
    for cell in code_cells(task.entry.notebook):
        sources.append(cell.source)
        if "parameters" in cell.metadata.get("tags", []):
            values = (f"{name} = {value!r}" for name, value in task.parameters.items())
            sources.append("\n".join(["# Parameters", *values]))
    return sources


def numbers_of(task):
    return task.executed_notebook.with_suffix(".csv").read_text("utf-8")


def run_then_repeat(run_once, task, *arguments):
    """After the run, each cell twice in a row, and then the figure and save cells once more."""
    outcome = run_once(task, *arguments)
    if outcome.status != "done":
        return outcome
    first, cells = numbers_of(task), cells_of(task)
    last_steps = [cell for cell in cells if re.search(r"plots\.caption\(|result\.save\(", cell)]
    fault = KERNEL.run_without_drawing([cell for cell in cells for _ in range(2)] + last_steps)
    if not fault and numbers_of(task) != first:
        fault = "The CSV changed."
    reason = f"Its cells cannot be run twice. {fault}"
    return replace(outcome, status="failed", reason=reason) if fault else outcome


def run_warm(arguments, command="run", twice=False):
    """The exit status, from the project's root. With `twice`, cells must bear repeating."""
    run = partial(run_then_repeat, execute._run) if twice else execute._run
    with patch.multiple(execute, Kernels=KERNEL, _MOST_JOBS=1, _run=run), chdir(ROOT):
        return main(shlex.split(f"{command} {arguments}"))
