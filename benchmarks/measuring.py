"""Clocks and gauges that the end-to-end benchmarks share."""

import threading
import time
from contextlib import suppress

import psutil

# From a key's own time stamp until the frame that shows another loaded image has been produced.
PAINT_TIMER = """(selector) => {
  window.paints = [];
  let pressedAt = 0, before;
  const shown = () => {
    const images = [...document.querySelectorAll(selector)];
    return images.every((image) => image.complete && image.naturalWidth) && images[0]?.src;
  };
  addEventListener("keydown", (event) => ([pressedAt, before] = [event.timeStamp, shown()]), true);
  const look = () => {
    if (pressedAt && shown() && shown() !== before) {
      const since = pressedAt;
      pressedAt = 0;
      setTimeout(() => paints.push(performance.now() - since));
    }
    requestAnimationFrame(look);
  };
  look();
}"""


def timed(action, *arguments, **options):
    """The result, and the milliseconds it took."""
    started = time.perf_counter()
    result = action(*arguments, **options)
    return result, 1000 * (time.perf_counter() - started)


def wait_for_job(api, job):
    """Asking ever more rarely, since each question takes processor time from the job."""
    started = time.monotonic()
    while not (job := api.get(f"/jobs/{job['id']}"))["finished_at"]:
        time.sleep(min(0.15, 0.02 + (time.monotonic() - started) / 40))
    assert job["state"] == "done", job


def wait_for_images(page, selector):
    page.wait_for_function(
        "(s) => [...document.querySelectorAll(s)].some((image) => image.naturalWidth)", arg=selector
    )


def key_to_paint(page, selector, presses, pause):
    """Milliseconds from the last of each list of keys until `selector` shows another image."""
    wait_for_images(page, selector)
    page.evaluate(PAINT_TIMER, selector)
    for done, keys in enumerate(presses):
        time.sleep(pause)
        for key in keys:
            page.keyboard.press(key)
        page.wait_for_function("(done) => paints.length > done", arg=done, polling=20)
    return page.evaluate("paints")


def memory_of(processes):
    """Bytes with each shared page counted once (Linux's PSS), and resident sizes added up."""
    sizes = []
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_full_info())
    return sum(size.pss for size in sizes), sum(size.rss for size in sizes)


class MemoryWatch(threading.Thread):
    """The peak over time of the server's processes together, by two ways of counting."""

    def __init__(self, server):
        super().__init__(daemon=True)
        self.server, self.shared_once, self.resident = server, 0, 0
        self.start()

    def run(self):
        while processes := self.server.processes():
            shared_once, resident = memory_of(processes)
            self.shared_once = max(self.shared_once, shared_once)
            self.resident = max(self.resident, resident)
            time.sleep(0.4)
