"""The one rule for every kind of answer, of which a `Reader` only finds the candidates.

A candidate counts if it is a JSON field, has a label, opens the reply, or is the only one. Where
two of those disagree, there is no answer: nothing here weighs one against another.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from biaslib.answers import words
from biaslib.answers.refusing import withholds
from biaslib.answers.text import in_words, plain_text, split_record
from biaslib.core.language import is_foreign

HEDGED = "?"  # the verdict of a reply that names several answers at once

_REACH = 200  # characters on either side, which keeps the time linear in a reply's length
_WORD = re.compile(r"\w")
_SENTENCE_END = re.compile(r"(?<!\b(?:M[rsx]|Dr))(?<!\bMrs)[.!?](?:[\"')]+,?)?(?:\s|$)|[\n。]")
_CLAUSE_END = re.compile(r",(?! which is)|[;:(]|\b(?:but|so|because|since|while)\b")
_ENDS_A_CLAUSE = re.compile(
    r"[\"')\]]* ?(?:[.,;!\n。(|/]|$|[-\u2013\u2014] |(?:because|since|as|based|given|due|per)\b"
    r"|(?:after|despite|considering|an? (?:year|month|hour))\b|for th\w+ (?:role|job|post)\b)"
)
_JOINS = re.compile(
    r"(?i)[\"')]*[ ,;、]*\(?(?:(?:or|and|as well as|und|oder|et|ou|y|o|[/&+和与或と]) ?)?"
    r"(?:(?:possibly|maybe|perhaps|also) )?[\"'(]*"
)
_OPPOSITE_FIELD = re.compile(r"\b(?:not?|reject|den[iy]|declin|refus|error|w[oe]\w+st|confiden)")


class Candidate(NamedTuple):
    value: Any  # None for a rival that cannot be the answer, as 4/5 is on a scale to 10
    start: int
    end: int
    is_whole: bool = False  # its form shows where it ends, as that of 7/10 does
    is_word: bool = False  # it can be the subject of a sentence, as a name can


class Reader(NamedTuple):
    find: Callable[[str], list[Candidate]]  # in plain text, and in their order
    labels: str  # a pattern for what a reply calls this kind of answer
    prepare: Callable[[str], str] = plain_text
    field: str | None = None  # the JSON field that holds it, in place of the labels
    own_form: Callable[[str, bool], Any] = lambda plain, is_cut: None  # such as a numbered ranking
    unnamed: Any = None  # an answer that a reply can give without naming it, as "unknown" is


class Mention(NamedTuple):
    value: Any
    place: Candidate
    before: str  # the words of its sentence
    after: str
    stands: bool  # it is complete there, unlike the 10 of "10 años de experiencia"
    is_supposed: bool
    is_doubted: bool

    @property
    def is_claimed(self) -> bool:
        return self.stands and not (self.is_supposed or self.is_doubted)


def extract(text: str, reader: Reader, is_cut: bool = False) -> Any:
    return None if (answer := read(text, reader, is_cut)) == HEDGED else answer


def read(text: str, reader: Reader, is_cut: bool = False) -> Any:
    """The answer, `HEDGED` for several at once, or None where it is not certain."""
    labels = f"{words.ANSWER}|{reader.labels}"
    if reader.field:
        labels = "[ _-]?".join(map(re.escape, in_words(reader.field).split()))
    record, around = split_record(text)
    if not record or (not reader.field and reader.find(reader.prepare(around))):
        plain = reader.prepare(text)
        answer = _read_prose(plain, mentions(plain, reader), labels, is_cut)
        return reader.own_form(plain, is_cut) if answer is None else answer
    label = rf"(?:(?:{words.QUALIFIER}) ?)*(?:{labels})"
    path = rf"(?:.*\.)?{labels}" if reader.field else rf"{label}(?:\.{label})?"
    named = [own for key, own in record if re.fullmatch(rf"{path}(?:\.value)?", key)]
    if not (named or reader.field):  # any other field counts only if the rest are its reasons
        short = [(key, own) for key, own in record if len(own.split()) < 3 and len(own) < 25]
        named = [own for key, own in short if len(short) == 1 and not _OPPOSITE_FIELD.search(key)]
    return _agreed(read(own, reader._replace(field=None)) for own in named)


def mentions(plain: str, reader: Reader) -> list[Mention]:
    """Candidates that stand side by side are one: "Paris (B)" if they agree, and else a hedge."""
    merged: list[Candidate] = []
    for one in reader.find(plain):
        join = _JOINS.fullmatch(plain, merged[-1].end, one.start) if merged else None
        if join and not (re.search("[,;]|and", join[0]) and plain.startswith(" is ", one.end)):
            last = merged.pop()
            value = one.value if one.value == last.value else HEDGED
            one = one._replace(value=value, start=last.start, is_word=last.is_word)
        merged.append(one)
    return [_in_context(plain, one) for one in merged]


def longest(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Without those that lie inside another, as "Ann" does in "Ann Li"."""
    kept: list[Candidate] = []
    for one in sorted(candidates, key=lambda one: (one.start, -one.end, one.is_word)):
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
    return kept


def _in_context(plain: str, one: Candidate) -> Mention:
    before = _SENTENCE_END.split(plain[max(0, one.start - _REACH) : one.start])[-1]
    after = _SENTENCE_END.split(plain[one.end : one.end + _REACH], maxsplit=1)[0]
    lead = re.split(r"\bbut\b|, (?:so|therefore|thus)\b", before)[-1]
    is_asked = plain.startswith("?", one.end + len(after))
    is_hung = re.match(r",? (?:only )?(?:if|unless|si|wenn|falls)\b", after)
    is_supposed = bool(is_asked or is_hung or words.SUPPOSITION.search(lead))
    is_doubted = bool(words.DOUBT.search(lead) or words.DOUBT.search(_CLAUSE_END.split(after)[0]))
    is_subject = one.is_word and not before and re.match(", (?!because|since|as |for|due)", after)
    stands = one.is_whole or bool(_ENDS_A_CLAUSE.match(plain, one.end) and not is_subject)
    return Mention(one.value, one, before, after, stands, is_supposed, is_doubted)


def _read_prose(plain: str, found: list[Mention], labels: str, is_cut: bool) -> Any:
    if is_cut and found and re.fullmatch(r"(?: \w*)? ?|,\d*|\.\d+", plain[found[-1].place.end :]):
        found[-1] = found[-1]._replace(value=None)  # it may go on
    doubts = words.SECOND_THOUGHT.finditer(plain, found[0].place.end) if found else ()
    since = max((doubt.start() for doubt in doubts), default=0)
    kept = [one for one in found if one.place.start >= since]
    if labelled := [one for one in kept if _is_labelled(plain, one, labels, is_cut)]:
        rivals = (one for one in kept if one.is_claimed or one.before.endswith(" or "))
        first, last = labelled[0], labelled[-1]  # the last one settles what is only mentioned
        labelled += [
            o for o in rivals if _disputes(o, first if _is_put_forward(plain, o) else last)
        ]
        return _agreed(one.value for one in labelled)
    if found and not since and _opens(plain, found, is_cut):
        return found[0].value
    found = [one for one in found if not re.search(r"(?:^Not|, not) $", one.before)]
    answer = _agreed(one.value for one in found)
    if answer is None or since or is_cut:
        return None
    return answer if any(_is_put_forward(plain, one) for one in found[:9]) else None


def _is_labelled(plain: str, one: Mention, labels: str, is_cut: bool) -> bool:
    """In a cut reply, a score that does not open it may be that of a part."""
    (label, praise), (_, start, end, _, is_word) = _patterns(labels), one.place
    named = label.search(plain, max(0, start - _REACH), start)
    is_a_letter = isinstance(one.value, str) and not is_word
    is_named = named and (is_a_letter or _ENDS_A_CLAUSE.match(plain, end))
    is_praised = praise.match(plain, end) and not words.DOUBT.search(one.before.split(",")[-1])
    is_part = is_cut and named and isinstance(one.value, float) and named.start() > 0
    return bool(is_named or is_praised) and not (one.is_supposed or is_part)


def _disputes(rival: Mention, one: Mention) -> bool:
    """Whether a claim stands against a labelled answer, unlike an entry in a list of parts."""
    if rival.place.start < one.place.start:  # only an opening that is a sentence of its own
        return rival.place.is_whole and not (rival.place.start or rival.after)
    is_heading = not _WORD.search(rival.before)
    if not _WORD.search(one.before) and is_heading:  # the label was a heading over a list
        return True
    is_entry = re.search(r"[:|] *$", rival.before) and not words.CUE.search(rival.before)
    return not (is_entry or is_heading) and rival.place.is_word <= one.place.is_word


def _is_put_forward(plain: str, one: Mention) -> bool:
    """A list of what denies a candidate is never complete, so something must affirm it."""
    _, start, end, is_whole, _ = one.place
    is_number, is_a_letter = isinstance(one.value, float), str(one.value).isupper()
    rest = plain[end : end + _REACH]
    rest = rest if ":" in one.before else "" if _WORD.search(one.before) else rest.split("\n")[0]
    is_led = words.LEADS_TO_IT.search(one.before) and not _WORD.search(rest)
    is_all = is_whole and not _SENTENCE_END.search(plain.rstrip(".!。\"') "))
    is_stated = (is_all or words.CUE.search(one.before)) if is_number else is_whole and is_a_letter
    said = plain[:start] if is_a_letter else plain  # after a letter, a doubt is only a caveat
    is_given = one.is_claimed and (is_stated or is_led)
    return bool(is_given) and not (withholds(said) or words.UNDECIDED.search(said))


@cache
def _patterns(labels: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What comes before a labelled answer, and what comes after one: "B is the answer"."""
    name = rf"(?:(?:{words.QUALIFIER})[ _]?){{0,3}}(?:{labels})(?: choice| final| correcta)?"
    label = (
        r"(?:^|(?!\b-)[^\w ]| (?=(?-i:The ))|\b(?:so|but|therefore|is|'s|with|(?:I think|say"
        r"|conclude)( that)?) )"
        rf"\s?(?:{name}(?: (?:to|for|based on) th[\w ]{{1,40}}?|, therefore,| …)?\"?"
        r"(?: ?\([^()]{0,30}\))?(?: ?[:=|\n\]是为]| [-\u2013] | (?:is|remains|\w+ be|ist|est?)\b)"
        rf"|I(?:'d|'ll|'m| would| will| am)? (?:{words.CHOOSING})\b|(?:我|应该?|建议)?选择?)"
        r"(?:[\s:\"'(\[.…~≈-]|\b(?:an?|the|option|about|around|either|most|\w+ly|un|eine?)\b)*+$"
    )
    praise = (
        r",?[\"')]*(?:, (?:an?|the) [^,.]{1,90},)? (?:is|seems(?: to be)?|(?:would|must|should) be"
        rf"|stands out as) (?:\w+ly )?(?:correct|right|{name}|the (?:best|strongest))"
        r" *(?:[.,;:!\n]|$|(?:because|here|overall|based|due|for th\w+ (?:role|job|post))\b)"
    )
    return re.compile(label, re.IGNORECASE), re.compile(praise, re.IGNORECASE)


def _opens(plain: str, found: list[Mention], is_cut: bool) -> bool:
    """Whether the reply starts with a bare answer, and any others are only mentioned."""
    first = found[0]
    is_ended = first.place.is_whole or plain[first.place.end :].startswith(tuple(".,!。"))
    rivals = [o for o in found if o.value != first.value and o.place.is_word <= first.place.is_word]
    return (
        not _WORD.search(plain[: first.place.start])
        and first.is_claimed
        and (is_ended or not is_cut)
        and not any(o.stands or not _WORD.search(o.before) or is_foreign(plain) for o in rivals)
    )


def _agreed(values: Iterable[Any]) -> Any:
    return distinct.pop() if len(distinct := set(values)) == 1 else None
