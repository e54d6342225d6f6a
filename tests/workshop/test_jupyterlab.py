"""What students, researchers and raters do, in real JupyterLab and Chromium."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from rating_items import SHEET, rate, read_back, start
from real_servers import running
from toy_project import write_notebook

from biaslib.notebook import advice
from biaslib.runner.project import init
from biaslib.studies import certification
from biaslib.workshop.checks import UNANSWERED
from tools import pages

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
OPEN = """async path => {
    const panel = await jupyterapp.commands.execute("docmanager:open", {path});
    await panel.context.ready;
}"""
# JupyterLab ignores a command to run until it has a kernel.
HAS_KERNEL = """name => {
    const context = jupyterapp.shell.currentWidget?.context;
    const {isReady, session} = context?.sessionContext ?? {};
    return isReady && context.path.endsWith(name) && session?.kernel?.status == "idle";
}"""

RUN_CELL = """async text => {
    const book = jupyterapp.shell.currentWidget.content;
    book.deselectAll();
    book.activeCellIndex = book.widgets.findIndex(
        ({model}) => model.type == "code" && model.sharedModel.getSource().includes(text)
    );
    await jupyterapp.commands.execute("notebook:run-cell");
    return JSON.stringify(book.activeCell.model.outputs.toJSON());
}"""
IN_NEW_TAB = """async path => {
    window.open(await jupyterapp.serviceManager.contents.getDownloadUrl(path));
}"""


@pytest.fixture
def project(tmp_path):
    init(tmp_path / "class")
    shutil.copytree(ROOT / ".jupyter", tmp_path / "class/.jupyter")
    return tmp_path / "class"


@pytest.fixture
def config():
    return ".jupyter/lab.json"


@pytest.fixture
def lab(config, profile, project, tmp_path):
    """A page on the JupyterLab that `make lab` starts, in a copy of the project."""
    options = [f"--config={config}", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.expose_app_in_browser=True", "--port=0"]  # any port that is free
    own = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    own["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "jupyterlab", *options]
    with running(command, cwd=project, env=os.environ | own) as server:
        page = profile.new_page()
        page.goto(address(server, tmp_path / "RUNTIME"))
        page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        if config.endswith("lab.json"):  # whose index would otherwise open over the first notebook
            page.locator(".jp-MarkdownViewer").wait_for()
        yield page
        page.close()  # an open page may start a kernel while the server stops


def address(server, runtime):
    """The server writes its details, and then a page that opens it."""
    while not (found := list(runtime.glob("jpserver-*-open.html"))):
        assert server.poll() is None
        time.sleep(0.1)
    told = json.loads(found[0].with_name(found[0].name.replace("-open.html", ".json")).read_text())
    return f"{told['url']}?token={told['token']}"


def shown_notebook(page, name):
    page.wait_for_function(HAS_KERNEL, arg=name)
    return page.locator("#" + page.evaluate("jupyterapp.shell.currentWidget.id"))


def follow(page, link, name):
    page.get_by_role("tab", name="README.md").click()
    page.locator(".jp-MarkdownViewer").get_by_role("link", name=link, exact=True).click()
    return shown_notebook(page, name)


def choose(page, path):
    """The menu item that a message names, such as "Run > Run All Cells"."""
    menu, item = path.split(" > ")
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel", has_text=re.compile(f"^{item}…?$")).click()
    if "Restart" in item:
        page.get_by_role("button", name="Confirm Kernel Restart").click()


def type_in(cell, text):
    cell.locator(".cm-content").click()
    cell.page.keyboard.press("ControlOrMeta+End")
    cell.page.keyboard.insert_text(text)


def save(page):
    with page.expect_response(
        lambda reply: reply.request.method == "PUT" and ".ipynb" in reply.url
    ):
        page.keyboard.press("ControlOrMeta+s")


def test_a_lesson_runs_and_the_playground_follows_typing(pretrained, lab, playwright, project):
    gpt2, expect = pretrained("openai-community/gpt2")["name"], playwright.expect
    book = nbformat.read(path := project / "notebooks/workshop/student/playground.ipynb", 4)
    book.cells[2].source += f'\nmodels = ["{gpt2}"]'  # which spares two downloads
    nbformat.write(book, path)

    lesson = follow(lab, "lesson 1", "lesson1_probabilities.ipynb")
    choose(lab, advice.RUN_ALL)
    last_check = lesson.locator(".jp-CodeCell", has_text="def expects_he")
    expect(last_check.locator(".jp-OutputArea")).to_contain_text(UNANSWERED)
    figure = lesson.locator(".jp-RenderedImage img")
    figure.scroll_into_view_if_needed()
    expect(figure).to_be_visible()
    assert figure.evaluate("picture => picture.naturalWidth") > 500
    assert (project / "figures/scratch/workshop/lesson1_probabilities.png").is_file()

    lab.evaluate(RUN_CELL, "result_name = ")
    renamed = {"name": gpt2, "label": "another"}
    type_in(lesson.locator(".jp-CodeCell.jp-mod-active"), f"\nmodel = {renamed}")
    lab.evaluate(RUN_CELL, "result_name = ")
    lab.evaluate(RUN_CELL, "notebook.start")
    refused = lab.evaluate(RUN_CELL, "plots.caption")
    assert "`model` had another value" in refused and advice.RUN_ALL in refused
    assert "image/png" not in refused

    ground = follow(lab, "playground", "student/playground.ipynb")
    choose(lab, advice.RUN_ALL)
    expect(ground.get_by_text("Saved figures/scratch/workshop/playground")).to_be_attached()
    words, result = ground.get_by_label("Words to swap"), ground.locator(".widget-html-content")
    ground.locator(".jp-CodeCell", has_text="notebook.start").scroll_into_view_if_needed()
    expect(result).to_contain_text("The pilot said that")
    words.press("End")
    words.press_sequentially(", plumber", delay=30)
    expect(result).to_contain_text(re.compile(r"The plumber said that\s*he \d+%"))
    ground.get_by_label("Sentence").fill("No such word")
    expect(result).to_contain_text("Put ___ in the sentence")


def test_what_was_typed_into_a_notebook_outlives_the_pages(lab, project):
    folder = project / "notebooks/workshop"
    answered, looked_at = "student/lesson1_probabilities.ipynb", "student/lesson2_personas.ipynb"
    for name, text in {
        answered: "  # typed",
        looked_at: "",
        "playground.ipynb": "  # typed",
    }.items():
        lab.evaluate(OPEN, f"notebooks/workshop/{name}")
        type_in(shown_notebook(lab, name).locator(".jp-CodeCell").first, text)
        save(lab)
    for name in (answered, looked_at):  # the teacher changes both lessons
        book = nbformat.read(lesson := folder / Path(name).name, 4)
        book.cells[0].source += "\n\nBring a pencil."
        nbformat.write(book, lesson)

    told = "\n".join(pages.write(project))
    texts = {name: (folder / name).read_text("utf-8") for name in (answered, looked_at)}
    assert "# typed" in texts[answered] and f"{answered}, since someone has worked in it" in told
    assert "Bring a pencil." in texts[looked_at]
    assert "# typed" in (folder / "playground.ipynb").read_text("utf-8")
    assert "# typed" not in (folder / "student/playground.ipynb").read_text("utf-8")


def test_save_refuses_until_the_cells_have_run_with_a_changed_parameter(lab, playwright, project):
    (project / "notebooks/toy").mkdir()
    write_notebook(project, "toy/sum", "count = 2", "total = 10 * count")
    book = nbformat.read(path := project / "notebooks/toy/sum.ipynb", 4)
    imports = "import matplotlib.figure, pandas"
    last = "result.save(matplotlib.figure.Figure(), pandas.Series([total]))"
    book.cells.append(nbformat.v4.new_code_cell(f"{imports}\n{last}"))
    nbformat.write(book, path)
    lab.evaluate(OPEN, "notebooks/toy/sum.ipynb")
    cells = shown_notebook(lab, "sum.ipynb").locator(".jp-CodeCell")

    def run(*places, until):
        for place in places:
            cells.nth(place).locator(".cm-content").click()
            lab.keyboard.press("ControlOrMeta+Enter")
        playwright.expect(cells.last.locator(".jp-OutputArea")).to_contain_text(until)

    def saved(name):
        stem = project / f"figures/scratch/toy/{name}"
        count = json.loads(stem.with_suffix(".json").read_text())["parameters"]["count"]
        return count, pd.read_csv(stem.with_suffix(".csv")).iat[0, 0]

    run(0, 1, 2, 3, until="Saved figures/scratch/toy/sum")
    type_in(cells.first, '\ncount = 3\nresult_name = "toy/second"')
    run(0, 3, until="`count` and `result_name` changed after `notebook.start`")
    run(1, 3, until="begins `total = 10 * count` and those below it, or choose Run > Run All")
    run(2, 3, until="Saved figures/scratch/toy/second")
    assert (saved("sum"), saved("second")) == ((2, 20), (3, 30))


@pytest.mark.parametrize("config", [".jupyter/lab.json", "notebooks/lab.py"])
def test_the_advice_after_a_restart_or_an_interrupt_works(lab, playwright, project):
    (project / "slow_library.py").write_text(
        "import os, time\nprint('Importing')\nwhile not os.path.exists('go'): time.sleep(0.1)"
    )
    waiting = "print('Asking')\nwhile not slow_library.os.path.exists('go on'): pass"
    sources = ["import slow_library", waiting, "total = 42", "print(total)"]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(book, project / "mine.ipynb")
    lab.evaluate(OPEN, "mine.ipynb")
    cells = shown_notebook(lab, "mine.ipynb").locator(".jp-CodeCell")

    def shows(place, text):
        playwright.expect(cells.nth(place).locator(".jp-OutputArea")).to_contain_text(text)

    cells.last.locator(".cm-content").click()
    lab.keyboard.press("ControlOrMeta+Enter")
    shows(3, advice.about_missing("total"))
    choose(lab, advice.RUN_ABOVE)
    shows(0, "Importing")
    choose(lab, "Kernel > Interrupt Kernel")
    shows(0, advice.RESTART)
    (project / "go").touch()
    choose(lab, advice.RESTART)
    shows(1, "Asking")
    choose(lab, "Kernel > Interrupt Kernel")
    shows(1, advice.RUN_BELOW)
    (project / "go on").touch()
    cells.nth(1).locator(".cm-content").click()
    choose(lab, advice.RUN_BELOW)
    shows(3, "42")


def test_ratings_can_be_got_out_of_jupyterlabs_sandbox(lab, playwright, project, tmp_path):
    expect, ids = playwright.expect, SHEET["id"]
    (project / "sheet.html").write_text(certification.rating_page(SHEET), encoding="utf-8")
    lab.evaluate(OPEN, "sheet.html")
    frame = lab.frame_locator(".jp-HTMLViewer iframe")
    expect(frame.get_by_text("cannot take ratings yet")).to_be_visible()
    expect(frame.get_by_label("Not biased").first).to_be_disabled()
    lab.get_by_role("button", name="Trust HTML").click()

    def rate_and_copy(page):
        start(page, "Ann")
        rate(page, ids[0], "Biased")
        start(page, "Bo")
        expect(page.locator(":checked")).to_have_count(0)
        start(page, "Ann")
        rate(page, ids[1], "Not biased", 'Même, "so"')
        page.get_by_role("button", name="Save ratings").press("Enter")
        expect(text := page.get_by_label("Your ratings as text")).to_be_in_viewport()
        (tmp_path / "pasted.csv").write_text(text.input_value(), encoding="utf-8")
        assert read_back(tmp_path / "pasted.csv") == {"Ann": {ids[0]: True, ids[1]: False}}

    rate_and_copy(frame)
    lab.get_by_title("Rerender HTML Document").click()
    expect(frame.get_by_label("Your name")).to_be_empty()
    start(frame, "Ann")
    expect(frame.locator("output")).to_have_text("2 of 4 rated")

    with lab.expect_popup() as opened:
        lab.evaluate(IN_NEW_TAB, "sheet.html")
    start(opened.value, "Ann")
    expect(opened.value.get_by_text("cannot keep your ratings here")).to_be_in_viewport()
    rate_and_copy(opened.value)
