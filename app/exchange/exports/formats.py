"""What an export format is. The page, the route and the command offer those in the registry."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from terralabel.app import registry
from terralabel.app.annotate.filters.matches import exported_ids
from terralabel.app.annotate.filters.query import Filter
from terralabel.app.core.downloads import started
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.exchange.exports.rows import Snapshot, snapshot


@dataclass(frozen=True)
class ExportFormat:
    """`applies` tells whether a project can be exported this way at all."""

    name: str
    title: str
    description: str
    suffix: str
    media_type: str
    write: Callable[[Snapshot], Iterator[bytes]]
    applies: Callable[[Session, Project], bool] = lambda db, project: True
    # It lists samples, and so can keep to a filter. A map cannot.
    takes_filter: bool = False


def export_formats() -> dict[str, ExportFormat]:
    return {each.name: each for each in registry.load(registry.EXPORT_FORMATS)}


def format_named(name: str) -> ExportFormat:
    formats = export_formats()
    if name.lower() not in formats:
        raise Problem(f"There is no export format “{name}”. Choose from: {', '.join(formats)}.")
    return formats[name.lower()]


def export(
    workspace: Workspace,
    project_id: int,
    chosen: ExportFormat,
    model: int | None,
    options: ExportOptions | None = None,
    filter_text: str = "",
) -> Iterator[bytes]:
    """The file in pieces. A refusal is raised at once."""
    only = Filter.parse(filter_text)
    if only.terms and not chosen.takes_filter:
        able = ", ".join(name for name, each in export_formats().items() if each.takes_filter)
        raise Problem(f"The format {chosen.name} cannot keep to a filter. These can: {able}.")

    def pieces() -> Iterator[bytes]:
        with snapshot(workspace, project_id, model, options) as frozen:
            if not chosen.applies(frozen.db, frozen.project):
                raise Problem(f"This project has nothing to export as {chosen.title}.")
            ids = None
            if only.terms:
                ids = exported_ids(workspace, frozen.db, frozen.project, frozen.version, only)
            yield from chosen.write(replace(frozen, only=ids))

    return started(pieces())
