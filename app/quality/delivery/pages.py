from typing import Annotated

from fastapi import APIRouter, Query, Response

from terralabel.app.annotate.filters.query import FilterText
from terralabel.app.core.projects.access import Reviewer
from terralabel.app.exchange.exports.excel import too_many_rows
from terralabel.app.exchange.exports.formats import export_formats
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.labels.current import class_counts
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.recordings import has_recording
from terralabel.app.quality.certification.advice import claim
from terralabel.app.quality.certification.certificate import fresh_attempt
from terralabel.app.quality.certification.downloads import offered_formats
from terralabel.app.quality.certification.frozen_maps import MAP_FORMATS
from terralabel.app.quality.certification.history import all_attempts

router = APIRouter(prefix="/projects/{slug}")


@router.get("/export")
def export_page(
    access: Reviewer, only: Annotated[FilterText, Query(alias="filter")] = ""
) -> Response:
    """With a filter, it offers only what can keep to it."""
    with snapshot(access.workspace, access.project.id, None) as now:
        db, project = now.db, now.project
        formats = {
            name: each
            for name, each in export_formats().items()
            if each.applies(db, project) and (each.takes_filter or not only)
        }
        maps = [formats.pop(name) for name in MAP_FORMATS if name in formats]
        passed = [each for each in all_attempts(db, project) if each.state == "passed" and not only]
        fresh = fresh_attempt(db, project) if passed else None
        is_drive = not only and now.version and has_recording(db, project)
        return access.render(
            "quality/delivery/export.html",
            lead="certified" if fresh else "model" if is_drive else "map" if maps else "list",
            lists=formats,
            maps=maps,
            only=only,
            certificate=passed[0] if passed else None,
            certified_formats=offered_formats(db, project, fresh) if fresh else [],
            claim=claim,
            samples=now.count(),
            too_long_for_excel=None if only else too_many_rows(now.count()),
            version=now.version,
            onnx=now.version and not only and not reading_of(db, project).columns,
            labeled=any(class_counts(db, project)),
        )
