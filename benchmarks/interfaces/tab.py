"""What a user does in the browser. A wait ends once every image on the screen has loaded."""

from benchmarks.interfaces.inputs import TILE
from benchmarks.measuring import key_to_paint, timed, wait_for_job

# A strip hides the pictures that do not fit its one row, and those never load.
SHOWN = """(ready) => document.querySelector(ready)?.checkVisibility()
  && [...document.images].every((image) => image.complete || !image.checkVisibility()
    || image.getBoundingClientRect().top >= Math.min(
      innerHeight, image.closest(".strip")?.getBoundingClientRect().bottom ?? Infinity))"""
PAINTED = """() => [...document.querySelectorAll(".overlay canvas")].some(
  (canvas) => canvas.getContext("2d").getImageData(0, 0, 256, 256).data.some(Boolean))"""
SAMPLES = '#samples[aria-busy="false"] .sample'


def until(s, ready):
    s.tab.wait_for_function(SHOWN, arg=ready, polling=20)


def visit(s, route, ready="main"):
    """A route is under the project, unless it starts with a slash."""
    address = route if route.startswith("/") else f"/projects/pool/{route}".rstrip("/")
    response = s.tab.goto(address, wait_until="domcontentloaded")
    assert response.ok, response.status
    until(s, ready)


def import_part(s):
    s.tab.goto("/projects/browser/import")
    s.tab.fill("#in-place [name=path]", str(s.part))
    s.tab.keyboard.press("Enter")
    if s.tiles:
        s.tab.check("#cut")
        s.tab.fill("#tile-size", str(TILE))
    s.tab.click("#confirm-import")
    until(s, "#start")
    jobs = s.spare["browser"].all("jobs")
    wait_for_job(s.api, next(job for job in jobs if job["kind"] == "import"))


def key_to_image(s):
    """Three labels a second, of a class that may be wrong."""
    visit(s, "label", "#frame img")
    return key_to_paint(s.tab, "#frame img", [["1"]] * 8, pause=0.3)


def key_to_screen(s):
    visit(s, "grid", ".tile img")
    return key_to_paint(s.tab, ".tile img", [["1", "Enter"]], pause=1)


def key_to_question(route):
    def answer(s):
        visit(s, route, "#frame img")
        return key_to_paint(s.tab, "#frame img", [["1"]] * 3, pause=0.5)

    return answer


def _once_open(route, ready, act, done):
    """From an action on a page that is open already, until `done` shows."""

    def case(s):
        visit(s, route, ready)
        return [timed(lambda: (act(s.tab), until(s, done)))[1]]

    return case


filter_pool = _once_open(
    "pool",
    f"body:has({SAMPLES}) #facets [role=group] input",
    lambda tab: tab.get_by_role("group", name="Prediction").locator("input").first.click(),
    f"body:has(#chips button) {SAMPLES}",
)
large_view = _once_open(
    "pool", SAMPLES, lambda tab: tab.locator(".sample").first.click(), "#alike li"
)
play = _once_open(
    "timeline",
    "#picture[data-time]",
    lambda tab: tab.keyboard.press("Space"),
    '#picture[data-time*="."]',
)


def open_map(s):
    visit(s, "map", "img.leaflet-tile-loaded")
    s.tab.wait_for_function(PAINTED, polling=20)


def label_on_map(s):
    """From the key until the map of the retrained model has arrived."""
    open_map(s)
    s.tab.locator("#map").click()
    before = s.api.get()["model"]

    def is_retrained(response):
        # The tag of a map ends in its model's number and size.
        is_map = "/map?" in response.url and response.status == 200
        return is_map and int(response.headers["etag"].split("-")[-2]) > before

    def answer():
        with s.tab.expect_response(is_retrained):
            s.tab.keyboard.press("1")

    return [timed(answer)[1]]
