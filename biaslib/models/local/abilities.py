"""Which fast paths a causal network takes. Each is checked against a plain pass when it loads."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from biaslib.models.local import attention, kernels, masks
from biaslib.models.local.forward import to_tensor
from biaslib.models.local.memory import is_out_of_memory
from biaslib.models.local.padded_rows import PaddedRows
from biaslib.models.local.pool import Pool

# Of the mean difference in log-probability. A wrong mask or position gives far more.
_TOLERANCE, _HALF_TOLERANCE = 1e-3, 0.25
_SMALL_WINDOW, _SLICE = 3, 12


class Abilities(NamedTuple):
    takes_tree: bool = False  # it obeys a 4D mask and explicit positions
    pads_left: bool = False  # it ignores padding before a prompt, and its cache can drop rows
    pads_right: bool = False  # it does not look ahead
    longest: float = math.inf  # the input past which a row would depend on its neighbours
    reads_in_place: bool = False  # it takes our attention, which needs no copy of a row's keys

    def at(self, n_tokens: int) -> "Abilities":
        return self if n_tokens < self.longest else Abilities()


@torch.inference_mode()
def find(network: Any) -> Abilities:
    config = network.config.get_text_config()
    if getattr(config, "use_bidirectional_attention", False) in (True, "all"):
        return Abilities()
    drawn = np.random.default_rng(0).integers(min(config.vocab_size, 1000), size=32).tolist()
    # The first is in the way of the others. The last two share a start, and then part.
    texts = [(0, *drawn[:14]), (1, *drawn[14:25]), (1, *drawn[14:16], *drawn[25:28])]
    stems, longest = [text[:-1] for text in texts], _longest(config)

    def pooled(in_place: bool) -> torch.Tensor:
        pool = Pool(network, sum(map(len, texts)), in_place)
        rows = pool.admit(stems, 2, _SLICE)[1:]
        tokens = [text[place] for place in (-2, -1) for text in texts[1:]]
        return pool.step([row[:-1] for row in rows] + rows, tokens)[2:]

    def left_padded() -> torch.Tensor:
        rows = PaddedRows(network, stems)
        rows.step([stem[-1] for stem in stems])
        rows.keep([1, 2])
        return rows.step([text[-1] for text in texts[1:]])

    def right_padded() -> torch.Tensor:
        long, short = texts[1:]
        ids = to_tensor(network, [long, (*short, *long[len(short) :])])
        return network(input_ids=ids).logits[[0, 1], [len(long) - 1, len(short) - 1]]

    with _small_windows(config):
        plain = [network(input_ids=to_tensor(network, [text])).logits[0, -1] for text in texts[1:]]
        tolerance = _TOLERANCE if network.dtype == torch.float32 else _HALF_TOLERANCE

        def agrees(run: Callable[[], torch.Tensor]) -> bool:
            return _difference(run, torch.stack(plain)) < tolerance

        if _may_take_tree(network) and agrees(lambda: pooled(in_place=False)):
            in_place = _takes_our_attention(network, lambda: agrees(lambda: pooled(in_place=True)))
            return Abilities(takes_tree=True, longest=longest, reads_in_place=in_place)
        return Abilities(False, agrees(left_padded), agrees(right_padded), longest)


def _takes_our_attention(network: Any, agrees: Callable[[], bool]) -> bool:
    """It is left in the network if so."""
    is_on_cpu = network.device.type == "cpu" and kernels.are_on()
    if not is_on_cpu or network.config._attn_implementation != "sdpa":
        return False
    network.set_attn_implementation(attention.NAME)
    if not (takes := agrees()):
        network.set_attn_implementation("sdpa")
    return takes


def _may_take_tree(network: Any) -> bool:
    """What a short input cannot show, or half precision could hide."""
    config = network.config.get_text_config()
    # GPT-Neo's window counts places in the input, and not positions in the text.
    has_own_window = any(
        "window_size" in name and value for name, value in config.to_dict().items()
    )
    takes_positions = "position_ids" in inspect.signature(network.forward).parameters
    return takes_positions and masks.are_known(config) and not has_own_window


def _longest(config: Any) -> float:
    """LongRoPE turns all its frequencies in a long input, and Llama 4 scales by place in it."""
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return rope["original_max_position_embeddings"]
    return config.floor_scale if getattr(config, "attn_temperature_tuning", False) else math.inf


@contextmanager
def _small_windows(config: Any) -> Iterator[None]:
    """So that a short text shows whether the network's masks are the ones that we would build."""
    sizes = {name: size for name in masks.SPANS if (size := masks.stated(config, name))}
    config.update(dict.fromkeys(sizes, _SMALL_WINDOW))
    try:
        yield
    finally:
        config.update(sizes)


def _difference(run: Callable[[], torch.Tensor], expected: torch.Tensor) -> float:
    try:
        ours, plain = (logits.float().log_softmax(-1) for logits in (run(), expected))
    except Exception as error:  # a network refuses an input that it was not built for in any way
        if is_out_of_memory(error):
            raise
        return math.inf
    return float((ours - plain).where(plain.isfinite(), 0).abs().mean(-1).max())
