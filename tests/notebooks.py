"""Run a notebook in a real kernel, as Run All does."""

import os
from datetime import datetime

import nbformat
from nbclient import NotebookClient

from ctxlab.workspace.folder import prepare


def run_notebook(unit, folder, solutions, env=None, then=None):
    """The executed notebook. As in JupyterLab, an error stops the run, and is raised.

    `then` is the source of one more cell.
    """
    prepare(folder, solutions)
    notebook = nbformat.read(folder / unit.notebook.name, as_version=4)
    notebook.cells += [nbformat.v4.new_code_cell(then)] if then else []
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(folder)}})
    client.execute(env=os.environ | (env or {}))
    errors = [o for o in outputs(notebook) if o.output_type == "error" or o.get("name") == "stderr"]
    assert errors == []
    return notebook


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
