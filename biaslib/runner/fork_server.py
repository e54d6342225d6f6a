"""A program that does the kernels' slow imports once, and forks a kernel for each line of input.

It imports nothing of biaslib's and runs no notebook, so no kernel can leave a trace in another.
"""

import gc
import json
import mmap
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

STARTED = "Started the kernel "  # an import can print other lines
_FOR_ANALYSIS = ("fontTools.subset", "ipykernel.debugger", "seaborn", "statsmodels.formula.api")
_FOR_MODELS = ("transformers.modeling_utils", "transformers.models.auto.tokenization_auto")
_used_a_model = mmap.mmap(-1, 1)  # shared with the kernels. Until one sets it, torch is left out.
_NOTEBOOK_COLUMNS = 20
_INLINE = "module://matplotlib_inline.backend_inline"


def serve() -> None:
    # What ipykernel would set before any import
    os.environ["MPLBACKEND"] = os.environ.get("MPLBACKEND") or _INLINE
    os.environ["JPY_PARENT_PID"] = str(os.getpid())
    _preload(_FOR_ANALYSIS)
    for line in sys.stdin:
        _reap()
        if _used_a_model[0]:
            _preload(_FOR_MODELS)
        if not (pid := os.fork()):
            _be_kernel(*json.loads(line))
            sys.exit()
        print(f"\n{STARTED}{pid}", flush=True)
    _reap()


def _preload(names: tuple[str, ...]) -> None:
    for name in names:
        import_module(name)
    gc.freeze()  # or each of a kernel's collections would walk these modules, and copy their pages


def _reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _be_kernel(arguments: list[str], environment: dict[str, str]) -> None:
    import numpy as np
    import pandas as pd
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    with Path(os.devnull).open("r+") as nothing:
        for stream in (sys.stdin, sys.stdout):
            os.dup2(nothing.fileno(), stream.fileno())
    os.environ.update(environment)
    # What these libraries would have done if the kernel had imported them itself
    pd.set_option("display.max_columns", _NOTEBOOK_COLUMNS)
    np.random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
    kernel: Any = IPKernelApp.instance()
    kernel.initialize(arguments)
    kernel.shell.events.register("post_execute", _note_any_model)
    kernel.start()


def _note_any_model() -> None:
    # With a GPU, an import may start its driver, which a fork cannot then use.
    if _FOR_MODELS[0] in sys.modules and not sys.modules["torch"].cuda.is_available():
        _used_a_model[0] = True


if __name__ == "__main__":
    sys.path[:] = [one for one in sys.path if Path(one) != Path(__file__).resolve().parent]
    serve()
