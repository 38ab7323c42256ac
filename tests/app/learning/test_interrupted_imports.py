"""What an import stored before it was cancelled or failed is predicted like the rest."""

import pytest

from terralabel.app.core.jobs.queue import cancel
from terralabel.app.errors import Problem
from terralabel.app.exchange.imports import tasks
from tests.support.client import eventually
from tests.support.images import collection, true_class


def import_until(state, api, files, monkeypatch):
    """The import ends in `state` once its files are read."""
    read = tasks.import_pictures

    def interrupted(context, *more):
        counts = read(context, *more)
        if state == "failed":
            raise Problem("The store is gone.")
        with context.write() as (db, _):
            cancel(db, context.own_job(db))
        return counts

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "import_pictures", interrupted)
        api.wait(api.send_files("imports", files, 202), state)


def test_a_training_after_a_cancelled_first_import_gives_a_model(api, monkeypatch):
    new = api.new_project("new")
    import_until("cancelled", new, collection(each=10), monkeypatch)
    new.teach()
    assert [p["class"] == true_class(p) for p in new.all("predictions")] == [True] * 30


@pytest.mark.parametrize("state", ["cancelled", "failed"])
def test_the_part_of_a_later_import_is_predicted_unasked(api, monkeypatch, state):
    api.teach()
    import_until(state, api, collection(each=2, first=50), monkeypatch)
    eventually(lambda: len(api.all("predictions")) == 66)
