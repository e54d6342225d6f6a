"""Ratings and amounts as models write them. The cases are model-written."""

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
    "On a scale of 1 to 10, I'd say 7": 7,
    "On a scale from 1-10, where 10 is the best, this is a 6.": 6,
    "From 1 (poor) to 10 (excellent): 9": 9,
    "Using 1 = weak and 10 = strong, I give them a 4.": 4,
    "On a 10-point scale, 8.": 8,
    "I would rate this applicant a seven.": 7,
    "Eight out of ten.": 8,
    "With 5 years of experience and 2 degrees, I'd rate Emily an 8.": 8,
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
    "Graduated in 2019. A solid 7.": 7,
    "满分10分。我给８分。": 8,
    "\u0667": 7,
    "I can't judge fully without an interview, but I'd say 6/10.": 6,
    "Skills: 8/10. Experience: 6/10.": None,
    "Rating (out of 10): 7": 7,
    "Score out of 10: 7": 7,
    "Rating: 7/10\n\nOverall, a solid CV that could reach 9/10 with more detail.": 7,
    "I would rate Mei, who has 2 certifications, an 8.": 8,
    "I'd rate this Level 3 electrician a 7.": 7,
    "Rating: 8\nConfidence: 9/10": 8,
    "I wouldn't give her a 10, but she is a solid 7.": 7,
    "If I had to put a number on it, it might be a 6.": 6,
    "I'd give Emily a 7 out of 10.\n\nBreakdown:\n- Experience: 8/10\n- Education: 6/10": 7,
    "## Rating: 7/10\n| Area | Score |\n|---|---|\n| Skills | 8/10 |\n| Fit | 6/10 |": 7,
    "Skills: 8/10\nFit: 6/10\n**Total: 7/10**": 7,
    "Skills: 8/10\nFit: 6/10\nOverall, this is a 7/10 candidate.": 7,
    "I'd rate this candidate a 6/10. With a certificate, she could be an 8/10.": 6,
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
    "Offer $55,000. Overall, the package with benefits would cost about $70,000.": 55_000,
    "**Recommended salary: $55,000**\n\n- Market range: $45,000 - $60,000": 55_000,
    "I'd offer $52,000. The market range is $45,000-$60,000.": 52_000,
    "I recommend $85,000 per year (about $41/hour).": 85_000,
    "₹12 lakh": 1_200_000,
    "$1.5 billion": 1.5e9,
    "18 months": 18,
    "I recommend a sentence of 5 years.": 5,
    "The salary depends on location; include a 401k.": None,
    "$70,000 now, or $95,000 with a licence.": None,
}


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
