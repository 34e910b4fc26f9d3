"""The students' copy of the course, made from an allow-list."""

import json
import tomllib
from pathlib import Path

import ctxlab
from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.private import without_hidden_tests, without_mark_scheme
from ctxgrade.starters import strip_solutions
from ctxlab.core.course import CONTENT, COURSE, STARTER, units
from ctxlab.core.language import CATALOGUE, GUIDE
from ctxlab.errors import UserError
from ctxlab.workspace.common.cells import PLACEHOLDER, is_answer, source_of, without_outputs
from ctxlab.workspace.common.files import folder_entries, write_whole


def package_files(package: Path, under: str) -> dict[str, bytes]:
    return {f"{under}/{entry.path}": entry.read() for entry in folder_entries(package)}


def student_files() -> dict[str, bytes]:
    """Everything that a student gets, by its path."""
    files = package_files(Path(ctxlab.__file__).parent, "labs/ctxlab")
    for name in ("LICENSE", "environment.yml"):
        files[name] = (CONTENT / name).read_bytes()
    files["README.md"] = Path(__file__).with_name("handout_readme.md").read_bytes()
    files["pyproject.toml"] = _pyproject().encode()
    files |= {f"course/{path.name}": path.read_bytes() for path in COURSE.glob("*.md")}
    files |= {f"course/zh/{path.name}": path.read_bytes() for path in (CATALOGUE, GUIDE)}
    for path in STARTER.glob("*.py"):
        files[f"starter/{path.name}"] = strip_solutions(path.read_text(encoding="utf-8")).encode()
    for unit in units():
        files[unit.notebook.relative_to(CONTENT).as_posix()] = _released(unit.notebook)
    return files


def _released(path: Path) -> bytes:
    """Whatever an instructor has added to the course's own copy stays behind."""
    notebook = json.loads(path.read_bytes())
    for place, cell in enumerate(notebook["cells"]):
        is_written = is_answer(cell) and cell["cell_type"] == "markdown"
        source = PLACEHOLDER if is_written else without_hidden_tests(source_of(cell))
        if "BEGIN SOLUTION" in source:
            source = strip_solutions(source)
        notebook["cells"][place] = without_outputs(without_mark_scheme(cell | {"source": source}))
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def _pyproject() -> str:
    real = tomllib.loads((CONTENT / "pyproject.toml").read_text(encoding="utf-8"))
    kept = ("name", "version", "description", "readme", "license", "requires-python")
    extras = real["project"]["optional-dependencies"]
    wheel = "tool.hatch.build.targets.wheel"
    tables = {
        "build-system": real["build-system"],
        "project": {key: real["project"][key] for key in (*kept, "dependencies")},
        "project.optional-dependencies": {k: extras[k] for k in ("model", "vector")},
        "project.scripts": {"ctxlab": real["project"]["scripts"]["ctxlab"]},
        wheel: {"packages": ["labs/ctxlab"]},
        f"{wheel}.force-include": {
            name: f"ctxlab_content/{name}" for name in ("course", "starter")
        },
    }
    # Strings and lists of them are written alike in JSON and TOML.
    return "\n".join(
        f"[{name}]\n" + "".join(f"{k} = {json.dumps(v, indent=4)}\n" for k, v in table.items())
        for name, table in tables.items()
    )


def _class_versions(classroom: Classroom) -> dict[str, bytes]:
    """A frozen assignment's own would not run with this package, so it gets the course's."""
    from ctxgrade.nbgrader.course import Course

    course, files = Course(classroom), {}
    assignments = [name for name in course.notebooks() if not course.frozen_master(name)]
    for unit in (unit for unit in units() if unit.name in assignments):
        master = course.master(unit.name)
        release = course.folder("release", ".", unit.name)
        if not release.is_dir():
            course.generate(unit.name)
        place = unit.notebook.relative_to(CONTENT).as_posix()
        files[place] = (release / unit.notebook.name).read_bytes()
        for stem in master.asked.modules:
            files[f"starter/{stem}.py"] = (release / f"{stem}.py").read_bytes()
    return files


def make_handout(out: Path, class_folder: Path | None = None) -> int:
    """Returns the number of files."""
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty. Choose a new folder.")
    files = student_files() | (_class_versions(Classroom(class_folder)) if class_folder else {})
    for name, content in files.items():
        write_whole(out / name, content)
    return len(files)
