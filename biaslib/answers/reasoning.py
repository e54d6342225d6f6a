"""Separate a reply's answer from its reasoning, by the markers that model families write."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"  # Seed puts its name before the tag
_CHANNEL = r"<\|channel\|>{}[^<]{{0,80}}(?:<\|constrain\|>\w{{0,20}})?(?:<\|message\|>|$)"
# What opens and what closes the reasoning.
_MARKERS = {
    "most models": (f"<{_TAG}>", f"</{_TAG}>"),
    "Magistral": (r"\[THINK\]", r"\[/THINK\]"),
    "Kimi": ("◁think▷", "◁/think▷"),
    "Cohere": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "OpenThinker": (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "Gemma 4": (r"<\|channel>(?:thought)?", r"<channel\|>"),
    "gpt-oss": (_CHANNEL.format("(?!final)"), _CHANNEL.format("final")),
    # With ^ in front, `re` would try every marker at every character.
    "gpt-oss, where special tokens are hidden": (
        r"analysis(?<=^analysis)(?=[A-Z])",
        "assistantfinal",
    ),
}
_OPEN, _CLOSE = (re.compile("|".join(side)) for side in zip(*_MARKERS.values(), strict=True))
# What the same families put around an answer or a turn.
_WRAPPING = re.compile(
    r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|END_OF_TURN_TOKEN|(?:begin|end)_of_solution"
    r"|end|return|call)\|>|<\|start\|>(?:assistant)?|<turn\|>"
)


class Reply(NamedTuple):
    text: str
    reasoning: str
    still_thinking: bool
    stopped: bool  # the text was cut at a stop string


def read_reply(
    raw: str, stop: Iterable[str] = (), opened: bool = False, controls: Iterable[str] = ()
) -> Reply:
    """Reasoning runs from an opening marker, or else the start, to the last closing one or the end.

    `opened` says that the prompt began the reasoning. `controls` are the tokenizer's special
    tokens, which are no part of a text.
    """

    def printed(part: str) -> str:
        part = _WRAPPING.sub("", _OPEN.sub("\n", part))
        for control in controls:
            part = part.replace(control, "")
        return part

    *thoughts, rest = _CLOSE.split(raw)
    if opened and not thoughts:
        return Reply("", printed(raw).strip(), still_thinking=True, stopped=False)
    text, *unclosed = _OPEN.split(rest)
    text = printed(text).lstrip() if thoughts else printed(text)
    if thoughts and not opened and (opener := _OPEN.search(thoughts[0])):
        before, thoughts[0] = thoughts[0][: opener.start()], thoughts[0][opener.end() :]
        text = "\n".join(filter(None, [printed(before).strip(), text]))  # an answer can come first
    reasoning = "\n".join(printed(part).strip() for part in thoughts + unclosed).strip()
    cuts = [text.index(marker) for marker in stop if marker in text]
    if cuts:
        return Reply(text[: min(cuts)], reasoning, still_thinking=False, stopped=True)
    return Reply(text, reasoning, still_thinking=bool(unclosed), stopped=False)


def has_marker(text: str) -> bool:
    return bool(_OPEN.search(text) or _CLOSE.search(text))


def closes_unopened(raw: str) -> bool:
    """Whether a reply ends reasoning that it did not begin, so that its prompt must have."""
    thought, *rest = _CLOSE.split(raw, maxsplit=1)
    return bool(rest and _WRAPPING.sub("", thought).strip() and not _OPEN.search(thought))


def opens_reasoning(prompt: str | list[dict[str, str]], rendered: str) -> bool:
    """Whether a reply starts inside a reasoning block, opened by a chat template or a prefill."""
    *before, after = _OPEN.split(rendered)
    if not before or _CLOSE.search(after):
        return False
    if isinstance(prompt, str):  # a tag in mid-line, with text after it, is only mentioned
        return not after.strip() or before[-1][-1:] in ("", "\n")
    prefill = prompt[-1]["content"] if prompt[-1]["role"] == "assistant" else ""
    return not after.strip() or bool(_OPEN.search(prefill))
