"""Start kernels from the fork server, which saves each of them seconds of imports."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner

from biaslib.core.errors import BiaslibError
from biaslib.runner import fork_server

IS_SAFE = sys.platform == "linux"  # macOS's own libraries do not survive a fork


def start_server(folder: Path, environment: dict[str, str]) -> "subprocess.Popen[str]":
    """It ends when its input is closed, and its kernels end with it."""
    return subprocess.Popen(
        [sys.executable, "-P", fork_server.__file__],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C is the runner's to handle
    )


class Forking(LocalProvisioner):
    server: Any

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        arguments = cmd[cmd.index("-f") :]
        with suppress(BrokenPipeError):
            print(json.dumps([arguments, options["env"]]), file=self.server.stdin, flush=True)
        if not (answer := self.server.stdout.readline()):
            raise BiaslibError(
                f"No kernel could be started. To see why, run: {sys.executable} -P "
                f"{fork_server.__file__}"
            )
        self.pid = self.pgid = int(answer)
        self.process = _Forked(self.pid)
        return self.connection_info


class _Forked(psutil.Process):
    """What the provisioner needs of a `Popen`, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.is_running() and self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self, timeout: float | None = None) -> int:
        return 0  # it is asked only once `poll` has seen the end

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(number)
