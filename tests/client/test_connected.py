import pytest

from terralabel.app.core.accounts.tokens import first_admin, issue_token
from terralabel.app.portable.model import load_model
from terralabel.client import ServerError, connect
from terralabel.client import connection as connections
from tests.app.quality.onnx_export.conftest import tiny_backbones  # noqa: F401
from tests.support.manual import true_class, write_inputs
from tests.support.onnx_models import ExportedModel
from tests.support.recordings import ground

pytestmark = pytest.mark.only_on("sqlite")


def token(workspace, scope="full"):
    with workspace.write() as db:
        return issue_token(db, first_admin(db), "api", scope=scope)


@pytest.fixture
def server(site, workspace):
    with connect(f"{site}/", token(workspace)) as server:
        yield server


def test_from_an_upload_to_a_frame_and_an_export(server, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "LIST_LENGTH", 25)
    write_inputs(tmp_path)
    (tmp_path / "photos" / "broken.png").write_bytes(b"no picture")
    project = server.create_project("Trip", ["forest", "water", "town"])
    assert project.predictions().empty
    with pytest.warns(UserWarning, match="did not go in: 1"):
        assert project.add(tmp_path / "photos")["added"] == 60
    asked = project.queue(9)
    assert project.image(asked[0].id).width > 0
    project.label({sample.id: true_class(sample.name) for sample in asked})
    rest = project.samples(status="unlabeled").set_index("name").index.to_series()[::6]
    project.import_labels(rest.map(true_class))
    project.train()

    frame = project.predictions()
    assert frame["class"].tolist() == frame["name"].map(true_class).tolist()
    assert frame["source"].value_counts().to_dict() == {"human": 18, "model": 42}
    assert project.status().counts.labeled == 18
    assert len(project.export(tmp_path / "all.csv").read_bytes().splitlines()) == 61
    assert [each.slug for each in server.projects()] == ["pool", "trip"]

    with connect(server.url, token(workspace, "predictions")) as reader:
        answers = reader.project("trip").predict(tmp_path / "photos" / "water")
    assert [answer.class_name for answer in answers] == ["water"] * 20


def test_from_a_video_to_time_ranges_and_both_kinds_of_model_file(server, tmp_path):
    write_inputs(tmp_path)
    project = server.create_project("Drives", ["grass", "sand"])
    assert project.add(tmp_path / "drives" / "monday.mp4", every=0.5)["added"] == 16
    project.label({sample.id: true_class(sample.name) for sample in project.queue(16)})
    project.train()

    ranges = project.predict_ranges(new := tmp_path / "drives" / "tuesday.mp4", every=0.5)
    assert [(r.start, r.end, r.class_name) for r in ranges] == [(0, 4, "grass"), (4, 8, "sand")]
    with pytest.raises(ServerError, match="need a recording"):
        project.predict_ranges(tmp_path / "photos" / "water" / "1.png")

    model = load_model(project.export_model(tmp_path / "model.npz"))
    assert [each.class_name for each in model.predict(new)] == ["grass"] * 4 + ["sand"] * 4
    robot = ExportedModel(project.export_model(tmp_path / "model.onnx", small=True).read_bytes())
    assert (robot.card["size"], robot.names(ground("sand", 7))) == ("small", "sand")
    with pytest.raises(ServerError, match=r"Name it model\.npz"):
        project.export_model(tmp_path / "model.pt")


def test_a_refusal_raises_the_servers_message_and_changes_nothing(server, tmp_path):
    project = server.project("pool")
    first, second = project.queue(2)
    with pytest.raises(ServerError, match="lava") as refusal:
        project.label({first.id: "forest", second.id: "lava"})
    assert refusal.value.status in (400, 404, 422)
    assert project.status().counts.labeled == 0

    (kept := tmp_path / "kept.csv").write_bytes(b"earlier")
    with pytest.raises(ServerError, match="parchment"):
        project.export(kept, "parchment")
    assert kept.read_bytes() == b"earlier"
    for name, chosen in ("all.xlsx", "csv"), ("all.zip", "csv"), ("all.csv", "xlsx"):
        with pytest.raises(ServerError, match=f"Name it all.{chosen}"):
            project.export(tmp_path / name, chosen)
    assert not list(tmp_path.glob("all*"))

    (table := tmp_path / "plots.csv").write_bytes("id,höhe\na,1\nb,2\n".encode("cp1252"))
    with pytest.raises(ServerError, match="encoding"):
        server.create_project("Plots").add(table)
    with pytest.raises(TypeError, match="as a list"):
        server.create_project("Letters", "forest,water")
    with pytest.raises(ServerError, match="token") as failure:
        connect(server.url, "tl_wrong")
    assert failure.value.status == 401
