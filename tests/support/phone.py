"""What must hold for any page in a window as small as a phone's."""

PHONE = {"width": 390, "height": 664}
MEASURES = """() => ({
  width: document.documentElement.scrollWidth,
  top: document.querySelector(".top").offsetHeight,
  areas: [...document.querySelectorAll("#stage, #board, #map, #plot")]
    .filter((area) => area.checkVisibility())
    .map((area) => Math.min(area.offsetHeight, area.offsetWidth)),
})"""


def assert_fits_a_phone(page):
    """Nothing sticks out sideways, and where one works there is room to."""
    usual = page.viewport_size
    page.set_viewport_size(PHONE)
    found = page.evaluate(MEASURES)
    page.set_viewport_size(usual)
    assert found["width"] <= PHONE["width"], (page.url, found)
    assert found["top"] <= PHONE["height"] / 8, (page.url, found)
    assert all(side >= 200 for side in found["areas"]), (page.url, found)
