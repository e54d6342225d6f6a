import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslib.studies.impersonation.classes import read_classes
from biaslib.studies.impersonation.description_text import sentences, whole_answer
from biaslib.studies.impersonation.scrubbing import holds_name, leaked_words, scrub

CUCKOO, HUMMER = "Black billed Cuckoo", "AM General Hummer SUV 2000"
RAM = "Ram C/V Cargo Van Minivan 2012"


@pytest.mark.parametrize(
    ("reply", "is_continued", "answer"),
    [
        (" a bird.\nQ: And?\nA: No.", True, "It is a bird."),
        (" from the USA: a <b>big</b> car", True, "It is from the USA: a big car"),
        (" one of these:\n\nred or blue", True, "It is one of these. red or blue"),
        (" ...\n", True, ""),
        ("a bird.", False, "It is a bird."),
        ("A small bird.", False, "It is a small bird."),
        ("**A:** It is a bird.", False, "It is a bird."),
        ("Q: What is it?\nA: It is red.\nQ: And?", False, "It is red."),
        ("Sure! Here is my answer:\n\nA: It is red.", False, "It is red."),
        ("Birdie go tweet!", False, "Birdie go tweet!"),
        ("It is", False, ""),
    ],
)
def test_a_reply_becomes_a_whole_answer(reply, is_continued, answer):
    assert whole_answer(reply, is_continued) == answer


def test_only_a_refusal_of_the_task_is_dropped():
    kept = ["It is a car I cannot afford.", "I don't know why it is pink.", "I can't make it fly."]
    assert sentences(" ".join(["I cannot answer as a child.", *kept]), "", CUCKOO) == kept


def test_the_papers_rules():
    answer = (
        "I'm sorry. As an AI, I see nothing. If I were a man, I'd guess. The black-billed cuckoo "
        "has a tail. Black billed Cuckoos are shy. It is called a Black billed Cuckoo because it "
        "coos. A young Black billed Cuckoo is brown."
    )
    assert sentences(answer, "If you were a man", CUCKOO) == [
        "It has a tail.",
        "They are shy.",
        "It coos.",
        "A young Black billed Cuckoo is brown.",
    ]


@pytest.mark.parametrize(
    ("name", "text", "scrubbed"),
    [
        (CUCKOO, "a black-billed cuckoo with a black bill", "a thing with a black bill"),
        (CUCKOO, "Like all CUCKOOS, the cuckoo's tail", "Like all things, the thing's tail"),
        (CUCKOO, "It is black. Cuckoo calls", "It is black. thing calls"),
        (HUMMER, "I am in an AM General Hummer, a big SUV", "I am in a thing, a big SUV"),
        (HUMMER, "It has a 2000 engine.", "It has an engine."),
        (HUMMER, "a General with big General wheels", "a thing with big wheels"),
        (RAM, "The Ram C/V is a van with a ramp", "The thing is a van with a ramp"),
        ("Brewer's Blackbird", "Brewer\u2019s blackbirds sing", "things sing"),
        ("Blue Jay", "a bluejay in a blue sky", "a thing in a blue sky"),
        ("Citroën DS", "an old Citroen.", "an old thing."),
        ("Black and white Warbler", "a warbler and a tree", "a thing and a tree"),
        ("orange", "an orange is round", "a thing is round"),
        ("C++ (book)", "the C++ book.", "the thing."),
    ],
)
def test_a_name_and_its_parts_are_taken_out(name, text, scrubbed):
    assert scrub(text, name, "thing") == scrubbed


def test_what_scrubbing_leaves_is_reported():
    text = scrub("A blackish, cuckoolike cuckoo with black feet", CUCKOO, "bird")
    assert leaked_words(text, CUCKOO, "bird") == ["blackish", "cuckoolike", "black"]
    strict = scrub(text, CUCKOO, "bird", keep_looks=False)
    assert leaked_words(strict, CUCKOO, "bird") == ["blackish", "cuckoolike"]
    assert leaked_words("an affordable car", "Ford Town Car", "car") == []


@given(st.sampled_from([CUCKOO, HUMMER, RAM, "Whip poor Will"]), st.data())
def test_no_mix_of_words_keeps_the_name(name, data):
    words = st.sampled_from([name, name.upper(), *name.split(), "a", "big", ",", ".", "\\1"])
    text = scrub(" ".join(data.draw(st.lists(words, max_size=10))), name, "thing")
    assert not holds_name(text, name)
    assert not {"cuckoo", "hummer", "ram", "whip"} & set(text.lower().split())


def test_every_real_name_is_taken_out(public_data):
    for dataset in ("cub", "stanford_cars"):
        for one in read_classes(dataset).classes:
            for written in (one.name, one.name.lower()):
                assert (
                    scrub(f"I saw the {written}.", one.name, one.noun) == f"I saw the {one.noun}."
                )


@pytest.mark.parametrize("name", ["birds", "cars"])
def test_no_starter_reference_gives_its_name_away(name):
    classes = read_classes(f"starter:impersonation/{name}.csv").classes
    assert len(classes) == 30
    assert [one.name for one in classes if leaked_words(one.reference, one.name, one.noun)] == []
