from sqlalchemy import select

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.fields import set_fields
from tests.support.images import true_class
from tests.support.predictions import by_name, predict


def test_each_part_is_measured_by_its_own_audit_labels(idle_api, workspace):
    api, samples = idle_api, {sample["id"]: sample for sample in idle_api.all("samples")}
    cameras = {"forest": "left", "water": "left", "sand": "right"}
    fields = {id_: {"camera": cameras[true_class(s)], "km": id_} for id_, s in samples.items()}
    fields[1]["camera"] = "rare"
    with workspace.write() as db:
        set_fields(db, project := db.scalar(select(Project)), fields)
        project.uid = "8"  # where the audit's order begins
    predict(workspace, lambda name: by_name(name.replace("sand", "water")))
    classes = {each["name"]: each["id"] for each in api.get("classes")["items"]}
    answer = {}
    for _ in range(51):
        id_ = api.post("audit/answers", answer)["items"][0]["id"]
        answer = {"sample": id_, "class_id": classes[true_class(samples[id_])]}
    parts = {p["title"]: p for p in api.get("accuracy/split", by="field.camera")["parts"]}
    assert sum(part["answered"] for part in parts.values()) == 50
    assert parts["rare"]["model"] is None
    for title, value in ("left", 1), ("right", 0):
        part, model = parts[title], parts[title]["model"]
        assert api.call("GET", f"samples?{part['filter']}")["count"] == part["samples"]
        assert model["value"] == value
        assert 0.05 < model["high"] - model["low"] < 0.5
    assert [p["samples"] for p in api.get("accuracy/split", by="field.km")["parts"]] == [15] * 4
    assert "source, group" in api.get("accuracy/split", 422, by="label")["detail"]
