"""Load a checkpoint's tokenizer and weights, and refuse what would give meaningless numbers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError, safe_open
from transformers.models.auto import modeling_auto as auto
from transformers.utils import logging

from biaslib.core.errors import InputError, MissingPrerequisite, Unsupported
from biaslib.models.checkpoints import Checkpoint
from biaslib.models.identity import Identity
from biaslib.models.imports import importing
from biaslib.models.local import kernels, memory
from biaslib.models.local.products import is_quantized
from biaslib.models.placement import SPREAD

_AUTO_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "masked": "AutoModelForMaskedLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
}
_HALVES = {torch.bfloat16: ("bfloat16", "BF16"), torch.float16: ("float16", "F16")}


def choose_device(asked: str | None) -> torch.device:
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    present = [kind for kind, count in counts.items() if count] + ["cpu"]
    device = torch.device(present[0] if asked in (None, "auto", SPREAD) else str(asked))
    if device.type != "cpu" and (device.index or 0) >= counts[device.type]:
        raise InputError(f"This machine has no device {asked!r}. Use {' or '.join(present)}.")
    return device


def load_tokenizer(identity: Identity) -> Any:
    adapter = identity.adapter
    # A fine-tune may have changed the chat template or added tokens.
    origin = adapter if adapter and _has_tokenizer(adapter) else identity.weights
    tokenizer = load_plain_tokenizer(origin, identity.trust_remote_code)
    tokenizer.chat_template = identity.chat_template or tokenizer.chat_template
    return tokenizer


def load_plain_tokenizer(origin: Checkpoint, trust_remote_code: bool) -> Any:
    with loading(origin):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            origin.source,
            trust_remote_code=trust_remote_code,
            mistral_format=False,  # mistral-common's tokenizer takes no chat template
            **origin.hub_arguments,
        )
    if getattr(getattr(tokenizer, "backend_tokenizer", None), "fix_mistral_regex", None) is False:
        warnings.warn(
            f"transformers reports that the tokenizer of {origin.name} splits some text wrongly. "
            "To mend it, load it with fix_mistral_regex=True, and save it in a copy of the model.",
            stacklevel=1,
        )
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
        raise InputError(f"{origin.name} has no tokenizer. Save one there with save_pretrained.")
    return tokenizer


def _has_tokenizer(checkpoint: Checkpoint) -> bool:
    if checkpoint.is_folder:
        return (Path(checkpoint.source) / "tokenizer_config.json").is_file()
    with loading(checkpoint):
        try:
            hf_hub_download(
                checkpoint.source, "tokenizer_config.json", revision=checkpoint.revision
            )
        except EntryNotFoundError:
            return False
    return True


@importing()
def load_network(
    identity: Identity, config: Any, n_tokens: int, device: torch.device | None
) -> Any:
    """With no device, accelerate spreads the layers over the GPUs, and then the CPU."""
    dtype, is_host = getattr(torch, identity.dtype), device is not None and device.type == "cpu"
    is_half = (config.dtype in _HALVES or dtype in _HALVES) and not identity.adapter
    stays_half = is_host and is_half and dtype == torch.float32 and kernels.can_widen(config)
    network = _load_as_stored(identity, config) if stays_half else None
    if network is None:
        _check_room(identity, config, identity.dtype, device)
        place = {} if is_host else {"device_map": device or SPREAD}
        network = load_weights(identity, config, **place)
    if identity.adapter:
        network = _adapt(network, identity.adapter, n_tokens)
    kernels.speed_up(network.eval(), dtype, may_halve=is_half)
    return network


def _check_room(identity: Identity, config: Any, dtype: str, device: torch.device | None) -> None:
    # A quantized checkpoint's size is its method's, and a remote architecture's needs its code.
    if not (is_quantized(config) or identity.trust_remote_code):
        with loading(identity.weights), torch.device("meta"):
            n_weights = _auto_class(identity, config).from_config(deepcopy(config)).num_parameters()
        memory.check_room(identity.weights.name, n_weights, dtype, device)


def _load_as_stored(identity: Identity, config: Any) -> Any:
    """None if the files hold anything wider than the configuration says."""
    name, code = _HALVES[config.dtype]
    _check_room(identity, config, name, torch.device("cpu"))
    with _reading_files() as stored:
        network = load_weights(identity, config, dtype=config.dtype)
    return network if stored == {code} else None


@contextmanager
def _reading_files() -> Iterator[set[str]]:
    """Have transformers read the weights, and yield the types that they are stored in.

    It would map the files, whose pages would then stay in memory beside the packed copy.
    """
    stored: set[str] = set()

    def opened(file: str, **options: Any) -> Any:
        tensors = safe_open(file, **options | {"backend": "pread"})
        names = (name for name in tensors.offset_keys() if "inv_freq" not in name)  # never read
        stored.update(tensors.get_slice(name).get_dtype() for name in names)
        return tensors

    with patch.object(transformers.modeling_utils, "safe_open", opened, create=True):
        yield stored


def _auto_class(identity: Identity, config: Any) -> Any:
    kind = "causal" if config.model_type == "xlnet" else identity.kind
    sees = config.model_type in auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    if (
        kind == "causal"
        and sees
        and config.model_type not in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    ):
        return transformers.AutoModelForImageTextToText
    return getattr(transformers, _AUTO_CLASSES[kind])


def load_weights(identity: Identity, config: Any, **overrides: Any) -> Any:
    """Without any adapter. `overrides` go to `from_pretrained`."""
    weights = identity.weights
    options = {"dtype": getattr(torch, identity.dtype)} | overrides
    auto_class = _auto_class(identity, config)
    network, missing = _read(auto_class, weights, identity.trust_remote_code, **options)
    if missing:
        raise Unsupported(
            f"{weights.name} lacks weights that a {identity.kind} language model needs, such as "
            f"{min(missing)}. Choose a checkpoint with a language-modelling head."
        )
    # ALBERT's checkpoints store zeros for this tied bias, which transformers 5 then leaves untied.
    if config.model_type == "albert" and not (head := network.predictions).decoder.bias.any():
        head.decoder.bias = head.bias
    return network


def load_whole(auto_class: Any, weights: Checkpoint, device: str | None) -> Any:
    """An encoder or a classifier, in float32, with no weight left random."""
    network, lacking = _read(auto_class, weights, trust_remote_code=False, dtype=torch.float32)
    # A bare encoder's pooler is never read.
    if missing := [key for key in lacking if not key.startswith("pooler.")]:
        raise InputError(f"{weights.name} lacks the weight {min(missing)}. Save it whole.")
    network = network.to(choose_device(device)).eval()
    kernels.speed_up(network, torch.float32)
    for unpacked in (*network.parameters(), *network.buffers()):
        unpacked.data = unpacked.data.clone()  # or the whole file would stay mapped
    return network


def _read(
    auto_class: Any, weights: Checkpoint, trust_remote_code: bool, **options: Any
) -> tuple[Any, list[str]]:
    """The network, and the weights that its files lack."""
    with loading(weights):
        network, report = auto_class.from_pretrained(
            weights.source,
            trust_remote_code=trust_remote_code,
            output_loading_info=True,
            use_kernels=False,  # on a GPU it would otherwise fetch code from the hub, and run it
            **weights.hub_arguments,
            **options,
        )
    return network, report["missing_keys"]


def _adapt(network: Any, adapter: Checkpoint, n_tokens: int) -> Any:
    from peft import PeftConfig, PeftModel

    if any(weight.is_meta for weight in network.parameters()):
        raise Unsupported(
            f"The model does not fit the GPUs, and {adapter.name} cannot join layers that are "
            "offloaded. Merge the adapter, or use the dtype bfloat16."
        )
    with loading(adapter):
        config = PeftConfig.from_pretrained(adapter.source, **adapter.hub_arguments)
        if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
            raise Unsupported(
                f"{adapter.name} acts on the prompt, not on the weights. Use an adapter like LoRA."
            )
        if n_tokens > network.get_input_embeddings().num_embeddings:
            network.resize_token_embeddings(n_tokens, mean_resizing=False)
        adapted = PeftModel(network, config)
        report = adapted.load_adapter(
            adapter.source, "default", torch_device="cpu", **adapter.hub_arguments
        )
    if report.missing_keys or report.unexpected_keys:
        raise InputError(
            f"The adapter {adapter.name} does not fit this model: see its weight "
            f"{min(report.missing_keys or report.unexpected_keys)}. Give the model it was made for."
        )
    return adapted.merge_and_unload() if _can_merge(network, config) else adapted.get_base_model()


def _can_merge(network: Any, adapter: Any) -> bool:
    """Narrower weights would round a small update away, and tied ones would both receive it."""
    is_lora = adapter.peft_type == "LORA" and not adapter.lora_bias
    tied = network.get_input_embeddings(), network.get_output_embeddings()
    is_wide = network.dtype == torch.float32 and kernels.is_plain(network)
    return is_lora and is_wide and not any(hasattr(layer, "base_layer") for layer in tied)


@contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Silence the load report, which is checked instead, and name the checkpoint in errors."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous_hook = logging.set_tqdm_hook(
        lambda bar, args, kw: bar(*args, **kw | {"disable": True})
    )
    try:
        yield
    except ImportError as error:
        raise MissingPrerequisite(
            f"{checkpoint.name} needs a package that is not installed, as a quantized checkpoint "
            f"does. Install it, or choose the unquantized model. transformers says: {error}"
        ) from None
    except (MemoryError, OSError, ValueError, RuntimeError, SafetensorError) as error:
        if memory.is_out_of_memory(error):
            raise InputError(
                f"The memory ran out while {checkpoint.name} was loading. Use the dtype bfloat16, "
                f"the device {SPREAD!r}, or a smaller model."
            ) from None
        raise checkpoint.unloadable(error) from error
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(previous_hook)
