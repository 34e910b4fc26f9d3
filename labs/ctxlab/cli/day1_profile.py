"""What `ctxlab profile` shows when it is given no file."""

from pathlib import Path
from typing import Any

from ctxlab.core.course import SOLUTIONS, code_folder
from ctxlab.errors import StudentFault, UserError
from ctxlab.kits import day1
from ctxlab.messages import ROWS
from ctxlab.seam.session import Lab, Session

_STEM = "day1_measure"


def profile_of_the_day(code: Path | None, window: int | None) -> dict[str, Any]:
    """The day's conversation, profiled by day 1's module: by default the reference, if any."""
    folder = code or (SOLUTIONS if SOLUTIONS.is_dir() else code_folder(_STEM))
    session = Session(folder / f"{_STEM}.py", Path.cwd())
    lab, window = Lab(session), window or day1.WINDOW
    try:
        found = lab.profile(lab.split_request(day1.request()), window, lab.estimate_tokens)
        return {
            "name": "Day 1's conversation",
            "unlogged": 0,
            "blocks": {row: int(found["tokens"][row]) for row in ROWS},
            "shares": {row: float(found["shares"][row]) for row in ROWS},
            "total": int(found["total"]),
            "window_share": float(found["window_share"]),
            "window": window,
        }
    except (StudentFault, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"This needs exercises 1.1 to 1.3 in {session.path.name}, and got: {error}\n"
            "`ctxlab check day1` shows what is left to do. To profile a log, name its file."
        ) from error
    finally:
        session.close()
