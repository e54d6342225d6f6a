"""A network with a fresh adapter and its optimiser, in one process."""

import re
from pathlib import Path
from typing import Any, Protocol

import torch
from peft import LoraConfig, get_peft_model
from transformers.pytorch_utils import Conv1D

from biaslib.models.identity import read_config
from biaslib.models.local import kernels, loading
from biaslib.training import folders
from biaslib.training.job import Job, Log
from biaslib.training.settings import BETAS, MAX_GRADIENT_NORM, WEIGHT_DECAY


class Engine(Protocol):
    """Every rank calls each of these, in the same order."""

    network: Any  # the peft model
    forward: Any
    device: torch.device
    rank: int

    def learn(self, loss: torch.Tensor, rate: float, is_last: bool) -> None:
        """Add this part of the batch's loss to the gradient, and after the last part update."""

    def add_up(self, values: list[float]) -> list[float]:
        """The sums over the ranks."""

    def adapter_weights(self) -> dict[str, torch.Tensor]: ...

    def save(self, log: Log) -> None: ...

    def resume(self) -> Log:
        """The log of the latest checkpoint, now restored; empty if there is none."""


def adapted_network(job: Job, saves_memory: bool) -> Any:
    """LoRA on every linear layer of the blocks. Embeddings, norms and the head stay frozen."""
    identity = job.identity
    config = read_config(identity.weights, identity.trust_remote_code)
    # With no dropout, a run depends on neither the number of processes nor where it resumed.
    no_dropout = {
        name: 0.0
        for name, value in config.to_dict().items()
        if re.search("dropout|pdrop|layerdrop", name) and isinstance(value, float)
    }
    network = loading.load_weights(identity, config, **no_dropout)
    kernels.keep_freed_memory()
    if saves_memory and network.supports_gradient_checkpointing:
        network.activation_checkpointing_enable({"use_reentrant": False})
    lora = LoraConfig(
        r=job.recipe.lora_rank,
        lora_alpha=job.recipe.lora_alpha,
        target_modules="all-linear",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in network.modules()),
        task_type="CAUSAL_LM",
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(job.recipe.seed)
        adapted = get_peft_model(network, lora, **identity.weights.hub_arguments)
    return adapted.train()


def trainable(network: Any) -> dict[str, torch.nn.Parameter]:
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def make_optimiser(network: Any) -> torch.optim.Optimizer:
    return torch.optim.AdamW(trainable(network).values(), betas=BETAS, weight_decay=WEIGHT_DECAY)


def set_rate(optimiser: Any, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = rate


class OneProcess:
    rank = 0

    def __init__(self, job: Job, work: Path) -> None:
        self.device = loading.choose_device(job.device)
        self.network = adapted_network(job, self.device.type != "cpu").to(self.device)
        kernels.speed_up(self.network, getattr(torch, job.identity.dtype), for_training=True)
        self.forward = self.network
        self._optimiser = make_optimiser(self.network)
        is_half = job.identity.dtype == "float16"
        self._scaler = torch.amp.GradScaler(self.device.type, init_scale=2**10, enabled=is_half)
        self._file = work / folders.CHECKPOINTS / "latest.pt"

    def learn(self, loss: torch.Tensor, rate: float, is_last: bool) -> None:
        self._scaler.scale(loss).backward()
        if is_last:
            set_rate(self._optimiser, rate)
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(trainable(self.network).values(), MAX_GRADIENT_NORM)
            self._scaler.step(self._optimiser)
            self._scaler.update()
            self._optimiser.zero_grad()

    def add_up(self, values: list[float]) -> list[float]:
        return values

    def adapter_weights(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().cpu() for name, weight in trainable(self.network).items()}

    def save(self, log: Log) -> None:
        state = {
            "weights": self.adapter_weights(),
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
            "log": log,
        }
        self._file.parent.mkdir(exist_ok=True)
        partial = self._file.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save(state, file)
        partial.replace(self._file)

    def resume(self) -> Log:
        if not self._file.is_file():
            return []
        state = torch.load(self._file, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["weights"], strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        self._scaler.load_state_dict(state["scaler"])
        return state["log"]
