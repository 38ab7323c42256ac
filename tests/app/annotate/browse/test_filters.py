import csv
import io

import numpy as np
from sqlalchemy import delete, select

from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.projects.tables import Project
from terralabel.app.features.tables import PoolLayout
from terralabel.app.labels.tables import NearCopy
from terralabel.app.learning.tables import RankedContent
from terralabel.app.pool.fields import set_fields
from terralabel.app.pool.tables import Content, Sample
from terralabel.models.neighbors import near_copies
from tests.support.images import collection, true_class
from tests.support.predictions import by_name, predict


def names(samples):
    return [sample["name"] for sample in samples]


def test_an_old_link_follows_a_renamed_or_merged_class_or_says_why_not(idle_api):
    api, ids = idle_api, {each["name"]: each["id"] for each in idle_api.get("classes")["items"]}
    api.label(api.all("samples", name="/19", status="", label=""))
    api.call("PATCH", f"classes/{ids['sand']}", {"name": "dune"})
    api.post("class-merges", {"source": ids["forest"], "into": ids["sand"]})
    assert names(api.all("samples", label="sand")) == ["forest/19.png", "sand/19.png"]
    counts = api.get("facets", label=["forest", "sand"], size="large")
    assert (counts["filter"], counts["description"]) == ("label=dune", "Label: dune")
    for key, value in {
        "label": "lava",
        "status": "new",
        "confidence": "50..80",
        "source": "elsewhere",
        "field.depth": "1",
        "area": "0,0,9,9,0,9",
        "copies_of": "999",
        "samples": "1,x",
    }.items():
        counts = api.get("facets", **{key: value})
        assert counts["count"] == 0
        assert counts["notices"] == [api.get("samples", 422, **{key: value})["detail"]]
    assert "“lable”" in api.post("queue", {"filter": "lable=dune"}, status=422)["detail"]
    assert "cursor" in api.get("samples", 422, cursor="x")["detail"]
    assert "limit" in api.get("samples", 422, limit=10_001)["detail"]


def test_a_cursor_neither_repeats_nor_skips_while_the_project_changes(idle_api, workspace):
    predict(workspace, by_name)
    query = {"status": "unlabeled", "sort": "confidence", "limit": 7}
    expected = names(idle_api.all("samples", **query))
    assert expected[:4] == ["forest/0.png", "sand/0.png", "water/0.png", "forest/1.png"]
    seen, page = [], {"next": None}
    while not seen or page["next"]:
        page = idle_api.get("samples", cursor=page["next"] or "", **query)
        seen += names(page["items"])
        idle_api.label(page["items"][:-1])
        idle_api.post("removals", {"samples": [page["items"][-1]["id"]]})
        predict(workspace, lambda name: ("sand", 1.4 - by_name(name)[1]))
        with workspace.write() as db:  # The columns are read again, without the cursor's sample.
            set_fields(db, db.scalar(select(Project)), {60: {"page": len(seen)}})
    assert seen == expected


def test_a_search_ignores_letter_case_and_sees_new_samples_and_their_copies(api, workspace):
    assert api.all("samples", name="été") == []
    api.upload({"ÉTÉ.png": collection(1)["sand/0.png"]})
    (copy,) = api.all("samples", name="été")
    assert (copy["name"], copy["copies"]) == ("ÉTÉ.png", 2)
    assert names(api.all("samples", copies_of=copy["id"])) == ["sand/0.png", "ÉTÉ.png"]


def test_likeness_the_lasso_details_and_sets_of_copies(idle_api, workspace, monkeypatch):
    monkeypatch.setattr(near_copies, "CLOSE", 100)
    api, ana = idle_api, idle_api.colleague("ana")
    with workspace.write() as db:
        query = select(Sample.name, Sample.id, Sample.content_id, Content.ordinal).join(Content)
        rows = {row.name.removesuffix(".png"): row for row in db.execute(query)}
        for family in ["sand/1", "sand/2", "sand/3"], ["water/1", "water/2"]:
            head = {"project_id": 1, "family": rows[family[0]].ordinal}
            db.add_all(NearCopy(content_id=rows[name].content_id, **head) for name in family)
        db.scalar(select(Project)).near_copies_to = 60
        positions = np.zeros((60, 2), np.uint16)
        positions[rows["forest/7"].ordinal] = 50
        db.add(PoolLayout(project_id=1, uid="now", arrays=pack_arrays({"positions": positions})))
    lasso = {"area": "40,40,60,40,50,60", "layout": "now"}
    assert names(api.all("samples", **lasso)) == ["forest/7.png"]
    assert "Draw it again" in api.get("facets", **lasso | {"layout": "old"})["notices"][0]

    water = rows["water/1"].id
    alike = api.all("samples", like=water, limit=13)
    assert (alike[0]["id"], len(alike)) == (water, 60)
    assert {true_class(sample) for sample in alike[:20]} == {"water"}

    assert [each["size"] for each in api.get("copies")["items"]] == [3, 2]
    api.send({"sample": water, "class": "water"}, {"sample": rows["water/2"].id, "class": "sand"})
    sets = api.all("copies", limit=1)
    assert [(each["size"], each["disagree"]) for each in sets] == [(2, True), (3, False)]
    assert names(api.get("copies", name="sand/3")["items"][0]["samples"])[0] == "sand/1.png"

    details, hidden = api.get(f"samples/{water}"), ana.get(f"samples/{water}")
    assert (details["annotator"], details["history"][0]["class"]) == ("admin", "water")
    assert names(details["same"]) == ["water/2.png"]
    assert names(details["similar"]) == names(alike[1:13])
    assert (hidden["label"], hidden["annotator"], hidden["history"]) == ("water", None, None)
    assert "admin" not in str(ana.get("facets"))
    ana.get("samples", 403, annotator="admin")


def test_the_queue_the_grid_and_exports_keep_to_a_filter_until_it_is_used_up(idle_api, workspace):
    api, only = idle_api, "prediction=sand&confidence=..0.61"
    predict(workspace, by_name)
    api.call("PUT", "overlap", {"share": 1})
    with workspace.write() as db:
        db.execute(delete(RankedContent))
    first = api.take(2, filter=only, audit=True)
    assert [(s["name"], s["reason"]) for s in first] == [
        (f"sand/{n}.png", "ranked") for n in (0, 1)
    ]
    api.send({"sample": first[0]["id"], "skip": True}, {"sample": first[1]["id"], "class": "sand"})
    screen = api.post("grid", {"filter": only, "count": 3})
    rest = api.take(9, filter=only)
    assert sorted(names(screen["items"] + rest)) == [f"sand/{n}.png" for n in (0, 2, 3, 4, 5)]
    assert rest[-1]["reason"] == "skipped"
    assert api.take(9, filter=only) == api.post("grid", {"filter": only})["items"] == []
    assert len(api.take(9, filter=only, holding=[])) == 5

    rows = csv.DictReader(io.StringIO(api.get("export", filter=only).text))
    assert names(rows) == [f"sand/{n}.png" for n in range(6)]
    assert "cannot keep" in api.get("export", 422, filter=only, format="geojson")["detail"]


def test_rows_are_searched_and_exported_by_a_filter_even_if_a_name_holds_nul(api):
    rows = api.new_project("rows")
    rows.upload({"rows.csv": b"id,x,y\nfirst\0one,1,2\nsecond,3,5\nthird,4,1\n"})
    found = {part: names(rows.all("samples", name=part)) for part in ("one", "second")}
    assert found == {"one": ["first\0one"], "second": ["second"]}
    assert names(csv.DictReader(io.StringIO(rows.get("export", filter="name=th").text))) == [
        "third"
    ]
