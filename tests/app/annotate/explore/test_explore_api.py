import numpy as np

from tests.support.images import collection, true_class

COLUMNS = {
    "sample": "<i4",
    "label": "<i4",
    "prediction": "<i4",
    "x": "<u2",
    "y": "<u2",
    "sure": "u1",
}


def points(api, **only):
    data = api.get("layout/points", **only).content
    shape = np.dtype([(name, kind, len(data) // 17) for name, kind in COLUMNS.items()])
    return np.frombuffer(data, shape)[0]


def test_points_carry_labels_and_predictions_and_follow_the_filter(api):
    api.get("layout/points", expect=409)
    taught = {sample["id"] for sample in api.teach()}
    layout, plot = api.run("layouts")["layout"], points(api)
    kinds = {sample["id"]: true_class(sample) for sample in api.all("samples")}
    names = {each["id"]: each["name"] for each in api.all("classes")}
    assert dict(zip(plot["sample"], map(names.get, plot["prediction"]), strict=True)) == kinds
    assert set(plot["sample"][plot["label"] > 0]) == taught

    cut = int(np.median(plot["x"]))
    lasso = {"layout": layout, "area": f"-1,-1,{cut},-1,{cut},70000,-1,70000"}
    inside = set(plot["sample"][plot["x"] < cut])
    assert set(points(api, **lasso, status="unlabeled")["sample"]) == inside - taught
    # The limit is on the points that pass, so a narrow filter of a large pool shows them all.
    assert set(points(api, status="labeled", limit=len(taught))["sample"]) == taught

    water = next(id_ for id_, name in names.items() if name == "water")
    params = {**lasso, "prediction": water, "least": 0, "below": 2}
    grid = api.http.get("/projects/pool/explore/grid", params=params)
    assert grid.url.path == "/projects/pool/grid"
    dealt = api.post("grid", {"filter": grid.url.params["filter"]})["items"]
    assert {tile["id"] for tile in dealt} == {s for s in inside - taught if kinds[s] == "water"}

    api.upload(collection(2, ["snow"]))
    assert api.get("layout")["outdated"]
    assert len(points(api)["sample"]) == 60
    api.run("layouts")
    assert not api.get("layout")["outdated"]
    assert len(points(api)["sample"]) == 62
    assert "again" in api.get("layout/points", expect=422, **lasso)["detail"]


def test_an_empty_pool_has_nothing_to_plot(api):
    empty = api.new_project("empty")
    assert empty.get("layout") == {"id": None, "outdated": False, "job": None}
    assert "no indexed samples" in empty.post("layouts", status=409)["detail"]
