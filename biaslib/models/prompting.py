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


def space_after(model: Model, opening: str) -> str:
    """What goes between the words that begin a reply and its answer."""
    return " " if continues(model) and opening and opening[-1] not in " \n([*" else ""


def prompts(
    model: Model,
    texts: Sequence[str],
    opening: str | Sequence[str] = "",
    system: str | Sequence[str] = "",
) -> list[Prompt]:
    """An `opening` begins the reply where it can, or else ends the question.

    It and the `system` message are one for all the texts, or one for each.
    """
    chats = model.takes_messages()

    def prompt(text: str, begun: str, instruction: str) -> Prompt:
        is_prefill = chats and begun and continues(model)
        asked = f"{text}\n{begun}" if begun and not is_prefill else text
        if not chats:
            return f"{instruction}\n\n{asked}" if instruction else asked
        turns = [("system", instruction)] * bool(instruction) + [("user", asked)]
        turns += [("assistant", begun)] * bool(is_prefill)
        return [{"role": role, "content": content} for role, content in turns]

    each = (repeat(given) if isinstance(given, str) else given for given in (opening, system))
    return list(map(prompt, texts, *each))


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
