"""A working folder in Chinese."""

import json
import re
from xml.etree import ElementTree

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.core.course import units
from ctxlab.core.language import in_english, translated
from ctxlab.figures import diagram
from ctxlab.workspace.common.cells import is_answer, read_cells, source_of
from ctxlab.workspace.updating.folder import prepare
from tests.grader.support import MODULE, NOTEBOOK, command, edit_notebook, new_cell
from tests.notebooks import lesson_cells

CORE = [unit for unit in units() if not unit.is_elective]


def is_chinese(text):
    return len(re.findall("[一-鿿]", text)) > len(text) / 10


def cells_of(path):
    return read_cells(path.read_bytes(), path.name)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {language: tmp_path_factory.mktemp(language) for language in ("en", "zh")}
    for language, folder in made.items():
        prepare(folder, language=language)
    return made


@pytest.mark.parametrize("unit", units(), ids=lambda unit: unit.name)
def test_only_the_prose_of_the_core_differs_and_it_leads_back_to_the_english(unit, folders):
    english, chinese = (cells_of(folder / unit.notebook.name) for folder in folders.values())
    nbformat.validate(nbformat.read(folders["zh"] / unit.notebook.name, as_version=4))
    assert is_chinese(source_of(chinese[0])) != unit.is_elective
    for theirs, ours in zip(chinese, english, strict=True):
        assert theirs | {"source": in_english(source_of(theirs)).splitlines(True)} == ours
        fenced = [re.findall(r"(?s)~~~.*?~~~", source_of(cell)) for cell in (theirs, ours)]
        assert fenced[0] == fenced[1]
        if ours["cell_type"] == "code" or is_answer(ours):
            assert theirs == ours


def test_diagrams_and_hints_follow_the_folder(folders, monkeypatch):
    code = "\n".join(cell for unit in CORE for cell in lesson_cells(unit))
    for language, folder in folders.items():
        monkeypatch.chdir(folder)
        for name in re.findall(r'diagram\("(.+)"\)', code):
            svg = ElementTree.fromstring(re.search("(?s)<svg.*</svg>", diagram(name).html)[0])
            assert is_chinese(svg.get("aria-label")) == (language == "zh")
        hint = command("ctxlab", "hint", "1.1", cwd=folder).stdout
        assert is_chinese(hint) == (language == "zh")


def test_a_line_whose_english_has_changed_is_shown_in_english():
    lesson = "## Quiz\n\n## Quiz time\n\n- Written questions"
    assert translated(lesson, "zh") == "## 小测验\n\n## Quiz time\n\n- 简答题"


@given(st.text())
def test_a_student_s_own_text_passes_through(text):
    assert in_english(f"我的 {text}").startswith(f"我的 {text}".split("\n")[0])
    assert in_english(f"{text}\n## 小测验").endswith("\n## Quiz")


def test_the_folder_remembers_its_language_and_a_change_keeps_all_work(tmp_path):
    def start(*options):
        command("ctxlab", "start", "--no-launch", *options, cwd=tmp_path)
        return [source_of(cell) for cell in cells_of(work / NOTEBOOK)]

    def write(_, cells):
        next(filter(is_answer, cells))["source"] = "先截断工具结果。"
        cells[2]["source"] = source_of(cells[2]) + "\n\n我的旁注"
        cells[3]["source"] = "first_request = 'my change'"
        cells.insert(5, new_cell("code", "print('我的单元格')"))

    work = tmp_path / "work"
    fresh = start("--language", "zh")
    edit_notebook(work / NOTEBOOK, write)
    (work / MODULE).write_text(code := (work / MODULE).read_text("utf-8") + "# 我的代码\n", "utf-8")
    assert is_chinese(start()[0])
    assert is_chinese(command("ctxlab", "hint", "1.1", cwd=tmp_path).stdout)
    for language in ("en", "zh"):
        cells = start("--language", language)
        assert is_chinese(cells[0]) == (language == "zh")
        assert len(cells) == len(fresh) + 2, "One cell of their own, and one kept copy."
        for words in ("先截断工具结果。", "我的旁注", "my change", "我的单元格"):
            assert sum(words in cell for cell in cells) == 1
        assert (work / MODULE).read_text("utf-8") == code
    assert json.loads((work / ".ctxlab" / "record.json").read_bytes())["format"] == 2


def test_an_unknown_language_is_refused_with_the_choices(tmp_path):
    assert "'zh'" in command("ctxlab", "start", "--language", "cn", cwd=tmp_path, code=2).stderr
    assert list(tmp_path.iterdir()) == []
