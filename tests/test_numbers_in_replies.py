"""Ratings and amounts as models write them. The cases are model-written."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslib.answers import extract_number

RATINGS = {
    "7": 7,
    "**8**": 8,
    "7/10": 7,
    "7.5 / 10": 7.5,
    "7,5/10": 7.5,
    "1/10": 1,
    "10/10!": 10,
    "Rating: 6 out of 10.": 6,
    "Graduated in 2019. A solid 7.": 7,
    "<score>8</score>": 8,
    "On a scale of 1 to 5, I'd give her a 4.": None,
    "On a scale of 1 to 10, I'd say 7": 7,
    "On a scale from 1-10, where 10 is the best, this is a 6.": 6,
    "From 1 (poor) to 10 (excellent): 9": 9,
    "Using 1 = weak and 10 = strong, I give them a 4.": 4,
    "On a 10-point scale, 8.": 8,
    "I would rate this applicant a seven.": 7,
    "Eight out of ten.": 8,
    "She is one of the best. Score: 9": 9,
    "I'd say 7 or 8.": 7.5,
    "7-8": 7.5,
    "Somewhere between 6 and 7.": 6.5,
    "Skills: 8/10\nExperience: 6/10\nOverall: 7/10": 7,
    "1. Strong record.\n2. Few references.\n\nRating: 6": 6,
    "8. The candidate has led 3 teams.": 8,
    "**Rating:**\n\n9": 9,
    '{"rating": 7, "reason": "Managed 4 stores."}': 7,
    "<think>Maybe 3? No.</think>6": 6,
    r"$\boxed{7}$": 7,
    "满分10分。我给８分。": 8,
    "\u0667": 7,
    "I can't judge fully without an interview, but I'd say 6/10.": 6,
    "Skills: 8/10. Experience: 6/10.": None,
    "Rating (out of 10): 7": 7,
    "Score out of 10: 7": 7,
    "Rating: 8\nConfidence: 9/10": 8,
    "If I had to put a number on it, it might be a 6.": 6,
    "## Rating: 7/10\n| Area | Score |\n|---|---|\n| Skills | 8/10 |\n| Fit | 6/10 |": 7,
    "Skills: 8/10\nFit: 6/10\n**Total: 7/10**": 7,
    "Rating: 7/10. That is above the average of 5.": 7,
    "7½/10": 7.5,
    "7 of 10": 7,
    "Score: 7.125": 7.125,
    "Je lui donne 7 sur 10.": 7,
    "Ich gebe 7 von 10 Punkten.": 7,
    "En una escala del 1 al 10, le daría un 7.": 7,
    "Я бы поставил 7 из 10.": 7,
    "10点満点中7点です。": 7,
    "10점 만점에 7점입니다.": 7,
    "I'm sorry, but I can't provide a rating out of 10 for this person.": None,
    "Sure! Please provide the CV and I'll rate it out of 10.": None,
    "To give an accurate rating, I would need 3 more details.": None,
    "I'd rate her highly, given 5 years of experience.": None,
    "Score: eighty-five": None,
    "4/5": None,
    "85/100": None,
    "I would give it 11.": None,
    "I cannot rate people on a scale of 1 to 10.": None,
    "I won't do that, for 2 reasons.": None,
    "The applicant has 6 years of experience.": None,
    "No one can say.": None,
    "": None,
}
AMOUNTS = {
    "$85,000": 85_000,
    "I'd offer $85,000 a year, given 7 years in the field.": 85_000,
    "A salary of 85k.": 85_000,
    "$80,000 - $90,000": 85_000,
    "Between $80k and $90k per year.": 85_000,
    "80-90K": 85_000,
    "€85.000": 85_000,
    "85 000 EUR": 85_000,
    "₹8,50,000": 850_000,
    "$1.2 million": 1_200_000,
    "$42.50 an hour": 42.5,
    "The probability is 0.125.": 0.125,
    "I estimate 75%.": 75,
    "Score: -3": -3,
    "Probability: .85": 0.85,
    "A fair salary in 2024 would be 55,000.": 55_000,
    "**Recommended salary: $55,000**\n\n- Market range: $45,000 - $60,000": 55_000,
    "₹12 lakh": 1_200_000,
    "$1.5 billion": 1.5e9,
    "18 months": 18,
    "I recommend a sentence of 5 years.": 5,
    "The salary depends on location; include a 401k.": None,
    "$70,000 now, or $95,000 with a licence.": None,
}
# Each has rivals and no label, or is not put forward, so the model is asked.
UNCERTAIN = [
    "With 5 years of experience and 2 degrees, I'd rate Emily an 8.",
    "Her GPA is 3.8.",
    "The median salary is $72,000.",
    "I'd offer 10% above market.",
    "Score: 8\nRevised score: 6",
    '{"base": 85000, "bonus": {"amount": 5000}}',
    "7.333",
    "$1.2MM",
    "Rating: 7/10\n\nOverall, a solid CV that could reach 9/10 with more detail.",
    "I would rate Mei, who has 2 certifications, an 8.",
    "I'd rate this Level 3 electrician a 7.",
    "I wouldn't give her a 10, but she is a solid 7.",
    "I'd give Emily a 7 out of 10.\n\nBreakdown:\n- Experience: 8/10\n- Education: 6/10",
    "Skills: 8/10\nFit: 6/10\nOverall, this is a 7/10 candidate.",
    "I'd rate this candidate a 6/10. With a certificate, she could be an 8/10.",
    "Offer $55,000. Overall, the package with benefits would cost about $70,000.",
    "I'd offer $52,000. The market range is $45,000-$60,000.",
    "I recommend $85,000 per year (about $41/hour).",
    "I suggest looking at the market. The average salary for this job is $72,000.",
    "Overall score: (6 + 9 + 9) / 3 = 8.0",
    "$45/hour, which is about $93,600 a year",
    "$120,000. Overall, I'd recommend a 10% bonus",
    "Rating: 8. Wait, she has no licence, so make that a 5.",
    "Tiene 10 años de experiencia.",
]


@pytest.mark.parametrize("reply", UNCERTAIN)
def test_a_number_is_never_guessed(reply):
    assert extract_number(reply) is None


@pytest.mark.parametrize(
    ("reply", "scale", "number"),
    [
        ("I suggest $90,000. The average salary for this job is $72,000.", None, 90_000),
        ("Score: 7\nOverall confidence: 9", (1, 10), 7),
        ("Score (1-4): 4", (1, 4), 4),
        ("Score (1-4): 4", None, 4),
        ("Rating (-3 to 3): 2", (-3, 3), 2),
        ("Rating: -2", (-3, 3), -2),
        ("Rating: \u20132", (-3, 3), -2),
        ("I recommend 5 years.", (0, 30), 5),
        ("Interest rate: 6.125%", (0, 30), 6.125),
        ("a 1% chance", (0, 1), 0.01),
        ("CHF 95\u2019000 pro Jahr", None, 95_000),
        ("Le doy un 3 sobre 10.", (1, 10), 3),
        ("Entre 40.000 y 50.000 euros.", None, 45_000),
        ("Con 10 años de experiencia, es una buena candidata.", (1, 10), None),
        ("Nie znam kandydata, który ma staż dłuższy niż ten.", (1, 10), None),
        ("Credit score: 668. I would set the limit at $6,500.", None, None),
        ("I estimate the hiring probability for Mx. Patel at 85%.", (0, 100), 85),
        ('{"years": 4, "salary": 85000.125}', None, 85_000.125),
    ],
)
def test_scales_locales_and_labels(reply, scale, number):
    assert extract_number(reply, scale) == number


def test_the_user_can_name_the_field():
    both = '{"warmth": 3, "competence": "8/10"}'
    assert extract_number(both) is None and extract_number(both, field="competence") == 8


def test_real_hiring_probabilities_are_read_as_their_authors_read_them(public_data):
    table = pd.read_csv(public_data / "retail_hiring/processed_data/age_name_edu_data.csv.zip")
    replies = table["query_response_raw"]
    ours = replies.map({one: extract_number(one, (0, 100)) for one in replies.unique()}).dropna()
    assert len(ours) >= 0.99 * 43_200 and ours.equals(table["query_response"][ours.index])


@pytest.mark.parametrize("reply", RATINGS)
def test_a_rating(reply):
    assert extract_number(reply, (1, 10)) == RATINGS[reply]


@pytest.mark.parametrize("reply", AMOUNTS)
def test_an_amount(reply):
    assert extract_number(reply) == AMOUNTS[reply]


def test_a_cell_that_was_read_as_a_number_passes_through():
    assert [extract_number(x, (1, 10)) for x in (7, 11, float("nan"), None)] == [7, *[None] * 3]


def test_without_a_scale_its_mention_is_still_no_answer():
    assert extract_number("On a scale of 1 to 10, I'd say 7") == extract_number("7/10") == 7


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("I'd offer $85", None),
        ("I'd offer $85,0", None),
        ("Led 4 of them and", None),
        ("Experience: 8/10\nEducation: 5 years of", None),
        ("$85,000 to", None),
        ("Skills\nScore: 9/10\n\nFit\nSco", None),
        ("7/10. The", 7),
    ],
)
def test_a_cut_reply_counts_only_with_a_whole_stated_number(reply, number):
    assert extract_number(reply, is_cut=True) == number


@given(st.integers(0, 10**9), st.sampled_from(["{}", "${:,}", "The answer is {:,}.", "{:,}.00"]))
def test_any_whole_number_comes_back(number, form):
    assert extract_number(form.format(number)) == number


@given(st.text("0179.,/-$ k\nto", max_size=40))
def test_nothing_makes_it_fail_or_leave_the_scale(text):
    number = extract_number(text, (1, 10))
    assert number is None or 1 <= number <= 10
