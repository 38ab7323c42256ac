import html
import re

from tests.support.images import collection
from tests.support.rasters import noise, raster


def links(api, path, within):
    """The links of one of a page's <nav>s, with a star on the current one."""
    page = api.http.get(f"/projects/{api.slug}{path}", headers=api.headers).text
    [inside] = re.findall(rf'<nav class="{within}".*?</nav>', page, re.DOTALL)
    found = re.findall(r"<a ([^>]*)>(.*?)</a>", inside)
    return [title + "*" * ("aria-current" in attributes) for attributes, title in found]


def test_the_navigation_shows_what_fits_the_project_and_the_role(api):
    assert links(api, "/label", "places") == ["Data", "Label*", "Check", "Model", "Deliver"]
    assert links(api, "/grid", "pages") == ["One by one", "Grid*", "Classes", "Instructions"]
    assert links(api, "/finish", "pages") == ["Finish*", "Export"]
    assert "Import*" in links(api, "/import/skipped", "pages")
    assert "Import labels*" in links(api, "/import-labels", "pages")
    assert "Features" in links(api, "/comparison", "pages")
    # A page that does not fit still opens, and says where one is.
    assert "Map*" in links(api, "/map", "pages")

    annotator = api.colleague("annotator")
    assert links(annotator, "", "places") == ["Data", "Label", "Check", "Deliver"]
    assert links(annotator, "/label", "pages") == ["One by one*", "Grid"]

    land = api.new_project("land")
    land.upload({"1999.tif": raster(noise(3, 32, 32))}, tile_size=16)
    assert "Map" in links(land, "/label", "pages")
    assert links(land, "/map/areas", "pages") == ["Finish", "Export", "Areas*"]
    land.upload({"2002.tif": raster(noise(3, 32, 48))}, tile_size=16)
    assert "Change" in links(land, "/finish", "pages")

    table = api.new_project("table")
    table.upload({"rows.csv": b"width,height\n1,2\n3,4\n5,7\n"})
    assert links(table, "/comparison", "pages") == ["Models", "Compare*"]


def test_each_count_is_that_of_the_pool_page_that_it_links_to(api):
    api.upload({f"{name}.copy.png": data for name, data in collection(6).items()})
    api.teach()
    page = api.http.get("/projects/pool").text
    counts = re.findall(r'href="/projects/pool/pool\??([^"]*)">(?:<strong>)?(\d+)', page)
    assert len(counts) == 8
    assert counts[0] == ("", "78")
    for query, count in counts:
        assert api.http.get(api.url(f"samples?{html.unescape(query)}")).json()["count"] == int(
            count
        )


def test_the_home_page_shows_pictures_and_tells_two_of_one_name_apart(idle_api):
    assert "<code" not in idle_api.http.get("/").text
    twin = idle_api.new_project("pool")
    page = idle_api.http.get("/").text
    assert re.findall(r"<code[^>]*>(.*?)</code>", page) == ["pool", twin.slug]
    names = {each["id"]: each["name"] for each in idle_api.all("samples")}
    shown = [names[int(id_)] for id_ in re.findall(r"samples/(\d+)/image", page)]
    assert len(set(shown)) == 8
    assert {name.split("/")[0] for name in shown} == {"forest", "water", "sand"}
