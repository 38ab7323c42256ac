from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.file_names import distinct_names
from terralabel.app.exchange.exports.splits import deal
from tests.app.exchange.exports.test_exports import training_set


def test_one_group_for_the_whole_pool_splits_as_no_groups_do(api):
    api.teach(10)
    ungrouped = training_set(api)[1]
    assert api.call("PUT", "grouping", {"by": "source"})["groups"] == 1
    assert training_set(api)[1] == ungrouped
    assert Counter(row["split"] for row in ungrouped) == {"train": 24, "val": 3, "test": 3}


def test_groups_too_few_for_the_split_are_refused_with_the_cause(api):
    rows = "".join(f"{each['name']},{each['id'] % 2}\n" for each in api.all("samples"))
    api.call("PUT", "grouping/sheet", files={"files": ("g.csv", f"name,group\n{rows}")})
    api.teach(10)
    refusal = api.get("export", 409, format="imagefolder", split="80,10,10")
    assert "left for test: groups" in refusal["detail"]
    assert {row["split"] for row in training_set(api)[1]} == {"train", "val"}
    assert {row["split"] for row in training_set(api, split="80,0,20")[1]} == {"train", "test"}


@given(st.lists(st.integers(1, 50), min_size=3, max_size=8))
def test_three_groups_or_more_fill_every_split(sizes):
    labeled = [(unit, name) for unit, size in enumerate(sizes) for name in "ab" * size]
    assert set(deal(labeled, [80, 10, 10]).values()) == {0, 1, 2}


def test_no_split_is_filled_by_taking_a_class_out_of_training():
    assert deal([(0, "a"), (1, "b"), (2, "c")], [80, 10, 10]) == {0: 0, 1: 0, 2: 0}
    with pytest.raises(Conflict, match="val or test"):
        deal([(0, "a"), (1, "b"), (2, "c")] * 10, [80, 10, 10])


def test_no_class_folder_reads_as_a_split_or_as_hidden():
    wanted = {
        "train": "Train",
        "Train": "Train_2",
        "freight train 2": "freight Train 2",
        "test/dev": "Test_Dev",
        "3val": "3Val",
        "valley": "valley",
        "contest": "contest",
        "__background__": "_background__",
        "?": "_",
        "??": "_2",
    }
    assert distinct_names(wanted) == wanted
