"""Write a student's feedback, and the notebook that formgrader shows."""

import shutil

from ctxgrade.classroom.outcome import Outcome
from ctxgrade.nbgrader.grades import Grades
from ctxgrade.reports.feedback import feedback_page
from ctxgrade.reports.leaderboard import entry_of
from ctxgrade.reports.marking_notebook import marking_notebook
from ctxlab.workspace.common.files import write_whole

# The exchange needs these beside the feedback in order to return it.
_RECEIPTS = ("timestamp.txt", "submission_secret.txt")


def feedback_for(grades: Grades, student: str, outcome: Outcome) -> str:
    penalty, name = grades.late_penalty(student), student
    if any(entry_of(verdict) for verdict in outcome.verdicts.values()):
        name += f", who is {grades.course.classroom.pseudonym(student)} on the leaderboard"
    return feedback_page(grades.master, name, outcome, grades.marks(student), penalty)


def publish(grades: Grades, student: str, outcome: Outcome) -> None:
    master = grades.master
    submitted = grades.course.folder("submitted", student, master.assignment)
    for step, suffix, text in (
        ("autograded", "ipynb", marking_notebook(master, outcome)),
        ("feedback", "html", feedback_for(grades, student, outcome)),
    ):
        folder = grades.course.folder(step, student, master.assignment)
        write_whole(folder / f"{master.stem}.{suffix}", text)
        for name in _RECEIPTS:
            if (submitted / name).is_file():
                (folder / name).unlink(missing_ok=True)
                shutil.copyfile(submitted / name, folder / name)
