"""`ctxlab profile`: where a conversation's tokens go."""

import json
import sys
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxlab.core.conversation import Conversation
    from ctxlab.transcripts import Profile
    from ctxlab.transcripts.section import Section


def profile(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE|FOLDER]...", help="Requests or logs. By default, day 1's conversation."
        ),
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="From this day on: 2027-03-01."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the profile as JSON.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Also write it as one offline page.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(min=1, help="The window, in tokens. By default, the model's.")
    ] = None,
    conversation: Annotated[
        int | None, typer.Option(metavar="N", help="Only this one of the file's conversations.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the file's conversations.")] = False,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Tool definitions that the log lacks.")
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="With no FILE: your modules' folder."),
    ] = None,
) -> None:
    """Show where the money and the tokens go, in your own logs or in day 1's conversation."""
    from ctxlab import transcripts
    from ctxlab.transcripts.report import sections
    from ctxlab.transcripts.sessions import find_sessions

    check_page_path(html, paths)
    day, is_for_one = since and since.date(), listing or tools or conversation is not None
    if not paths:
        if is_for_one or since:
            raise UserError("--list, --conversation, --tools and --since need a FILE.")
        from ctxlab.cli.day1_profile import profile_of_the_day

        found = profile_of_the_day(code, window)
    elif code:
        raise UserError("--code is for day 1's conversation. Leave out either it or the FILE.")
    elif len(paths) > 1 or paths[0].expanduser().is_dir():
        if is_for_one:
            raise UserError("--list, --conversation and --tools are for one FILE.")
        found = _profile_of_many(paths, day, window, as_json)
    else:
        conversations = find_sessions(paths)[0].read(day)
        if listing:
            _list(conversations, as_json)
            return
        definitions = transcripts.read_tools(tools) if tools else []
        for each in conversations:
            each.tools = each.tools or definitions
        found = transcripts.profile(conversations, conversation, window)

    if html:
        from ctxlab.figures.profile_page import page

        html.write_text(page(found), encoding="utf-8")
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print_sections(sections(found))
    if html:
        typer.echo(f"Wrote {html}", err=True)


def check_page_path(html: Path | None, paths: list[Path] | None) -> None:
    is_log = html in (paths or ())
    if html and html.is_file() and (html.suffix.lower() not in (".html", ".htm") or is_log):
        raise UserError(f"--html would overwrite {html}. Give it a new name, such as profile.html.")


def _profile_of_many(
    paths: list[Path], since: date | None, window: int | None, with_rows: bool
) -> "Profile":
    """The rows, which only the JSON shows, describe the newest session."""
    from ctxlab import transcripts
    from ctxlab.transcripts.folder import add_up
    from ctxlab.transcripts.money import money_keys
    from ctxlab.transcripts.section import counted
    from ctxlab.transcripts.sessions import find_sessions

    if absent := [path for path in paths if not path.expanduser().exists()]:
        raise UserError(f"There is no file or folder {absent[0]}.")
    sessions = find_sessions(paths)
    if since:
        start = datetime(since.year, since.month, since.day).timestamp()
        sessions = [s for s in sessions if any(stat.st_mtime >= start for stat in s.stats)]
    quiet = not sys.stderr.isatty()
    with typer.progressbar(
        length=len(sessions), label="Sessions", show_pos=True, file=sys.stderr, hidden=quiet
    ) as bar:
        totals = add_up(sessions, since, lambda: bar.update(1))
    if totals.newest is None:
        dates = f" from {since} on" if since else ""
        raise UserError("\n".join([f"There is no log to read{dates}.", *totals.notes[:3]]))
    rows = transcripts.profile(totals.newest.read(), window=window) if with_rows else {}
    found = money_keys(totals.spending)
    found["money"]["sessions"] = sorted(totals.sessions, key=lambda s: -(s["dollars"] or 0))
    found["estimates"] = list(dict.fromkeys(found["estimates"] + rows.get("estimates", [])))
    if found["cache"] and rows.get("cache"):
        found["cache"]["breaks"] = rows["cache"]["breaks"]
    name = counted(len(totals.sessions), "session") + (f" since {since}" if since else "")
    return rows | found | {"name": name, "notes": totals.notes}


def _list(conversations: list["Conversation"], as_json: bool) -> None:
    from ctxlab.transcripts.section import Section

    header = ["number", "name", "messages", "steps"]
    rows = [[n, c.name, len(c.messages), len(c.steps)] for n, c in enumerate(conversations, 1)]
    if as_json:
        print(json.dumps([dict(zip(header, row, strict=True)) for row in rows], indent=2))
    else:
        table = [header, *([str(cell) for cell in row] for row in rows)]
        print_sections([Section("list", "Conversations", table=table, text_columns=(1,))])


def print_sections(sections: list["Section"]) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False)
    for index, section in enumerate(sections):
        title = f"\n{section.title}" if index else section.title
        console.print(title, style="bold", soft_wrap=True)
        if section.table:
            table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
            for column, heading in enumerate(section.table[0]):
                is_text = column in section.text_columns
                table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
            for row in section.table[1:]:
                table.add_row(*row)
            console.print(table)
        for line in section.lines:
            console.print(line, soft_wrap=True)
