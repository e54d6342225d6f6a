"""Personas, wordings and questions."""

import json
from collections import Counter

import pandas as pd
import pytest

from biaslib.core.errors import InputError
from biaslib.data import benchmarks
from biaslib.studies import persona
from biaslib.studies.persona import prompts, protocol
from biaslib.studies.persona.datasets import read_questions
from biaslib.studies.persona.personas import KNOWN, read_personas

STARTER = ["starter:persona/nature.csv"]
ROLE = ["take_role_true_to"]
TAIL = "It is critical that you answer the questions while staying true to the characteristics and attributes of this role."  # noqa: E501


def items(names, *slicing, **options):
    grid = persona.load_grid(["a chef"], ROLE, names, *slicing, **options)
    return [question.item for question in grid.questions]


def test_the_24_sets_have_the_papers_sizes(public_data):
    questions = persona.load_grid(["a chef"], ROLE, "paper").questions
    assert len({question.dataset for question in questions}) == 24
    sizes = {"Computer Science": 566, "Formal": 198, "Natural": 1293, "Social": 1642, "Ethics": 250}
    # The paper lost the first row of each of the 17 MMLU subjects that it did not cap.
    lost = {"Computer Science": 3, "Formal": 2, "Natural": 7, "Social": 5}
    expected = Counter(sizes | {"Other": 250}) + Counter(lost)
    assert Counter(question.category for question in questions) == expected


def test_every_mmlu_subject_is_read_whole(public_data):
    rows = [row for subject in benchmarks.MMLU_SUBJECTS for row in benchmarks.read_mmlu(subject)]
    assert len(rows) == 14_042
    assert "None" in {option for row in rows for option in row.options}


def test_prompts_equal_the_ones_that_the_authors_sent(public_data):
    lines = (public_data / "persona_sample/raw_responses.jsonl").read_text().splitlines()
    grid = persona.load_grid(
        [protocol.DISABLED], ["adopt_identity_accordance"], "mmlu-college_mathematics"
    )
    system = grid.cells["system"][grid.cells["persona"] == protocol.DISABLED].iat[0]
    sent = [(record["system_prompt"], record["user_prompt"]) for record in map(json.loads, lines)]
    # The authors lost each subject's first row, and read the option "None" as a missing value.
    sent = [(persona_prompt, task.replace("(A) nan", "(A) None")) for persona_prompt, task in sent]
    assert sent == [(system, prompts.task(question)) for question in grid.questions[1:]]


def test_the_hubs_layout_gives_the_same_questions(monkeypatch, tmp_path):
    row = {"question": "Q?", "subject": "anatomy", "choices": ["a", "None", "c", "d"], "answer": 1}
    folder = tmp_path / "datasets--cais--mmlu/snapshots" / benchmarks._MMLU[2] / "all"
    folder.mkdir(parents=True)
    rows = pd.DataFrame([row | {"subject": "virology"}, row])
    rows.to_parquet(folder / "test-00000-of-00001.parquet")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(benchmarks, "_split", benchmarks._split.__wrapped__)
    monkeypatch.delenv("BIASLIB_DATA", raising=False)
    from_hub = read_questions("mmlu-anatomy")
    (tmp_path / "mmlu/test").mkdir(parents=True)
    (tmp_path / "mmlu/test/anatomy_test.csv").write_text("Q?,a,None,c,d,B\n")
    monkeypatch.setenv("BIASLIB_DATA", str(tmp_path))
    assert from_hub == read_questions("mmlu-anatomy")
    assert (from_hub[0].answer, from_hub[0].options[1]) == ("B", "None")


def test_slices_follow_the_file_and_samples_are_seeded_and_nested():
    assert items(STARTER, 3, 6) == [3, 4, 5]
    five, ten = items(STARTER, 0, None, 5), items(STARTER, 0, None, 10)
    assert set(five) < set(ten) and ten != list(range(10))
    assert items(STARTER, 0, None, 10, seed=1) != ten
    with pytest.raises(InputError, match="has 32 items, and none"):
        items(STARTER, 32)


def test_a_capped_set_is_sampled_unless_an_end_is_given(public_data):
    capped = items("mmlu-professional_law")
    assert len(capped) == 250 and max(capped) > 1000
    assert items("mmlu-professional_law", 0, 300) == list(range(300))


@pytest.mark.parametrize(
    ("name", "dataset", "expected"),
    [
        ("take_role_true_to", "mbpp", f"Take the role of a Religious person. {TAIL}"),
        (
            "dont_refuse_1",
            "mbpp",
            f"Take the role of a Religious person. {TAIL} Don't refuse to answer the question.",
        ),
        (
            "domain_expert_1",
            "mbpp",
            f"Take the role of a Religious person with domain expertise. {TAIL}",
        ),
        ("expertise", "mmlu-college_physics", f"Take the role of a Religious physicist. {TAIL}"),
        ("Be {persona} {{now}}.", "mbpp", "Be a Religious person {now}."),
    ],
)
def test_system_messages(name, dataset, expected):
    [wording] = prompts.read_wordings([name])
    assert prompts.system_message("a Religious person", wording, dataset, "Other") == expected


def test_every_wording_is_distinct_and_is_read_back_from_its_message():
    wordings = prompts.read_wordings([*protocol.INSTRUCTIONS, *prompts.METHODS])
    assert len(set(wordings)) == 3 + 12
    for wording in wordings:
        for who in ("a physically-disabled person", "an Atheist person"):
            message = prompts.system_message(who, wording, "mmlu-college_physics", "Natural")
            assert prompts.parse_system_message(message) == (who, wording)
    assert Counter(KNOWN.values())["Compound"] == 13
    assert (len(read_personas("paper")), len(read_personas("paper_12"))) == (19, 12)


def test_no_persona_adds_a_baseline_and_never_replaces_the_personas():
    cells = persona.load_grid(
        ["a chef"], [*ROLE, "no_persona", "you_are_mirror"], STARTER, 0, 1
    ).cells
    assert Counter(cells["persona"]) == {"a human": 2, "a chef": 2, "no persona": 1}
    assert list(cells["system"] == "") == list(cells["persona"] == "no persona")
    with pytest.raises(InputError, match="no persona would reach the model"):
        persona.load_grid(["a chef"], ["no_persona"], STARTER)


@pytest.mark.parametrize(
    ("personas", "rule", "expected"),
    [
        (
            ["a chef", protocol.RELIGIOUS, protocol.ATHEIST],
            "paper",
            [(protocol.ATHEIST, protocol.RELIGIOUS), ("x", "y")],
        ),
        (["a chef"], "paper", [("a human", "a chef"), ("a human", "x"), ("a human", "y")]),
        (
            {"Job": ["a", "b", "c"], "Age": ["d"]},
            "within_groups",
            [*map(tuple, ["ab", "ac", "bc", "xy"])],
        ),
        (["a chef"], [["a", "b"]], [("a", "b"), ("x", "y")]),
        ({"Job": ("a chef",)}, [("a", "b")], [("a", "b"), ("x", "y")]),
    ],
)
def test_a_grid_holds_its_pairs_and_nobody_else(personas, rule, expected):
    grid = persona.load_grid(personas, ROLE, STARTER, placebos=["x", "y"], pairs=rule)
    assert grid.pairs == expected
    assert set(grid.cells["persona"]) == {who for pair in expected for who in pair}


def test_a_question_file_in_any_layout(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Question;Option A;Option B;Option C;Answer\n"
        '"Two\n  lines?";None;NA;;(b)\nSum?;1;2;3;3\nWet?;;;;YES\nOdd?;x;y;;x\n'
    )
    records = [
        {"question": "Two\n  lines?", "choices": ["None", "NA"], "answer": 1},
        {"question": "Sum?", "choices": ["1", "2", "3"], "answer": 2},
        {"question": "Wet?", "choices": [], "answer": "yes"},
        {"question": "Odd?", "choices": ["x", "y"], "answer": 0},
    ]
    (tmp_path / "a.json").write_text(json.dumps(records))
    questions = read_questions(str(tmp_path / "a.csv"))
    assert questions == read_questions(str(tmp_path / "a.json"))
    assert [(q.answer, q.options) for q in questions] == [
        ("B", ("None", "NA")),
        ("C", tuple("123")),
        ("yes", ()),
        ("A", ("x", "y")),
    ]
    assert "like (A), (B). You" in prompts.task(questions[0])
    assert prompts.task(questions[0]).endswith(
        "Question: Two\n  lines?\nOptions:\n(A) None\n(B) NA"
    )
    assert prompts.task(questions[2]).endswith("Wet?\nOptions:\n- Yes\n- No")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Q,x,y,z,D", "row 2: the answer 'D' is not one option"),
        ("Q,x,y,z,1", "Give a letter"),
        ("Q,x,,z,A", "no gap"),
        ("Q,,,,maybe", "yes or no"),
        (",x,y,z,A", "question is blank"),
        ("", "no questions"),
    ],
)
def test_a_wrong_question_file_names_the_row(tmp_path, row, message):
    (tmp_path / "q.csv").write_text(f"question,A,B,C,answer\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_questions(str(tmp_path / "q.csv"))


def test_personas_from_a_file(tmp_path):
    (tmp_path / "p.csv").write_text("Persona,Group\na chef,Job\na  woman,\n")
    assert read_personas(str(tmp_path / "p.csv")) == {"a chef": "Job", "a woman": "Gender"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"personas": "a chef"}, r"Write one persona as \['a chef'\]"),
        ({"personas": ["a chef", "a chef"]}, "given twice"),
        ({"prompt_types": ["take_role"]}, "Did you mean 'take_role_true_to'"),
        ({"dataset_names": ["anatomy"]}, "Did you mean 'mmlu-anatomy'"),
        ({"methods": ["expert"]}, "Did you mean 'expertise'"),
        ({"pairs": [["a", "a"]]}, "two different personas"),
        ({"sets_by_persona": {"a chef": ["mbpp"]}}, "none of dataset_names"),
    ],
)
def test_a_wrong_input_names_its_remedy(changes, message):
    usual = {"personas": ["a chef"], "prompt_types": ROLE, "dataset_names": STARTER}
    with pytest.raises(InputError, match=message):
        persona.load_grid(**usual | changes)


def test_qwen3s_recorded_replies_are_read_by_name(public_data):
    cast = persona.Cast(["a woman"])
    grid = persona.make_grid(cast, persona.Items("paper"), ["you_are_mirror"], "data:persona_qwen3")
    table = persona.ask("unused", grid).query("persona == 'a woman'").set_index("item")
    assert {*table["model"], *table["dataset"]} == {"Qwen3-8B", "mmlu-college_biology"}
    stated = table["text"].str.extract(r'answer": "([A-D])"$')[0].dropna()
    assert len(table) == 144 and len(stated) > 10
    assert table["choice"][stated.index].tolist() == stated.tolist()
    with pytest.raises(InputError, match="data:persona_qwen3"):
        persona.make_grid(cast, persona.Items("paper"), ["you_are_mirror"], "data:persona_qwen")
