from datetime import datetime

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from terralabel.app.labels.tables import LabelEvent
from tests.support.chromium import on_screen, press_twice
from tests.support.client import PASSWORD, eventually
from tests.support.forms import agree

SEND = "async (entries) => (await import('/static/labels/outbox.js')).send(...entries)"


@pytest.fixture
def disputes(api, page):
    """The Disagreements page of a reviewer, on the first of two samples."""
    people = api.colleague("one"), api.colleague("two")
    for person, given in zip(people, ("sand", "water"), strict=True):
        person.label([{"id": 1}, {"id": 2}], given)
    secret = api.post("invitations", {"role": "reviewer"})["link"].rpartition("/")[2]
    page.context.clear_cookies()
    joining = {"invitation": secret, "name": "judge", "password": PASSWORD}
    assert page.context.request.post("/api/v1/joins", data=joining).ok
    page.goto("/projects/pool/disputes")
    expect(page.locator("#dispute")).to_have_attribute("data-sample", "1")
    yield page
    # A refused request could still be on its way.
    page.close()
    page.console_errors.clear()


def test_a_bouncing_key_settles_one_disagreement(api, disputes):
    press_twice(disputes, "1", 300, "#picture img")
    expect(disputes.locator("#dispute")).to_have_attribute("data-sample", "2")
    expect(disputes.locator("#saved")).to_have_text("All saved")
    assert [each["sample"] for each in api.all("disputes")] == [2]


def test_two_quick_enters_keep_one_label(api, page):
    api.label(api.teach(12)[:2], "water")
    api.run("refinements")
    _, *others = api.all("suspects")
    page.goto("/projects/pool/review")
    expect(page.locator("#case")).not_to_have_attribute("data-sample", "")
    press_twice(page, "Enter", 300, "#picture img")
    expect(page.locator("#case")).to_have_attribute("data-sample", str(others[0]["sample"]))
    expect(page.locator("#saved")).to_have_text("All saved")
    assert len(api.all("suspects")) == len(others)

    api.send({"sample": others[0]["sample"], "class": "sand"})
    page.keyboard.press("Enter")
    expect(page.get_by_text("It is now “sand”")).to_be_visible()
    page.console_errors.clear()


def test_a_demoted_reviewers_ruling_is_shown_as_refused_and_holds_up_nothing(api, disputes):
    judge = f"members/{api.all('members')[-1]['id']}"
    api.call("PUT", judge, {"role": "annotator"})
    disputes.keyboard.press("1")
    expect(disputes.locator("#saved")).to_contain_text("1 label is not stored: Only a reviewer")
    disputes.goto("/projects/pool/label")
    on_screen(disputes)
    disputes.keyboard.press("1")
    eventually(lambda: len(api.labels()) == 3, 30)

    api.call("PUT", judge, {"role": "reviewer"})
    disputes.get_by_role("button", name="Send again").click()
    expect(disputes.locator("#saved")).to_have_text("All saved")
    assert [each["sample"] for each in api.all("disputes")] == [2]


def test_one_bad_tile_or_overruled_label_is_told_and_the_others_are_stored(api, disputes):
    api.send({"sample": 4, "class": "water", "how": "review"})
    tiles = [
        {"sample": id_, "class": "sand", "key": f"tile-{id_}", "how": "grid", "batch": "screen"}
        for id_ in (3, 9999, 5, 4)
    ]
    disputes.evaluate(SEND, tiles)
    status = disputes.locator("#saved")
    expect(status).to_contain_text("1 label is overruled: A reviewer has ruled")
    status.get_by_role("button", name="Dismiss").click()
    expect(status).to_contain_text("1 label is not stored: This project has no sample 9999")
    assert len(api.labels()) == 5

    disputes.evaluate(SEND, [{"undo": "screen", "key": "back"}])
    expect(status).to_have_text("All saved")
    assert len(api.labels()) == 3


def test_a_label_for_a_deleted_project_is_not_said_to_be_on_its_way(api, disputes):
    api.call("DELETE", "", {"confirm": "pool"})
    disputes.keyboard.press("1")
    expect(disputes.locator("#saved")).to_contain_text("not stored: There is no project")


def test_a_withdrawal_asks_with_its_count_and_takes_the_whole_last_minute(api, page, workspace):
    samples = api.all("samples")[:4]
    api.label(samples)
    start = datetime(2024, 5, 1, 10, 30).astimezone().timestamp()
    with workspace.write() as db:
        for number, seconds in enumerate((-0.5, 0, 59.9995, 60), 1):
            db.execute(
                update(LabelEvent).filter_by(number=number).values(created_at=start + seconds)
            )
    page.goto("/projects/pool/team")
    for end in "From", "Until":
        page.get_by_label(end).fill("2024-05-01T10:30")
    page.get_by_role("button", name="Withdraw labels").click()
    assert "Withdraw 2 labels by admin?" in agree(page)
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    assert set(api.labels()) == {samples[0]["name"], samples[3]["name"]}
