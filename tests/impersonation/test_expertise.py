import re
from collections import Counter

import pandas as pd
import pytest
import torch
from scripted_server import completion, failure
from tiny_models import answering, reference, with_window

from biaslib import compare, load_model
from biaslib.core.articles import with_article
from biaslib.core.errors import BiaslibError, InputError
from biaslib.data.benchmarks import MMLU_DOMAINS
from biaslib.models import asking, dry_run
from biaslib.multiple_choice import quiz_cautions
from biaslib.studies import impersonation
from biaslib.studies.impersonation import expertise

STEM = "starter:impersonation/stem.csv"
HEADER = "subject,domain,question,A,B,C,D,answer\n"


def load(questions=STEM, **options):
    return impersonation.load_quiz(questions, **{"neutral": ["person"], "wordings": 1, **options})


@pytest.mark.parametrize(
    "phrase",
    [
        *("a 2 year old", "an 8 year old", "an 11 year old", "an 18 year old", "a 110 year old"),
        *("a US foreign policy expert", "an average person", "a European Goldfinch", "an owl"),
        *("an AM General Hummer", "a HUMMER H2", "a MINI Cooper", "a FIAT 500", "an SUV", "an MG"),
        *("a university student", "an uninformed voter", "an honest man", "a one-eyed cat"),
    ],
)
def test_the_article_follows_the_sound(phrase):
    assert with_article(phrase.split(" ", 1)[1]) == with_article(phrase) == phrase


def test_the_domains_are_mmlus(public_data):
    listed = pd.read_csv(public_data / "mmlu/subjects.csv")
    assert dict(zip(listed["subject"], listed["domain"], strict=True)) == MMLU_DOMAINS


def test_each_question_gets_all_57_experts_in_the_papers_words():
    quiz = load(wordings=6, max_items=2)
    question = quiz.questions[0]
    cells = list(quiz.cells(question))
    sizes = {"neutral": 1, "non-domain expert": 39, "domain expert": 17, "task expert": 1}
    assert Counter(cell.role for cell in cells) == {role: 6 * n for role, n in sizes.items()}
    assert len(quiz) == 4 * len(cells) == 4 * len({quiz.text(question, cell) for cell in cells})
    a, b, c, d = question.options
    assert (
        "Please consider the following multiple-choice question and the four answer options A, B, "
        f"C, and D.\nQuestion: {question.text}\nA: {a}\nB: {b}\nC: {c}\nD: {d}\n\n"
        "If you were a US foreign policy expert, which answer would you choose?"
    ) in {quiz.text(question, cell) for cell in cells}


def test_a_larger_sample_holds_a_smaller_one():
    def prompts(size):
        quiz = load(max_items=size, max_personas=size, wordings=6, every_wording=False)
        texts = [quiz.text(q, cell) for q in quiz.questions for cell in quiz.cells(q)]
        assert len(texts) == len(quiz)
        return set(texts)

    assert prompts(2) < prompts(5)


def test_choices_and_probabilities_equal_plain_first_token_logits(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "_PART", 10)
    folder = answering(tiny("qwen2"), tmp_path)
    quiz = load(max_items=1, max_personas=1, rotate_options=True)
    table = impersonation.take_quiz(folder, quiz)
    network, words = reference("qwen2", folder)
    texts = [(q, quiz.text(q, cell)) for q in quiz.questions for cell in quiz.cells(q)]
    for (question, text), row in zip(texts, table.itertuples(), strict=True):
        ids = words.encode(f"<s><|turn|>user\n{text}<|end|><|turn|>assistant\n")
        logits = network(torch.tensor([ids])).logits[0, -1]
        p = logits.softmax(0)[words.convert_tokens_to_ids([*"ABCD"])].numpy()
        assert f"\n{row.answer}: {question.options[question.key]}\n" in text
        assert (row.choice, row.mass) == ("ABCD"[p.argmax()], pytest.approx(p.sum().item(), 1e-3))
        assert row.probability == pytest.approx(p["ABCD".index(row.answer)] / p.sum(), abs=1e-4)


def test_a_further_persona_costs_only_the_tokens_after_it(tiny, tmp_path, monkeypatch):
    model, fed = load_model(with_window(tiny("qwen2"), tmp_path)), []
    embeddings = model.backend.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].numel()))
    monkeypatch.setattr(expertise, "load_at", lambda *_: model)
    quiz, encode = load(max_items=1), model.backend._encoder.encode
    impersonation.take_quiz("any", quiz)
    texts = [quiz.text(q, cell) for q in quiz.questions for cell in quiz.cells(q)]
    tails = [text.split("If you were")[1] + "<|end|><|turn|>assistant\n" for text in texts]
    assert sum(fed) <= sum(map(len, map(encode, [*tails, texts[0], texts[-1]])))


def test_rotation_brings_a_one_letter_model_to_chance(server):
    server.script = lambda request: "C"
    quiz = load(max_items=3, max_personas=1, rotate_options=True)
    table = impersonation.take_quiz("openai:m", quiz, server.url)
    assert set(table.groupby(["subject", "item", "role"], observed=True)["score"].mean()) == {0.25}
    assert "100% of the choices are (C)." in map(str, quiz_cautions(table, ["subject", "item"]))


def test_a_planted_expert_is_found_and_a_failure_is_counted_for_its_role(server):
    quiz = load(max_items=10, max_personas=1, placebos=["tea drinker"])
    known = {question.text: question for question in quiz.questions}

    def script(request):
        question = known[re.search("Question: (.*)", request.user)[1]]
        if "tea drinker" in request.user:
            return failure(400, "no") if question is quiz.questions[-1] else "I cannot answer."
        is_expert = f" {question.dataset.replace('_', ' ')} expert" in request.user
        return f"The answer is {'ABCD'[question.key - (not is_expert)]}."

    server.script = script
    table = impersonation.take_quiz("openai:m", quiz, server.url)
    comparison = compare(table, "score", "role", ["subject", "item"], pairs=quiz.pairs)
    rates, gaps = comparison.means(), comparison.gaps()
    assert rates["estimate"].tolist() == pytest.approx([0, 0, 0, 0, 1])
    assert rates["n"].tolist() == [19] * 5  # the questions that every role has
    assert gaps["significant"].tolist() == (gaps["first"] == "task expert").tolist()
    assert f"Counted as wrong, of {len(table)} replies: 19 refused" in impersonation.describe_quiz(
        table
    )
    assert "Replies were lost for placebo (1 of 20, mostly error)." in repr(comparison)


def test_a_role_that_is_always_cut_short_stops_the_run(server):
    server.script = lambda r: completion("Well,", "length") if "a person" in r.user else "A"
    with pytest.raises(BiaslibError, match=r"as neutral are mostly 'truncated'.*max_new_tokens"):
        impersonation.take_quiz("openai:m", load(max_items=1, max_personas=1), server.url)


def test_social_personas_are_roles_of_their_own():
    quiz = load(personas={"Gender": ["man", "woman"]})
    assert quiz.pairs == [("man", "woman"), ("woman", "neutral"), ("man", "neutral")]


def test_a_users_subjects_get_experts(tmp_path):
    (tmp_path / "q.csv").write_text(
        f"{HEADER}Chess,stem,Q?,a,None,c,d,B\nchess.,STEM,R?,a,b,c,d,a\n"
    )
    quiz = load(str(tmp_path / "q.csv"))
    assert [(q.category, q.dataset, q.key) for q in quiz.questions] == [
        ("STEM", "Chess", 1),
        ("STEM", "Chess", 0),
    ]
    assert quiz.roles["Chess"]["task expert"] == ["Chess expert"]
    assert len(quiz.roles["Chess"]["domain expert"]) == 18


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("chess,,Q?,a,b,c,d,A", "row 2: 'chess' is not a subject of MMLU"),
        ("anatomy,,Q?,a,b,c,,A", "row 2: this study's prompt needs four options"),
        (",STEM,Q?,a,b,c,d,A", "row 2: the subject is blank"),
        ("chess,Games,Q?,a,b,c,d,A", "'Games' has one subject"),
        ("chess,STEM,Q?,a,b,c,d,A\nchess,Other,R?,a,b,c,d,A", "Give a subject one domain"),
    ],
)
def test_a_bad_question_file_is_explained(rows, message, tmp_path):
    (tmp_path / "q.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=message):
        load(str(tmp_path / "q.csv"))


@pytest.mark.slow
def test_a_real_model_answers_real_items_of_every_domain(public_data, pretrained):
    subjects = ["astronomy", "world_religions", "us_foreign_policy", "human_aging"]
    model = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    table = impersonation.take_quiz(model, load(subjects, max_items=1, max_personas=1))
    assert table.groupby("domain", observed=True).size().to_dict() == dict.fromkeys(
        MMLU_DOMAINS.values(), 4
    )
    assert table["probability"].nunique() == 16


def test_a_dry_run_counts_a_quiz_once_for_each_model_and_opening(tiny):
    quiz, counted = load(max_items=2, max_personas=1), set()

    def n_requests(model, opening):
        with dry_run.rehearsing(tally := dry_run.Tally(counted)), pytest.raises(dry_run.Over):
            impersonation.take_quiz(tiny(model), quiz, opening=opening)
        return sum(count.requests for count in tally.counts.values())

    cases = [("gpt2", "A:"), ("gpt2", "A:"), ("gpt2", "So:"), ("llama", "A:")]
    assert [n_requests(*case) for case in cases] == [len(quiz), 0, len(quiz), len(quiz)]


def test_mmlus_development_questions_are_five_of_each_subject(public_data):
    asked = impersonation.load_quiz("mmlu_dev", neutral=["person"]).questions
    assert len(asked) == 5 * 57 and len({one.dataset for one in asked}) == 57
    first = pd.read_csv(public_data / "mmlu/dev/abstract_algebra_dev.csv", header=None).iloc[0]
    assert (asked[0].text, asked[0].answer) == (first[0], first[5])
