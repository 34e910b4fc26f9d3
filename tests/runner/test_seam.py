from pathlib import Path
from textwrap import dedent

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.errors import Broken, Missing, Stopped, StudentError
from ctxlab.messages import text, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.seam.session import Lab, Session
from ctxlab.seam.wire import TAG


def lab_of(folder, source, **options):
    (folder / "mine.py").write_text(dedent(source), encoding="utf-8")
    return Lab(Session(folder / "mine.py", folder, **options))


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return lab_of(tmp_path_factory.mktemp("echo"), "def echo(value): return value").echo


LEAVES = st.none() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
DATA = st.recursive(
    LEAVES | st.sets(st.integers()) | st.just(Path("a b/茶")) | st.just("\ud83d"),
    lambda inner: st.lists(inner) | st.dictionaries(st.text().filter(TAG.__ne__), inner),
    max_leaves=12,
)


@given(DATA)
def test_data_comes_back_as_it_went(echo, value):
    assert echo(value) == value


def test_objects_stay_with_the_student_and_callbacks_with_the_checker(tmp_path):
    lab = lab_of(
        tmp_path,
        """
        from concurrent.futures import ThreadPoolExecutor
        from dataclasses import dataclass

        @dataclass
        class Tally:
            weigh: object
            total: int = 0

            def add(self, *words):
                self.total += sum(ThreadPoolExecutor(4).map(self.weigh, words))
                return Report(self.total)

        @dataclass
        class Report:
            total: int

        def twice(run): return run(lambda n: n * 2)
        """,
    )
    tally = lab.Tally(len)
    tally.add("tea", "pot")
    assert tally.add(*["cup"] * 50) == {"total": 156}
    assert tally.total == 156
    assert lab.twice(lambda double: double(21)) == 42


def test_the_thin_client_crosses_like_the_sdk_s_and_hides_the_mock(tmp_path):
    lab = lab_of(
        tmp_path,
        """
        def ask(client, words):
            messages = [{"role": "user", "content": words}]
            try:
                reply = client.messages.create(
                    model="claude-sonnet-4-6", max_tokens=9, messages=messages
                )
            except Exception as error:
                return error.status_code
            return reply.content[0].text, reply.usage.input_tokens

        def peek(client): return client.endpoints[0].__self__
        def read(block): return type(block).__name__, block
        """,
    )
    api = MockAPI(lambda request: "Hello")
    for client in (api.thin_client(), api.client()):
        assert lab.ask(client, "Hi") == ["Hello", 8]
        assert lab.ask(client, "") == 400
    reply = api.client().messages.create(model=MODEL, max_tokens=9, messages=[user("Hi")])
    assert lab.read(reply.content[0]) == ["TextBlock", text("Hello")]
    with pytest.raises(StudentError, match="AttributeError"):
        lab.peek(api.thin_client())
    with pytest.raises(TypeError, match="cannot be passed"):
        lab.peek(api)


def test_the_students_exception_keeps_its_kind_through_a_callback(tmp_path):
    lab = lab_of(
        tmp_path,
        """
        def inner(): raise ValueError("bad summary")
        def outer(work):
            try:
                work()
            except ValueError as error:
                return str(error)
        """,
    )
    assert lab.outer(lambda: lab.inner()) == "bad summary"


def test_an_object_equal_to_everything_equals_nothing(tmp_path):
    lab = lab_of(
        tmp_path,
        """
        class Anything:
            def __eq__(self, other): return True
        class AnyNumber(int):
            def __eq__(self, other): return True
        def both(): return Anything(), AnyNumber(1)
        """,
    )
    assert [value == 3005 for value in lab.both()] == [False, False]


def test_an_edit_takes_effect_at_once(tmp_path):
    lab = lab_of(tmp_path, "def answer(): return 1")
    assert lab.answer() == 1
    (tmp_path / "mine.py").write_text("def answer(): return 22")
    assert lab.answer() == 22


def test_a_line_that_fails_only_on_a_later_load_costs_only_itself(tmp_path):
    source = """
        import os
        if os.path.exists("used"): os._exit(0)
        def use(): open("used", "w").close()
        def answer(): return 1
    """
    lab = lab_of(tmp_path, source)
    lab.use()
    lab._session.close()
    assert lab.answer() == 1
    assert "line 3" in next(iter(lab._session.faults))


def test_student_code_has_no_api_key(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    assert "ANTHROPIC_API_KEY" not in lab_of(tmp_path, "import os\nnames = list(os.environ)").names


@pytest.mark.parametrize(
    "body",
    ["while True: pass", "time.sleep(999)", "while True: ping()", "while True: print('x' * 99)"],
)
def test_endless_code_is_stopped_and_the_next_call_works(tmp_path, body):
    source = f"import os, time\ndef spin(ping):\n    {body}\ndef pid(): return os.getpid()"
    lab = lab_of(tmp_path, source, time_limit=0.5)
    first = lab.pid()
    with pytest.raises(Stopped, match="loop that never ends"):
        lab.spin(lambda: None)
    assert lab.pid() != first
    assert not psutil.pid_exists(first)


@pytest.mark.parametrize(
    "broken",
    [
        "def broken(:\n    pass",
        "def broken():\n    return (1,\n",
        "def broken():\nreturn 1",
        "def broken():\n    x = 1\n      return x",
        'def broken():\n    """Never closed.\n    return 1',
        'def broken():\n    prompt = """\nKeep ids.\nDrop chat.\n"""\n    return prompt +',
        "@print\ndef broken()\n    pass",
        "class broken:\n    def method(self)\n        pass",
        "broken = 1 / 0",
        "import broken",
        "exit()",
        "import os\nos._exit(0)",
        "while True: pass",
        "broken = input()",
    ],
)
def test_a_broken_statement_costs_only_itself(tmp_path, broken):
    before = 'import math\n\ndef before():\n    """Fine."""\n    return math.pi > 3\n\n'
    after = '\n\nLIMIT = 5\n\ndef after():\n    """Fine."""\n    return LIMIT\n'
    lab = lab_of(tmp_path, before + broken + after, time_limit=0.5)
    assert (lab.before(), lab.after()) == (True, 5)
    assert all(fault.startswith("mine.py, line ") for fault in lab._session.faults)
    assert len(lab._session.faults) == 1
    if broken.startswith(("def", "class", "@", "broken")):
        with pytest.raises((Missing, Broken), match=r"mine\.py, line"):
            lab.broken().method()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_module_saved_on_windows_loads(tmp_path, encoding):
    (tmp_path / "mine.py").write_text("def tea():\n    return '茶'\n", encoding, newline="\r\n")
    assert Lab(Session(tmp_path / "mine.py", tmp_path)).tea() == "茶"


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    (tmp_path / "mine.py").write_text("def tea():\n    return '茶'\n", encoding)
    with pytest.raises(Missing, match="UTF-8"):
        Lab(Session(tmp_path / "mine.py", tmp_path)).tea()
