"""Short forms of the trials in `benchmarks/trials`, and failures of the machine."""

import os
import sys

import psutil
import pytest

from benchmarks.trials import crowd, fuzzing, kills
from benchmarks.trials.slow_migration import one_more_revision
from terralabel.app.core.workspace import open_workspace
from tests.conftest import admin_api
from tests.support.client import eventually
from tests.support.images import collection, encoded, tile
from tests.support.server import Server

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets limits on a running process")


def test_kills_lose_no_acknowledged_label_and_jobs_resume(tmp_path):
    done, faults = kills.run(tmp_path, 4)
    assert faults == []
    assert done["acknowledged labels"] > 0


def test_a_migration_that_rebuilds_tables_keeps_the_labels_and_leaves_a_backup(idle_api, workspace):
    idle_api.send({"sample": 1, "class": "sand"})
    with one_more_revision(pause=0):
        open_workspace(workspace.root)
    assert list(idle_api.labels().values()) == ["sand"]
    assert len(list(workspace.root.glob("terralabel.before-*.sqlite"))) == 1


def test_annotators_at_once_lose_nothing_and_share_no_lease(workspace):
    with Server(workspace.root) as server:
        figures, faults = crowd.run([server], server.api(), 3, 4, {"classifiers": ["max-entropy"]})
    assert faults == []
    assert figures["labels"] == 9


@pytest.mark.only_on("sqlite", "postgresql")
def test_generated_requests_never_fail_the_server(workspace):
    with admin_api(workspace) as api:
        api.teach()
    with Server(workspace.root, "--no-worker") as server:
        statuses, failures = fuzzing.run(server.api(), server.url, 3)
    assert failures == []
    assert {200, 422} <= set(statuses)


@on_linux
@pytest.mark.only_on("sqlite")
def test_a_full_disk_is_named_and_work_goes_on_once_there_is_room(workspace):
    with Server(workspace.root) as server:
        api = server.api()
        api.send({"sample": 1, "class": "sand"})
        everyone = eventually(lambda: len(found := server.processes()) > 1 and found)
        for process in everyone:
            process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
        entry = {"sample": 2, "class": "water", "key": "resent"}
        assert "disk full" in api.send(entry, status=507)["detail"]
        assert "disk full" in api.send_files("imports", collection(1, ["snow"]), 507)["detail"]
        for process in everyone:
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        assert api.send(entry)["stored"] == 1
        assert api.run("trainings")["labels"] == 2


CRASHING_DECODER = """
import os
from PIL import Image

real_open = Image.open
def open_or_crash(file, *arguments, **options):
    if file.getvalue().endswith(b"crash"):
        os._exit(139)
    return real_open(file, *arguments, **options)
Image.open = open_or_crash
"""


@pytest.mark.only_on("sqlite")
def test_a_file_that_crashes_the_decoder_fails_alone(workspace, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    poison = {"poison.png": encoded(tile("snow", 9)) + b"crash"}
    with Server(workspace.root, env={"PYTHONPATH": path}) as server:
        api = server.api()
        result = api.upload(collection(1, ["snow"]) | poison)
        assert result["added"] == 1
        assert [(each["name"], "crashed" in each["reason"]) for each in result["rejections"]] == [
            ("poison.png", True)
        ]
        api.post("classes", {"name": "snow"})
        api.teach()
        assert "poison.png" in api.send_files("predict", poison, 422)["detail"]
        assert api.send_files("predict", collection(1, ["sand"]))["items"][0]["class"] == "sand"
