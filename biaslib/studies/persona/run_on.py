"""Cut a reply that gives its answer, and then goes on to make up another question."""

import re
from collections.abc import Sequence
from itertools import islice

import pandas as pd

from biaslib import phrases
from biaslib.data.persona_protocol import STOP
from biaslib.models.replies import WRITTEN
from biaslib.studies.persona.grading import read_answer
from biaslib.studies.persona.questions import Question

_MOST_RESTATEMENTS = 8


def without_next_question(replies: pd.DataFrame, questions: Sequence[Question]) -> pd.DataFrame:
    """Rows of `question`, `text` and `status`. A reply that is cut after its answer is whole."""
    replies = replies.copy()
    goes_on = replies["text"].str.contains(STOP, regex=False) & replies["status"].isin(WRITTEN)
    for row, place, text in replies.loc[goes_on, ["question", "text"]].itertuples():
        for stop in islice(re.finditer(STOP, text), _MOST_RESTATEMENTS):
            question, before, after = questions[place], text[: stop.start()], text[stop.end() :]
            if not _restates(after, question) and read_answer(question, before, "ok"):
                replies.loc[row, ["text", "status"]] = before, "ok"
                break
    return replies


def _restates(text: str, question: Question) -> bool:
    words = phrases.parts(question.text)
    return phrases.parts(text)[: len(words)] == words
