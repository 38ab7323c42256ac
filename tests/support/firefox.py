"""The system's own Firefox, driven through WebDriver BiDi."""

import shutil

import pytest

TOO = pytest.mark.parametrize("page_browser", ["chromium", "firefox"], indirect=True)


def launch(driver):
    path = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("needs Firefox")
    return driver.firefox.launch(channel="moz-firefox", executable_path=path)
