"""What is measured in a project of recordings that is labeled by ranges."""

import pytest

from tests.app.quality.certification.test_certifying import aim, certify, exported
from tests.support.recordings import COLOURS, ground, write_video

pytestmark = pytest.mark.only_on("sqlite")

# Each drive sees every terrain for this many seconds.
STRETCH = 8
TERRAINS = list(COLOURS)


@pytest.fixture
def drives(api, tmp_path):
    for number in range(3):
        steps = range(100 * number, 100 * number + 3 * STRETCH)
        frames = (ground(TERRAINS[at // STRETCH], 3 * step) for at, step in enumerate(steps))
        write_video(tmp_path / "drives" / f"{number}.mp4", frames, rate=1)
    api = api.new_project("drives", TERRAINS)
    api.run("sources", {"path": str(tmp_path / "drives")})
    return api


def terrain_of(frame):
    return TERRAINS[int(frame["name"].partition("#t=")[2]) // STRETCH]


def label_ranges(api, recording, classes=TERRAINS):
    ranges = [
        {"recording": recording["id"], "start": at * STRETCH, "end": (at + 1) * STRETCH, "class": c}
        for at, c in enumerate(classes)
    ]
    api.post("ranges", {"ranges": ranges})


def audit(api, count):
    """Returns the names of the frames that were asked."""
    frames = {each["id"]: each for each in api.all("samples")}
    classes, asked = {each["name"]: each["id"] for each in api.all("classes")}, []
    turn = api.post("audit/answers", {})
    for _ in range(count):
        asked.append((frame := frames[turn["items"][0]["id"]])["name"])
        answer = {"sample": frame["id"], "class_id": classes[terrain_of(frame)]}
        turn = api.post("audit/answers", answer)
    api.post("queue/release", {"samples": [each["id"] for each in turn["items"]]})
    return asked


def test_ranges_are_no_audit_and_drives_are_held_out_even_when_all_is_labeled(drives):
    first, second, third = drives.get("timelines")["items"]
    assert '/timeline">Open the timeline' in drives.http.get("/projects/drives").text
    label_ranges(drives, first)
    drives.run("trainings")
    assert drives.get("accuracy")["answered"] == 0

    asked = audit(drives, 20)
    assert drives.get("accuracy")["answered"] == 20
    # Without the only drive that has labels there is no model, so that one is not tested.
    assert drives.run("curves")["groups"]["groups"] == 2
    label_ranges(drives, second)
    drives.run("trainings")
    accuracy = drives.get("accuracy")
    assert accuracy["answered"] == sum(name.startswith("2.mp4") for name in asked) < 20
    assert accuracy["waiting"] == 0

    label_ranges(drives, third)
    drives.run("trainings")
    assert "data-due" in drives.http.get("/projects/drives/accuracy").text
    groups = drives.run("curves")["groups"]
    assert (groups["groups"], groups["count"]) == (3, 9 * STRETCH)
    assert groups["value"] > 0.9
    assert "3 groups, held out in turn" in drives.http.get("/projects/drives/accuracy").text


def test_a_certificate_checks_ranges_blind_and_fails_on_wrong_ones(drives):
    *right, wrong = drives.get("timelines")["items"]
    for recording in right:
        label_ranges(drives, recording)
    label_ranges(drives, wrong, [*TERRAINS[1:], TERRAINS[0]])
    aim(drives, 0.1)
    assert certify(drives, name_of=terrain_of)["state"] == "failed"
    checked = [row for row in exported(drives, "export").values() if row["how"] != "range"]
    assert {(row["how"], row["class"] == terrain_of(row)) for row in checked} == {("check", True)}
    assert drives.get("accuracy")["answered"] == 0
