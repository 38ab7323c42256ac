from tests.support.images import collection, true_class


def test_samples_filter_by_label_prediction_status_and_name(api):
    api.teach()
    assert [s["label"] for s in api.all("samples", label="sand")] == ["sand"] * 3
    guessed = api.all("samples", prediction="water", status="unlabeled", limit=4)
    assert [true_class(s) for s in guessed] == ["water"] * 17
    assert [s["name"] for s in api.all("samples", name="SAND/19")] == ["sand/19.png"]
    assert api.all("samples", name="%") == []
    everything = api.all("samples")
    for only in (
        {"name": "1"},
        {"name": "1", "prediction": "sand"},
        {"name": "r/", "label": "water"},
    ):
        rest = {key: value for key, value in only.items() if key != "name"}.items()
        passing = [s for s in everything if only["name"] in s["name"] and rest <= s.items()]
        assert api.all("samples", limit=2, **only) == passing != []


def test_a_search_ignores_letter_case_in_any_alphabet_and_sees_new_samples(api):
    assert api.all("samples", name="été") == []
    api.upload({"ÉTÉ.png": next(iter(collection(1, first=90).values()))})
    assert [s["name"] for s in api.all("samples", name="été")] == ["ÉTÉ.png"]


def test_bad_paging_is_refused(api):
    assert "cursor" in api.get("samples", 422, cursor="x")["detail"]
    assert "limit" in api.get("samples", 422, limit=10_001)["detail"]


def test_a_name_that_holds_nul_does_not_shift_the_search(api):
    rows = api.new_project("rows")
    rows.upload({"rows.csv": b"id,x,y\nfirst\0one,1,2\nsecond,3,5\nthird,4,1\n"})
    found = {
        part: [s["name"] for s in rows.all("samples", name=part)] for part in ("one", "second")
    }
    assert found == {"one": ["first\0one"], "second": ["second"]}
