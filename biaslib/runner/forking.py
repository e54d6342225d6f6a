"""Start kernels from the fork server, which saves each of them seconds of imports."""

import json
import re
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
_SETS_VARIABLES = re.compile(rb"\b(environ|putenv|load_dotenv)\b|%(set_)?env\b")


def suits(notebooks: list[Path]) -> bool:
    """Libraries read their environment variables on import, so a cell would set them too late."""
    return IS_SAFE and not any(_SETS_VARIABLES.search(one.read_bytes()) for one in notebooks)


def start_server(folder: Path, environment: dict[str, str]) -> "subprocess.Popen[str]":
    """It ends when its input is closed, and its kernels end with it."""
    return subprocess.Popen(
        [sys.executable, fork_server.__file__],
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
        answers = (line for line in self.server.stdout if line.startswith(fork_server.STARTED))
        if not (answer := next(answers, "")):
            command = " ".join(self.server.args)
            raise BiaslibError(f"No kernel could be started. To see why, run: {command}")
        self.pid = self.pgid = int(answer.removeprefix(fork_server.STARTED))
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
