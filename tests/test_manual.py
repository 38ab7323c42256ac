"""The manual's links lead somewhere, its REST example runs, and it names every setting."""

import os
import re
import subprocess
import sys
from pathlib import Path

from typer.main import get_command

from terralabel.app.accounts.tokens import first_admin, issue_token
from terralabel.app.cli import cli
from terralabel.app.settings import Settings
from tests.support.images import collection, zipped

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
MANUAL = "\n".join(PAGES.values())


def test_links_lead_to_files():
    links = [
        (page, link)
        for page, text in PAGES.items()
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_setting_and_command_is_named():
    names = [f"TERRALABEL_{name.upper()}" for name in Settings.model_fields]
    names += [f"terralabel {name}" for name in get_command(cli).commands]
    assert [name for name in names if name not in MANUAL] == []


def test_the_rest_example_runs(site, workspace, tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", PAGES[ROOT / "docs" / "rest.md"], re.DOTALL)
    (tmp_path / "tiles.zip").write_bytes(zipped(collection(10, ["forest", "water"])))
    with workspace.write() as db:
        token = issue_token(db, first_admin(db), "api")
    environment = {**os.environ, "TERRALABEL_URL": site, "TERRALABEL_TOKEN": token}
    ran = subprocess.run(
        [sys.executable, "-c", example],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert (
        sorted(line.split()[-1] for line in ran.stdout.splitlines())
        == ["human"] * 10 + ["model"] * 10
    )
