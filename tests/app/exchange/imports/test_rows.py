import io
import json

import numpy as np
import pytest
from PIL import Image

from terralabel.app.core.projects.actions import find_project
from terralabel.app.features.index import newest_index
from tests.support.rasters import by_name, shown


def table(rows=40, header="ID,Class,depth,speed"):
    noise = np.random.default_rng(0).normal(size=(rows, 2))
    lines = [
        f"r{n},{('wet', 'dry')[n % 2]},{a + 9 * (n % 2):.2f},{b + 9 * (n % 2):.2f}"
        for n, (a, b) in enumerate(noise)
    ]
    return "\n".join([header, *lines]).encode()


@pytest.fixture
def rows(api):
    return api.new_project("rows", ["wet", "dry"])


def test_a_table_is_a_pool_that_is_labeled_shown_and_predicted(rows, workspace):
    result = rows.upload({"t.csv": table() + b"\ncopy,wet,1,1\nsame,wet,1.0,1.00"})
    assert (result["added"], result["duplicates"]) == (42, 1)
    assert result["columns"] == {
        "ID": "id",
        "Class": "label",
        "depth": "feature",
        "speed": "feature",
    }
    assert rows.labels() == {}, "the label column is not read unless the user asks"
    with workspace.read() as db:
        assert newest_index(db, find_project(db, "rows").id).feature_sets == ["table-1"]

    samples = by_name(rows)
    before = shown(rows, samples["r9"])
    rows.label([samples["r0"], samples["r2"]], "wet")
    rows.label([samples["r1"], samples["r3"]], "dry")
    rows.run("trainings")
    wet = np.array([0xE6, 0x9F, 0])
    has_wet = [(abs(plot - wet).max(2) < 40).any() for plot in (before, shown(rows, samples["r9"]))]
    assert has_wet == [False, True]
    assert shown(rows, samples["r9"], size=96).shape == (96, 96, 3)

    new = b"note;SPEED;Depth\nfirst;9,5;8,5\nsecond;;-0,5\n"
    answers = rows.send_files("predict", {"new.csv": new})["items"]
    assert [(each["name"], each["class"]) for each in answers] == [("1", "dry"), ("2", "wet")]
    refusal = rows.send_files("predict", {"new.csv": b"depth,x\n1,2\n"}, status=422)
    assert "lacks the project's column “speed”" in refusal["detail"]


def test_the_label_column_becomes_labels_on_request_unless_copies_disagree(rows):
    sent = {"t.csv": table(4) + b"\na,wet,1,1\nb,dry,1,1\nc,,2,2"}
    result = rows.upload(sent, labels_from_column=True)
    assert (result["labeled"], result["conflicting_rows"]) == (4, 1)
    assert rows.labels() == {"r0": "wet", "r1": "dry", "r2": "wet", "r3": "dry"}
    again = rows.upload(sent, labels_from_column=True)
    assert (again["added"], again["known"], again["labeled"]) == (0, 7, 0)


def test_rows_of_two_tables_keep_their_numbers_and_the_user_s_roles_hold(rows):
    sent = {"a.csv": b"x,y,site\n1,2,7\n3,4,8\n", "b.csv": b"site,y,x\n1,6,5\n2,8,7\n"}
    result = rows.upload(sent, columns=json.dumps({"site": "ignore"}))
    assert (result["added"], result["changed"], result["columns"]["site"]) == (4, 0, "ignore")
    assert sorted(sample["name"] for sample in rows.all("samples")) == ["1", "1", "2", "2"]
    refusal = rows.send_files("imports", sent, status=422, columns='{"x": "colour"}')
    assert "“columns”" in refusal["detail"]


def test_a_row_is_shown_as_its_image_and_pools_do_not_mix(api, rows):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), (200, 10, 10)).save(file, "PNG")
    sheet = b"image,x,y\nphotos\\red.png,1,2\ngone.png,3,4\n"
    result = rows.upload({"t.csv": sheet, "photos/red.png": file.getvalue()})
    assert (result["added"], result["missing_images"], result["rejected"]) == (2, 1, 0)
    samples = by_name(rows)
    assert (shown(rows, samples["1"]) == (200, 10, 10)).all()
    assert shown(rows, samples["2"]).shape[1] > 1000

    assert "holds rows" in rows.upload({"x.png": file.getvalue()})["rejections"][0]["reason"]
    assert "holds images" in api.upload({"t.csv": table()})["rejections"][0]["reason"]
    photos = api.new_project("photos")
    photos.upload({"red.png": file.getvalue(), "sizes.csv": b"file,width,height\nred.png,8,8\n"})
    assert set(by_name(photos)) == {"red.png"}
