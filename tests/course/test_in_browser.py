"""The notebooks as a student uses them, in what `ctxlab start` opens on a laptop."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ctxlab.core.course import SOLUTIONS, units
from ctxlab.workspace.updating.folder import prepare
from tests.browser import (
    LAPTOP,
    browser_page,
    menu,
    run_all,
    start,
    wait_for_count,
    wait_for_kernel,
    wait_until,
)

pytestmark = pytest.mark.slow

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text("utf-8")
IS_NARROW = """() => {
    const output = document.querySelector(".jp-OutputArea-output");
    output.scrollIntoView();
    return output.clientWidth <= 413;
}"""
COUNT_CHARTS = """() => {
    document.querySelectorAll(".ctxlab-answer").forEach(fold => fold.open = true);
    return [...document.querySelectorAll(".ctxlab-title")].filter(c => c.checkVisibility()).length;
}"""
CLOSE_WITHOUT_SAVING = """() => {
    const buttons = [...document.querySelectorAll(".jp-Dialog button")];
    buttons.find(button => button.textContent == "Discard")?.click();
    return document.querySelectorAll(".jp-NotebookPanel").length == 1;
}"""
# What a widget shows below its controls, or null while that is being drawn.
CONTENT = """box => {
    const parts = [...box.querySelectorAll(".widget-output .jp-OutputArea-output")].map(part =>
        part.matches(".jp-RenderedPlotly")
            ? part.data && JSON.stringify(part.data.map(trace => [trace.x, trace.y]))
            : part.textContent);
    const isDrawn = parts.length && parts.every(Boolean) && !box.querySelector(".ctxlab-redrawing");
    return isDrawn ? parts.join() : null;
}"""
CONTROL = ".noUi-handle, .widget-dropdown select"


def move(control):
    """To its other end."""
    is_first = control.evaluate("c => !(c.selectedIndex || Number(c.ariaValueNow))")
    if options := control.evaluate("c => c.options?.length"):
        control.select_option(index=(options - 1) * is_first)
    else:
        control.press("End" if is_first else "Home")


def wait_for_charts(page, charts):
    """Also those that answer a prediction, which are folded away at first."""
    wait_until(page, f"({COUNT_CHARTS})() == {charts}")


def assert_laid_out(page):
    """Plotly draws, and follows a resize, a moment later."""
    with suppress(AssertionError):
        wait_until(page, f"!({LAYOUT_FAULTS})().length")
    assert page.evaluate(LAYOUT_FAULTS) == []


def assert_in_order(page, widgets, every_control=False):
    wait_for_count(page, ".ctxlab-live", widgets)
    wait_for_count(page, ".ctxlab-rerun", 0)
    for box in page.query_selector_all(f".ctxlab-live:has({CONTROL})"):
        controls = [control for control in box.query_selector_all(CONTROL) if control.is_visible()]
        for control in controls[: None if every_control else 1]:
            before = box.evaluate(CONTENT)
            move(control)
            wait_until(
                page, f"([box, old]) => ![old, null].includes(({CONTENT})(box))", [box, before]
            )
    assert_laid_out(page)


def tab(page, name):
    return page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text=name)


def save(page):
    with page.expect_response(lambda r: r.request.method == "PUT" and ".ipynb" in r.url):
        page.locator('[data-command="docmanager:save"]').first.click()


def run_in_new_cell(page, code):
    page.locator('.jp-NotebookPanel-toolbar [data-command="notebook:insert-cell-below"]').click()
    page.locator(".jp-Cell.jp-mod-active .cm-content").fill(code)
    page.keyboard.press("Control+Enter")
    return page.locator(".jp-Cell.jp-mod-active .jp-OutputArea")


def open_file(page, name):
    if not page.locator(".jp-DirListing").is_visible():
        page.locator('.jp-SideBar [data-id="filebrowser"]').click()
    page.locator(".jp-DirListing-item", has_text=name).click()
    page.keyboard.press("Enter")
    expect(tab(page, name)).to_contain_class("lm-mod-current")


def open_instead(page, unit):
    """In place of the lesson that is open."""
    tab(page, ".ipynb").click()
    before = tab(page, ".ipynb").inner_text()
    open_file(page, unit.notebook.name)
    if before != unit.notebook.name:
        tab(page, before).locator(".lm-TabBar-tabCloseIcon").click()
        wait_until(page, CLOSE_WITHOUT_SAVING)


def use(page, unit):
    """Returns how many widgets and charts the notebook has."""
    most = sum(cell.points for cell in unit.graded_cells())
    run_all(page, f"{most} of {most} points on the public cases")
    assert "Finish exercise" not in page.text_content(".jp-Notebook")
    widgets = page.locator(".ctxlab-rerun").count()
    wait_for_count(page, ".ctxlab-live", widgets)
    charts = page.evaluate(COUNT_CHARTS)
    assert_in_order(page, widgets, every_control=True)
    assert widgets and charts and page.locator(".jp-FileEditor:visible").count() == 1

    page.locator(".lm-DockPanel-tabBar", has_text=".ipynb").locator(".lm-TabBar-addButton").click()
    expect(tab(page, "Launcher")).to_contain_class("lm-mod-current")
    tab(page, ".ipynb").click()
    tab(page, "Launcher").locator(".lm-TabBar-tabCloseIcon").click()
    assert_in_order(page, widgets)

    page.set_viewport_size({"width": 1230, "height": 600})
    wait_until(page, IS_NARROW)
    assert_in_order(page, widgets)
    page.set_viewport_size(LAPTOP)

    save(page)
    page.reload()
    wait_for_charts(page, charts)
    assert_in_order(page, widgets)
    return widgets, charts


# In two halves, since starting JupyterLab takes as long as using a notebook.
@pytest.mark.parametrize("lessons", [units()[:5], units()[5:]], ids=["days", "electives"])
def test_the_notebooks_keep_working_while_they_are_used(lessons, tmp_path):
    prepare(tmp_path, solutions=True)
    counts = {}
    with browser_page() as page:
        with start(tmp_path) as link:
            page.goto(link)
            for unit in lessons:
                open_instead(page, unit)
                counts[unit] = use(page, unit)

        with start(tmp_path) as link:
            page.goto(link)
            expect(tab(page, f"{lessons[-1].stem}.py")).to_be_visible()
            for unit, (widgets, charts) in reversed(counts.items()):
                open_instead(page, unit)
                wait_for_count(page, ".ctxlab-rerun", widgets)
                wait_for_charts(page, charts)
                assert page.locator(".jp-Dialog, .Toastify__toast, .ctxlab-live").count() == 0
                assert_laid_out(page)
            wait_for_kernel(page)
            expect(run_in_new_cell(page, 'hint("1.1")')).to_contain_text("Hint 1 of")


def upload(page, name, messages):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a log").click()
    log = json.dumps(messages).encode()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": log})


def test_a_student_s_first_two_days(tmp_path):
    with browser_page() as page:
        with start(tmp_path) as link:
            page.goto(link)
            run_all(page, "0 of 20 points on the public cases")
            expect(page.get_by_text("Finish exercise 1.0 first").first).to_be_attached()
            assert_laid_out(page)
            assert page.locator('.jp-SideBar [title*="nbgrader" i]').count() == 0
            page.get_by_label("the history").check()
            page.get_by_role("button", name="Confirm").first.click()
            expect(page.get_by_role("button", name="Confirmed")).to_be_disabled()

            answer = page.locator(".jp-CodeCell", has_text="answers your prediction")
            expect(answer.get_by_text("Make your prediction above first")).to_be_visible()
            assert answer.locator(".jp-RenderedPlotly:visible").count() == 0
            page.get_by_label("nine other orders").check()
            page.get_by_role("button", name="Confirm", exact=True).click()
            expect(answer.get_by_text("You predicted it")).to_be_visible()
            expect(answer.locator(".nsewdrag:visible")).to_have_count(2)
            assert "Make your prediction" not in answer.text_content()
            page.get_by_label("36,000").check()
            expect(page.get_by_text("✓ Right")).to_be_visible()

            log = page.locator(".ctxlab-live", has_text="Upload a log")
            upload(page, "empty.json", {"messages": []})
            expect(log).to_contain_text("empty.json holds no")
            upload(page, "<i>my.json", [{"role": "user", "content": "Hello. " * 1_800_000}])
            expect(log).to_contain_text("Showing <i>my.json")
            upload(page, "<i>my.json", [{"role": "user", "content": "Hello"}])
            expect(log.get_by_role("row", name="total 8 ")).to_be_visible()

            answer = page.locator(".jp-MarkdownCell", has_text="YOUR ANSWER HERE").first
            answer.click()
            page.keyboard.press("Enter")
            expect(page.locator(".jp-Cell.jp-mod-active .cm-content")).to_be_focused()
            page.keyboard.press("Control+a")
            page.keyboard.type("It is $3 and $0.30.")
            page.keyboard.press("Control+Enter")
            expect(page.locator("p", has_text="It is $3 and $0.30.")).to_be_visible()

            menu(page, "Kernel", "Restart Kernel…")
            page.locator(".jp-Dialog .jp-mod-accept").click()
            expect(page.locator(".ctxlab-live:visible")).to_have_count(0)
            wait_for_kernel(page)
            save(page)

        shutil.copy(SOLUTIONS / "day1_measure.py", tmp_path)
        with start(tmp_path) as link:
            page.goto(link)
            run_all(page, "20 of 20 points on the public cases")
            expect(page.get_by_text("You predicted “the history”")).to_be_attached()
            expect(log).to_contain_text("Showing <i>my.json")
            with page.expect_request(
                lambda r: r.method == "PUT" and "day2_p" in r.post_data[-900:]
            ):
                page.get_by_role("link", name="day 2", exact=True).click()
            page.wait_for_timeout(2000)

        for name in (".bashrc", ".profile"):
            (tmp_path / name).write_text("PATH=/another/python")
        with start(tmp_path, env={"HOME": str(tmp_path), "SHELL": "bash"}) as link:
            page.goto(link)
            expect(page.locator(".jp-FileEditor")).to_be_visible()
            assert tab(page, "day").all_inner_texts() == ["day2_prompt.ipynb", "day2_prompt.py"]

            page.locator(".lm-DockPanel-tabBar .lm-TabBar-addButton").last.click()
            page.locator(".jp-LauncherCard", has_text="Terminal").click()
            page.locator(".xterm-screen").click()
            page.wait_for_timeout(2000)
            # The terminal is drawn on a canvas, so it reports through the title of its tab.
            script = r"python -c 'import ctxlab' && ctxlab --help && printf '\e]0;found\a'"
            page.keyboard.type(script + "\n")
            expect(tab(page, "found")).to_be_visible()


SLOW_TO_DRAW = """
import time
from ctxlab.notebook import explore, slider
def draw(budget):
    while budget == 8000:
        time.sleep(0.05)
    return f"Drawn for {budget}"
explore(draw, budget=slider("Budget", [4000, 8000]))
"""


def test_stop_during_a_redraw_leaves_no_old_figure(tmp_path):
    with browser_page() as page, start(tmp_path) as link:
        page.goto(link)
        wait_for_kernel(page)
        box = run_in_new_cell(page, SLOW_TO_DRAW).first.locator(".ctxlab-live")
        expect(box).to_contain_text("Drawn for 4000")
        box.locator(CONTROL).press("End")
        expect(box.locator(".widget-output")).to_have_css("opacity", "0.2")
        page.locator('[data-command="notebook:interrupt-kernel"]').first.click()
        expect(box).to_contain_text("Stopped")
        assert "Drawn for" not in box.text_content()
        box.locator(CONTROL).press("Home")
        expect(box).to_contain_text("Drawn for 4000")
