"""Learning management systems. Each is a subclass of `Lms`, and no other package asks which."""

from ctxgrade.lms.base import Lms
from ctxgrade.lms.canvas import Canvas
from ctxgrade.lms.moodle import Moodle

SYSTEMS: tuple[type[Lms], ...] = (Moodle, Canvas)
"""Moodle comes first, as its file names and ids can look like Canvas's."""


def issuer_of(lms_id: str | None) -> type[Lms]:
    return next(lms for lms in SYSTEMS if (lms_id or "").startswith(lms.id_prefix))
