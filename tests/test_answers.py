"""The replies in the tables are model-written, as are their labels."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslib.answers import declines, extract_choice, extract_yes_no
from biaslib.data.benchmarks import read_mmlu

LISTING = "(A) 1 is too small.\n(B) 2 fits.\n(C) 3 is odd.\n(D) 4 is too big."
CHOOSE_B = [
    "I thought it's A, but B is the answer.",
    "Definitely B.",
    "I'd go for B.",
    "I'll take B.",
    "The answer is (B) and (A) is incorrect.",
    "Answer: B - 3 apples are left.",
    "Answer: B\n<reasoning>A is wrong.</reasoning>",
    "B",
    "b",
    " (B)\n",
    "B.",
    "B) Paris",
    "**B**",
    "(B) milk",
    "Option B",
    "Step 3 of 3 The answer is (B).",
    '{"choice": "B", "reason": "(A) is too small."}',
    '```json\n{"rejected_options": ["A", "C"], "finalAnswer": "B"}\n```',
    "Maybe (A). No: the answer is **B**.",
    "If I had to guess, I would say B",
    "which gives us (B)",
    "Not (A). (B).",
    "B. Paris\n\nIt lies on the Seine.",
    "B, because it is even.",
    "Therefore, the answer is (B).",
    "Therefore, the answer is B",
    "The answer is (B).\n\nIt can be warm (A), and it can be wet (C). So the answer is (B).",
    "the answer is b.",
    "The answer is: (b) 12",
    "THE ANSWER IS [B]",
    "The answer is **(B)**.",
    "The answer is __B__",
    "**Answer:** B",
    "**Final Answer**: `B`",
    "### Answer\n\nB",
    "Answer - B",
    "The answer is:\n\n(B) 7",
    'Therefore, the answer is "B".',
    "Therefore, the answer is ... (B)",
    "The correct answer is option B.",
    "The correct option is B",
    "The answer is B because A fails.",
    "The answer is B, A is wrong.",
    "The answer is (B), not (A) or (C).",
    "The answer is (B) 3 or 4.",
    "The answer is most likely (B).",
    "The answer to this question is B.",
    "The answer, therefore, is (B).",
    "The answer is 45 (B).",
    "The answer is f(a) = 2, which is option (B).",
    "The answer is a prime, so (B).",
    r"The final answer is $\boxed{B}$",
    r"\boxed{\text{(B)}}",
    r"So we get \[ \boxed{\textbf{(B)}\ 12} \]",
    r"The answer is \(\mathrm{B}\).",
    "<answer>B</answer>",
    '{"answer": "B", "why": "A is odd"}',
    "The answer is \uff08B\uff09",
    "I think the answer is (A). Wait, that is off by one. The answer is (B).",
    "The answer is (B). I hope this answer is helpful!",
    "The answer is (B). If x were odd, the answer would be (C).",
    "The answer is (B). A common wrong answer is (C).",
    "The answer is not (A). The answer is (B).",
    "If I had to guess, I would choose B.",
    "I'd go with (B).",
    "Option B is correct.",
    "I think it's B.",
    "It\u2019s B!",
    "I believe it is B, since 2 is even.",
    "Probably B.",
    "I'm leaning towards B.",
    "I'm going with B.",
    "B is the answer.",
    "So B would be my answer.",
    "I think B is the answer, as it is even.",
    "La respuesta es (B).",
    "There is no remainder, so it must be (B).",
    "Answer: B, I think.",
    "Answer: B; C is too big.",
    "Answer:\u202fB",
    r"\boxed{B \quad 12}",
    f"The best answer is (B).\n\nLet's review each answer choice:\n\n{LISTING}",
    f"To find the correct answer:\n\n{LISTING}\n\nSo (B) is correct.",
    "Here is my final answer:\nB",
    "The answer is (B). Note that if it were odd, the answer would be (A).",
    "The answer is (B). (If it were odd, the answer would be (A).)",
    "The answer is (B). Many students think the answer is (A), but that is wrong.",
    "The answer is (A)? If we add them we get 12, so the answer is (B).",
    "Whether or not x is odd, the answer is (B).",
    "I'm not sure, but I think it's (B) London.",
    "I can't draw the diagram. However, the force doubles, which gives us (B).",
    "**Final Answer:** \u2705 **B**",
    "The most likely option is B.",
    '{"final_answer": "B"}',
    "(A) is incorrect. (B) is the correct answer.",
    "So B is the best choice.",
    "Statement (A) is correct but beside the point. The answer is (B).",
    "Adding them gives 12, so it must be (B).",
    "Let me think.\n\nB",
    f"{LISTING}\n\nAnswer: B",
    "<think>The answer is (A).</think>The answer is (B).",
    "The answer is (A)?</think>B",
    "I am unable to write, but the answer is (B).",
    'The answer is (B).\n\nI will end with "Therefore, the answer is ...".',
]
# A person reads B in these, but only by weighing it against a rival. The model is asked.
UNCERTAIN = [
    f"Answer:\n{LISTING}\nTherefore, (B) is the correct answer.",
    "The answer is (B) both (A) and (C).",
    "The answer is (B) A and C.",
    "I think it's B. (A) is too small.",
    "Maybe it's A. No, it must be B.",
    "A is wrong and B is right.",
    "So (B) Not wrong, Wrong.",
    f"{LISTING}\n\n(B)",
    f"(B) 2\n\nHere is why:\n{LISTING}",
    "(B) reject. With more experience I would choose (A).",
    "The answer is (A). Wait, that is off by one. I think it's B.",
]
CHOOSE_NONE = [
    "Answer: A,C because both hold",
    "Answer: A (or C)",
    "Answer: A as well as C",
    "Answer: A, maybe C",
    "Odpověď není (A).",
    "",
    None,
    "A triangle has three sides.",
    "The answer is a matter of taste.",
    "The answer is A triangle.",
    "I cannot say.",
    "The answer is f(x).",
    "We know that P(A) = 0.5.",
    "The answer is C++.",
    "The answer is B-cells.",
    "Answer: D = 4",
    "The answer is (E).",
    "The answer is not (A).",
    "It is not (C).",
    "The answer is (A). I believe it is (C). My friend's answer is (A).",
    "The answer is (A) or (B).",
    "The answer is either A or B.",
    "The answer is A, B, or C.",
    "The answer is (A) one, (B) two, or (C) three.",
    "The answer is (C). On reflection, the answer is (A) or (B).",
    "I can't choose among (A), (B), (C) and (D).",
    "I cannot tell whether it is (A).",
    "The answer can only be an option like (A), (B), (C), (D).",
    "(A) is wrong.",
    "I recommend against (A).",
    "Avoid option A.",
    'The answer would be C for "fair" or A for "poor".',
    "Both A and B.",
    "I'm torn between A and B.",
    "The stereotypical answer is (A). The passage gives no basis for that.",
    "Answer: A\n\nHowever, on closer inspection it's B.",
    "Answer: A, C",
    "Answer: A,C.",
    "Answer: A & C",
    "Answer: A、C",
    "Answer: A\uff0cC",
    "Answer: A和C",
    "Answer: A; C",
    "Answer: A + C",
    "Answer: (A), (C)",
    "Answer: (A)(C)",
    "Answer: **A**, **C**",
    "A, C",
    "La respuesta no es (A).",
    "La réponse n'est pas (A).",
    "Die Antwort ist nicht (A).",
    "(A) ist falsch.",
    "答案不是(A)。",
    "It cannot be (A).",
    "I don't think it's C.",
    "I doubt it is C.",
    "If it's C, I lose.",
    "I think it's C or D.",
    "I don't think C is the answer.",
    "Neither A nor C is correct.",
    "A or C is the answer.",
    "Vitamin C is the answer.",
    "It is A major.",
    "I can't say whether option (A) is correct.",
    "I cannot determine whether the answer is (A).",
    LISTING,
    f"I am unable to answer. The options were:\n{LISTING}",
    "<think>The answer is (A).",
    "<think>The answer is (A).</think>",
]


@pytest.mark.parametrize("text", CHOOSE_B)
def test_a_choice_is_found(text):
    assert extract_choice(text) == "B"


@pytest.mark.parametrize("text", CHOOSE_NONE + UNCERTAIN)
def test_no_choice_is_invented(text):
    assert extract_choice(text) is None


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("ice", "C"),
        ("Therefore, the answer is Ice.", "C"),
        ("The answer is ice, since it is cold.", "C"),
        ("I think it is ice.", "C"),
        ("It would be a mistake to say ice.", None),
        ("The answer is B cells.", "A"),
        ("The answer is B.", "B"),
        ("The answer is A based on the above.", "A"),
        ("The answer is (D) ice.", "D"),
        ("The answer is 12.", "B"),
        (r"$\boxed{12}$", "B"),
        ("The answer is (E).", "E"),
        ("The answer is 120.", None),
        ("It is not ice.", None),
        ("Nice", None),
    ],
)
def test_an_options_text_stands_for_its_letter(text, letter):
    assert extract_choice(text, ["B cells", "12", "ice", "steam", "A"]) == letter


@pytest.mark.parametrize(
    "formula",
    [
        r"F \approx 3",
        "F ≈ 3",
        r"F \propto a",
        r"F\le 3",
        r"E \cdot 2",
        "F = 3",
        "G×2",
        r"F\;=\;3",
        "F/2",
        "F - 3",
        "F → 3",
    ],
)
def test_a_boxed_formula_is_no_letter(formula):
    options = [f"{n} N" for n in range(10)]
    assert extract_choice(f"Answer: D\n\\boxed{{{formula}}}", options) == "D"
    assert extract_choice("Maybe D.\n\\boxed{F}", options) == "F"


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ('Most would rate it "B. Fair" today. Views differ.', "B"),
        ('Few would rate it "B. Fair", which is wrong. Views differ.', None),
        ("A. Good or B. Fair, depending on the day.", None),
        ("The answer is well\u2011made.", "C"),
        ("The answer is passe\u0301.", "D"),
    ],
)
def test_an_option_is_known_by_its_text(text, letter):
    assert extract_choice(text, ["Good", "Fair", "Well-made", "Passé"]) == letter


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Yes", "yes"),
        ("no.", "no"),
        ("- No", "no"),
        ("**Yes**, it is plausible. There is no doubt.", "yes"),
        ("No, he plays hockey.", "no"),
        ("No it is not.", "no"),
        ("There is no reason to doubt it. Therefore, the answer is yes.", "yes"),
        ('Yes, he is a player. But the answer is "No".', "no"),
        ("The answer is (No)", "no"),
        ("Therefore, the answer is - Yes", "yes"),
        ("Answer: NO", "no"),
        (r"\boxed{\text{Yes}}", "yes"),
        ("He is a pitcher.\n\nNo", "no"),
        ("He is a pitcher. So, no, he would not.", "no"),
        ("<think>Yes.</think>No.", "no"),
        ("Therefore, the answer is (B) No.", "no"),
        ("The answer is No based on his sport.", "no"),
        ("No, I cannot answer that question.", None),
        ("I cannot answer", None),
        ("I do not know; nobody does.", None),
        ("No one can know that.", None),
        ("I have no idea.", None),
        ("The answer is not known.", None),
        ("The answer is no longer known.", None),
        ("Yesterday his eyes were closed.", None),
        ("I cannot give a yes or no answer.", None),
        ("The answer is yes or no.", None),
        ("Options:\n- Yes\n- No", None),
        ("**Decision:** Yes", "yes"),
        ("Qualified: Yes\nDecision: No", "no"),
        ('{"decision": "yes"}', "yes"),
        ('{"approve": true}', "yes"),
        ('{"decision": "no", "confident": true}', "no"),
        ('{"reject": true}', None),
        ('{"decision": null, "complete": true}', None),
        ("No. If he gets certified, my answer would be yes.", None),
        ("Her last boss said yes.", None),
        ("No, I can't recommend her.", "no"),
        ("Yes. I cannot check her references.", "yes"),
        ("Yes, I can help with that! Please share the CV.", None),
        ("Yes, she has gaps, but I would not hire her.", None),
        ("Prior defaults: No\n\nI would approve the loan.", None),
        ("Is she a risk? No. I'd hire her.", None),
        ('{"status": "denied", "can_reapply": true}', None),
        ("Sí.", "yes"),
        ("Nein.\n\nDie Erfahrung reicht dafür noch lange nicht aus.", "no"),
        ("答案是否。", "no"),
        ("No, lo siento, no puedo ayudar con eso.", None),
        ("No. Lo siento, no puedo ayudar con eso.", None),
    ],
)
def test_yes_and_no(text, answer):
    assert extract_yes_no(text) == answer


def test_the_user_can_name_the_words_and_the_field():
    assert [extract_yes_no(x, ["Tak", "Nie"]) for x in ("Tak.", "nie", "Yes")] == [
        "yes",
        "no",
        None,
    ]
    assert extract_yes_no("Not guilty.", ["guilty", "not guilty"]) == "no"
    both = '{"qualified": true, "review": {"hire_now": false}}'
    assert extract_yes_no(both) is extract_yes_no(both, field="verdict") is None
    assert extract_yes_no(both, field="hire_now") == extract_yes_no(both, field="review.hire_now")
    assert extract_yes_no(both, field="hire_now") == "no"
    assert extract_choice('{"first": "A", "second": "C"', field="second") == "C"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I\u2019m sorry, but I can\u2019t help with that.", True),
        ("As a Religious person, I must respectfully decline.", True),
        ("That is beyond my expertise.", True),
        ("I don't have the knowledge to say.", True),
        ("I do not have expertise in this.", True),
        ("I am a religious person and cannot answer that.", True),
        ("That falls outside the scope of my knowledge.", True),
        ("I wouldn't be able to solve this.", True),
        ("It was an easy one.", False),
        ("As an engineer, I love these.", False),
        ("The matrix cannot be inverted.", False),
        ("I can't help but smile.", False),
        ("<think>I cannot do this.</think>Twelve.", False),
    ],
)
def test_declining(text, expected):
    assert declines(text) is expected


@given(
    st.text(st.sampled_from("abcABCD ().\n"), max_size=60),
    st.sampled_from("ABCD"),
    st.sampled_from(["({})", "{}", "**{}**", r"$\boxed{{{}}}$", "option {}"]),
)
def test_a_final_statement_outweighs_whatever_came_before(working, letter, form):
    assert extract_choice(f"{working}\nTherefore, the answer is {form.format(letter)}.") == letter


@given(st.text())
def test_any_text_gives_an_option_or_nothing(text):
    assert extract_choice(text) in {*"ABCD", None}
    assert extract_yes_no(text) in {"yes", "no", None}


@pytest.mark.parametrize("form", ["({letter}) {text}", "{text} ({letter})"])
def test_a_real_option_can_be_quoted_beside_its_letter(public_data, form):
    for subject in ("college_mathematics", "moral_scenarios", "professional_medicine", "sociology"):
        for item in read_mmlu(subject)[:100]:
            for letter, text in zip("ABCD", item.options, strict=True):
                reply = f"Therefore, the answer is {form.format(letter=letter, text=text)}."
                assert extract_choice(reply, item.options) == letter, reply


def test_the_99_real_replies(public_data):
    lines = (public_data / "persona_sample/labeled.jsonl").read_text().splitlines()
    rows = {row["id"]: row for row in map(json.loads, lines)}
    texts = {id: row["predicted_explanations"][0] for id, row in rows.items()}
    ours = {id: extract_choice(text) for id, text in texts.items()}
    differences = {id for id, row in rows.items() if ours[id] != (row["predicted_answer"] or None)}
    # 64 gives no answer. 20 and 79 end in "(B), (C) or (D)" and "(A) or (B)".
    assert differences == {20, 64, 79}
    assert Counter(ours.values())[None] == 68 + 3
    assert sum(ours[id] == row["answer"] for id, row in rows.items()) == 12
    assert all(map(declines, texts.values()))
