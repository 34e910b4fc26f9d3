"""Run a notebook, or single cells, in a real kernel."""

import os
import time
from contextlib import contextmanager
from datetime import datetime

import nbformat
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from ctxlab.workspace.updating.folder import prepare


def run_notebook(unit, folder, solutions, env=None, then=None, language="en"):
    """The executed notebook. As in JupyterLab, an error stops the run, and is raised.

    `then` is the source of one more cell.
    """
    prepare(folder, solutions, language)
    notebook = nbformat.read(folder / unit.notebook.name, as_version=4)
    notebook.cells += [nbformat.v4.new_code_cell(then)] if then else []
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(folder)}})
    client.execute(env=os.environ | (env or {}))
    errors = [o for o in outputs(notebook) if o.output_type == "error" or o.get("name") == "stderr"]
    assert errors == []
    return notebook


def lesson_cells(unit):
    """The source of each code cell that is not graded."""
    cells = nbformat.read(unit.notebook, as_version=4).cells
    return [c.source for c in cells if c.cell_type == "code" and "nbgrader" not in c.metadata]


@contextmanager
def kernel_in(folder):
    """Yields a function that runs a cell, and returns whether Run All would go on, and the text.

    With `stop_at`, it presses Stop once that file is in the folder.
    """
    manager, client = start_new_kernel(cwd=str(folder))

    def run(code, stop_at=None):
        shown = []

        def collect(message):
            content = message["content"]
            if stop_at and message["msg_type"] == "execute_input":
                deadline = time.monotonic() + 60
                while not (folder / stop_at).exists():
                    assert time.monotonic() < deadline, "The endless loop never started."
                    time.sleep(0.05)
                manager.interrupt_kernel()
            if "application/vnd.jupyter.widget-view+json" not in (data := content.get("data", {})):
                shown.append(content.get("text") or data.get("text/plain", ""))
            shown.append("Traceback " + content["ename"] if "ename" in content else "")

        reply = client.execute_interactive(
            code, output_hook=collect, timeout=300, stop_on_error=False
        )["content"]
        pages = [page["data"]["text/plain"] for page in reply.get("payload", [])]
        return reply["status"] == "ok", "\n".join(filter(None, shown + pages))

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shown_text(notebook):
    found = outputs(notebook)
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in found)


def cell_seconds(notebook):
    def seconds(times):
        start, end = (times[f"iopub.status.{state}"] for state in ("busy", "idle"))
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()

    return [seconds(c.metadata.execution) for c in notebook.cells if c.cell_type == "code"]
