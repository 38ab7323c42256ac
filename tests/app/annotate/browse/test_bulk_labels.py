from sqlalchemy import select

from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.current import training_labels
from terralabel.app.labels.work import recent_tiles


def test_all_that_match_are_labeled_lightly_if_their_count_holds_and_undone_whole(
    idle_api, workspace
):
    api, sand = idle_api, idle_api.all("samples", name="sand/")
    api.label(sand[:1], "water")
    api.label(sand[1:2])
    before = api.labels()
    body = {"filter": "name=sand/", "without": [sand[2]["id"]], "class": "sand", "key": "once"}
    assert "19 samples" in api.post("bulk-labels", body | {"count": 20}, status=409)["detail"]
    assert "count" in api.post("bulk-labels", body, status=422)["detail"]
    assert api.labels() == before

    done = api.post("bulk-labels", body | {"count": 19})
    assert (done["labeled"], done["unchanged"], done["kept"]) == (18, 1, 0)
    assert api.post("bulk-labels", body | {"count": 19})["repeated"]
    assert api.get("samples", label="sand")["count"] == 19
    with workspace.read() as db:
        project = db.scalar(select(Project))
        assert training_labels(db, project, 60).bulk.sum() == 18
        assert recent_tiles(db, project, 100) == []
    api.send({"undo": done["batch"]})
    assert api.labels() == before


def test_blind_checks_and_a_colleagues_closer_look_are_kept(idle_api):
    api, ana = idle_api, idle_api.colleague("ana")
    audited = api.post("audit/answers", {})["items"][0]["id"]
    water = api.get("classes")["items"][1]["id"]
    asked = api.post("audit/answers", {"sample": audited, "class_id": water})["items"]
    blind = {audited, *(each["id"] for each in asked)}
    hers = min(set(range(1, 61)) - blind)
    ana.send({"sample": hers, "class": "water"})

    done = api.post("bulk-labels", {"filter": "", "count": 60, "class": "sand"})
    assert (done["labeled"], done["kept"]) == (54, 6)
    assert "6 were left alone" in done["note"]
    assert {s["id"] for s in api.all("samples") if s["label"] != "sand"} == blind | {hers}

    picked = api.post("bulk-labels", {"samples": [hers, audited], "class": "forest"})
    assert (picked["labeled"], picked["kept"]) == (1, 1)
    assert api.get(f"samples/{hers}")["how"] == "review"
    assert ana.post("bulk-labels", {"samples": [hers], "unusable": True})["kept"] == 1
