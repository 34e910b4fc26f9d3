"""MkDocs hooks that add the lessons, with their real outputs, to the manual.

Run: python -m mkdocs build

The build fails if a link is broken, or if a page gives an answer away, sends the reader to the
README or loads from another site.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.utils import get_relative_url

from ctxgrade.bundles.handout import student_files
from ctxlab.core.course import CONTENT, COURSE, Unit, find_unit, units
from ctxlab.core.language import GUIDE, Language, translated
from ctxlab.figures.outputs import html_of
from ctxlab.figures.pages import chart_script
from ctxlab.workspace.common.cells import is_answer
from tests.notebooks import run_notebook
from tools.site_answers import DESIGNS, cells_that_use, choices, leak, quotations

_LOADED_FROM_ELSEWHERE = re.compile(r"""(?:\bsrc=|<link [^>]*href=|url\()["']?(?:https?:)?//\S+""")
_README = re.compile(r"\bthe\s+README\b")
_WITHHELD = "*This output would give the model answer away. In the notebook, it shows yours.*"
_REFERENCE_DESIGN = re.compile(r"(?ms)^## The reference\n.*?(?=^## |\Z)")
_REFERENCE_WITHHELD = (
    "## The reference\n\nIt is the capstone's model answer, so this site does not describe it.\n\n"
)
_SCRIPT = "plotly.js"
_FOLDERS: dict[Language, str] = {"en": "lessons", "zh": "zh"}
_DOWNLOAD = "## 开始\n\n[下载 ctxlab.zip](../ctxlab.zip){ .md-button download }，并解压。\n"
_ELECTIVE_LINK = re.compile(rf"\]\((({'|'.join(u.stem for u in units() if u.is_elective)})\.md)")


@cache
def executed(unit: Unit, language: Language) -> Any:
    """With the model answers, on the mock, and without the builder's own log."""
    with TemporaryDirectory() as parent:
        env = {"MOCK": "1", "CTXLAB_STATE": parent}
        return run_notebook(unit, Path(parent, "work"), solutions=True, env=env, language=language)


def output_html(output: Any) -> str:
    data = output.get("data", {})
    if "application/vnd.jupyter.widget-view+json" in data:
        return ""  # Its still figure is the next output.
    if "text/markdown" in data:
        return str(data["text/markdown"])
    html = html_of(data or {"text/plain": output.text})
    # The theme restyles every table that has no class.
    html = html.replace("<table>", '<table class="plain">')
    return f'<div class="output jp-OutputArea-child" data-search-exclude>{html}</div>'


def outputs_html(cell: Any) -> str:
    """As in JupyterLab, whose class names the outputs' own styles use."""
    if any("text/markdown" in output.get("data", {}) for output in cell.outputs):
        return "\n\n".join(map(output_html, cell.outputs))
    return f'<div class="outputs">{"".join(map(output_html, cell.outputs))}</div>'


def cell_markdown(cell: Any, is_withheld: bool) -> str:
    if is_answer(cell):
        return ""
    if cell.cell_type == "markdown":
        text = re.sub(r"\[([^]]+)\]\(\w+\.py\)", r"`\1`", cell.source)
        # All the lessons' pages are in one folder.
        text = re.sub(r"\]\((?:\.\./|electives/)?(\w+)\.(?:ipynb|md)\)", r"](\1.md)", text)
        return text.replace("<details>", "<details markdown>")
    is_hidden = cell.metadata.get("jupyter", {}).get("source_hidden")
    shown = [] if is_hidden or cell.source.startswith("diagram(") else [cell.source]
    outputs = _WITHHELD if is_withheld and cell.outputs else outputs_html(cell)
    return "\n\n".join([*(f"````python\n{s}\n````" for s in shown), outputs])


def lesson_markdown(unit: Unit, cells: list[Any]) -> str:
    sources = [cell.source if cell.cell_type == "code" else "" for cell in cells]
    design = DESIGNS.get(unit.name)
    withheld = cells_that_use(design, sources) if design else [False] * len(cells)
    return "\n\n".join(map(cell_markdown, cells, withheld))


def handout_zip() -> bytes:
    """What `ctxgrade handout` writes, in a folder called ctxlab."""
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in student_files().items():
            archive.writestr(f"ctxlab/{name}", content)
    return packed.getvalue()


def on_files(files: Files, config: Any) -> Files:
    lessons = [(u, code) for u in units() for code in _FOLDERS if code == "en" or not u.is_elective]
    with ThreadPoolExecutor(2) as pool:
        notebooks = list(pool.map(lambda lesson: executed(*lesson), lessons))
    glossary = (COURSE / "glossary.md").read_text("utf-8")
    pages: dict[str, str | bytes] = {
        "ctxlab.zip": handout_zip(),
        "CHANGELOG.md": (CONTENT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "]("),
        _SCRIPT: chart_script(),
        "lessons/glossary.md": glossary,
        "zh/glossary.md": translated(glossary, "zh"),
        "zh/index.md": GUIDE.read_text("utf-8").replace("## 开始\n", _DOWNLOAD),
    }
    for (unit, language), notebook in zip(lessons, notebooks, strict=True):
        pages[f"{_FOLDERS[language]}/{unit.stem}.md"] = lesson_markdown(unit, notebook.cells)
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))
    [worker] = (file for file in files if re.search(r"workers/search\..*\.js$", file.src_uri))
    ranking = Path(__file__).with_name("site_search.js").read_text("utf-8")
    worker.content_string = ranking + worker.content_string
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.url.startswith("zh/"):
        return _ELECTIVE_LINK.sub(r"](../lessons/\1", markdown)
    cells = executed(find_unit("day5"), "en").cells
    week = next(cell for cell in cells if cell.source.endswith("agent_so_far(5)"))
    markdown = markdown.replace("<!-- the week's chart -->", outputs_html(week))
    markdown = _REFERENCE_DESIGN.sub(_REFERENCE_WITHHELD, markdown)
    return markdown.replace("](../CHANGELOG.md", "](CHANGELOG.md")


def on_page_content(html: str, page: Any, **_: Any) -> str:
    script = f'<script src="{get_relative_url(_SCRIPT, page.url)}"></script>'
    return html + script if 'class="ctxlab-plot"' in html else html


def on_page_context(context: Any, page: Any, config: Any, nav: Any) -> Any:
    """The switch leads to the same lesson, or else to the other language's first page."""
    name, urls = Path(page.url).name, {other.url for other in nav.pages}
    english = next((u for u in (f"lessons/{name}", name) if u in urls), "index.html")
    chinese = f"zh/{name}" if f"zh/{name}" in urls else "zh/index.html"
    config.extra["alternate"] = [
        {"name": "English", "lang": "en", "link": english},
        {"name": "中文", "lang": "zh", "link": chinese},
    ]
    config.theme["language"] = "zh" if page.url == chinese else "en"
    return context


def on_post_build(config: Any) -> None:
    quoted, chosen, faults = quotations(), choices(), []
    for page in sorted(Path(config.site_dir).rglob("*.html")):
        html = page.read_text("utf-8")
        if shown := leak(html, quoted, chosen):
            faults.append(f"{page.name} shows {shown}")
        if _README.search(html):
            faults.append(f"{page.name} speaks of the README, which the site does not have.")
        if loaded := _LOADED_FROM_ELSEWHERE.search(html):
            faults.append(f"{page.name} loads from another site: {loaded[0]}")
    if faults:
        raise PluginError("\n".join(faults))
