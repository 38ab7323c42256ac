"""The manual's examples run, and whatever it names or links to exists."""

import csv
import json
import os
import re
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pytest
import rasterio
from typer.main import get_command

from terralabel.app.admin.launch import web_server
from terralabel.app.admin.overview.navigation import PLACES
from terralabel.app.cli import cli
from terralabel.app.core.accounts.tokens import first_admin, issue_token
from terralabel.app.core.settings import Settings
from tests.conftest import admin_api
from tests.models.features.deep.tiny_model import save_tiny_mobilenet, save_tiny_model
from tests.support.client import Api
from tests.support.manual import true_class, type_command, write_inputs

pytestmark = pytest.mark.only_on("sqlite")

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8").replace("python3 scripts/run.py", "terralabel")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
MANUAL = "\n".join(PAGES.values())
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Blocks that install something, take minutes, or need a service. Their names are still checked.
CANNOT_RUN = re.compile(
    r"\b(pip|uv|docker|dask|createdb) |scripts/check|-m benchmarks|(postgresql|s3|tcp)://"
    r"|client import serve"  # tests/client runs it in a notebook
)
NOT_PROGRAMS = ("text", "xml", "nginx", "yaml", "json", "cpp")
FIRST_PROJECT = "terralabel serve photos/ --classes forest,water,town"


def examples(page):
    """What the README only repeats is run on its own page."""
    repeated = PAGES[ROOT / "docs" / "first-project.md"] if page.stem == "README" else ""
    return [
        (language, code.replace("\\\n", ""))
        for language, code in BLOCK.findall(PAGES[page])
        if language not in NOT_PROGRAMS and not CANNOT_RUN.search(code) and code not in repeated
    ]


def label_a_few(workspace, listener, _host, landing, **_):
    """In place of serving until Ctrl+C: wait for the import, and label four of each class."""
    listener.close()
    with admin_api(workspace) as admin:
        for slug in re.findall(r"/projects/([^/]+)", landing):
            api = Api(admin.http, slug)
            api.wait(next(job for job in api.all("jobs") if job["kind"] == "import"))
            samples = api.all("samples")
            for name in (each["name"] for each in api.all("classes")):
                if found := [each for each in samples if true_class(each["name"]) == name]:
                    api.label(found[:4], name)
            api.run("trainings")
        print("Serving", *(project["slug"] for project in admin.all("/projects")))


def rows(file):
    return list(csv.DictReader(Path(file).read_text(encoding="utf-8-sig").splitlines()))


def all_right(answers, count):
    return len(answers) == count and all(a["class"] == true_class(a["name"]) for a in answers)


def first_project(printed, _):
    assert "Serving demo photos" in printed
    assert re.search(r"30 labels +100.0%", printed)


def importing(printed, _):
    assert "Added 6, already there 0, rejected 0." in printed
    assert "Stored 16 labels." in printed
    type_command("terralabel export photos --output all.csv")
    assert all_right([row for row in rows("all.csv") if row["source"] == "human"], 66)


def features(printed, _):
    assert "Embedded 60, without an embedding 0" in printed


def labeling(printed, _):
    assert "Samples: 60. Clusters: 3." in printed
    assert "Suspect labels: 0." in printed


def finishing(printed, _):
    assert "Groups: 3. Samples in none: 0." in printed
    assert re.findall(r"\((\S+)\) serves", printed) == ["svm", "graph-forest"]
    assert all_right(rows("photos.csv"), 60)
    assert len(json.loads(Path("tasks.json").read_bytes())) == 60
    with ZipFile("training-set.zip") as training:
        assert any(name.startswith("train/town/") for name in training.namelist())


def maps(printed, _):
    assert "Left out: 0 empty, 6 cloudy, 0 outside." in printed
    assert re.search(r"368\.\d+  hectares in all", printed)
    tiles = json.loads(Path("tiles.geojson").read_bytes())["features"]
    assert all_right([tile["properties"] for tile in tiles], 60)
    with rasterio.open("june-classes.tif") as classes:
        assert classes.read(1)[[0, 100, 100, 100], [0, 0, 100, 191]].tolist() == [0, 1, 2, 3]


def tables(*_):
    type_command("terralabel export plots --output all.csv")
    assert all_right(rows("all.csv"), 50)


def video(printed, _):
    assert "32 frames of “monday.mp4”, “tuesday.mp4” (16 s), one every 0.5 s" in printed
    on_the_robot = re.findall(r"^([\d.]+) (\w+) (?:True|False)$", printed, re.MULTILINE)
    assert all_right([{"name": f"#t={at}", "class": name} for at, name in on_the_robot], 32)
    type_command("terralabel export drives --output all.csv")
    assert all_right(rows("all.csv"), 32)


def hosting(printed, _):
    assert "/sign-in/" in printed
    for workspace in "restored", "elsewhere":
        type_command(f"terralabel export photos --output all.csv --workspace {workspace}")
        assert all_right(rows("all.csv"), 60)


def rest(printed, _):
    right = re.findall(r"^(\w+)/\d.png \1 (\w+)", printed, re.MULTILINE)
    assert sorted(source for _, source in right) == ["human"] * 10 + ["model"] * 10


def python(printed, names):
    assert all_right(rows("answers.csv"), 6)
    assert "water/20.png water" in printed
    assert (names["predicted"] == names["truth"]).all()
    assert names["suspects"][0] == 7


def onnx(printed, _):
    assert printed.count("Agreement with the server") == 2
    assert printed.endswith("water False\n")


# What a page's examples must leave behind, given what they printed and their Python variables.
OUTCOMES = {
    check.__name__.replace("_", "-"): check
    for check in (
        first_project,
        importing,
        features,
        onnx,
        labeling,
        finishing,
        maps,
        tables,
        video,
        hosting,
        rest,
        python,
    )
}


def enter(folder, patch):
    patch.chdir(folder)
    patch.delenv("TERRALABEL_WORKSPACE", raising=False)
    patch.setattr(web_server, "serve", label_a_few)
    patch.setenv("TERRALABEL_BACKBONE", save_tiny_model(folder / "backbone"))
    patch.setenv("TERRALABEL_SMALL_BACKBONE", save_tiny_mobilenet(folder / "small-backbone"))


@pytest.fixture(scope="module")
def first_archive(tmp_path_factory):
    """The first project, on which later pages build."""
    write_inputs(folder := tmp_path_factory.mktemp("first"))
    with pytest.MonkeyPatch.context() as patch:
        enter(folder, patch)
        type_command(FIRST_PROJECT)
        type_command("terralabel archive photos --output first.zip")
    return folder / "first.zip"


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.stem)
def test_the_examples_run(page, request, tmp_path, monkeypatch, capsys):
    write_inputs(tmp_path)
    enter(tmp_path, monkeypatch)
    if "TERRALABEL_TOKEN" in PAGES[page]:
        with request.getfixturevalue("workspace").write() as db:
            monkeypatch.setenv("TERRALABEL_TOKEN", issue_token(db, first_admin(db), "api"))
        monkeypatch.setenv("TERRALABEL_URL", request.getfixturevalue("site"))
    elif FIRST_PROJECT not in PAGES[page]:
        type_command(f"terralabel restore-project '{request.getfixturevalue('first_archive')}'")
    printed, names = "", {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            printed += capsys.readouterr().out
        else:
            printed += "".join(map(type_command, re.findall(r"^[^#\n].*", code, re.MULTILINE)))
    if check := OUTCOMES.get(page.stem):
        check(printed, names)


def test_every_outcome_has_examples_to_check():
    assert set(OUTCOMES) <= {page.stem for page in PAGES if examples(page)}


def test_named_commands_and_options_exist():
    commands = get_command(cli).commands
    code = [code for _, code in BLOCK.findall(MANUAL)]
    code += re.findall(r"`([^`\n]+)`", BLOCK.sub("", MANUAL))
    lines = re.sub(r"\s#.*|\\\n", "", "\n".join(code))
    used = re.findall(r"(?:^|[=/]\S+ +|exec .*)terralabel ([a-z][\w-]*)(.*)", lines, re.MULTILINE)
    assert {name for name, _ in used} == set(commands)
    for name, arguments in used:
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[\w-]+", arguments)) <= known | {"--help"}, name


def test_named_benchmarks_exist():
    named = set(re.findall(r"-m (benchmarks[\w.]*\w)", MANUAL))
    assert named
    assert [name for name in named if not find_spec(name)] == []


def test_named_routes_exist(idle_api):
    def shape(path):
        return re.sub(r"\{\w+\}", "{}", re.sub(r"^(/api/v1)?(/projects/\{slug\})?", "", path))

    paths = idle_api.http.get("/openapi.json").json()["paths"]
    known = {(method.upper(), shape(path)) for path in paths for method in paths[path]}
    known |= {("GET", "/healthz"), ("GET", "/metrics")}
    named = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/[^`? ]*)", MANUAL)
    assert named
    assert [(method, path) for method, path in named if (method, shape(path)) not in known] == []


def test_named_pages_are_in_the_menu():
    menu = {place: [tab.title for tab in tabs] for place, tabs in PLACES.items()}
    named = re.findall(r"\*\*(\w+) → ([^*]+)\*\*", " ".join(MANUAL.split()))
    assert named
    assert [(place, title) for place, title in named if title not in menu[place]] == []
    assert [titles for titles in menu.values() if f"| {', '.join(titles)} |" not in MANUAL] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[[^]]+\]\((\S+)\) \| \w", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == sorted(ROOT.glob("docs/*.md"))


def test_every_setting_is_named():
    names = [f"TERRALABEL_{name.upper()}" for name in Settings.model_fields]
    assert [name for name in names if name not in MANUAL] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = Path(os.path.normpath(page.parent / path)) if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
