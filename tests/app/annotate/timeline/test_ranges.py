import csv
import io

import pytest

from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels import leases
from terralabel.app.labels.current import training_labels
from terralabel.app.labels.origin import Origin
from terralabel.app.pool.tables import Sample
from terralabel.app.quality.certification.frozen import replaces
from terralabel.app.quality.certification.tables import Check
from tests.support.drives import DRIVE, drive_project, labels_by_second


def test_ranges_are_labeled_learnt_from_exported_and_undone(api, workspace, tmp_path):
    assert api.get("timelines")["items"] == []
    drive, recording = drive_project(api, tmp_path)
    samples = drive.get(f"timelines/{recording}")["frames"]["sample"]

    def label(start, end, name, by=drive, status=200, **more):
        given = {"recording": recording, "start": start, "end": end, "class": name, **more}
        answer = by.post("ranges", {"ranges": [given]}, status=status)
        return answer["items"][0] if status == 200 else answer["detail"]

    assert label(0, 8, "grass", key="a") == {"key": "a", "labeled": 8, "kept": 0, "repeated": False}
    assert label(0, 8, "sand", key="a")["repeated"]
    label(11.5, 20, "sand")
    label(23, 29, "gravel")
    before = labels_by_second(drive, recording)
    assert before[7:13] == ["grass", None, None, None, None, "sand"]
    stamp = drive.get(f"timelines/{recording}")["stamp"]
    drive.run("trainings")
    timeline = drive.get(f"timelines/{recording}", unless=stamp)
    drive.get(f"timelines/{recording}", 204, unless=timeline["stamp"])
    rows = list(csv.DictReader(io.StringIO(drive.get("export", format="ranges").text)))
    assert [(float(r["start"]), float(r["end"]), r["class"], r["labeled"]) for r in rows] == [
        (0, 10, "grass", "8"),
        (10, 22, "sand", "8"),
        (22, 30, "gravel", "6"),
        (30, 40, "grass", "0"),
    ]

    # What a range must leave alone: closer looks, a colleague's work, and the audit.
    ada = drive.colleague("ada")
    drive.send({"sample": samples[30], "class": "sand"})
    ada.send({"sample": samples[31], "class": "sand"})
    with workspace.write() as db:
        asked = [db.get(Sample, samples[at]) for at in (32, 33)]
        project = db.get(Project, asked[0].project_id)
        origins = {each.content_id: Origin.AUDIT for each in asked}
        leases.grant(db, project, first_admin(db).id, origins, 600)
    drive.send({"sample": samples[32], "class": "sand"})
    receipt = label(25, 40, "grass")
    assert (receipt["labeled"], receipt["kept"]) == (11, 4)
    assert labels_by_second(drive, recording)[28:35] == [*DRIVE[:2], *["sand"] * 3, None, "grass"]
    assert "someone else" in label(0, 8, "sand", by=ada, status=409)
    assert "audit" in label(32, 33, "grass", status=409)
    assert label(30, 31, "grass")["labeled"] == 1
    with workspace.read() as db:
        labels = training_labels(db, project, project.content_count)
    assert (len(labels), labels.bulk.sum()) == (31, 30)

    drive.send({"undo": receipt["key"]})
    assert labels_by_second(drive, recording)[:30] == before[:30]
    assert "No frame" in label(50, 60, "grass", status=422)
    assert "must end after" in label(5, 5, "grass", status=422)
    assert "no recording" in label(0, 5, "grass", by=api, status=404)

    clip = drive.get(f"timelines/{recording}/clip", start=2, seconds=1)["items"]
    assert [each["time"] for each in clip] == [2, 2.25, 2.5, 2.75]


def test_one_range_makes_the_model_no_surer_than_one_label(api, tmp_path):
    drive, recording = drive_project(api, tmp_path)
    given = {"recording": recording, "start": 0, "end": 8, "class": "grass"}
    drive.post("ranges", {"ranges": [given]}, status=200)
    drive.run("trainings")
    guessed = [each for each in drive.all("predictions") if each["source"] == "model"]
    assert {each["confidence"] for each in guessed} == {(1 + 1) / (1 + 3)}


@pytest.mark.parametrize(("origin", "is_replaced"), [("range", True), ("single", False)])
def test_a_blind_check_overrules_a_range(origin, is_replaced):
    assert replaces(Check(origin=origin, class_id=1, answer_id=2)) == is_replaced


def test_frames_cut_into_regions_are_shown_and_take_no_range(api, tmp_path):
    drive, recording = drive_project(api, tmp_path, regions="true", every="15")
    regions = drive.all("samples")
    drive.label([each for each in regions if each["file"] == "drive.avi#t=15"], "sand")
    frames = drive.get(f"timelines/{recording}")["frames"]
    assert (frames["predicted"][1], frames["confidence"][1]) == (drive.all("classes")[1]["id"], 1)
    picture = drive.get(f"timelines/{recording}/scenes/{frames['scene'][1]}/image")
    assert picture.headers["content-type"] == "image/jpeg"
    given = {"recording": recording, "start": 0, "end": 9, "class": "sand"}
    assert "regions" in drive.post("ranges", {"ranges": [given]}, status=422)["detail"]
