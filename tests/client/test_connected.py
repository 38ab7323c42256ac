import pytest

from terralabel.app.core.accounts.tokens import first_admin, issue_token
from terralabel.client import ServerError, connect
from terralabel.client import connection as connections
from tests.support.manual import true_class, write_inputs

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

    (table := tmp_path / "plots.csv").write_bytes("id,höhe\na,1\nb,2\n".encode("cp1252"))
    with pytest.raises(ServerError, match="encoding"):
        server.create_project("Plots").add(table)
    with pytest.raises(TypeError, match="as a list"):
        server.create_project("Letters", "forest,water")
    with pytest.raises(ServerError, match="token") as failure:
        connect(server.url, "tl_wrong")
    assert failure.value.status == 401
