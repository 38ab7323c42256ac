"""What the release stored opens whole, and answers as it did then. See `make.py`."""

import json
import shutil
import tarfile

import pytest

from terralabel.app.admin.hosting.backups import restore
from terralabel.app.admin.hosting.postgresql_move import move_to_postgresql
from terralabel.app.core.workspace import database_address, open_workspace
from terralabel.app.portable.model import load_model
from tests.app.quality.certification.test_certificate_page import certificate
from tests.app.quality.certification.test_certifying import check
from tests.conftest import admin_api
from tests.released.questions import FILES, answer, certified_digest, restore_archives
from tests.support.client import PASSWORD, Api
from tests.support.images import true_class


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    with tarfile.open(FILES) as files:
        files.extractall(folder := tmp_path_factory.mktemp("released"), filter="data")
    return folder


@pytest.fixture(scope="module")
def recorded(released):
    return json.loads((released / "answers.json").read_text())


@pytest.fixture
def old_workspace(released, database, tmp_path):
    folder = shutil.copytree(released / "workspace", tmp_path / "workspace")
    if database == "postgresql":
        move_to_postgresql(folder, database_address(folder))
    workspace = open_workspace(folder)
    yield workspace
    workspace.engine.dispose()


def differences(now, then, place=""):
    """Later versions may add fields. Numbers that are computed anew may round differently."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(now.get(key, "(missing)"), value, f"{place} {key}")
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for at, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{place} {at}")
    elif " export?format=label-studio " in place and place.endswith(" data image"):
        # An address now starts with its source's folder, as the changelog says.
        if now not in (then, then.replace("?d=", f"?d={place.split()[0]}/")):
            yield f"{place}: {now!r} was {then!r}"
    elif now != (pytest.approx(then, abs=2e-3, rel=0) if isinstance(then, float) else then):
        yield f"{place}: {now!r} was {then!r}"


def assert_same_answers(api, recorded, folder):
    now = {
        slug: {question: answer(Api(api.http, slug), question, folder) for question in questions}
        for slug, questions in recorded.items()
    }
    found = list(differences(now, recorded))
    assert not found, "\n".join(found[:20])


def assert_work_goes_on(api):
    tiles = Api(api.http, "tiles")
    labels = tiles.labels()
    assert check(tiles, 3)["state"] == "passed"
    tiles.send({"undo": "last"})
    assert len(labels.items() - tiles.labels().items()) == 1
    for slug in ("tiles", "embedded", "scene", "table"):
        assert Api(api.http, slug).run("trainings")["labels"] >= 3
    tiles.call("PUT", "published", {"model": None})
    assert sum(each["class"] == true_class(each) for each in tiles.all("predictions")) >= 65


def test_a_workspace_answers_the_same_and_work_goes_on(old_workspace, released, recorded):
    with admin_api(old_workspace) as api:
        assert_same_answers(api, recorded["workspace"], released)
        text, pictures = certificate(Api(api.http, "tiles"), 2)
        assert "Certified: at most" in text
        assert pictures
        assert not any(b"File moved" in data for data in pictures.values())
        assert_work_goes_on(api)
        for name, digest in recorded["certified"].items():
            assert certified_digest(api, name) == digest, name
        api.post("/session", {"name": "reviewer", "password": PASSWORD}, status=204)


@pytest.mark.usefixtures("database")
def test_a_backup_answers_the_same(released, recorded, tmp_path):
    restore(released / "backup.zip", tmp_path / "restored")
    with admin_api(open_workspace(tmp_path / "restored"), worker=False) as api:
        assert_same_answers(api, recorded["workspace"], released)


def test_archives_answer_the_same_and_work_goes_on(released, recorded, tmp_path):
    with admin_api(open_workspace(tmp_path)) as api:
        restore_archives(api, recorded["archives"], released)
        assert_same_answers(api, recorded["archives"], released)
        assert_work_goes_on(api)


@pytest.mark.parametrize(("slug", "count"), [("tiles", 2), ("scene", 1), ("table", 1)])
def test_model_files_answer_as_the_server_did(released, recorded, tmp_path, slug, count):
    shutil.unpack_archive(released / slug / "new.zip", tmp_path)
    source = tmp_path if slug == "tiles" else next(tmp_path.iterdir())
    paths = list((released / slug).glob("*.npz"))
    assert len(paths) == count
    for path in paths:
        then = recorded["workspace"][slug][f"predict?model={path.stem}"]["items"]
        now = list(load_model(path).predict(source))
        assert [each.class_name for each in now] == [each["class"] for each in then]
        for ours, theirs in zip(now, then, strict=True):
            assert ours.probabilities == pytest.approx(theirs["probabilities"], abs=2e-3)
