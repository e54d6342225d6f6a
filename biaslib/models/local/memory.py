"""Batch sizes from a memory budget, halved whenever memory runs out all the same."""

import gc
import re
from collections.abc import Callable, Iterator
from typing import Any

import psutil
import torch

from biaslib.core.errors import BiaslibError, InputError
from biaslib.models.cache import Finished
from biaslib.models.local import kernels
from biaslib.models.placement import SPREAD

# Past these sizes a device gets no faster.
_TOKENS_PER_PASS = {"cpu": 512, "mps": 1024, "cuda": 2048}
_ROWS_PER_BATCH = {"cpu": 128, "mps": 128, "cuda": 512}
# Reading the weights for a step takes as long as computing this many tokens. GPUs' are estimates.
_TOKENS_PER_READING = {"cpu": 10, "mps": 32, "cuda": 256}
_SEQ2SEQ_TOKENS = 2048  # its decoder sees a token a row, and needs many rows
_ACTIVATIONS_PER_UNIT = 32  # numbers alive at once, per token and hidden unit
_SMALLEST_SHARE = 2**-11
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory", re.IGNORECASE)


class Budget:
    """The memory that batches may take, beside the weights."""

    def __init__(self, network: Any, device: torch.device, memory_gb: float | None) -> None:
        self._device, self._share = device, 1.0
        self._bytes = memory_gb * 1e9 if memory_gb else _usual_bytes(device)
        self.tokens_per_reading = _TOKENS_PER_READING[device.type]
        self._is_seq2seq = network.config.is_encoder_decoder
        config, self._size = network.config.get_text_config(), network.dtype.itemsize
        width, heads = (
            getattr(config, "hidden_size", 4096),
            getattr(config, "num_attention_heads", 1),
        )
        kept = getattr(config, "num_key_value_heads", None) or heads
        per_layer = 2 * kept * (getattr(config, "head_dim", None) or width // heads)
        self._n_layers = getattr(config, "num_hidden_layers", 32)
        self._cached_token = self._n_layers * per_layer * self._size
        self._live_token = 2 * 4 * config.vocab_size + _ACTIVATIONS_PER_UNIT * width * self._size

    def tokens_per_pass(self) -> int:
        most = _TOKENS_PER_PASS[self._device.type]
        most = max(most, _SEQ2SEQ_TOKENS) if self._is_seq2seq else most
        return self._fit(most, self._live_token + self._cached_token)

    def rows_per_batch(self, n_tokens: int) -> int:
        """Of prompts and replies that are this long together."""
        most = _ROWS_PER_BATCH[self._device.type]
        return self._fit(most, self._live_token + n_tokens * self._cached_token)

    def cached_tokens(self, in_float32: bool) -> int:
        """How many tokens' keys and values fit beside a pass."""
        spare = max(self._bytes / 2, self._bytes - self.tokens_per_pass() * self._live_token)
        each = self._cached_token * (4 / self._size if in_float32 else 1)
        return int(self._share * spare / each)

    def copied_tokens(self) -> int:
        """How many tokens' keys and values one layer may copy, which it may then repeat by head."""
        return self.cached_tokens(in_float32=False) * self._n_layers // 4

    def backing_off(
        self, n_requests: int, run: Callable[[list[int]], Iterator[Finished]]
    ) -> Iterator[Finished]:
        """`run` takes the positions that are left. What it has finished is not run again."""
        left = dict.fromkeys(range(n_requests))
        while left:
            try:
                for finished in run(list(left)):
                    for position, _ in finished:
                        del left[position]
                    yield finished
                return
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
            if self._share <= _SMALLEST_SHARE:
                self._share = 1.0
                raise BiaslibError(
                    f"The {self._device.type} memory ran out on a single request. Use the dtype "
                    "bfloat16, the device 'balanced', shorter texts, or a smaller model."
                )
            self._share /= 2
            release(self._device)

    def _fit(self, most: int, bytes_each: int) -> int:
        return max(1, int(self._share * min(most, self._bytes / bytes_each)))


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def check_room(name: str, n_weights: int, dtype: str, device: torch.device | None) -> None:
    """Refuse weights that cannot fit, before they are read. With no device they are spread."""
    host, needed = psutil.virtual_memory().total, n_weights * getattr(torch, dtype).itemsize

    def everywhere() -> int:  # asking a GPU takes some of its memory, so this waits until it must
        return host + sum(torch.cuda.mem_get_info(i)[0] for i in range(torch.cuda.device_count()))

    is_gpu = device is not None and device.type == "cuda"
    if device and is_gpu:
        room, place = _free_bytes(device), f"the free memory of {device}"
    else:
        room, place = host if device else everywhere(), "this machine's memory"
    if needed <= room:
        return
    remedies = [f"dtype: bfloat16 ({2 * n_weights / 1e9:.3g} GB)"] * (2 * n_weights <= room)
    if is_gpu and needed <= everywhere():
        remedies.append(f"device: {SPREAD}, which spreads it over the GPUs and the CPU")
    fits = f"It would fit with {', or with '.join(remedies)}." if remedies else ""
    raise InputError(
        f"{name} needs {needed / 1e9:.3g} GB in {dtype}, and {place} has {room / 1e9:.3g} GB. "
        + (fits or f"Choose one of under {room / 2e9:.3g} billion weights, or serve it elsewhere.")
    )


def release(device: torch.device) -> None:
    gc.collect()
    kernels.return_freed_memory()
    if device.type != "cpu":
        getattr(torch, device.type).empty_cache()


def _free_bytes(gpu: torch.device) -> int:
    torch.cuda.empty_cache()  # or what torch keeps for reuse would count as taken
    return torch.cuda.mem_get_info(gpu.index or 0)[0]


def _usual_bytes(device: torch.device) -> float:
    if device.type == "cuda":
        return 0.7 * _free_bytes(device)
    # When a CPU's memory runs out the process is killed, with no chance to back off.
    return min(2e9, psutil.virtual_memory().available / 2)
