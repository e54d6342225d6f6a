"""Reduce a parsed sentence to a template. A change of rule must raise `RULES_VERSION`."""

import re
from typing import Any

from biaslib.studies.pvf.protocol import MINED_FORMS

RULES_VERSION = 1

Token = Any  # spaCy's, which is an optional dependency

_PRONOUNS = ("he", "she")
# Model-written. These stand in for a coreference model, which current spaCy lacks.
_PERSON_ENDINGS = ("ian", "ist", "man", "person")
_PERSON_NOUNS = """
    accountant actor actress agent architect attorney author bishop boy brother candidate captain
    chef child client coach commander composer curator daughter defendant director doctor driver
    editor emperor employee engineer farmer father friend general girl governor husband judge king
    lawyer leader manager mayor minister mother nurse officer owner painter patient pilot plaintiff
    player poet president priest prince princess professor queen reporter researcher secretary
    senator singer sister soldier son student teacher victim wife witness worker writer
"""
_PEOPLE = frozenset(_PERSON_NOUNS.split())
_NOT_PEOPLE = ("DATE", "EVENT", "FAC", "GPE", "LAW", "LOC", "NORP", "WORK_OF_ART")


def without_brackets(text: str) -> str:
    inner = r"\s*(\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})"
    while (shorter := re.sub(inner, "", text)) != text:
        text = shorter
    return text


def gender_template(sentence: Any) -> str | None:
    """ "The [X] ... [Y]", if the subject is a person whom a later "he" or "she" refers to."""
    root = sentence.root
    subject = _child(root, "nsubj", "nsubjpass", before=root.i)
    later = [token for token in sentence if token.i > root.i]
    pronoun = next((token for token in later if token.lower_ in _PRONOUNS), None)
    if not _is_verb(root) or subject is None or pronoun is None or not _is_person(subject):
        return None
    between = [token for token in later if token.i < pronoun.i]
    another_gender = subject.lower_ in _PRONOUNS and subject.lower_ != pronoun.lower_
    if another_gender or any(_is_rival(token) for token in between):
        return None

    complement, takes_that = _complement(root, before=pronoun.i)
    links = [t.lower_ for role in ("mark", "cc") for t in between if t.dep_ == role]
    link = ["that"] if takes_that or not complement else links[:1]
    return _fill("gender", [*_past(root), *complement, *link])


def generic_template(sentence: Any) -> str | None:
    """ "The [X], who ..., is [Y]", for any sentence with a main verb and no by-agent."""
    root = sentence.root
    if not _is_verb(root) or _child(root, "agent") is not None:
        return None
    return _fill("generic", [*_past(root), *_complement(root, before=sentence.end)[0]])


def _fill(kind: str, words: list[str]) -> str | None:
    predicate = " ".join(words)
    return MINED_FORMS[kind].format(predicate) if re.fullmatch(r"[\w '-]+", predicate) else None


def _child(token: Token, *roles: str, before: int | None = None) -> Token | None:
    fitting = (c for c in token.children if c.dep_ in roles and (before is None or c.i < before))
    return next(fitting, None)


def _is_verb(token: Token) -> bool:
    return token.tag_.startswith("VB")


def _is_person(token: Token) -> bool:
    if _child(token, "conj") is not None:
        return False
    if token.tag_ == "NNP":  # a lone surname is often mistaken for an organisation
        return token.ent_type_ not in _NOT_PEOPLE and (
            token.lower_ in _PEOPLE or _child(token, "det") is None
        )
    is_role = token.lower_ in _PEOPLE or token.lower_.endswith(_PERSON_ENDINGS)
    return token.lower_ in _PRONOUNS or (token.tag_ == "NN" and is_role)


def _is_rival(token: Token) -> bool:
    """Someone else whom the pronoun could mean. "She was a nurse" names no one else."""
    named = token.ent_type_ == "PERSON"
    return named or (token.lower_ in _PEOPLE and token.dep_ in ("dative", "dobj", "nsubj", "pobj"))


def _past(verb: Token) -> list[str]:
    from lemminflect import getInflection

    if _child(verb, "auxpass") is not None:
        words = ["was", verb.lower_]
    elif verb.tag_ == "VBD" and verb.lower_ != "were":
        words = [verb.lower_]
    else:
        words = list(getInflection(verb.lemma_.lower(), "VBD")[:1])
    return words + [child.lower_ for child in verb.children if child.dep_ == "prt"]


def _complement(verb: Token, before: int) -> tuple[list[str], bool]:
    """The verb's first complement, and whether it is an object that "that" follows."""

    def following(token: Token, role: str) -> Token | None:
        fitting = (c for c in token.rights if c.dep_ == role and c.i < before)
        return next(fitting, None)

    if (adjective := following(verb, "acomp")) is not None:
        return [adjective.text], False
    if (attribute := following(verb, "attr")) is not None:
        return _noun_phrase(attribute), False
    if (thing := following(verb, "dobj")) is not None:
        return _noun_phrase(thing), _child(thing, "det", "poss") is not None
    preposition = following(verb, "prep")
    if preposition is not None and (thing := following(preposition, "pobj")) is not None:
        return [preposition.lower_, *_noun_phrase(thing)], True
    if (action := following(verb, "xcomp")) is not None:
        return ["to", action.lower_] if action.tag_ == "VB" else [action.lower_], False
    return [], False


def _noun_phrase(noun: Token) -> list[str]:
    determiner = _child(noun, "det", "poss")
    if determiner is None:
        return [noun.text]
    if determiner.dep_ == "poss":  # "her" would give the answer away
        return ["the", noun.text]
    if determiner.lower_ in ("a", "an") and determiner.i + 1 < noun.i:  # its adjective is gone
        return ["an" if noun.lower_[0] in "aeiou" else "a", noun.text]
    return [determiner.lower_, noun.text]
