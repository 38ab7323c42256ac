"""A real Chromium: the system's if there is one, else the one that Playwright downloaded."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")
LOOPBACK_ONLY = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def launch(driver, flags=()):
    path = next(filter(None, map(shutil.which, NAMES)), None)
    return driver.chromium.launch(executable_path=path, args=flags)


@contextmanager
def launched(flags=()):
    with sync_playwright() as driver, launch(driver, flags) as browser:
        yield browser


def on_screen(page, other_than=None):
    """The id of the sample on the labeling page, once it can be answered."""
    shown = page.locator(f'#stage:not([data-sample=""]):not([data-sample="{other_than}"])')
    return int(shown.get_attribute("data-sample"))


def press_twice(page, key, apart_ms, picture):
    """The second press has the time stamp `apart_ms` later, and comes once `picture` is new."""
    page.evaluate(PRESS_TWICE, [key, apart_ms, picture])


PRESS_TWICE = """async ([key, apart, picture]) => {
  const source = () => document.querySelector(picture)?.src;
  const [before, start] = [source(), performance.now()];
  const press = (value) => document.body.dispatchEvent(Object.defineProperty(
    new KeyboardEvent("keydown", { key, bubbles: true }), "timeStamp", { value }));
  press(start);
  while (!source() || source() === before) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  press(start + apart);
}"""
