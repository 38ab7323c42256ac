"""What goes wrong on Windows, as far as Linux can show it. See also `tests/support/windows.py`."""

import mimetypes
import os
import subprocess
import sys
import threading

import pytest
from fastapi.testclient import TestClient

from terralabel.app.admin.projects.deletion import finish_deletions
from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.leftovers import discard
from terralabel.app.server import create_app

ATTACHED = """
import os, sys, threading
from terralabel.app.core.lifeline import when_input_closes
when_input_closes((closed := threading.Event()).set)
print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), closed.wait(0.1), flush=True)
closed.wait()
"""
PRINTING = """
from terralabel.app.core.terminal import keep_output_printable
keep_output_printable()
print("“森”")
"""


def test_a_program_ends_with_its_parent_though_nothing_reads_standard_input():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ATTACHED], **pipes) as program:
        assert program.stdout.readline() == "True False\n"
    assert program.returncode == 0


@pytest.mark.only_on("sqlite")
def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(workspace):
    files = {"core/site.js": "text/javascript", "core/app.css": "text/css", "icon.svg": "image/svg"}
    for suffix in ".js", ".css", ".svg":
        mimetypes.add_type("text/plain", suffix)
    http = TestClient(create_app(workspace), "http://localhost")
    for name, media_type in files.items():
        assert http.get(f"/static/{name}").headers["content-type"].startswith(media_type)


def test_redirected_output_survives_a_name_that_its_code_page_lacks():
    western = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", PRINTING], env=western)
    assert printed.decode("cp1252").strip() == "“\\u68ee”"


def test_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path):
    (path := tmp_path / "summary").write_bytes(b"old")
    reader = path.open("rb")
    with atomic_file(path) as file:
        file.write(b"new")
        threading.Timer(0.05, reader.close).start()
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform != "linux", reason="Windows' rule is enforced on Linux")
def test_a_file_that_stays_open_is_kept_whole(tmp_path):
    (path := tmp_path / "labels.csv").write_bytes(b"old")
    with path.open("rb"), pytest.raises(PermissionError), atomic_file(path) as file:
        file.write(b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform != "linux", reason="Windows' rule is enforced on Linux")
@pytest.mark.only_on("sqlite")
def test_what_was_open_is_deleted_at_the_next_start_unless_it_is_in_use_again(workspace):
    (used,) = workspace.uploads.iterdir()
    (unused := workspace.uploads / "unused").write_bytes(b"photo")
    with used.open("rb"), unused.open("rb"):
        discard(used)
        discard(unused)
    assert unused.exists()
    finish_deletions(workspace)
    assert list(workspace.uploads.iterdir()) == [used]
