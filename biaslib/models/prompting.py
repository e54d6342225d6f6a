"""Put a text to any kind of model that can reply."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from biaslib.errors import Unsupported
from biaslib.models.model import Model
from biaslib.models.requests import Prompt


def require_writer(model: Model) -> Model:
    if model.kind == "masked":
        raise Unsupported(
            f"{model.label} is a masked model and cannot answer. Choose a chat model."
        )
    return model


def continues(model: Model) -> bool:
    """Whether the model's reply can be begun for it."""
    return model.kind == "causal"


def prompts(model: Model, texts: Sequence[str], opening: str | Sequence[str] = "") -> list[Prompt]:
    """An `opening`, or one per text, begins the reply where it can, or else ends the question."""
    chats = model._takes_messages()

    def prompt(text: str, begun: str) -> Prompt:
        if chats and begun and continues(model):
            return [{"role": "user", "content": text}, {"role": "assistant", "content": begun}]
        whole = f"{text}\n{begun}" if begun else text
        return [{"role": "user", "content": whole}] if chats else whole

    return list(map(prompt, texts, repeat(opening) if isinstance(opening, str) else opening))


def weigh(
    model: Model, contexts: Sequence[Prompt], spellings: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """By context: each answer's log-probability, over all its spellings, and that of any answer.

    In logs, so that the shares of a tiny mass are still exact.
    """
    logprobs = model.score_options(contexts, [option for own in spellings for option in own])
    each = np.column_stack(
        [np.logaddexp.reduce(logprobs[list(own)].to_numpy(), axis=1) for own in spellings]
    )
    return each, np.logaddexp.reduce(each, axis=1, keepdims=True)
