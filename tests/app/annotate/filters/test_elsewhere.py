"""Filters in a project that has been restored, and in one that two servers share."""

import random

import pytest

from terralabel.app.admin.hosting.backups import back_up, restore
from terralabel.app.annotate.filters import column_cache
from terralabel.app.core.workspace import open_workspace
from tests.app.annotate.filters.test_reference import add_twins, check, describe
from tests.conftest import admin_api
from tests.support.client import Api
from tests.support.predictions import by_name, predict
from tests.support.server import Server


@pytest.fixture
def removal(idle_api, workspace, monkeypatch):
    """The last step of work on a project whose columns are files, as a large pool's are."""
    monkeypatch.setattr(column_cache, "LEAST_STORED", 0)
    add_twins(workspace)
    describe(workspace, random.Random(0), range(1, 50))
    idle_api.call("PUT", "grouping", {"by": "folder", "level": 1})
    predict(workspace, by_name)
    idle_api.send({"sample": 1, "class": "sand"}, {"sample": 30, "unusable": True})
    idle_api.get("facets")
    return idle_api.post("removals", {"samples": [1, 5]})


def answers(api):
    lists = ({"copies": "any"}, {"label": "sand"}, {"sort": "field.time", "group": "water"})
    # A bin's ends may be those of a sample that has been removed.
    counts = [(f["values"], [b["count"] for b in f["bins"]]) for f in api.get("facets")["facets"]]
    return counts, [[s["name"] for s in api.all("samples", **only)] for only in lists]


@pytest.mark.only_on("sqlite")
def test_an_archive_and_a_backup_filter_as_their_origin(idle_api, workspace, removal, tmp_path):
    archive = {"a.zip": idle_api.get("archive").content}
    twin = Api(idle_api.http, idle_api.send_files("/restorations", archive, 201)["slug"])
    back_up(workspace, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    with admin_api(open_workspace(tmp_path / "restored"), worker=False) as restored:
        assert (before := answers(idle_api)) == answers(twin) == answers(restored)
        for each in idle_api, twin, restored:
            each.post(f"removals/{each.all('removals')[0]['id']}/undo")
        assert before != answers(idle_api) == answers(twin) == answers(restored)


def test_a_server_follows_what_is_done_through_another(idle_api, workspace, removal):
    rng = random.Random(0)
    with Server(workspace.root, "--no-worker") as server:
        other = server.api()
        for step in (
            lambda: other.send({"sample": 7, "class": "water"}),
            lambda: idle_api.post(f"removals/{removal['id']}/undo"),
            lambda: other.post("removals", {"samples": [9]}),
            lambda: describe(workspace, rng, [2, 3, 55]),
        ):
            step()
            assert answers(other) == answers(idle_api)
        check(other, workspace, rng)
