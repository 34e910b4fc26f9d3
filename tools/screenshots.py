"""Run a notebook in JupyterLab, and save a picture of each screenful.

Run: python -m tools.screenshots day1 OUT [--starter] [--dark] [--zh]
"""

import sys
import tempfile
from pathlib import Path

from ctxlab.core.course import find_unit
from ctxlab.workspace.lab.launch import lay_out
from ctxlab.workspace.updating.folder import prepare
from tests.browser import LAPTOP, browser_page, run_all, start


def screenshots(page, out):
    """One picture for each screenful."""
    out.mkdir(parents=True, exist_ok=True)
    pane = page.locator(".jp-WindowedPanel-outer").first
    top, number = 0, 0
    # JupyterLab adds an empty screen after the last cell.
    while top < pane.evaluate("pane => pane.scrollHeight - pane.clientHeight + 100"):
        pane.evaluate("(pane, top) => pane.scrollTo(0, top)", top)
        page.wait_for_timeout(300)
        pane.screenshot(path=out / f"{number:02}.png")
        top, number = top + pane.evaluate("pane => pane.clientHeight") - 60, number + 1
    return number


def main():
    unit, out = find_unit(sys.argv[1]), Path(sys.argv[2])
    language = "zh" if "--zh" in sys.argv else "en"
    with tempfile.TemporaryDirectory() as name, browser_page(LAPTOP | {"height": 1680}) as page:
        prepare(folder := Path(name), "--starter" not in sys.argv, language)
        lay_out(folder, unit)
        with start(folder, dark="--dark" in sys.argv) as link:
            page.goto(link)
            run_all(page)
            page.evaluate("document.querySelectorAll('.ctxlab-answer').forEach(d => d.open = true)")
            print(screenshots(page, out), "screenshots in", out)


if __name__ == "__main__":
    main()
