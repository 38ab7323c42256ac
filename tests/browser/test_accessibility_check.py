import pytest

PAGE = """<html lang="en"><title>A page</title><body style="background: white; color: black">
<style>@media (prefers-color-scheme: dark) { .faint { color: #eee } }</style>"""


@pytest.mark.parametrize(
    ("body", "rule"),
    [("<button></button>", "button-name"), ('<p class="faint">Only in the dark', "color-contrast")],
)
def test_the_check_finds_a_fault_on_a_page_that_passed_before(
    browser, assert_accessible, body, rule
):
    with browser.new_page() as page:
        page.set_content(PAGE)
        assert_accessible(page)
        page.set_content(PAGE + body)
        with pytest.raises(AssertionError, match=rule):
            assert_accessible(page)
