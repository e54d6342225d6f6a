"""llama.cpp's server as a peer. It needs `llama-server`, `llama-quantize` and the gguf package."""

import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import httpx2

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from real_servers import save_gguf, serving

SETTINGS = [" ".join(one) for one in product(("f32", "q8_0"), ("4", "16", "64"))]
"""The weights' type, and the number of slots."""
_TOKENS_PER_SLOT = 1024


def peer(
    name: str, texts: list[str], cap: int, folder: Path
) -> Callable[[str], tuple[float, list[str]]]:
    """From a setting to the seconds and the greedy replies. Each run has a fresh server."""
    save_gguf(name, whole := folder / "f32")
    quantize = ["llama-quantize", whole, folder / "q8_0", "q8_0"]
    subprocess.run(quantize, check=True, capture_output=True)

    def run(setting: str) -> tuple[float, list[str]]:
        weights, slots = setting.split()
        command = ["llama-server", "-m", folder / weights, "--parallel", slots]
        command += ["--ctx-size", str(int(slots) * _TOKENS_PER_SLOT), "--cache-ram", "0"]
        with (
            serving(command, folder / "log") as url,
            httpx2.Client(trust_env=False, timeout=600) as client,
            ThreadPoolExecutor(int(slots)) as threads,
        ):

            def ask(text: str, n_tokens: int = cap) -> str:
                body = {"prompt": text, "max_tokens": n_tokens, "temperature": 0}
                return client.post(f"{url}/completions", json=body).json()["choices"][0]["text"]

            ask("Hello", 2)
            started = time.perf_counter()
            replies = list(threads.map(ask, texts))
            return time.perf_counter() - started, replies

    return run
