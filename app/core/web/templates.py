"""Pages: Jinja templates with everything escaped."""

import re
from datetime import UTC, datetime
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from terralabel.app import registry


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def breakable(name: str) -> Markup:
    """A name such as `dry_grass` or `DryGrass` may wrap between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/])|(?<=[a-z])(?=[A-Z])", name))


templates = Environment(
    loader=PackageLoader("terralabel.templates", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    number=lambda value: f"{value:,}",
    counted=lambda value, noun: f"{value:,} {noun}{'s' * (value != 1)}",
    percent=lambda value, digits=0: f"{value:.{digits}%}",
    breakable=breakable,
    duration=duration,
    moment=lambda value: datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds"),
)


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """A page. Every template gets `root`, the prefix of all links, `path`, `query` and `user`."""
    page = templates.get_template(template).render(
        root=request.scope["root_path"],
        path=request.scope["path"],
        query=request.query_params,
        user=getattr(request.state, "user", None),
        navigation=registry.load(registry.NAVIGATION)[0],
        **context,
    )
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
