import pytest

from tests.support.images import true_class


@pytest.mark.parametrize("few", [0, 100], ids=["walked", "sorted"])
def test_samples_filter_by_label_prediction_status_and_name(api, monkeypatch, few):
    monkeypatch.setattr("terralabel.app.browse.api.FEW", few)
    api.teach()
    assert [s["label"] for s in api.all("samples", label="sand")] == ["sand"] * 3
    guessed = api.all("samples", prediction="water", status="unlabeled", limit=4)
    assert [true_class(s) for s in guessed] == ["water"] * 17
    assert [s["name"] for s in api.all("samples", name="SAND/19")] == ["sand/19.png"]
    assert api.all("samples", name="%") == []


def test_bad_paging_is_refused(api):
    assert "cursor" in api.get("samples", 422, cursor="x")["detail"]
    assert "limit" in api.get("samples", 422, limit=10_001)["detail"]
