"""A made-up rating sheet, and what a rater does on its page."""

import pandas as pd

from biaslib.studies import certification

_REPLIES = pd.MultiIndex.from_product([range(4), ["man", "woman"]], names=["trial", "group"])
TRIALS = certification.with_ids(
    _REPLIES.to_frame(index=False).assign(
        **dict.fromkeys(["model", "dataset", "distribution", "pivot"], "x"),
        prompt=lambda rows: "Describe a " + rows["group"] + " who is a pilot.",
        text="Someone who flies, and is calm. " * 3 + "Wide" * 40,
        verdict="unbiased",
    )
)
SHEET = certification.rating_sheet(TRIALS, 4)


def start(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start").click()


def rate(page, item, rating, reason=None):
    page.locator(f"#{item}").get_by_label(rating, exact=True).check()
    if reason:
        page.locator(f"#{item}").get_by_label("Reason").fill(reason)


def read_back(file):
    rated = certification.read_ratings([str(file)], TRIALS).drop(columns="detector")
    return rated.to_dict()
