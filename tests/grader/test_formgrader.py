from urllib.parse import urljoin

import pytest

from tests.browser import browser_page, server
from tests.grader.support import (
    MODEL_ANSWER,
    MODULE,
    NOTEBOOK,
    PIXEL,
    REFERENCE,
    command,
    edit_source,
    environment,
    exported,
    extend,
    grades,
    needs_confinement,
    notebook,
    question_of,
    run,
    sql,
    write,
    zipped,
)

MARKUP = "**Results** run away.\n\n<script>window.ran = true</script>\n\n<img onerror=ran=1 src=x>"
MARKUP += "\n\n| a | b |\n|---|---|\n| 1 | 2 |"


@pytest.mark.slow
@needs_confinement
def test_a_mark_given_in_formgrader_reaches_the_export(new_class, tmp_path):
    root = new_class()
    module = REFERENCE.replace("math.ceil(", "int(") + "\n\n# </pre><script>ran = 1</script>"
    scheme = "=== BEGIN MARK SCHEME ===\nLook for latency.\n=== END MARK SCHEME ==="
    edit_source(
        root, lambda named, cells: extend(question_of("three-agents", named, cells), scheme)
    )

    def paste_image(named, _):
        named["three-agents"]["source"] = "![pasted](attachment:a.png)"
        named["three-agents"]["attachments"] = {"a.png": {"image/png": PIXEL}}
        named["prompt-or-context"]["source"] = ""

    work = zipped({MODULE: module, NOTEBOOK: notebook(MARKUP, paste_image), "a.pdf": ""})
    run(root, write(tmp_path / "canvas", {"ada_12_345_day1_submission.zip": work}))
    before = grades(root)
    [(submission,)] = sql(root, "select id from submitted_notebook")

    lab = ["ctxlab.workspace.lab.server", "--allow-root"]
    with browser_page() as page, server(lab, root, env=environment()) as link:
        page.goto(link, wait_until="commit")
        page.goto(urljoin(link, "formgrader/manage_submissions/day1"))
        assert page.inner_text("td.student-name").strip(", ") == "ada"
        with page.expect_response("**/autograde") as response:
            page.locator("td.autograde a").click()
        assert response.value.json()["success"]
        assert grades(root) == before

        with page.expect_response("**/api/grades*"):
            page.goto(urljoin(link, f"formgrader/submissions/{submission}/"), wait_until="commit")
        page.wait_for_function("() => document.getElementById('check-1-1').placeholder")
        shown = page.inner_text("body")
        assert MODEL_ANSWER in shown and "<script>window.ran" in shown and "round up" in shown
        assert page.evaluate("() => window.ran") is None
        assert "Look for latency" in shown
        assert page.get_by_alt_text("pasted").evaluate("image => image.naturalWidth") == 1
        cell = page.get_by_role("cell", name="2", exact=True).first
        assert cell.evaluate("cell => getComputedStyle(cell).borderLeftWidth") == "1px"
        with page.expect_response("**/api/grade/*"):
            page.fill("#large-window", "1.5")
            page.locator("#large-window").blur()
        assert exported(root)[0] == {"ada_12": ""}
        in_doubt = page.locator(".nbgrader_cell", has=page.locator("#prompt-or-context"))
        with page.expect_response("**/api/grade/*"):
            in_doubt.get_by_role("button", name="No credit").click()

    command("ctxgrade", "export", root, "day1")
    lines = (root / "grades.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[1] == "day1,ada_12,17,1.5,0,18.5,26,1"
