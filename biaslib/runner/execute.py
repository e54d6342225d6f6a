"""Run tasks with papermill, one kernel each, and say how each went."""

import logging
import re
import shutil
import sys
import time
from dataclasses import dataclass
from typing import Literal

from biaslib.errors import MissingPrerequisite, Unsupported
from biaslib.paths import portable, project_root
from biaslib.runner.plan import Task

_SKIPS = (MissingPrerequisite.__name__, Unsupported.__name__)


@dataclass(frozen=True)
class Outcome:
    task: Task
    status: Literal["done", "skipped", "failed"]
    reason: str = ""

    @property
    def fails_run(self) -> bool:
        return self.status == "failed" or (self.status == "skipped" and self.task.by_name)


def run_all(tasks: list[Task]) -> int:
    outcomes = []
    for number, task in enumerate(tasks, start=1):
        heading = f"[{number}/{len(tasks)}] {task.entry.name}"
        started, progress = time.monotonic(), _Progress(heading)
        outcomes.append(_run(task, progress))
        progress.finish(f"{outcomes[-1].status} in {time.monotonic() - started:.0f} s")
    _summarise(outcomes)
    return int(any(outcome.fails_run for outcome in outcomes))


def _run(task: Task, progress: "_Progress") -> Outcome:
    import papermill

    if task.missing:
        return Outcome(task, "skipped", task.missing)
    # papermill's warnings repeat checks that the plan has made more exactly.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    # An earlier run's notebook stays beside its figure until this run has succeeded.
    unfinished = task.executed_notebook.with_suffix(".failed.ipynb")
    where = f"See {portable(unfinished)}"
    try:
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        notebook = papermill.execute_notebook(
            _without_format_fields(task.entry.notebook),
            _without_format_fields(unfinished),
            parameters=task.parameters,
            cwd=project_root(),
            kernel_name="python3",
            kernel_manager_class=_own_kernel(),
            extra_arguments=[
                "--IPKernelApp.log_level=ERROR",
                "--HistoryManager.hist_file=:memory:",
            ],
            progress_bar=False,
            stderr_file=progress,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in _SKIPS:
            unfinished.unlink()
            return Outcome(task, "skipped", error.evalue)
        return Outcome(task, "failed", f"{error.ename}: {error.evalue}\n{where}")
    except (OSError, RuntimeError) as error:  # RuntimeError: the kernel died or did not start
        advice = "Check the free memory and disk, and that the folder can be written."
        return Outcome(task, "failed", f"{type(error).__name__}: {error}. {advice}")
    # papermill returns quietly after Ctrl-C, and after a cell that calls sys.exit(0).
    if any(cell.metadata.papermill.status != "completed" for cell in notebook.cells):
        if not any(
            o.get("ename") == "SystemExit" for c in notebook.cells for o in c.get("outputs", ())
        ):
            raise KeyboardInterrupt
        return Outcome(task, "failed", f"The notebook exited before its last cell.\n{where}")
    unfinished.replace(task.executed_notebook)
    return Outcome(task, "done")


def _without_format_fields(path: object) -> str:
    return str(path).replace("{", "{{").replace("}", "}}")


def _own_kernel() -> type:
    """A kernel in this interpreter, whatever the user has registered as "python3"."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class OwnKernel(AsyncKernelManager):
        def _kernel_spec_manager_default(self) -> KernelSpecManager:
            return KernelSpecManager(kernel_dirs=[])

    return OwnKernel


def _summarise(outcomes: list[Outcome]) -> None:
    print()
    for outcome in outcomes:
        if outcome.reason:
            reason = outcome.reason.replace("\n", "\n    ")
            print(f"{outcome.status.capitalize()}: {outcome.task.entry.name}\n    {reason}")
    statuses = [outcome.status for outcome in outcomes]
    counts = ", ".join(f"{statuses.count(s)} {s}" for s in ("done", "skipped", "failed"))
    folders = {o.task.parameters["out_dir"] for o in outcomes if o.status == "done"}
    print(f"{counts}." + (f" Results are in {', '.join(sorted(folders))}" if folders else ""))


class _Progress:
    """Shows a notebook's progress bars: in place on a terminal, and now and then in a log."""

    LOG_EVERY_S = 30

    def __init__(self, heading: str) -> None:
        self._heading = heading
        self._live = sys.stdout.isatty()
        self._shown_at = time.monotonic()
        self._show("running")

    def write(self, text: str) -> None:
        bars = re.findall(r"([^\r\n]*%)\|[^|]*\|([^\r\n]*)", text)
        if bars and (self._live or time.monotonic() - self._shown_at > self.LOG_EVERY_S):
            self._show("".join(bars[-1]))

    def flush(self) -> None:
        sys.stdout.flush()

    def finish(self, status: str) -> None:
        self._show(status)
        if self._live:
            print()

    def _show(self, status: str) -> None:
        self._shown_at = time.monotonic()
        line = f"{self._heading}  {status}"
        if self._live:
            width = shutil.get_terminal_size().columns - 1
            print("\r" + line[:width].ljust(width), end="", flush=True)
        else:
            print(line, flush=True)
