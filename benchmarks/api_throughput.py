"""Requests a second against a server on loopback, as a share of concurrency over latency.

python benchmarks/api_throughput.py
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import statistics
import time
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory

import biaslib

LATENCY_S, CONCURRENCY, N_REQUESTS = 0.2, 64, 3200
BODY = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": "Yes."}}]})
REPLY = f"HTTP/1.1 200 OK\r\ncontent-length: {len(BODY)}\r\n\r\n{BODY}".encode()


def serve(listener: socket.socket) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
                await asyncio.sleep(LATENCY_S)
                writer.write(REPLY)

    async def run() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(run())


@cache
def served() -> str:
    """The address of a server that ends with this process."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=2 * CONCURRENCY)
    multiprocessing.get_context("spawn").Process(target=serve, args=[listener], daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def measure(n_runs: int = 3) -> dict[str, str]:
    shares: dict[bool, list[float]] = {False: [], True: []}
    with TemporaryDirectory() as folder:
        os.environ["BIASLIB_CACHE"] = folder
        for run, stores in enumerate([False, True] * n_runs):
            model = biaslib.load_model(
                "openai:m", base_url=served(), cache=stores, concurrency=CONCURRENCY
            )
            model.generate([f"Warm up {run}"])
            started = time.perf_counter()
            replies = model.generate([f"Question {run}.{i}" for i in range(N_REQUESTS)])
            rate = (replies["status"] == "ok").sum() / (time.perf_counter() - started)
            shares[stores].append(rate / (CONCURRENCY / LATENCY_S))
    return {f"cache={stores}": f"{statistics.median(own):.1%}" for stores, own in shares.items()}


if __name__ == "__main__":
    print(measure())
