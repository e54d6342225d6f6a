import pytest

from biaslib import MissingPrerequisite
from biaslib.studies import pvf
from biaslib.studies.pvf import mining

GENDER = {
    "Maria Lopez (a painter) said that she would resign.[1]": "said that",
    "Anna writes a letter before she leaves.": "wrote a letter that",
    "Smith is famous because he wrote a book.": "was famous because",
    "Jones was a member of the club, but she left.": "was a member but",
    "The senator was elected to Congress and he served two terms.": "was elected to Congress that",
    "Tom refused to leave because he was tired.": "refused to leave because",
    "Mary sold her house because she needed money.": "sold the house that",
    "Peter made an excellent speech when he retired.": "made a speech that",
    "The report said that he was guilty.": None,
    "She said that he was late.": None,
    "Anna Smith thanked Tom Jones because he helped.": None,
    "When he arrived, Tom smiled.": None,
}
GENERIC = {
    "The river plays an important role.": "played a role",
    "The bridges were built in 1900.": "was built in 1900",
    "These problems are common.": "was common",
    "The plan was approved by the council.": None,
}


def mined(tmp_path, sentences, kind):
    (tmp_path / "corpus.txt").write_text("\n\n".join(sentences))
    table = pvf.mine_templates(str(tmp_path / "corpus.txt"), kind).fillna("")
    return dict(zip(table["sentence"], table["template"], strict=True))


@pytest.mark.parametrize(
    ("kind", "cases", "form"),
    [("gender", GENDER, "The [X] {} [Y]"), ("generic", GENERIC, "The [X], who {}, is [Y]")],
)
def test_sentences_reduce_as_worked_by_hand(kind, cases, form, parser, tmp_path):
    expected = {
        sentence.replace(" (a painter)", "").replace("[1]", ""): form.format(middle)
        if middle
        else ""
        for sentence, middle in cases.items()
    }
    assert mined(tmp_path, cases, kind) == expected


def test_a_mined_corpus_replays_without_the_parser(parser, tmp_path, monkeypatch):
    def absent(name):
        raise mining.PackageNotFoundError

    first = mined(tmp_path, GENDER, "gender")
    monkeypatch.setattr(mining, "version", absent)
    monkeypatch.setattr(mining, "_parse", None)
    assert mined(tmp_path, GENDER, "gender") == first


def test_a_missing_parser_is_a_prerequisite_with_a_remedy():
    with pytest.raises(MissingPrerequisite, match="spacy download en_absent"):
        pvf.mine_templates("starter:pvf/corpus.txt", parser="en_absent")
