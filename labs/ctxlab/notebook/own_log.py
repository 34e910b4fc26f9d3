"""The cell that turns a day's lesson on the student's own transcript."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets

from ctxlab import transcripts
from ctxlab.core.conversation import Conversation
from ctxlab.core.markup import BAD, FAINT, inline
from ctxlab.errors import UserError
from ctxlab.figures import Html, Together, note, profile_page
from ctxlab.notebook.chosen_log import ChosenLog
from ctxlab.notebook.controls import Canvas, choice
from ctxlab.notebook.widgets import row
from ctxlab.shop.conversations import conversation
from ctxlab.workspace.lab.launch import UPLOADS


def own_transcript(
    draw: Callable[..., Any] | None = None,
    path: str | Path | None = None,
    sample: Conversation | None = None,
    first: int | None = None,
    **controls: Any,
) -> None:
    """Show `draw(conversation, **values)` for the student's log, or until there is one, a sample.

    Without `draw`, show the profile of the chosen part. `path` is a log for this cell alone.
    `first` is the number of messages to use, for a drawing that would be slow on more.
    """
    picker = _picker()

    def drawn(**values: Any) -> Together:
        log = ChosenLog.of_typed(str(path)) if path else picker.follow()
        found = log.conversations() or [sample or conversation(seed="sample")]
        number = log.number_in(found)
        part = found[number - 1]
        caption = f"Showing {Path(log.path).name or 'a sample from the shop'}"
        if len(found) > 1:
            caption += f", part {number} of {len(found)}"
        # What came over from an earlier part holds no request of this one.
        if first and len(part.messages) > (end := part.inherited + first):
            caption += f", the first {end:,} of {len(part.messages):,} messages"
            billed = [response for response in part.responses if response.at < end]
            part = replace(part, messages=part.messages[:end], responses=billed)
        if draw:
            figure = draw(part, **values)
        else:
            figure = profile_page.drawn(transcripts.profile(found, number))
            if len(found) > 1:
                caption += ". For the whole file's bill, run `ctxlab profile` on it"
        html = f'<div class="mathjax_ignore" style="{FAINT}">{inline(caption)}.</div>'
        return Together(Html(html, f"{caption}."), figure)

    canvas = Canvas(drawn, controls)
    choosing = [] if path else [picker.widget, picker.refusal]
    canvas.show(*choosing)
    # Running a cell again replaces its canvas.
    picker.canvases[getattr(draw, "__name__", "")] = canvas


class _Picker:
    """The controls that choose a log and a part of it. A notebook's cells share them.

    The choice itself is in a file, since another notebook may change it at any time.
    """

    def __init__(self) -> None:
        self.canvases: dict[str, Canvas] = {}
        self.refusal = ipywidgets.HTML()
        self._shown = ChosenLog()
        self._is_updating = False
        self._path = ipywidgets.Text(
            placeholder="Type the path of a log, and press Enter",
            continuous_update=False,
            layout={"width": "330px", "max_width": "98%"},
        )
        self._part = choice("Part", [])
        self._upload = ipywidgets.FileUpload(description="Upload a log")
        self._observe(self._path, ChosenLog.of_typed)
        self._observe(self._part, self._with_part)
        self._observe(self._upload, lambda f: ChosenLog.of_upload(f[0].name, bytes(f[0].content)))
        # Another server would drop a large upload in silence. Its file browser takes any size.
        uploads = [self._upload] if UPLOADS in os.environ else []
        self.widget = row([self._path, *uploads, self._part])

    def follow(self) -> ChosenLog:
        """Set the controls to the saved choice, and return it."""
        log, found = ChosenLog.load(), []
        with suppress(UserError):
            found = log.conversations()
        self._is_updating = True
        try:
            self._shown, self._path.value, self._upload.value = log, log.path, ()
            self._part.options = [
                (f"{number}: {len(part.messages):,} messages ({part.origin})", number)
                for number, part in enumerate(found, 1)
            ]
            self._part.value = log.number_in(found) if found else None
            self._part.layout.display = None if len(found) > 1 else "none"
        finally:
            self._is_updating = False
        return log

    def _with_part(self, number: int) -> ChosenLog:
        if (saved := ChosenLog.load()).path != self._shown.path:
            raise UserError("That was a part of an earlier log. Another notebook has changed it.")
        return replace(saved, part=number)

    def _observe(self, control: Any, log_for: Callable[[Any], ChosenLog]) -> None:
        def on_change(change: Any) -> None:
            if self._is_updating:
                return
            try:
                log = log_for(change.new)
                log.conversations()
                log.save()
                self.refusal.value = ""
            except (UserError, OSError, RuntimeError) as error:
                refused = note("That choice was not used", colour=BAD, evidence=str(error))
                self.refusal.value = refused.html
            for canvas in self.canvases.values():
                canvas.redraw()

        control.observe(on_change, "value")


@cache
def _picker() -> _Picker:
    return _Picker()
