"""The manual's first example, in a real notebook, with a server of its own."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from terralabel.app.core.web.addresses import running_address
from tests.support.client import eventually
from tests.support.manual import write_inputs
from tests.support.server import opened

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0]
CHECK = """
import os, signal
from terralabel.client import start
# What the notebook's stop button does.
signal.signal(signal.SIGINT, signal.SIG_IGN), os.killpg(0, signal.SIGINT)
frame, server = project.predictions(), project.server
print(len(frame), (frame["class"] == frame["name"].str.split("/").str[0]).all(), start() is server)
print([each.slug for each in server.projects()], flush=True)
"""


def test_the_first_example_runs_twice_and_its_server_ends_with_the_kernel(tmp_path, monkeypatch):
    assert len(EXAMPLE.splitlines()) < 10
    write_inputs(tmp_path)
    monkeypatch.delenv("TERRALABEL_WORKSPACE", raising=False)
    cells = [nbformat.v4.new_code_cell(code) for code in (EXAMPLE, EXAMPLE, CHECK)]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, shutdown_kernel="immediate").execute(cwd=tmp_path)

    first, _, check = (cell.outputs for cell in notebook.cells)
    assert any("%|" in output.get("text", "") for output in first)
    assert "<table" in first[-1].data["text/html"]
    assert "".join(output.text for output in check) == "60 True True\n['photos']\n"
    with opened(tmp_path / "terralabel-data") as workspace:
        eventually(lambda: running_address(workspace) is None)
