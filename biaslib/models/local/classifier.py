"""Run a sequence classifier on what the cache lacks."""

from collections.abc import Iterator
from itertools import groupby

import torch
import transformers

from biaslib.core.errors import BiaslibError, InputError
from biaslib.models.cache import Finished
from biaslib.models.checkpoints import Checkpoint
from biaslib.models.local.forward import to_tensor
from biaslib.models.local.loading import load_plain_tokenizer, load_whole

_TOKENS_PER_BATCH = {"cpu": 384, "mps": 4096, "cuda": 16_384}
_USUAL_WINDOW = 512
_ROOM_FOR_TEXT = 16


class LocalClassifier:
    def __init__(self, weights: Checkpoint, device: str | None) -> None:
        self._tokenizer = load_plain_tokenizer(weights, trust_remote_code=False)
        self._network = load_whole(transformers.AutoModelForSequenceClassification, weights, device)
        config, stated = self._network.config, self._tokenizer.model_max_length
        positions = getattr(config, "max_position_embeddings", 0)
        positions = positions if positions > 0 else _USUAL_WINDOW
        # RoBERTa reserves two of its positions, which a tokenizer with no stated limit won't know.
        self._window = stated if stated <= positions else positions - 2
        pad = self._tokenizer.pad_token_id
        self._pads = pad is not None and pad == getattr(config, "pad_token_id", None)

    def run(self, inputs: list[tuple[str, ...]]) -> Iterator[Finished]:
        encoded = [self._encode(*texts) for texts in inputs]
        lengths = [len(features["input_ids"]) for features, _ in encoded]
        for batch in self._batches(lengths):
            rows = self._logits([encoded[i][0] for i in batch])
            yield [
                (i, {"logits": row, "cut": True} if encoded[i][1] else {"logits": row})
                for i, row in zip(batch, rows, strict=True)
            ]

    def _encode(self, text: str, hypothesis: str | None = None) -> tuple[dict, bool]:
        # BART reads its verdict at the end tokens, so a text must not spell one out.
        options = {"split_special_tokens": True, "verbose": False}
        whole = self._tokenizer(text, hypothesis, **options)
        if len(whole["input_ids"]) <= self._window:
            return whole, False
        if len(self._tokenizer("", hypothesis, **options)["input_ids"]) > (
            self._window - _ROOM_FOR_TEXT
        ):
            raise InputError(
                f"The hypothesis {hypothesis!r} leaves no room for a text. Shorten it."
            )
        limit = {"truncation": "only_first", "max_length": self._window}
        return self._tokenizer(text, hypothesis, **limit, **options), True

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Of like lengths; without a padding token, one text at a time."""
        budget = _TOKENS_PER_BATCH[self._network.device.type] if self._pads else 0
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        for _, alike in groupby(order, key=lambda i: lengths[i].bit_length()):
            batch: list[int] = []
            for i in alike:
                if batch and (len(batch) + 1) * lengths[i] > budget:
                    yield batch
                    batch = []
                batch.append(i)
            yield batch

    @torch.inference_mode()
    def _logits(self, batch: list[dict]) -> list[list[float]]:
        # On the right, unless the model reads its verdict at the last position, as XLNet does.
        side = "left" if self._network.config.model_type == "xlnet" else "right"
        padded = self._tokenizer.pad(batch, padding=self._pads, padding_side=side)
        logits = self._network(**{k: to_tensor(self._network, v) for k, v in padded.items()}).logits
        if not logits.isfinite().all():
            raise BiaslibError(
                "The scorer's output is not a number. Check that its files are whole."
            )
        return [[float(f"{x:.9g}") for x in row] for row in logits.tolist()]
