"""A fresh kernel for each notebook, started while the notebook before it is still running."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from biaslib.core import turns
from biaslib.core.paths import project_root
from biaslib.runner import forking

_OPTIONS = [
    # A waiting kernel imports the package while the notebook before it runs.
    "--IPKernelApp.exec_lines=import biaslib.notebook as _",
    "--HistoryManager.hist_file=:memory:",
]


class Kernel(KernelManager):
    turn: Path  # a file that appears once every notebook before its own has ended
    _lent_client: Any = None

    def client(self, **options: Any) -> Any:
        self._lent_client = super().client(**options)
        return self._lent_client

    def disconnect(self) -> None:
        """nbclient leaves its client open, which holds 14 files and calls a dead kernel forever."""
        if self._lent_client:
            self._lent_client.stop_channels()


class Kernels:
    """A kernel for each notebook. Starting and stopping one takes time, so both overlap work."""

    def __init__(self, notebooks: list[Path], variables: dict[str, str]) -> None:
        self._environment = os.environ | variables
        self._unstarted = len(notebooks)
        self._ready: list[Kernel] = []
        self._lent: list[Kernel] = []
        self._stopping: list[Kernel] = []
        self._folder = TemporaryDirectory()
        self._server = None
        if notebooks and forking.suits(notebooks):
            self._server = forking.start_server(project_root(), self._environment)

    def __enter__(self) -> "Kernels":
        return self

    def __exit__(self, *details: object) -> None:
        for kernel in (*self._lent, *self._ready):
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)
        self._reap(wait=True)
        self._folder.cleanup()
        if self._server:
            self._server.communicate()

    def lend(self) -> Kernel:
        while self._unstarted and len(self._ready) < 2:
            self._start()
        self._lent.append(self._ready.pop(0))
        self._lent[0].turn.touch()
        return self._lent[-1]

    def give_back(self, kernel: Kernel) -> None:
        self._reap(wait=False)
        if kernel.has_kernel:  # nbclient has cleared away one that died as it started
            kernel.request_shutdown()
        self._lent.remove(kernel)
        self._stopping.append(kernel)
        if self._lent:
            self._lent[0].turn.touch()

    def _start(self) -> None:
        kernel = Kernel(
            # With no folders to search, "python3" is this interpreter, whatever else is set up.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        kernel.turn = Path(self._folder.name, str(self._unstarted))
        if self._server:
            # A port that is chosen now could be taken by the time that the kernel binds it.
            kernel.transport, kernel.ip = "ipc", f"@biaslib-{uuid4()}"
            kernel.provisioner = forking.Forking(kernel_spec=kernel.kernel_spec, parent=kernel)
            kernel.provisioner.server = self._server
        # What a kernel prints is in its notebook already.
        kernel.start_kernel(
            extra_arguments=_OPTIONS,
            cwd=project_root(),
            env=self._environment | {turns.TURN: str(kernel.turn)},
            stderr=subprocess.DEVNULL,
        )
        self._unstarted -= 1
        self._ready.append(kernel)

    def _reap(self, wait: bool) -> None:
        for kernel in [one for one in self._stopping if wait or not one.is_alive()]:
            self._stopping.remove(kernel)
            if kernel.has_kernel:
                kernel.finish_shutdown()
                kernel.cleanup_resources()
