"""What holds for every form, read from the sources of the templates and scripts."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A quoted value or a Jinja tag may hold a ">".
ATTRIBUTES = r"""(?:\{\{.*?\}\}|\{%.*?%\}|"(?:\{\{.*?\}\}|[^"])*"|[^>"])*+"""
SENDS = re.compile(r"hx-(post|put|patch|delete|\{\{)")


def forms():
    """Each form that calls the API: its file, its own attributes, and those of each button."""
    for path in sorted((ROOT / "templates").rglob("*.html")):
        text = path.read_text()
        # Several forms may share attributes that are kept in a block.
        for name, block in re.findall(r"\{% set (\w+) %\}(.*?)\{% endset %\}", text, re.S):
            text = text.replace(f"{{{{ {name} }}}}", block)
        for own, inside in re.findall(rf"<form({ATTRIBUTES})>(.*?)</form>", text, re.S):
            if SENDS.search(own):
                buttons = re.findall(rf"<button({ATTRIBUTES})>", inside, re.S)
                sending = [each for each in buttons if 'type="button"' not in each]
                yield path.relative_to(ROOT), own, sending or [""]


def test_every_action_says_what_it_did_and_a_destructive_one_asks_first():
    actions = [(path, own + button) for path, own, buttons in forms() for button in buttons]
    assert len(actions) > 50
    assert [each for each in actions if not re.search(r'data-done="[^"]', each[1])] == []
    destructive = [each for each in actions if re.search(r"hx-delete|\bdanger\b", each[1])]
    unasked = [each for each in destructive if not re.search(r'hx-confirm=".*\?', each[1])]
    # Signing out destroys nothing.
    assert [each for each in unasked if "/api/v1/session" not in each[1]] == []


def test_no_script_uses_the_browsers_own_dialogs():
    scripts = [path for path in (ROOT / "static").rglob("*.js") if "vendor" not in path.parts]
    calls = re.compile(r"(?<![\w.])(window\.)?(confirm|alert|prompt)\(")
    assert [path.name for path in scripts if calls.search(path.read_text())] == []
