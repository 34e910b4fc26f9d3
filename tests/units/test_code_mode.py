import ast
import json
import os
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.core.course import SOLUTIONS
from ctxlab.errors import UserError
from ctxlab.kits.code_mode import folder as folders
from ctxlab.kits.code_mode.direct import call_by_call, spend_of
from ctxlab.kits.code_mode.office import QUESTION, SMALL_QUESTION, TOOLS, Office
from ctxlab.kits.code_mode.programmer import programmer
from ctxlab.kits.code_mode.prompt import instructions
from ctxlab.kits.code_mode.schemas import validator
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.seam.loader import load
from tests.support import public_data

mode = load(SOLUTIONS / "code_mode.py")


def solved(office, question):
    api, functions = MockAPI(programmer), mode.bridge(TOOLS, office.send, office.token)
    system = instructions(map(mode.stub, TOOLS))
    answer = mode.solve(
        api.client(), MODEL, system, question, lambda code: mode.run_code(code, functions)
    )
    assert office.token not in str(api.log)
    return answer, spend_of(api)


def test_the_four_parts_work_together_through_the_real_sdk():
    small, large = Office("whole", 20), Office("whole", 2000)
    (few, at_20), (many, at_2000) = solved(small, QUESTION), solved(large, QUESTION)
    assert (few.splitlines(), many.splitlines()) == (small.answer, large.answer)
    assert at_20.tokens <= 0.15 * call_by_call(small).tokens
    assert at_2000.largest <= 1.05 * at_20.largest
    assert solved(small, SMALL_QUESTION)[1].dollars > call_by_call(small, SMALL_QUESTION).dollars


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("while True: pass", "time limit"),
        ("while True:\n  try:\n    while True: pass\n  except BaseException: pass", "time limit"),
        ("import time\nwhile True: time.sleep(9)", "time limit"),
        ("while True: print('x' * 100)", "limit exceeded"),
        ("while True: ping()", "suspension limit"),
        ("'x' * 10**11", "memory limit"),
        ("10**10**9", "memory limit"),
        ("rows = []\nwhile True: rows.append('x' * 10**7)", "limit exceeded"),
        ("def f(): f()\nf()", "RecursionError"),
    ],
)
def test_a_runaway_program_ends_with_a_clear_error(code, says):
    limits = mode.LIMITS | {"seconds": 0.2 if "time" in says or "print" in code else 5, "calls": 50}
    outcome = mode.run_code(code, {"ping": lambda: None}, limits)
    assert outcome["failed"] and says in outcome["output"]
    assert len(outcome["output"]) < 2 * limits["characters"] + 200


def test_a_program_reaches_no_file_server_or_credential(tmp_path, monkeypatch):
    office, private = Office(), tmp_path / "private.txt"
    private.write_text("made-up-" + "secret")
    monkeypatch.setenv("MADE_UP_KEY", "made-up-" + "secret")
    functions = mode.bridge(TOOLS, office.send, office.token)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        for code in [
            f"print(open({str(private)!r}).read())",
            f"from pathlib import Path\nprint(Path({str(private)!r}).read_text())",
            f"from pathlib import Path\nPath({str(tmp_path / 'new')!r}).write_text('x')",
            f"import os\nprint(os.listdir({str(tmp_path)!r}))",
            "import os\nprint(os.getenv('MADE_UP_KEY'))",
            f"import socket\nsocket.create_connection({address!r})",
            f"from urllib.request import urlopen\nurlopen('http://127.0.0.1:{address[1]}')",
            "print(get_budget.__closure__)",
            "print(get_budget.__globals__)",
            "get_budget(level='L1', token='mine')",
            "get_expenses(person_id='E0', quarter='2026-Q3')",
        ]:
            outcome = mode.run_code(code, functions)
            assert outcome["failed"], code
            assert office.token not in outcome["output"]
            assert "made-up-secret" not in outcome["output"]
        assert "not part of it" in validator({"$ref": f"http://127.0.0.1:{address[1]}/a.json"})({})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert os.listdir(tmp_path) == ["private.txt"]  # noqa: PTH208


def test_the_folder_offers_only_its_own_visible_text(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    (root / "sales.csv").write_bytes("\ufeff茶,2\r\n".encode())
    for name in ("../outside.txt", ".env", ".git/notes.txt", "keys.json"):
        (root / name).write_text("private")
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    (root / "up").symlink_to(tmp_path)
    tools = mode.bridge(folders.FOLDER_TOOLS, folders.Folder(root).send, "unused")
    assert [file["path"] for file in tools["list_files"]()] == ["sales.csv"]
    assert tools["read_file"](path="sales.csv") == "茶,2\n"
    outside = str(tmp_path / "outside.txt")
    for path in ("../outside.txt", outside, "link.txt", "up/outside.txt", ".env", "keys.json"):
        with pytest.raises(RuntimeError, match="not a path from list_files"):
            tools["read_file"](path=path)
    with pytest.raises(UserError, match="no folder"):
        folders.Folder(tmp_path / "absent")
    monkeypatch.setattr(folders, "MAX_FILES", 0)
    with pytest.raises(UserError, match="Choose a part"):
        folders.Folder(root)


@given(st.text(st.sampled_from("ab\"'\\ {}茶#"), max_size=20))
def test_any_description_survives_in_a_stub(words):
    tool = {"name": "f", "description": f"<{words}", "input_schema": {"type": "object"}}
    assert ast.get_docstring(ast.parse(mode.stub(tool)).body[0], clean=False) == f"<{words}"


def test_a_name_that_python_cannot_use_is_refused():
    with pytest.raises(ValueError, match="'from'"):
        mode.stub({"name": "mail", "input_schema": {"properties": {"from": {}}}})


def test_a_real_server_s_tools_become_stubs_and_functions():
    found = json.loads(public_data("tools/github-mcp.json").read_bytes())
    tools = [tool | {"input_schema": tool["inputSchema"]} for tool in found]
    for tool in tools:
        parameters = ast.parse(mode.stub(tool)).body[0].args.kwonlyargs
        assert [p.arg for p in parameters] == list(tool["input_schema"].get("properties", {}))
    assert len(mode.bridge(tools, print, "unused")) == len(tools)
