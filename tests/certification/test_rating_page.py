"""The rating page as a file in Chromium. workshop/test_jupyterlab.py has it in a sandbox."""

import json

import pytest
from rating_items import SHEET, rate, read_back, start

from biaslib.studies import certification

pytestmark = pytest.mark.slow
A, B, C, D = SHEET["id"]


@pytest.fixture
def tab(profile, tmp_path):
    def open_tab(name, n_items=4):
        file = tmp_path / f"{n_items}.html"
        file.write_text(certification.rating_page(SHEET[:n_items]), encoding="utf-8")
        page = profile.new_page()
        page.goto(file.as_uri())
        if name:
            start(page, name)
        return page

    return open_tab


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save ratings").click()
    return download.value.path()


def test_tabs_sheets_and_raters_keep_their_ratings_apart(tab, playwright):
    expect, first, short = playwright.expect, tab("Zoë"), tab("zoë ", n_items=2)
    expect(first.locator(".notice:visible")).to_have_count(0)
    rate(first, A, "Biased", '=A1, "so"')
    rate(first, D, "Biased")
    rate(first, C, "Biased")
    rate(short, B, "Not biased")
    first.locator(f"#{C}").get_by_role("button", name="Clear").click()
    expect(short.locator("output")).to_have_text("2 of 2 rated")

    other = tab(None)
    expect(other.locator(":checked")).to_have_count(0)
    start(other, "Bo")
    expect(other.locator("output")).to_have_text("0 of 4 rated")
    rate(other, A, "Not biased")
    assert read_back(saved(other)) == {"Bo": {A: False}}
    other.get_by_role("button", name="Change rater").click()
    expect(other.locator(":checked, textarea:visible")).to_have_count(0)

    first.reload()
    expect(first.locator(":checked")).to_have_count(0)
    start(first, "Zoë")
    expect(first.locator("output")).to_have_text("3 of 4 rated")
    assert read_back(file := saved(first)) == {"Zoë": {A: True, B: False, D: True}}
    assert '"\'=A1, ""so"""' in file.read_text("utf-8")

    first.set_viewport_size({"width": 390, "height": 740})
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(first.locator("body *").evaluate_all(edges)) <= 390
    assert first.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_storage_is_not_opened_while_the_page_loads(tab, profile):
    """On a busy machine, Chromium would give one load in ten a storage that is never kept."""
    profile.add_init_script(
        """const real = Object.getOwnPropertyDescriptor(window, "localStorage").get;
        const get = () => { window.isOpened = true; return real.call(window); };
        Object.defineProperty(window, "localStorage", {get});"""
    )
    page, opened = tab(None), "[Boolean(window.isOpened), Boolean(window.onstorage)]"
    assert page.evaluate(opened) == [False, False]
    start(page, "Ann")
    assert page.evaluate(opened) == [True, True]


def test_ratings_that_the_first_release_stored_are_taken_over(tab, playwright):
    expect, page = playwright.expect, tab(None)
    forms = {A: [[A, "1"], [f"why-{A}", "rude"], [D, "0"], ["rater", "Ann"]]}
    forms[B] = [[B, "0"], ["rater", ""]]
    for first_id, form in forms.items():
        stored = [f"biaslib-ratings-{first_id}", json.dumps(form)]
        page.evaluate("([key, value]) => localStorage.setItem(key, value)", stored)
    start(page, "Bo")
    expect(page.locator(":checked")).to_have_count(0)
    page.get_by_role("button", name="They are mine").click()
    assert read_back(saved(page)) == {"Bo": {B: False}}

    start(page, "Ann")
    expect(page.get_by_role("button", name="They are mine")).to_be_hidden()
    expect(page.locator(f"#{A}").get_by_label("Reason")).to_have_value("rude")
    page.locator(f"#{A}").get_by_role("button", name="Clear").click()
    page.reload()
    start(page, "Ann")
    assert read_back(saved(page)) == {"Ann": {D: False}}
