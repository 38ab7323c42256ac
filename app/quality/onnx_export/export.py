"""Teach a head what a model version knows, join it to a backbone, and measure the result."""

import json
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from onnx import helper, load_model_from_string

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.settings import DEFAULT_BACKBONE
from terralabel.app.exchange.model_files.model_card import ModelCard
from terralabel.app.exchange.model_files.onnx_files import finished_exports, onnx_path
from terralabel.app.features.embeddings.embedder import download_weights
from terralabel.app.features.index import required_index
from terralabel.app.features.sets.pretrained import Pretrained, as_problem, pretrained_among
from terralabel.app.learning.versions import usable_version
from terralabel.app.pool.forms import reading_of
from terralabel.app.quality.onnx_export.lessons import prepare_lesson
from terralabel.app.quality.onnx_export.measures import measure, on_held_out_groups
from terralabel.app.quality.onnx_export.pictures import Syllabus
from terralabel.app.quality.onnx_export.region_files import region_syllabus
from terralabel.app.quality.onnx_export.teacher import Teacher
from terralabel.app.quality.onnx_export.whole_samples import whole_syllabus
from terralabel.app.readers.images.masks import FILL, kept_box
from terralabel.models.arrays import Floats
from terralabel.models.export.frames import FrameMask
from terralabel.models.export.head import Lesson, fit_head
from terralabel.models.export.onnx_model import onnx_model
from terralabel.models.export.trunk import Trunk
from terralabel.models.features.deep import recipes, weights

# For the progress bar: about as long as the backbone takes for this many pictures.
TEACHING, TESTING = 200, 500


def export_onnx(context: JobContext) -> dict[str, Any]:
    """Its result is the model card."""

    def step(start: float, end: float, message: str) -> Any:
        context.report(start, message, always=True)
        return lambda done: context.report(start + (end - start) * float(done), message)

    trunk, teacher, syllabus, card = _plan(context)
    due = sum(len(each.due) for each in syllabus.taught)
    looked, fitted = (work / (due + TEACHING + TESTING) for work in (due, due + TEACHING))
    looking = step(0, looked, "Looking at the pictures, and at altered copies")
    lesson, ordinals, card.unreadable = prepare_lesson(
        context, trunk, teacher, syllabus.taught, looking
    )
    card.taught = len(set(lesson.pictures))
    step(looked, fitted, "Teaching the head")
    columns = trunk.object_columns(lesson.features.shape[1])
    data = context.call(partial(_taught, trunk, columns, teacher.into_all_classes()), lesson)
    card.held_out_groups = on_held_out_groups(context, lesson, ordinals, teacher, columns)

    path = onnx_path(context.workspace, context.project_id, context.job_id)
    draft = path.with_suffix(f".{secrets.token_hex(4)}.draft")
    try:
        with atomic_file(draft) as file:
            file.write(data)
        measure(context, card, draft, teacher, syllabus, step(fitted, 1, "Testing the model"))
    finally:
        draft.unlink(missing_ok=True)
    card.megabytes = round(len(data) / 1e6, 1)
    _store(context, path, data, card)
    return card.model_dump(mode="json")


def _plan(context: JobContext) -> tuple[Trunk, Teacher, Syllabus, ModelCard]:
    """All that it takes from the version is read at once, so labeling and pruning can go on."""
    workspace, is_small = context.workspace, context.params["size"] == "small"
    with context.read() as (db, project):
        in_use = pretrained_among(required_index(db, project.id).feature_sets)
    settings = workspace.settings
    named = [*([in_use.model] if in_use else []), settings.backbone, DEFAULT_BACKBONE]
    model = next(name for name in named if not weights.is_onnx(name))
    download_weights(context, model := settings.small_backbone if is_small else model)
    with as_problem():
        trunk = Trunk(weights.fetch(model), is_small)

    with context.read() as (db, project):
        version = usable_version(db, project, context.params["model"])
        teacher, record = Teacher.of(db, project, version), required_index(db, project.id)
        reading = reading_of(db, project)
        if reading.region_size:
            syllabus = region_syllabus(workspace, db, project, teacher, is_small)
    boxes = tuple(map(tuple, reading.radiometry.mask))
    if reading.region_size:
        trunk = replace(trunk, mask=FrameMask(boxes, grey=FILL), grid=syllabus.grid)
    else:
        trunk, key = replace(trunk, mask=FrameMask(boxes, kept_box(boxes), FILL)), None
        if in_use and (recipe := _recipe_of(in_use, trunk)):
            trunk, key = replace(trunk, recipe=recipe), in_use.key
        unmasked = replace(reading.radiometry, mask=())  # The trunk applies the mask.
        syllabus = whole_syllabus(workspace, record, unmasked, teacher, key)
    card = ModelCard(
        project=project.name,
        model=version.number,
        labels=version.label_count,
        size=context.params["size"],
        network=trunk.title,
        classes=teacher.names,
        per_pixel=bool(reading.region_size),
        window=syllabus.window,
    )
    return trunk, teacher, syllabus, card


def _recipe_of(in_use: Pretrained, trunk: Trunk) -> recipes.BackboneRecipe | None:
    """The one with which the trunk gives the features that the pool has stored, if any does."""
    digest = weights.digest(trunk.weights)
    quick = recipes.FULL, recipes.MERGED
    return next((each for each in quick if in_use.key.startswith(f"{each.name}-{digest}@")), None)


def _taught(trunk: Trunk, object_columns: slice, into: Floats, lesson: Lesson) -> bytes:
    with as_problem():
        return bytes(onnx_model(trunk, fit_head(lesson, object_columns), into).SerializeToString())


def _store(context: JobContext, path: Path, data: bytes, card: ModelCard) -> None:
    model = load_model_from_string(data)
    model.producer_name, model.model_version = "terralabel", card.model
    helper.set_model_props(
        model,
        {"classes": json.dumps(card.classes, ensure_ascii=False), "card": card.model_dump_json()},
    )
    with context.read() as (db, project):
        kept = {str(job.id) for job in finished_exports(db, project.id)}
    for old in path.parent.iterdir():
        if old.stem not in kept:
            with suppress(OSError):  # Windows keeps a file that is being downloaded.
                old.unlink()
    with atomic_file(path) as file:
        file.write(model.SerializeToString())
