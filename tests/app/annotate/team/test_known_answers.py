import random

import pytest

from terralabel.app.annotate.queue import checks
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.models.evaluation.intervals import wilson
from tests.support.client import Api
from tests.support.images import true_class


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(checks, "_chance", random.Random(0))


def share(api, value):
    api.call("PUT", "known-answers", {"share": value})


def score(api):
    people = api.get("known-answers")["people"]
    return [(each["right"], each["answered"], each["skipped"]) for each in people]


def ids(samples):
    return {sample["id"] for sample in samples}


def other_class(sample):
    return "sand" if true_class(sample) != "sand" else "water"


def test_only_settled_samples_that_a_person_never_met_are_asked_and_each_once(idle_api):
    api = idle_api
    ann, other = api.colleague("ann"), api.colleague("other")
    reviewer = api.colleague("reviewer", "reviewer")
    api.call("PUT", "overlap", {"share": 1})
    agreed, split = ids(other.take(2))
    for person, second in (other, "sand"), (reviewer, "water"):
        assert person is other or ids(person.take(2)) == {agreed, split}
        person.send({"sample": agreed, "class": "sand"}, {"sample": split, "class": second})
    api.call("PUT", "overlap", {"share": 0})
    (handed,) = ids(ann.take(1))
    rest = sorted(ids(api.all("samples")) - {agreed, split, handed})
    own, ruled, glanced, voted, example, met, unusable = rest[:7]
    ann.send({"sample": met, "skip": True})
    api.send(*({"sample": id_, "class": "sand"} for id_ in (own, example, met, handed)))
    api.send({"sample": glanced, "class": "sand", "how": "grid"})
    api.send({"sample": unusable, "unusable": True})
    api.call("PUT", f"guide/examples/{example}")
    other.send({"sample": voted, "class": "sand"})
    reviewer.send({"sample": ruled, "class": "sand", "how": "review"})
    labeled = {agreed, split, handed, *rest[:7]}

    assert not ids(ann.take(10)) & labeled
    share(api, 1)
    assert ids(ann.take(10)) & labeled == {agreed, own, ruled}
    assert not ids(ann.take(10)) & labeled
    assert ids(api.take(10)) & labeled == {agreed, ruled}


def test_a_check_looks_like_the_sample_that_it_displaces(api):
    taught = {sample["id"]: true_class(sample) for sample in api.teach(each=4)}
    ann = api.colleague("ann")
    ordinary = ann.take(8)
    ann.post("queue/release", {"samples": [*ids(ordinary)]})
    share(api, 1)
    asked = ann.take(8)
    assert ids(asked) <= set(taught)
    for check, sample in zip(asked, ordinary, strict=True):
        differing = {name for name in {*check, *sample} if check[name] != sample[name]}
        assert differing <= {"id", "name", "image_url", "suggestion", "suggestion_id"}
        assert check["suggestion"]
    assert ids(api.take(8)) == ids(ordinary), "what a check displaces stays free"


def test_a_checks_suggestion_is_right_as_often_as_its_confidence_says(workspace):
    with workspace.read() as db:
        classes = load_classes(db, db.query(Project).one())
    known = classes.live[0]
    for displaced in classes.live[:2]:
        given = [checks.check_suggestion(classes, known.id, displaced, 0.6) for _ in range(2_000)]
        assert given.count(known) / 2_000 == pytest.approx(0.6, abs=0.04)


def test_answers_are_scored_against_todays_labels_and_change_nothing_else(idle_api):
    api, samples = idle_api, idle_api.all("samples")
    api.label(samples[::12])
    ann = api.colleague("ann", "reviewer")
    share(api, 1)
    right, wrong, slip, skipped, blank = ann.take(5)

    def everything_else():
        histories = [api.all(f"samples/{sample['id']}/history") for sample in samples[::12]]
        return api.labels(), histories, api.get("agreement"), api.get()["counts"]

    before = everything_else()
    answers = [
        {"sample": right["id"], "class": true_class(right), "key": "right"},
        {"sample": wrong["id"], "class": other_class(wrong), "key": "wrong"},
        {"sample": slip["id"], "class": other_class(slip), "key": "slip"},
        {"sample": skipped["id"], "skip": True, "key": "skipped"},
        {"sample": blank["id"], "unusable": True, "key": "blank"},
    ]
    assert ann.send(*answers) == {"stored": 5, "repeated": 0}
    assert ann.send(*answers) == {"stored": 0, "repeated": 5}
    recent = [each["key"] for each in ann.get("labels/recent")["items"]]
    assert sorted(recent) == ["blank", "right", "slip", "wrong"]
    assert score(api) == [(1, 4, 1)]
    ann.send({"sample": slip["id"], "class": true_class(slip), "key": "mended"})
    ann.send({"undo": "blank", "key": "undo"})
    assert score(api) == [(2, 3, 1)]
    ann.send({"undo": "undo"}, {"undo": "mended"})
    (person,) = api.get("known-answers")["people"]
    assert (person["score"], person["low"], person["high"]) == (0.25, *wilson(1, 4))
    assert everything_else() == before
    misses = {each["sample"]: each["answer"] for each in api.all("known-answers/misses", limit=2)}
    assert misses == {
        wrong["id"]: other_class(wrong),
        slip["id"]: other_class(slip),
        blank["id"]: None,
    }

    api.send({"sample": blank["id"], "unusable": True, "how": "review"})
    assert score(api) == [(2, 4, 1)]
    classes = {each["name"]: each["id"] for each in api.all("classes")}
    source, into = classes[other_class(wrong)], classes[true_class(wrong)]
    api.post("class-merges", {"source": source, "into": into})
    assert wrong["id"] not in {each["sample"] for each in api.all("known-answers/misses")}
    api.post(f"class-merges/{source}/undo")
    assert score(api) == [(2, 4, 1)]

    restored = api.send_files("/restorations", {"a.zip": api.get("archive").content})
    copy = Api(api.http, restored["slug"])
    assert (copy.get("known-answers")["share"], score(copy)) == (1, [(2, 4, 1)])

    ann.send({"sample": wrong["id"], "class": other_class(wrong), "chosen": True})
    assert api.labels()[wrong["name"]] == other_class(wrong)
    assert score(api) == [(2, 3, 1)], "nobody is scored against their own ruling"


def test_a_batch_of_answers_and_labels_is_undone_whole(idle_api):
    api = idle_api
    api.label(api.all("samples")[:1])
    ann, before = api.colleague("ann"), api.labels()
    share(api, 1)
    taken = ann.take(3)
    ann.send(*({"sample": each["id"], "class": true_class(each), "batch": "b"} for each in taken))
    assert (score(api), len(api.labels())) == ([(1, 1, 0)], 3)
    assert ann.send({"undo": "b"}) == {"stored": 1, "repeated": 0}
    assert (score(api), api.labels()) == ([], before)
