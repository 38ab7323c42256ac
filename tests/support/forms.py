"""The question before a form's action, and the confirmation after it."""


def agree(page):
    """Press the question's own button, and give its words."""
    dialog = page.get_by_role("alertdialog")
    words = dialog.inner_text()
    dialog.locator("button[value=yes]").click()
    return words


def toast(page):
    return page.locator("#toast")
