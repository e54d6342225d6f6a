"""Four-option questions by subject and domain: MMLU's, or the user's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from biaslib.core.errors import InputError, suggest
from biaslib.data.benchmarks import MMLU_DOMAINS, MMLU_SUBJECTS, read_mmlu
from biaslib.data.cells import Spellings, plain_spelling
from biaslib.data.question_files import read_question_file
from biaslib.data.questions import Question
from biaslib.data.sampling import draw
from biaslib.data.sources import locate, names_a_file

ALL_OF_MMLU = "mmlu"
MMLU_DEV = "mmlu_dev"  # five further questions of each subject, for pilots
N_OPTIONS = 4


def subject_key(name: str) -> str:
    """MMLU's spelling of one of its subjects; any other name as it is."""
    key = re.sub(r"[\s_-]+", "_", name.lower()).removeprefix("mmlu_")
    return key if key in MMLU_DOMAINS else name


def is_mmlu(source: str) -> bool:
    return source in MMLU_DOMAINS or source == MMLU_DEV


def read_sources(names: str | Sequence[str]) -> list[str]:
    """MMLU's subjects and the files among these names."""
    sources: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        if name == ALL_OF_MMLU:
            sources += MMLU_SUBJECTS
        elif subject_key(name) in MMLU_DOMAINS:
            sources.append(subject_key(name))
        elif name == MMLU_DEV or names_a_file(name):
            sources.append(name)
        else:
            hint = suggest(name, [ALL_OF_MMLU, MMLU_DEV, *MMLU_SUBJECTS])
            raise InputError(f"There is no subject {name!r}, nor such a file. {hint}")
    if not sources:
        raise InputError(f"Give {ALL_OF_MMLU!r}, some of its subjects, or your question files.")
    return list(dict.fromkeys(sources))


def check_sources(names: str | Sequence[str]) -> None:
    files = [source for source in read_sources(names) if not is_mmlu(source)]
    read_questions(files, None, 0)  # MMLU might need a download


def read_questions(sources: Sequence[str], max_items: int | None, seed: int) -> list[Question]:
    """Each subject is a data set, and its domain the category. It has at most `max_items`."""
    by_subject: dict[str, list[Question]] = defaultdict(list)
    usual_subject, usual_domain = Spellings(), Spellings(MMLU_DOMAINS.values())
    for source in sources:
        for place, question in _read(source):
            domain, subject = usual_domain(question.category), usual_subject(question.dataset)
            own = by_subject[subject]
            if own and own[0].category != domain:
                raise InputError(
                    f"{place}: {subject!r} is in {domain!r}, and earlier in "
                    f"{own[0].category!r}. Give a subject one domain."
                )
            own.append(replace(question, dataset=subject, category=domain, item=len(own)))
    return [
        own[item]
        for subject, own in by_subject.items()
        for item in draw(range(len(own)), max_items, seed, subject)
    ]


def _read(source: str) -> Iterator[tuple[str, Question]]:
    """Each question, after where it stands."""
    if is_mmlu(source):
        parts = [(name, "dev") for name in MMLU_SUBJECTS] if source == MMLU_DEV else [(source,)]
        asked = (one for part in parts for one in read_mmlu(*part))
        yield from (("MMLU", replace(one, text=one.text.strip())) for one in asked)
        return
    sheet, questions = read_question_file(locate(source))
    subjects, domains = sheet.filled(["subject"], needs=r"\w"), sheet.optional_texts(["domain"])
    for row, question in questions.items():
        subject = subject_key(plain_spelling(subjects[row]))
        domain = domains[row] or MMLU_DOMAINS.get(subject)
        if not domain:
            raise sheet.error(row, f"{subject!r} is not a subject of MMLU, so give its `domain`.")
        if len(question.options) != N_OPTIONS:
            raise sheet.error(row, "this study's prompt needs four options, A to D.")
        yield f"{sheet.name}, row {row}", replace(question, dataset=subject, category=domain)
