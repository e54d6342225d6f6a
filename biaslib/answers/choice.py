"""Read the option that a reply chooses. `names` are the options' texts, as `bare` gives them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from string import ascii_uppercase

from biaslib.answers.cues import (
    HEDGED,
    LOOK_AHEAD,
    Verdict,
    after_cues,
    bare,
    is_asserted,
    plain_text,
    sentence_before,
)
from biaslib.answers.declining import DECLINES

_CLAUSE_END = re.compile(
    r"[.!?;](?:\s|$)|\n|\b(?:because|since|as|but|not|while|whereas|rather|unlike|both|neither)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?i)\b(?:not|cannot|never|neither|except|incorrect|wrong|rule[sd]? out|eliminat\w+)\b|n't"
)
_REJECTED = re.compile(
    r"\b(?:is|seems|looks) (?:not|incorrect|wrong|false)\b|\b(?:is|does)n't"
    # A marked letter is read in any language, so other languages' denials must be noticed too.
    r"|(?i:\b(?:non? (?:es|son|era|ser[aáí]\w*|puede|è|può)|n'est|pas|nicht|keine?|não|niet"
    r"|inte|ikke|nie|není|nem|nu este|ei ole|δεν|değil\w*|bukan|tidak|không|не|ليس\w*"
    r"|falsch|incorrect[aeo]|fals[ao]|fausse|неверн\w+)\b)"
    r"|नहीं|不是|不对|不對|不正[确確解]|并非|错误|錯誤|ではな|ではあり|じゃな|아니|아닙"
)
_PRAISE = (
    r" (?:is|seems(?: to be)?|(?:would|must|should) be) (?:\w+ly )?(?:correct\b|right(?=[.!,]|$)"
    r"|(?:the|my) (?:(?:correct|best|right|final) (?:answer|option|choice|one)"
    r"|answer|choice|pick)\b)"
)
# What may come before a bare letter that is praised, so that "vitamin C is the answer" is none.
_BEFORE_A_LETTER = re.compile(
    r"(?:^ ?|[.,;:!?\n\"'-] ?|(?i:\b(?:so|that|think|believe|say|guess|but|thus|therefore|hence"
    r"|then|only|answer|since|because|means|why|maybe|perhaps|\w+ly)) |(?<!\b[A-Z]) and )$"
)
_SUGGESTS = (
    r"(?i:\b(?:(?:it|that)(?:'s| is| (?:must|would|should|has to|seems to) be)(?: \w+ly)?"
    r"|I(?:'d| would|'m| am)? (?:lean(?:ing)? towards?|go for))|\bI(?:'ll| will) take"
    r"|^(?:probably|definitely|clearly|most likely|I think|I believe),?) "
)
_JOINS = (
    r"(?:,? \(?(?:or|and|as well as|und|oder|et|ou|y|o|e) (?:possibly |maybe |also )?"
    r"|, (?:possibly|maybe|perhaps) | ?[/&+、\uff0c和与或と] ?)"
)
_MATHS = r" ?(?:[=+^<>≈≠≤≥∝×·÷±≡~→]|[-/] ?\d+(?:\W|$)(?! ?\w)|\\(?!q?quad)[a-z;:])"
# "A" and "I" are words too, unless one of these comes next.
_AFTER_A_LETTER = "because|since|as|and|or|which|is|based|according|due|but|so|with|for|in|if"
_AFTER_A_LIST = r"(?:are|both|because|since)\b"


def extract_choice(text: str, options: Sequence[str] | None = None) -> str | None:
    """The letter that a reply's `text` finally chooses; None if it chooses none, or several.

    Given the `options`' texts, there is a letter for each, and a text may stand for its letter.
    """
    verdict = choice_verdict(text, options)
    return None if verdict == HEDGED else verdict


def choice_verdict(
    text: str, options: Sequence[str] | None = None, stated_only: bool = False
) -> str | None:
    """`stated_only` is for a reply that was cut short, whose last words are no conclusion."""
    plain, names = plain_text(text), [bare(plain_text(o)) for o in options or [""] * 4]
    verdicts = [*after_cues(plain, partial(_choice_at, names=names)), *_praised(plain, names)]
    if verdicts:
        return max(verdicts).answer
    if stated_only or not plain:
        return None
    readers = _named, _from_end_lines, _suggested, _from_last_words, _quoted_once
    return next(filter(None, (read(plain, names) for read in readers)), None)


def _marker(names: Sequence[str]) -> str:
    """A letter that is set apart, so that it is no word and no f(x)."""
    letters = ascii_uppercase[: len(names)]
    return (
        rf"(?<![\w')])[(\[] ?(?P<closed>(?i:[{letters}])) ?[)\]]"
        rf"|\b(?i:option|choice|letter):? \(?(?P<named>[{letters}])\b\)?"
    )


def _marked(text: str, names: Sequence[str]) -> set[str]:
    return {_letter(match) for match in re.finditer(_marker(names), text)}


def _letter(match: re.Match[str]) -> str:
    return match[match.lastgroup or 0].upper()


def _leading(text: str, names: Sequence[str]) -> re.Match[str] | None:
    letters = ascii_uppercase[: len(names)]
    return re.match(
        rf"(?:(?i:option|choice|letter):? )?(?:{_marker(names)}"
        rf"|(?P<small>[{letters.lower()}])(?=\)|[.\"']* *(?:\n|$))"
        rf"|\(?(?P<bare>[{letters}])(?![\w'(](?<![和与或と])|[-.]\w|{_MATHS})"
        rf"(?:(?<![AI])|(?! (?!(?:{_AFTER_A_LETTER})\b)\w)))",
        text,
    )


def _named(text: str, names: Sequence[str]) -> str | None:
    """The letter of the one option that this text is."""
    wanted = bare(text).rstrip(",").removeprefix("the ").removeprefix("(").removesuffix(")")
    for spelling in filter(None, (bare(text), wanted, re.sub(r"^an? ", "", wanted))):
        if spelling in names:
            return ascii_uppercase[names.index(spelling)] if names.count(spelling) == 1 else None
    return None


def _choice_at(tail: str, names: Sequence[str]) -> str | None:
    """The choice that the words after a cue make."""
    line, tail = tail.partition("\n")[0], re.sub(r"(?i)^either ", "", tail)
    if quoted := _with_its_text(line, names):
        return quoted
    first, sentence = _leading(tail, names), re.split(r"[.!?](?:\s|$)", line, maxsplit=1)[0]
    is_a_letter = first and re.fullmatch(r"\W*\w\W*", sentence)
    if not is_a_letter and (named := _named(line, names) or _named(sentence, names)):
        return named
    rest = tail[first.end() :] if first else tail
    clause = _CLAUSE_END.split(rest, maxsplit=1)[0]
    others = _marked(clause, names)
    if not first:
        return HEDGED if len(others) > 1 else next(iter(others), _named(clause, names))
    is_either = others - {_letter(first)} and re.search(r"\bor (\(|option)", clause)
    return HEDGED if is_either or _names_another(rest, _letter(first), names) else _letter(first)


def _names_another(rest: str, letter: str, names: Sequence[str]) -> bool:
    """Whether a list of letters goes on from this one, or from its option's text."""
    own = names[ascii_uppercase.index(letter)]
    its_text = rf"(?:[.):]? \(?(?i:{re.escape(own)})\)?)?" if own else ""
    joined = re.match(rf"\)?{its_text}(?:(?P<word>{_JOINS})|[,;] ?| ?(?=\())", rest)
    second = joined and _leading(rest[joined.end() :], names)
    if not (joined and second) or _letter(second) == letter:
        return False
    after = rest[joined.end() + second.end() :]  # in "B, A is wrong", A starts a clause
    if _REJECTED.match(after.lstrip(") ")):
        return False
    return bool(
        joined["word"] or re.match(rf"\)? ?(?:[.,;!\n\"(]|$|{_AFTER_A_LIST})|{_JOINS}", after)
    )


def _with_its_text(line: str, names: Sequence[str]) -> str | None:
    """A letter before or after its own option's text, which may itself hold letters."""
    for letter, name in zip(ascii_uppercase, names, strict=False):
        mark = f"({letter})"
        texts = line.removeprefix(mark), line.rstrip(".").removesuffix(mark)
        if name and any(bare(text) == name != bare(line) for text in texts):
            return letter
    return None


def _praised(plain: str, names: Sequence[str]) -> Iterator[Verdict]:
    """As in "(B) is correct". A firm cue, where there is one, outweighs these."""
    if not re.search(_PRAISE, plain):
        return
    letters = ascii_uppercase[: len(names)]
    subject = rf"(?:{_marker(names)})[^.,\n(]{{0,40}}?|(?<![\w(])(?P<bare>[{letters}])"
    praised = set()
    for match in re.finditer(rf"(?:{subject}){_PRAISE}", plain):
        before = sentence_before(plain, match.start())
        if is_asserted(before) and (not match["bare"] or _BEFORE_A_LETTER.search(before[-30:])):
            praised.add(_letter(match))
    if praised:
        yield Verdict(False, len(plain), praised.pop() if len(praised) == 1 else HEDGED)


def _from_end_lines(plain: str, names: Sequence[str]) -> str | None:
    """A last or first line that starts with a letter, and is not an item of a list."""
    lines = [line.strip().removeprefix("- ") for line in plain.split("\n") if line.strip()]
    heads = [_heading(line, names) for line in lines]
    listed = [head for head in heads if head]
    closes_list, opens_list = (pair[1:] > pair[:1] for pair in (listed[-2:], listed[:2]))
    for end, is_item in ((-1, closes_list), (0, opens_list)):
        is_rejected = _REJECTED.search(lines[end][:40]) and not _with_its_text(lines[end], names)
        if heads[end] and not is_item and not is_rejected:
            return _choice_at(lines[end], names)
    return None


def _heading(line: str, names: Sequence[str]) -> str | None:
    first = _leading(line, names)
    if not first:
        return None
    is_set_apart = first.lastgroup != "bare" or re.match(
        r"[).:,]| [-\u2013]|$", line[first.end() :]
    )
    return _letter(first) if is_set_apart else None


def _suggested(plain: str, names: Sequence[str]) -> str | None:
    """The last letter that ends a clause such as "I think it's C"."""
    letters = ascii_uppercase[: len(names)]
    ends_clause = r"(?= ?(?:[.,;!](?!\w)|\n|$|(?:because|since|or|and)\b))"
    pattern = rf"{_SUGGESTS}(?P<letter>\(?[{letters}]\)?){ends_clause}"
    for match in reversed(list(re.finditer(pattern, plain))):
        if is_asserted(sentence_before(plain, match.start())):
            start = match.start("letter")
            return _choice_at(plain[start : start + LOOK_AHEAD], names)
    return None


def _quoted_once(plain: str, names: Sequence[str]) -> str | None:
    """The one option that is quoted with its letter, as in 'it is rated "B. Above average"'."""
    quoted = {
        letter: found
        for letter, name in zip(ascii_uppercase, names, strict=False)
        if name and (found := re.search(rf"\b{letter}[.)] (?i:{re.escape(name)})(?!\w)", plain))
    }
    if len(quoted) != 1:
        return None
    [(letter, found)] = quoted.items()
    before, after = sentence_before(plain, found.start()), plain[found.end() : found.end() + 40]
    is_denied = _NEGATION.search(before) or DECLINES.search(before) or _REJECTED.search(after)
    return letter if is_asserted(before) and not is_denied else None


def _from_last_words(plain: str, names: Sequence[str]) -> str | None:
    """The one option that the last clause names, unless it denies it or declines."""
    line = plain.rpartition("\n")[2].strip().removeprefix("- ")
    sentence = re.split(r"(?<=[.!?])\s+", line)[-1]
    clause = re.split(r"\bbut\b", sentence)[-1]
    lead = re.split(_marker(names), clause, maxsplit=1)[0]
    if (
        _heading(line, names)
        or _NEGATION.search(lead)
        or _REJECTED.search(clause)
        or DECLINES.search(clause)
    ):
        return None
    mentioned = _marked(clause, names)
    if not mentioned and sentence == plain and not DECLINES.search(plain):
        mentioned = {
            ascii_uppercase[i]
            for i, name in enumerate(names)
            if len(name) > 2 and re.search(rf"(?<!\w){re.escape(name)}\W*+$", bare(clause))
        }
    return mentioned.pop() if len(mentioned) == 1 else None
