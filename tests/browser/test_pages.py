import pytest

from terralabel.app.admin.overview.navigation import TABS
from tests.support.client import eventually
from tests.support.phone import assert_fits_a_phone


@pytest.mark.parametrize("taught", [False, True], ids=["empty project", "trained project"])
def test_every_tab_opens_cleanly_is_accessible_and_fits_a_phone(
    api, page, assert_accessible, taught
):
    if taught:
        api.teach()
    slug = api.slug if taught else api.new_project("Empty", []).slug
    for tab in TABS:
        assert page.goto(f"/projects/{slug}{tab.path}").status == 200, tab
        assert page.locator("h1").count() == 1, tab
        assert_accessible(page)
        assert_fits_a_phone(page)


def test_pages_outside_a_project_are_accessible(page, assert_accessible):
    for path in ("/", "/account"):
        assert page.goto(path).status == 200
        assert_accessible(page)
        assert_fits_a_phone(page)


def test_api_docs_need_no_other_host(page):
    page.goto("/docs")
    page.locator(".opblock").first.hover()
    route = page.get_by_text("/api/v1/projects/{slug}/predictions")
    # Of so many routes, Swagger UI draws only those in view.
    eventually(lambda: route.count() or page.mouse.wheel(0, 300), seconds=30)
