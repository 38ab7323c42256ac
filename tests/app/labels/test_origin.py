import pytest
from sqlalchemy import select

from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import HAS_CLASS, IS_DISPUTED, IS_UNUSABLE, has_origin
from terralabel.app.labels.current import count_labels, labels_of, training_labels
from terralabel.app.labels.log import Entry, record
from terralabel.app.labels.origin import DISPUTED, Origin
from terralabel.app.pool.tables import Content


@pytest.fixture
def log(api, workspace):
    """Two users, and a writer of entries as one of them."""
    api.colleague("other")
    with workspace.write() as db:
        project = db.scalars(select(Project)).one()
        yield db, project, lambda user_id, *entries: record(db, project, user_id, entries)


def test_the_stored_values_are_kept_and_disputed_is_none_of_them():
    released = {"single", "grid", "import", "review", "audit", "check", "agreement"}
    assert set(Origin) == {*released, "range"}
    assert {each for each in Origin if each.is_blind} == {"audit", "check", "agreement"}
    with pytest.raises(ValueError, match=DISPUTED):
        Origin(DISPUTED)


def test_the_learner_sees_each_origin_as_its_policy_says(log):
    db, project, say = log
    origins = dict(enumerate(Origin, 1))
    say(1, *(Entry(origin, "label", id_, 1, origin=origin) for id_, origin in origins.items()))
    contents = dict(db.execute(select(Content.ordinal, Content.id)).all())
    labels = training_labels(db, project, project.content_count)
    seen = zip(labels.rows.tolist(), labels.bulk.tolist(), strict=True)
    assert {origins[contents[row]]: bulk for row, bulk in seen} == {
        origin: origin in ("grid", "range") for origin in Origin if origin != "audit"
    }


def test_conditions_combine_and_a_disputed_label_has_no_origin(log):
    db, project, say = log
    say(1, Entry("a", "label", 1, 1), Entry("b", "label", 2, 1), Entry("c", "unusable", 3))
    say(2, Entry("d", "label", 1, 2))
    assert labels_of(db, [1, 9]).keys() == {1}
    assert labels_of(db, [1])[1].how == DISPUTED
    assert count_labels(db, project, has_origin(Origin.SINGLE)) == 2
    assert count_labels(db, project, HAS_CLASS, ~IS_DISPUTED) == 1
    assert count_labels(db, project, IS_DISPUTED | IS_UNUSABLE) == 2


def test_one_undo_takes_back_events_by_number_and_can_be_undone_by_its_batch(log):
    db, project, say = log
    say(1, *(Entry(str(id_), "label", id_, 1) for id_ in (1, 2, 3)))
    last = project.event_count
    say(2, Entry("undo", "undo", target=[last - 2, last], batch="both"))
    assert labels_of(db, [1, 2, 3]).keys() == {2}
    say(2, Entry("redo", "undo", target="both"))
    assert labels_of(db, [1, 2, 3]).keys() == {1, 2, 3}
