import pytest
from sqlalchemy import delete, select

from terralabel.app.annotate.browse import warm_start
from terralabel.app.annotate.filters import catalog_cache, catalog_reader, column_cache, tasks
from terralabel.app.core.jobs.queue import enqueue, latest_job
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.tables import Label, LabelEvent
from terralabel.app.pool.copies import recount
from terralabel.app.pool.tables import Sample
from tests.support.images import collection, write_folder


@pytest.fixture(autouse=True)
def stored(workspace, monkeypatch):
    monkeypatch.setattr(column_cache, "LEAST_STORED", 0)


def test_once_the_worker_has_stored_the_columns_nothing_reads_every_sample(
    idle_api, workspace, monkeypatch
):
    def job():
        tasks.store_where_due(workspace)
        with workspace.write() as db:
            if found := latest_job(db, 1, tasks.COLUMNS):
                db.delete(found)
        return found

    assert job()
    tasks.read_columns(workspace.settings, 1)
    assert not job()
    column_cache._loaded.clear()
    monkeypatch.setattr(catalog_cache, "read_catalog", None)
    monkeypatch.setattr(warm_start, "is_large", bool)
    warm_start.warm_filters(workspace)
    assert column_cache._loaded["catalog"].slots
    removal = idle_api.post("removals", {"filter": "name=sand/", "count": 20})
    assert idle_api.get("facets")["count"] == 40
    idle_api.post(f"removals/{removal['id']}/undo")
    assert idle_api.get("samples", name="sand/")["count"] == 20


def test_an_import_appends_its_rows_unless_it_changes_others(api, workspace, monkeypatch, tmp_path):
    def stored_and_whole():
        with workspace.read() as db:
            project = db.get_one(Project, 1)
            found = catalog_cache.load_catalog(workspace, db, project)[0]
            return as_lists(found), as_lists(catalog_reader.read_catalog(db, project))

    def as_lists(catalog):
        return {name: array.tolist() for name, array in catalog.to_arrays().items()}

    api.call("PUT", "grouping", {"by": "folder", "level": 1})
    stored_and_whole()
    folder = write_folder(tmp_path / "more", collection(2, ["snow", "sand"], first=100))
    with monkeypatch.context() as patch:
        patch.setattr(catalog_cache, "read_catalog", None)
        api.run("sources", {"path": str(folder)})
        removal = api.post("removals", {"filter": "name=snow/", "count": 2})
        api.run("sources", {"path": str(write_folder(folder, collection(1, ["water"], first=200)))})
        assert api.get("facets")["count"] == 63
        api.post(f"removals/{removal['id']}/undo")
        appended, whole = stored_and_whole()
        assert appended == whole

    first, second = sorted((folder / "sand").iterdir())
    first.write_bytes(second.read_bytes())
    assert api.run("sources", {"path": str(folder)})["changed"] == 1
    changed, whole = stored_and_whole()
    assert changed == whole != appended


def test_labels_of_a_log_that_a_backup_has_replaced_are_not_used(idle_api, workspace):
    idle_api.send({"sample": 1, "class": "sand"})
    assert idle_api.get("samples", label="sand")["count"] == 1
    with workspace.write() as db:
        db.execute(delete(Label))
        db.execute(delete(LabelEvent))
        db.scalar(select(Project)).event_count = 0
    idle_api.send({"sample": 2, "class": "water"}, {"sample": 3, "class": "water"})
    assert {sample["id"] for sample in idle_api.all("samples", status="labeled")} == {2, 3}


def test_a_large_pool_lags_behind_a_running_import_and_says_so(idle_api, workspace, monkeypatch):
    monkeypatch.setattr(catalog_cache, "is_large", bool)
    assert idle_api.get("facets")["count"] == 60
    with workspace.write() as db:
        db.add(Sample(project_id=1, source_id=1, content_id=1, name="n", stamp="", file_digest=""))
        db.flush()
        recount(db, db.scalar(select(Project)), [1])
        job = enqueue(db, 1, IMPORT, {"sources": [1]})
    counts = idle_api.get("facets")
    assert counts["count"] == 60
    assert "not listed yet" in counts["notices"][0]
    idle_api.post(f"/jobs/{job.id}/cancel")
    assert idle_api.get("facets")["count"] == 61
