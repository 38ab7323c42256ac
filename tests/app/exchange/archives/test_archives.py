import csv
import io
import json
import shutil
from zipfile import ZipFile

import numpy as np
from sqlalchemy import func, select, update
from typer.testing import CliRunner

from terralabel.app.cli import cli
from terralabel.app.core.accounts.tables import User
from terralabel.app.core.workspace import open_workspace
from terralabel.app.exchange.archives.schema import LEFT_OUT, in_project, project_tables
from tests.app.quality.certification.test_certifying import aim, certify
from tests.conftest import admin_api
from tests.support.client import Api
from tests.support.images import collection, zipped


def restore(api, data, status=201, **fields):
    return api.send_files("/restorations", {"a.zip": data}, status, **fields)


def exported(api, path="export"):
    rows = csv.DictReader(io.StringIO(api.get(path).text))
    return [{**row, "sample": None} for row in rows]


def predicted(api):
    return api.send_files("predict", collection(1, first=99))["items"]


def row_counts(workspace, slug):
    tables = {table.name: table for table in project_tables()}
    with workspace.read() as db:
        id_ = db.scalar(select(tables["projects"].c.id).filter_by(slug=slug))
        return {
            name: db.scalar(select(func.count()).select_from(table).where(in_project(table, id_)))
            for name, table in tables.items()
        }


def test_a_project_restored_beside_others_exports_predicts_and_undoes_the_same(api, workspace):
    api.post("label-imports/folders", {})
    api.post(f"label-imports/{api.all('label-imports')[0]['id']}/undo")
    taught = api.teach()
    moss = api.post("classes", {"name": "moss"})
    api.send({"sample": taught[0]["id"], "class": "moss", "key": "last"})
    api.post("class-merges", {"source": moss["id"], "into": api.all("classes")[0]["id"]})
    api.run("trainings")
    copy = Api(api.http, restore(api, api.get("archive").content)["slug"])
    assert copy.slug == "pool-2"
    assert {c["id"] for c in copy.all("classes")}.isdisjoint(c["id"] for c in api.all("classes"))
    assert row_counts(workspace, "pool-2") == row_counts(workspace, "pool")
    assert exported(copy) == exported(api)
    assert predicted(copy) == predicted(api)
    assert copy.all("label-imports") == api.all("label-imports")
    before = api.labels()
    copy.send({"undo": "last"})
    copy.run("trainings")
    assert (api.labels(), copy.labels()) == (before, before)


def test_the_plot_and_the_comparison_of_a_restored_project_are_its_own(api):
    def plotted(api):
        points = api.get("layout/points").content
        ids = np.frombuffer(points, "<i4", len(points) // 17).tolist()
        names = {sample["id"]: sample["name"] for sample in api.all("samples")}
        return [names[id_] for id_ in ids], api.get("layout")["outdated"]

    api.teach(5)
    api.run("layouts")
    api.run("comparisons", {"classifiers": ["graph-forest"]})
    copy = Api(api.http, restore(api, api.get("archive").content)["slug"])
    assert plotted(copy) == plotted(api)
    for path in ("comparisons/latest", "comparisons/latest/graph-forest"):
        assert copy.get(path) == api.get(path)


def test_a_certificate_stays_current_and_exports_the_same_once_restored(api):
    api.teach(5)
    aim(api, 0.3)
    report = certify(api)
    copy = Api(api.http, restore(api, api.get("archive").content)["slug"])
    again = copy.get("certifications/1")
    assert (report["state"], report["changes"]) == ("passed", [])
    assert [again[key] for key in ("state", "changes", "wrong", "origins")] == [
        report[key] for key in ("state", "changes", "wrong", "origins")
    ]
    assert exported(copy, "certifications/1/export") == exported(api, "certifications/1/export")
    rows = csv.DictReader(io.StringIO(copy.get("certifications/1/export").text))
    assert {int(row["sample"]) for row in rows} == {each["id"] for each in copy.all("samples")}


def test_the_commands_move_a_project_to_a_machine_without_its_files(api, workspace, tmp_path):
    api.teach()
    wanted, archive, there = exported(api), tmp_path / "pool.zip", tmp_path / "there"
    for words in (
        ["archive", "pool", "--output", archive, "--workspace", workspace.root],
        ["restore-project", archive, "--name", "Moved", "--workspace", there],
    ):
        assert CliRunner().invoke(cli, list(map(str, words))).exit_code == 0
    shutil.rmtree(workspace.uploads)
    with admin_api(open_workspace(there)) as other:
        moved = Api(other.http, "moved")
        assert exported(moved) == wanted
        sample = moved.all("samples")[0]
        assert moved.http.get(sample["image_url"]).content == collection()[sample["name"]]
    assert restore(api, api.get("archive").content)["missing_files"] == 60


def test_a_bad_archive_is_refused_and_leaves_nothing_behind(api, workspace):
    whole = api.get("archive").content
    with ZipFile(io.BytesIO(whole)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert not any(table in name for name in files for table in LEFT_OUT)
    newer = json.dumps({**json.loads(files["archive.json"]), "version": 2})
    later = json.dumps({**json.loads(files["archive.json"]), "revision": "9999"})
    uploads = set(workspace.uploads.iterdir())
    for data, cause in [
        (whole[:-100], "no complete project archive"),
        (zipped(collection(1)), "no project archive"),
        (zipped({**files, "archive.json": newer}), "newer terralabel"),
        (zipped({**files, "archive.json": later}), "newer terralabel"),
        (zipped({**files, "tables/samples/0.json": "{}"}), "no complete project archive"),
    ]:
        assert cause in restore(api, data, 422)["detail"]
    assert (len(api.all("/projects")), set(workspace.uploads.iterdir())) == (1, uploads)


def test_the_pages_download_an_archive_and_restore_it(api, page, assert_accessible):
    page.goto("/projects/pool/export")
    page.get_by_text("The whole project").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the archive").click()
    page.get_by_role("link", name="restore").click()
    assert_accessible(page)
    page.set_input_files("[name=files]", download.value.path())
    page.get_by_role("button", name="Restore").click()
    page.wait_for_url("**/projects/pool-2")
    assert len(Api(api.http, "pool-2").all("samples")) == 60


def test_an_archive_without_the_counts_of_copies_gets_them(api):
    api.upload({"copy.png": next(iter(collection().values()))})
    with ZipFile(io.BytesIO(api.get("archive").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["archive.json"])
    del manifest["tables"]["copies"]
    restored = restore(api, zipped({**files, "archive.json": json.dumps(manifest)}))
    assert Api(api.http, restored["slug"]).get()["counts"]["samples"] == 61


def test_a_restored_name_meets_its_account_in_any_letter_case(api, workspace):
    annotator = api.colleague("Annotator")
    annotator.label(annotator.take(1))
    archive = api.get("archive").content
    with workspace.write() as db:
        db.execute(update(User).filter_by(name="Annotator").values(name="annotator"))
    restore(api, archive)
    assert [user["name"] for user in api.all("/users")] == ["admin", "annotator"]
