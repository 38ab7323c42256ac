import json
import logging

import pytest
from fastapi.testclient import TestClient

from terralabel.app.admin.hosting.backups import back_up, restore
from terralabel.app.core.accounts.tokens import sign_in_link
from terralabel.app.core.logs import start_logging
from terralabel.app.core.workspace import open_workspace
from terralabel.app.errors import Problem
from terralabel.app.server import create_app
from tests.conftest import admin_api
from tests.support import windows
from tests.support.images import collection, write_folder


def test_a_backup_taken_while_running_restores_whole(api, workspace, tmp_path):
    api.teach()
    back_up(workspace, tmp_path / "backup.zip")
    with pytest.raises(Problem, match="not empty"):
        restore(tmp_path / "backup.zip", workspace.root)
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    with admin_api(open_workspace(tmp_path / "restored")) as restored:
        assert restored.all("predictions") == api.all("predictions")
        assert restored.get("samples/1/image").content == api.get("samples/1/image").content


def test_a_damaged_backup_leaves_nothing_behind(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    with pytest.raises(Problem, match="damaged"):
        restore(tmp_path / "cut.zip", tmp_path / "restored")
    assert list((tmp_path / "restored").iterdir()) == []


@windows.lifted()
def test_deleting_asks_first_and_spares_source_files_and_shared_uploads(api, workspace, tmp_path):
    folder = write_folder(tmp_path / "source", collection(1, ["snow"]))
    twin = api.new_project("twin")
    twin.upload(collection())
    api.teach()
    api.run("sources", {"path": str(folder)})
    api.call("DELETE", "", status=422)
    api.call("DELETE", "", {"confirm": "pool"})
    api.get("", 404)
    assert (folder / "snow" / "0.png").exists()
    assert twin.http.get(twin.take(1)[0]["image_url"]).status_code == 200
    copy = api.send_files("/restorations", {"twin.zip": twin.get("archive").content})["slug"]
    api.call("DELETE", f"/projects/{copy}", {"confirm": copy})
    twin.call("DELETE", "", {"confirm": "twin"})
    assert list(workspace.uploads.iterdir()) == []


def test_metrics_count_requests_by_route(api):
    api.take(1)
    text = api.http.get("/metrics").text
    assert any(
        "_count" in line and "{slug}/queue" in line and line.endswith(" 1.0")
        for line in text.splitlines()
    )
    assert 'terralabel_distinct_samples{project="pool"} 60.0' in text


def test_logs_are_json_and_hold_no_secret(api, workspace, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging(workspace.settings.model_copy(update={"log_level": "DEBUG"}))
    with workspace.write() as db:
        link = sign_in_link(db, "")
    api.http.get(link)
    api.http.get(api.post("invitations", {})["link"])
    api.colleague("one")
    start_logging(workspace.settings)
    logged = capsys.readouterr().err
    assert "/sign-in/{secret}" in [json.loads(line).get("route") for line in logged.splitlines()]
    assert "tl_" not in logged
    assert "horse" not in logged


@pytest.mark.parametrize("prefix", ["/tools/label", ""], ids=["path kept", "path stripped"])
def test_behind_a_tls_proxy_under_a_sub_path(workspace, monkeypatch, prefix):
    monkeypatch.setenv("TERRALABEL_PUBLIC_URL", "https://labels.example/tools/label")
    with workspace.write() as db:
        link = sign_in_link(db, prefix)
    proxy = TestClient(create_app(open_workspace(workspace.root)), "https://labels.example")
    answer = proxy.get(link, follow_redirects=False)
    assert answer.headers["location"] == "/tools/label/"
    assert {"Secure", "Path=/tools/label"} <= set(answer.headers["set-cookie"].split("; "))
    cookie = {"Cookie": answer.headers["set-cookie"].partition(";")[0]}
    assert proxy.get(f"{prefix}/static/core/app.css").status_code == 200
    queue = proxy.post(
        f"{prefix}/api/v1/projects/pool/queue",
        headers={**cookie, "Origin": "https://labels.example"},
    )
    assert queue.json()["items"][0]["image_url"].startswith("/tools/label/api/v1/")
