"""Run tasks with papermill, one kernel each, and say how each went."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from biaslib.core.errors import (
    BudgetExceeded,
    EndpointError,
    MissingPrerequisite,
    Terminated,
    Unsupported,
)
from biaslib.core.paths import cache_dir, network_warning, portable
from biaslib.models.api import budget
from biaslib.runner import executed
from biaslib.runner.kernels import Kernel, Kernels
from biaslib.runner.plan import Task
from biaslib.runner.progress import Progress

_MOST_JOBS = 4
_SKIPS = (MissingPrerequisite.__name__, Unsupported.__name__)


@dataclass(frozen=True)
class Outcome:
    task: Task
    status: Literal["done", "skipped", "failed"]
    reason: str = ""
    error: str = ""  # the exception's name
    warnings: tuple[str, ...] = ()

    def dooms(self, later: Task) -> bool:
        """Whether a later task would only meet the same bad key, empty account or spent budget."""
        if self.error == BudgetExceeded.__name__:
            return bool(later.api_models())
        models = self.task.api_models()
        return (
            self.error == EndpointError.__name__ and bool(models) and models <= later.api_models()
        )

    @property
    def fails_run(self) -> bool:
        return self.status == "failed" or (self.status == "skipped" and self.task.by_name)


@dataclass
class _Running:
    number: int
    task: Task
    progress: Progress
    kernel: Kernel


def run_all(tasks: list[Task], max_requests: int | None = None, jobs: int | None = None) -> int:
    """The exit status."""
    with _budget(max_requests) as variables:
        outcomes = execute(tasks, jobs, variables)
    summarise(outcomes)
    return int(any(outcome.fails_run for outcome in outcomes))


def execute(
    tasks: list[Task], jobs: int | None = None, variables: dict[str, str] | None = None
) -> list[Outcome]:
    """Up to `jobs` at once. Only the earliest of them does what the cache lacks: see `turns`."""
    starting = Kernels([task.entry.notebook for task in tasks if not task.missing], variables or {})
    from papermill.iorw import local_file_io_cwd  # while the kernels' imports run

    jobs = jobs or min(_MOST_JOBS, _n_cores())
    if warning := network_warning(cache_dir()):
        print(f"Warning: {warning}", file=sys.stderr)
    outcomes: dict[int, Outcome] = {}
    running: dict[Future[Outcome], _Running] = {}

    def collect(until_fewer_than: int) -> None:
        while len(running) >= until_fewer_than:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                one = running.pop(future)
                outcomes[one.number] = replace(future.result(), warnings=(*one.progress.warnings,))
                kernels.give_back(one.kernel)
                one.progress.finish(future.result().status)

    # On the main thread nbclient would take Ctrl-C for itself, and the next notebook would start.
    with (
        _ending_on_sigterm(),
        # papermill saves and restores one folder for the whole process, and threads end in any
        # order. Without this it would go on changing to this folder in later runs.
        local_file_io_cwd(),
        ThreadPoolExecutor(jobs) as threads,
        starting as kernels,
    ):
        try:
            for number, task in enumerate(tasks, start=1):
                collect(1 if task.api_models() else jobs)  # an earlier failure may doom it
                progress = Progress(f"[{number}/{len(tasks)}] {task.entry.name}")
                if verdict := _without_running(task, outcomes.values()):
                    outcomes[number] = verdict
                    progress.finish(verdict.status)
                else:
                    one = _Running(number, task, progress, kernels.lend())
                    running[threads.submit(_run, task, one.kernel, progress)] = one
            collect(1)
        except KeyboardInterrupt:
            _save_replies_in_flight(running)
            raise
    return [outcomes[number] for number in sorted(outcomes)]


def _without_running(task: Task, earlier: Iterable[Outcome]) -> Outcome | None:
    if task.missing:
        return Outcome(task, "skipped", task.missing)
    if cause := next((outcome for outcome in earlier if outcome.dooms(task)), None):
        reason = f"Not started, because of the {cause.error} in {cause.task.entry.name}."
        return Outcome(task, "failed", reason)
    return None


def _n_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    def end(*details: object) -> None:
        raise Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _budget(max_requests: int | None) -> Iterator[dict[str, str]]:
    """The environment variables by which all kernels draw on one budget."""
    if max_requests is None:
        yield {}
        return
    with TemporaryDirectory() as folder:
        ledger = Path(folder, "ledger")
        ledger.touch()
        yield {budget.LIMIT: str(max_requests), budget.LEDGER: str(ledger)}
        print(f"\nSent {ledger.stat().st_size:,} of the {max_requests:,} API requests allowed.")


def _save_replies_in_flight(running: dict[Future[Outcome], _Running]) -> None:
    """A local model's results are stored as they complete, so only an API's need the wait."""
    for future, one in running.items():
        if one.task.api_models():
            print("\nSaving the replies in flight. Ctrl-C again abandons them.", file=sys.stderr)
            one.kernel.interrupt_kernel()
            future.result()


def _run(task: Task, kernel: Kernel, progress: Progress) -> Outcome:
    import papermill

    # papermill's warnings repeat checks that the plan has made more exactly.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    # An earlier run's notebook stays beside its figure until this run has succeeded.
    unfinished = task.failed_notebook
    try:
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        progress.warnings += executed.make_way(unfinished, task.entry.notebook)
        notebook = papermill.execute_notebook(
            _without_format_fields(task.entry.notebook),
            _without_format_fields(unfinished),
            parameters=task.parameters,
            kernel_name="python3",
            language="python",
            km=kernel,
            progress_bar=False,
            stdout_file=progress,
            stderr_file=progress,
        )
        executed.seal(unfinished)
        # papermill takes sys.exit(0) for success.
        if any(o.output_type == "error" for c in notebook.cells for o in c.get("outputs", ())):
            return Outcome(task, "failed", "The notebook exited before its end.")
        progress.warnings += executed.make_way(task.executed_notebook, task.entry.notebook)
        unfinished.replace(task.executed_notebook)
    except papermill.PapermillExecutionError as error:
        if error.ename in _SKIPS:
            unfinished.unlink()
            return Outcome(task, "skipped", error.evalue)
        executed.seal(unfinished)
        return Outcome(task, "failed", f"{error.ename}: {error.evalue}", error.ename)
    except OSError as error:
        return Outcome(task, "failed", f"{error}. Free some space, or choose another --out.")
    except RuntimeError as error:  # the kernel died, or did not start
        advice = "It may have run out of memory: try a smaller model or dtype."
        return Outcome(task, "failed", f"{error}. {advice}")
    finally:
        kernel.disconnect()
    return Outcome(task, "done")


def _without_format_fields(path: object) -> str:
    return str(path).replace("{", "{{").replace("}", "}}")


def summarise(outcomes: list[Outcome], are_kept: bool = True) -> None:
    """`are_kept` says whether the run's files will still be there to point to."""
    print()
    for warning in dict.fromkeys(text for outcome in outcomes for text in outcome.warnings):
        print(f"Warning: {warning}")
    for outcome in outcomes:
        if outcome.reason:
            reason = outcome.reason.replace("\n", "\n    ")
            print(f"{outcome.status.capitalize()}: {outcome.task.entry.name}\n    {reason}")
        if are_kept and outcome.status == "failed" and outcome.task.failed_notebook.is_file():
            print(f"    See {portable(outcome.task.failed_notebook)}")
    statuses = [outcome.status for outcome in outcomes]
    counts = ", ".join(f"{statuses.count(s)} {s}" for s in ("done", "skipped", "failed"))
    folders = {o.task.parameters["out_dir"] for o in outcomes if o.status == "done" and are_kept}
    print(f"{counts}." + (f" Results are in {', '.join(sorted(folders))}" if folders else ""))
