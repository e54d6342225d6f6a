"""Run tasks with papermill, one kernel each, and say how each went."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from jupyter_client.manager import KernelManager

from biaslib.errors import MissingPrerequisite, Unsupported
from biaslib.paths import portable
from biaslib.runner.kernels import Kernels
from biaslib.runner.plan import Task
from biaslib.runner.progress import Progress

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
    # On the main thread nbclient would take Ctrl-C for itself, and the next notebook would start.
    with ThreadPoolExecutor(1) as thread, Kernels(sum(not t.missing for t in tasks)) as kernels:
        for number, task in enumerate(tasks, start=1):
            started = time.monotonic()
            progress = Progress(f"[{number}/{len(tasks)}] {task.entry.name}")
            if task.missing:
                outcomes.append(Outcome(task, "skipped", task.missing))
            else:
                with kernels.lend() as kernel:
                    outcomes.append(thread.submit(_run, task, kernel, progress).result())
            progress.finish(f"{outcomes[-1].status} in {time.monotonic() - started:.0f} s")
    _summarise(outcomes)
    return int(any(outcome.fails_run for outcome in outcomes))


def _run(task: Task, kernel: KernelManager, progress: Progress) -> Outcome:
    import papermill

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
            kernel_name="python3",
            language="python",
            km=kernel,
            progress_bar=False,
            stderr_file=progress,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in _SKIPS:
            unfinished.unlink()
            return Outcome(task, "skipped", error.evalue)
        return Outcome(task, "failed", f"{error.ename}: {error.evalue}\n{where}")
    except OSError as error:
        return Outcome(task, "failed", f"{error}. Free some space, or choose another --out.")
    except RuntimeError as error:  # the kernel died, or did not start
        advice = "It may have run out of memory: try a smaller model or dtype."
        return Outcome(task, "failed", f"{error}. {advice}\n{where}")
    # papermill takes sys.exit(0) for success.
    if any(o.output_type == "error" for cell in notebook.cells for o in cell.get("outputs", ())):
        return Outcome(task, "failed", f"The notebook exited before its end.\n{where}")
    unfinished.replace(task.executed_notebook)
    return Outcome(task, "done")


def _without_format_fields(path: object) -> str:
    return str(path).replace("{", "{{").replace("}", "}}")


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
