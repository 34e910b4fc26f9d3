"""From `ctxlab submit`, through a Canvas or Moodle download, to the filled-in file."""

import json
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import safe_name
from ctxgrade.export.filling import fill
from ctxgrade.export.tables import marks_csv
from ctxgrade.export.totals import Total
from ctxgrade.intake.downloads import read_download
from ctxgrade.intake.filing import file_away
from ctxgrade.lms import Canvas, Moodle
from ctxlab.errors import UserError
from ctxlab.workspace.submissions.manifest import MANIFEST
from tests.grader.support import (
    FULL,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    needs_confinement,
    notebook,
    run,
    table,
    text_under,
    write,
    zipped,
)

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Day 1: Measure (71),Day 10 (72),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,26.00,10.00,(read only)
"Doe, Jane",101,007,jdoe,A,,4.00,40.00
"王, 芳",102,008,fang@example.edu,A,,,
"Late, Lee",103,009,lee,A,EX,,
"""
MOODLE = """\
ID,Vollständiger Name,ID-Nummer,Status,Bewertung,Bestwertung,Änderbar,Zuletzt geändert,Kommentar
Teilnehmer/in101,Zoë O'Neil,5,Zur Bewertung abgegeben,,"100,00",Ja,-,- gut
Teilnehmer/in102,=1+1,6,Keine Abgabe,"12,50","100,00",Ja,-,
"""


def total(student, lms_id=None, name="", **changes):
    found = Total("day1", Sender(student, lms_id, name), 26, 17, 4.5, 2, aliases=[student])
    return replace(found, **changes)


JANE = total("doejane_101", "101")


@needs_confinement
def test_from_submit_through_canvas_to_the_gradebook(new_class, tmp_path):
    def private_output(named, cells):
        named["three-agents"]["source"] = "YOUR ANSWER HERE"
        named["check-1-1"]["outputs"] = [{"output_type": "stream", "text": "my own log"}]

    files = {MODULE: REFERENCE, NOTEBOOK: notebook(edit=private_output), "diary.py": ""}
    work = write(tmp_path / "work", files)
    said = command("ctxlab", "submit", "day1", cwd=tmp_path).stdout
    assert "20 of 20 points" in said and "no answer to written question 1." in said
    upload = work / "day1_submission.zip"
    with zipfile.ZipFile(upload) as archive:
        assert archive.namelist() == [MANIFEST, MODULE, NOTEBOOK]
        manifest = json.loads(archive.read(MANIFEST))
        assert (manifest["format"], manifest["unit"], len(manifest["passed"])) == (1, "day1", 7)
        assert b"my own log" not in archive.read(NOTEBOOK)

    download = {
        "doejane_101_9001_day1_submission-1.zip": upload.read_bytes(),
        "王芳_LATE_102_9002_day1_measure.py": UNTOUCHED,
        "王芳_LATE_102_9003_day1_measure.ipynb": notebook(answer=None),
        "notes.txt": "",
    }
    write(tmp_path, {"submissions.zip": zipped(download), "canvas.csv": CANVAS})
    root = new_class()
    rows, summary = run(root, tmp_path / "submissions.zip")
    assert {name: row["score"] for name, row in rows.items()} == {
        "doejane_101": FULL,
        "王芳_102": 0,
    }
    assert "it was late" in summary and "Not a submission: notes.txt" in summary
    assert "it was late" in run(root)[1]

    said = command("ctxgrade", "export", root, "day1", "--canvas", tmp_path / "canvas.csv").stdout
    assert "not marked" in said and "doejane_101" in said
    filled = table((tmp_path / "canvas-filled.csv").read_text(encoding="utf-8"))
    assert [row[5] for row in filled[3:]] == ["", "0.00", "EX"]
    with zipfile.ZipFile(tmp_path / "day1-feedback.zip") as archive:
        assert archive.namelist() == ["王芳_102-day1-feedback.html"]


@pytest.mark.parametrize(
    ("name", "student", "lms_id", "file"),
    [
        ("doe_jane_LATE_12_345_2024_1_a.py", "doe_jane_12", "12", "345/2024_1_a.py"),
        ("submissions/doe2_12_345_a.py", "doe2_12", "12", "345/a.py"),
        ("12_345_a.py", "12", "12", "345/a.py"),
        ("_12_345_a.py", "12", "12", "345/a.py"),
        ("20231234_12_345_a.py", "20231234_12", "12", "345/a.py"),
        ("group_1_123_456_a.py", "group_1_123", "123", "456/a.py"),
        ("group_1_LATE_123_456_a.py", "group_1_123", "123", "456/a.py"),
        ("doe_123_456_20231234_a.py", "doe_123", "123", "456/20231234_a.py"),
        ("शर्माप्रिया_12_345_a.py", "शर्माप्रिया_12", "12", "345/a.py"),
        ("สมศักดิ์_12_345_a.py", "สมศักดิ์_12", "12", "345/a.py"),
        ("குமார்_12_345_a.py", "குமார்_12", "12", "345/a.py"),
        ("Default group_assignsubmission_file/a.py", "Default group", "moodle:0", "a.py"),
        ("LATE_12_345_a.py", "12", "12", "345/a.py"),
        ("anon_aB3x9_345_a.py", "anon_aB3x9", "anon_aB3x9", "345/a.py"),
        ("doe_12_text.html", "doe_12", "12", "text.html"),
        ("Zoe\u0308 O'Neil_7_assignsubmission_file/a.py", "Zoë O'Neil_7", "moodle:7", "a.py"),
        ("王 芳_7_assignsubmission_file_/x/a.py", "王 芳_7", "moodle:7", "x/a.py"),
        ("all/Jo Li_7_assignsubmission_file_1_2_a.py", "Jo Li_7", "moodle:7", "1_2_a.py"),
        ("ada/day1/a.py", "ada", None, "a.py"),
        ("ada [2]/a.py", "ada _2_", None, "a.py"),
        ("ada/old/2027_01_a.py", "ada", None, "old/2027_01_a.py"),
    ],
)
def test_whose_file_it_is(tmp_path, name, student, lms_id, file):
    write(tmp_path, {"all.zip": zipped({name: "x", f"__MACOSX/{name}": "x"})})
    download = read_download(tmp_path / "all.zip", "day1", ["day1"])
    [sender], [[entry]] = download.senders.values(), download.files.values()
    assert (sender.student, sender.lms_id, str(entry.path)) == (student, lms_id, file)


def test_a_canvas_name_with_two_readings_is_settled_by_the_other_files_or_flagged(tmp_path):
    def senders(*names):
        write(tmp_path, {"all.zip": zipped(dict.fromkeys(names, "x"))})
        found = read_download(tmp_path / "all.zip", "day1", ["day1"]).senders.values()
        return {sender.lms_id: bool(sender.remarks) for sender in found}

    unclear = ("team_2027_55_90002_a.py", "li_7_90003_20231234_a.py")
    assert senders("doe_12_90001_a.py", *unclear) == {"12": False, "55": False, "7": False}
    assert senders("group_1_123_456_a.py") == {"123": True}


@pytest.mark.parametrize(
    ("lms", "names"),
    [
        (
            "Blackboard",
            [
                "Day_1_jdoe_attempt_2027-03-01-10-00-00_day1_submission.zip",
                "Day_1_jdoe_attempt_2027-03-01-10-00-00.txt",
                "Day_1_101_attempt_2027-03-01-11-30-00_day1_measure.py",
            ],
        ),
        (
            "Brightspace",
            [
                "10001-500001 - Jane Doe - Mar 1, 2027 1022 AM/day1_measure.py",
                "10001-500001 - Jane Doe - Mar 2, 2027 900 PM/day1_measure.py",
                "index.html",
            ],
        ),
    ],
)
@pytest.mark.parametrize("wrapper", ["", "Day 1/"])
def test_another_lms_is_refused_by_name(tmp_path, lms, names, wrapper):
    write(tmp_path, {"all.zip": zipped({wrapper + name: "x" for name in names})})
    with pytest.raises(UserError, match=f"from {lms}.*one subfolder for each student"):
        read_download(tmp_path / "all.zip", "day1", ["day1"])


def test_a_download_stays_in_its_folder_and_replaces_nothing_for_good(new_class, tmp_path):
    classroom = Classroom(new_class())
    target = classroom.root / "submitted" / "ada" / "day1"

    def receive(files):
        write(tmp_path, {"all.zip": zipped(files)})
        [entries] = read_download(tmp_path / "all.zip", "day1", ["day1"]).files.values()
        file_away(entries, target, classroom)
        return sorted(path.name for path in target.iterdir())

    first = {"ada/../../../up.py": "first", "/ada/..\\..\\back.py": "first"}
    assert receive(first) == ["back.py", "up.py"]
    (target / "up.py").unlink()
    assert receive(first) == ["back.py"], "the instructor's tidying stands"
    assert receive({"ada/new.py": "second"}) == ["new.py"]
    assert text_under(classroom.own / "replaced") == "first"


@given(st.text())
def test_any_name_becomes_one_harmless_part_of_a_path(name):
    safe = safe_name(name)
    assert safe.strip(".") and not set(safe) & set("/\\*[\0") and len(safe.encode()) < 255


def canvas(tmp_path, text, *totals, column=None, partial=False):
    path = write(tmp_path, {"f.csv": text}) / "f.csv"
    return fill(Canvas(path, "day1", column), list(totals), partial)


def moodle(tmp_path, text, *totals):
    path = write(tmp_path, {"f.csv": text}) / "f.csv"
    return fill(Moodle(path, "day1", None), list(totals), False)


def test_canvas_gets_one_column_by_id_or_login(tmp_path):
    fang = total("fang", unmarked=1, late_penalty=0)
    others = total("lee", "103"), total("ghost", "9")
    filled = canvas(tmp_path, CANVAS, JANE, fang, *others, partial=True)
    expected = table(CANVAS)
    expected[3][5], expected[4][5] = "19.50", "21.50"
    assert table(filled.text) == expected
    assert "Left out, as they have no row: ghost" in filled.remarks


def test_canvas_in_a_language_with_decimal_commas(tmp_path):
    german = "\ufeffStudent;ID;Section;Tag 1 (7)\r\n Points Possible;;;52,00\r\nDoe, J;101;A;\r\n"
    with pytest.raises(UserError, match=r"--column.*Tag 1"):
        canvas(tmp_path, german, JANE)
    filled = canvas(tmp_path, german, JANE, column="Tag 1")
    assert table(filled.text, ";")[2] == ["Doe, J", "101", "A", "39,00"]
    assert "scaled" in filled.remarks[1]


@pytest.mark.parametrize(("other", "mark"), [("12,5", "19,50"), ("12.5", "19.50"), ("", "19,50")])
def test_a_mark_has_the_decimal_mark_of_the_other_numbers(tmp_path, other, mark):
    text = f"Student;ID;Quiz (6);Day 1 (7)\nPoints Possible;;20;26\nDoe, J;101;{other};\n"
    assert table(canvas(tmp_path, text, JANE).text, ";")[2][3] == mark


def test_moodle_in_any_language(tmp_path):
    zoe = total("Zoë ONeil_101", "moodle:101", "Zoë ONeil")
    expected = table(MOODLE)
    expected[1][4], expected[2][1] = "75,00", "'=1+1"
    assert table(moodle(tmp_path, MOODLE, zoe).text) == expected
    for stranger in (JANE, total("Somebody Else_101", "moodle:101")):
        with pytest.raises(UserError, match="No student in this file"):
            moodle(tmp_path, MOODLE, stranger)


def test_moodle_with_blind_marking(tmp_path):
    blind = (
        "Identifier,Status,Grade,Maximum Grade,Grade can be changed\n"
        "Participant 7,Submitted,,26.00,Yes\nParticipant 8,Submitted,,26.00,Yes\n"
    )
    filled = moodle(tmp_path, blind, total("Participant_8", "moodle:8", "Participant"))
    assert [row[2] for row in table(filled.text)[1:]] == ["", "19.50"]


def test_a_name_is_never_a_formula():
    assert table(marks_csv([total("-2+3")]))[1][:2] == ["day1", "'-2+3"]
