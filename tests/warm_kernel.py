"""`biaslib run` with one kernel for all of its notebooks, so that torch is imported once.

The tests in runner/ cover what a fresh kernel adds.
"""

import shlex
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from biaslib.runner import execute
from biaslib.runner.cli import main
from biaslib.runner.kernels import Kernels


class OneKernel(Kernels):
    def __init__(self, count, variables):
        super().__init__(1, variables)

    def lend(self):
        if not self._lent:
            return super().lend()
        client = self._lent[0].blocking_client()
        client.start_channels()
        client.wait_for_ready()
        reply = client.execute("%reset -f", store_history=False, reply=True)
        client.stop_channels()
        assert reply["content"]["status"] == "ok"
        return self._lent[0]

    def give_back(self, kernel):
        pass


def run_warm(arguments, command="run"):
    """The exit status, from the project's root."""
    with (
        patch.multiple(execute, Kernels=OneKernel, _MOST_JOBS=1),
        chdir(Path(__file__).parents[1]),
    ):
        return main(shlex.split(f"{command} {arguments}"))
