"""Validate, restarts and the next lesson, in what `ctxlab start` opens."""

import socket
import time

import pytest
from playwright.sync_api import expect

from ctxlab.workspace.lab.launch import last_unit
from tests.browser import LAPTOP, PATIENCE_MS, browser_page, start, wait_for_kernel, wait_until
from tests.wrong import Wrong

pytestmark = pytest.mark.slow

ON_SHOW = """[...document.querySelectorAll(".lm-DockPanel-tabBar .lm-mod-current")]
    .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
    .map(tab => tab.textContent)"""


def wait_for_panes(page, *names):
    """From left to right."""
    wait_until(page, f"names => {ON_SHOW}.join() == names.join()", list(names))


def wait_until_remembered(page, folder, unit):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while last_unit(folder).name != unit:
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)


def tab(page, name):
    return page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text=name)


def open_file(page, name):
    if not page.locator(".jp-DirListing").is_visible():
        page.locator('.jp-SideBar [data-id="filebrowser"]').click()
    page.locator(".jp-DirListing-item", has_text=name).click()
    page.keyboard.press("Enter")


def validate(page):
    page.get_by_role("button", name="Validate").click()
    dialog = page.locator(".jp-Dialog", has_text="Validation Results")
    said = dialog.inner_text(timeout=5 * PATIENCE_MS)
    dialog.get_by_role("button").last.click()
    return said


def test_validate_succeeds_only_when_the_checks_pass(tmp_path):
    with browser_page() as page, start(tmp_path) as link:
        page.goto(link)
        wait_for_kernel(page)
        said = validate(page)
        assert "Success" not in said and "1.0 The agent loop: not written yet" in said

        # Full marks, with an optional exercise left undone.
        Wrong("1.6", "", "", append="def judge_estimator(samples): pass").write(tmp_path)
        assert "Success!" in validate(page)


def test_a_restart_beside_the_old_tab_and_the_next_lessons(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # As on a student's machine: the same address each time, and the same cookie.
    home = tmp_path / ".jupyter"
    home.mkdir()
    (home / "jupyter_server_config.py").write_text(
        f"c.ServerApp.port = {port}\nc.LabApp.open_browser = False"
    )
    same = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(home))

    with browser_page() as first:
        window = first.context.browser.new_context(viewport=LAPTOP)
        window.set_default_timeout(PATIENCE_MS)
        old, new = window.new_page(), window.new_page()
        with start(tmp_path, env=same) as link:
            old.goto(link)
            wait_for_panes(old, "day1_measure.ipynb", "day1_measure.py")
            wait_for_kernel(old)

        with start(tmp_path, env=same) as link:
            new.goto(link)
            wait_for_panes(new, "day1_measure.ipynb", "day1_measure.py")
            new.locator(".jp-WindowedPanel-outer").evaluate("n => n.scrollTo(0, n.scrollHeight)")
            new.get_by_role("link", name="day 2", exact=True).click()
            wait_for_panes(new, "day2_prompt.ipynb", "day2_prompt.py")
            wait_until_remembered(new, tmp_path, "day2")

            # The old tab has found the new server, and work there counts too.
            was_down = old.locator(".jp-Dialog", has_text="Server Connection Error")
            old.add_locator_handler(was_down, lambda box: box.get_by_role("button").last.click())
            open_file(old, "day4_history.ipynb")
            wait_for_panes(old, "day4_history.ipynb", "day4_history.py")
            wait_until_remembered(old, tmp_path, "day4")

        with start(tmp_path, env=same) as link:
            page = window.new_page()
            page.goto(link)
            wait_for_panes(page, "day4_history.ipynb", "day4_history.py")

            tab(page, "day4_history.py").click()
            open_file(page, "day5_cost.ipynb")
            wait_for_panes(page, "day5_cost.ipynb", "day5_cost.py")
            open_file(page, "agent.py")
            wait_for_panes(page, "day5_cost.ipynb", "agent.py")
            tab(page, "day5_cost.ipynb").click()
            expect(tab(page, "day5_cost.ipynb")).to_contain_class("jp-mod-current")
            wait_until_remembered(page, tmp_path, "day5")
            wait_for_panes(page, "day5_cost.ipynb", "agent.py")
            tab(page, "day4_history.ipynb").click()
            wait_for_panes(page, "day4_history.ipynb", "day4_history.py")

            for name in ("agent.py", "day5_cost.py", "day4_history.py"):
                tab(page, name).locator(".lm-TabBar-tabCloseIcon").click()
            open_file(page, "day3_tools.ipynb")
            wait_for_panes(page, "day3_tools.ipynb", "day3_tools.py")
