"""Input past a limit is refused by name, by a server that has no memory to spare for it."""

import io
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
import pytest

from terralabel.app.core import limits
from terralabel.app.readers.sheets.limits import ROWS
from tests.support.client import eventually
from tests.support.images import encoded, tile, zipped
from tests.support.server import Server

CAP = 1200 * limits.MB


def zip_bomb():
    buffer = io.BytesIO()
    with (
        ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("bomb.png", "w") as entry,
    ):
        for _ in range(limits.IMAGE_BYTES // limits.MB + 1):
            entry.write(bytes(limits.MB))
    return buffer.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="sets limits on a running process")
@pytest.mark.only_on("sqlite")
def test_each_limit_refuses_under_a_memory_cap(workspace):
    with Server(
        workspace.root, env={"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    ) as server:
        api = server.api()
        for process in eventually(lambda: len(found := server.processes()) > 1 and found):
            process.rlimit(psutil.RLIMIT_DATA, (CAP, CAP))

        result = api.upload({"bomb.zip": zip_bomb(), "wide.pgm": b"P5 90000 90000 255\n\0"})
        reasons = {each["name"]: each["reason"] for each in result["rejections"]}
        assert "larger than 512 MB" in reasons["bomb.png"]
        assert "above the limit" in reasons["wide.pgm"]

        table = api.new_project("table").upload({"long.csv": b"a,b\n" + b"1,2\n" * (ROWS + 1)})
        assert "2,000,000 rows" in table["rejections"][0]["reason"]

        classes = [str(number) for number in range(limits.CLASSES + 1)]
        assert (
            "1,000"
            in api.post("/projects", {"name": "many", "classes": classes}, status=422)["detail"]
        )
        nested = {"content": b"[" * 1_000_000, "headers": {"Content-Type": "application/json"}}
        assert api.http.post(api.url("labels"), **nested).status_code in (400, 422)
        assert api.get()["counts"]["samples"] == 60


def test_a_zip_entry_cannot_reach_outside_its_source(api, workspace, tmp_path):
    (tmp_path / "secret.png").write_bytes(encoded(tile("snow", 1)))
    inside = encoded(tile("snow", 2))
    names = ["../../secret.png", str(tmp_path / "secret.png")]
    api.upload({"slip.zip": zipped(dict.fromkeys(names, inside))})
    samples = api.all("samples", name="secret")
    assert [api.http.get(sample["image_url"]).content for sample in samples] == [inside] * 2
    assert (tmp_path / "secret.png").read_bytes() != inside
    api.label(samples, "sand")
    training_set = api.get("export", format="imagefolder", split="100")
    exported = ZipFile(io.BytesIO(training_set.content)).namelist()
    assert not any(name.startswith("/") or ".." in name.split("/") for name in exported)
