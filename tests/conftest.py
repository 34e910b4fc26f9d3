import os
import shutil
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from ctxgrade.classroom.folder import Classroom, create
from ctxgrade.isolation.sandbox import Sandbox, obstacle
from ctxgrade.nbgrader.course import Course
from ctxlab.core.course import STARTER
from ctxlab.seam.process import LocalProcess
from ctxlab.workspace.common.definitions import imported_modules
from tests.grader.support import MODULE, NOTEBOOK, REFERENCE, environment, hand_in, notebook, run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# No test may reach a real account, whatever the developer's shell holds.
for name in list(os.environ):
    if name.startswith("ANTHROPIC_") or name in ("MOCK", "CTXLAB_MODEL", "CTXLAB_CAP"):
        del os.environ[name]
os.environ["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:1"
# The tests start hundreds of interpreters, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    """No test sees the log that the developer, or another test, has chosen."""
    state = str(tmp_path_factory.mktemp("state"))
    monkeypatch.setenv("CTXLAB_STATE", state)
    monkeypatch.setenv("CTXLAB_CACHE", state)


@pytest.fixture(scope="session")
def new_class(tmp_path_factory):
    """Makes copies of one class in which day 1 has been generated."""
    first = tmp_path_factory.mktemp("first") / "class"
    create(first)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", environment()["PATH"])
        Course(Classroom(first)).master("day1")
    return lambda: shutil.copytree(first, tmp_path_factory.mktemp("copy") / "a class")


@pytest.fixture(scope="session")
def first_graded_class(new_class):
    root = new_class()
    hand_in(root, "ada", {MODULE: REFERENCE, NOTEBOOK: notebook()})
    run(root)
    return root


@pytest.fixture
def graded_class(first_graded_class, tmp_path):
    """A class in which `ada` has full marks for day 1's exercises, and answers that wait."""
    return shutil.copytree(first_graded_class, tmp_path / "a class")


@pytest.fixture(scope="session")
def launch():
    """The grader's workers where it can have them, as they start ten times as fast."""
    if obstacle():
        yield LocalProcess
        return
    starters = (path.read_text("utf-8") for path in STARTER.glob("*.py"))
    with closing(Sandbox({name for text in starters for name in imported_modules(text)})) as box:
        yield box
