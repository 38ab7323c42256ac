"""Every part that is plugged into the app, in order.

An entry is `module:name` under `terralabel.app`. Entries are text, so that a process loads only
the lists that it uses, and so that a low layer can run what a higher one provides.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pkgutil import resolve_name
from typing import Any

# Modules of SQLAlchemy tables.
TABLES = (
    "core.accounts.tables",
    "core.jobs.tables",
    "core.projects.tables",
    "pool.tables",
    "pool.groups.tables",
    "features.tables",
    "labels.tables",
    "learning.tables",
    "annotate.clusters.tables",
    "annotate.instructions.tables",
    "annotate.team.tables",
    "exchange.imports.tables",
    "quality.audit.tables",
    "quality.certification.tables",
    "quality.change.tables",
    "quality.comparison.tables",
    "quality.points.tables",
    "quality.review.tables",
)

# Mounted under /api/v1.
API_ROUTERS = (
    "core.accounts.api:router",
    "core.jobs.api:router",
    "core.projects.api:router",
    "pool.api:router",
    "pool.groups.api:router",
    "features.embeddings.api:router",
    "labels.api:router",
    "learning.api:router",
    "annotate.browse.api:router",
    "annotate.clusters.api:router",
    "annotate.explore.api:router",
    "annotate.grid.api:router",
    "annotate.instructions.api:router",
    "annotate.queue.api:router",
    "annotate.team.api:router",
    "annotate.timeline.api:router",
    "annotate.viewer.api:router",
    "exchange.archives.api:router",
    "exchange.exports.api:router",
    "exchange.imports.api:router",
    "exchange.label_imports.api:router",
    "exchange.maps.api:router",
    "exchange.mask.api:router",
    "exchange.model_files.api:router",
    "exchange.removals.api:router",
    "quality.accuracy.api:router",
    "quality.areas.api:router",
    "quality.audit.api:router",
    "quality.certification.api:router",
    "quality.change.api:router",
    "quality.comparison.api:router",
    "quality.points.api:router",
    "quality.review.api:router",
    "quality.splits.api:router",
    "admin.projects.api:router",
)

# What the top of a project's pages shows. Its module lists the pages in the order of the work.
NAVIGATION = ("admin.overview.navigation:navigation",)

# Modules with a `router` that is mounted at the root.
PAGES = (
    "core.accounts.pages",
    "core.jobs.pages",
    "core.projects.pages",
    "pool.groups.pages",
    "features.embeddings.pages",
    "annotate.browse.pages",
    "annotate.clusters.pages",
    "annotate.explore.pages",
    "annotate.grid.pages",
    "annotate.instructions.pages",
    "annotate.queue.pages",
    "annotate.team.pages",
    "annotate.timeline.pages",
    "exchange.archives.pages",
    "exchange.imports.pages",
    "exchange.label_imports.pages",
    "exchange.maps.pages",
    "exchange.mask.pages",
    "exchange.model_files.pages",
    "exchange.removals.pages",
    "quality.accuracy.pages",
    "quality.areas.pages",
    "quality.certification.pages",
    "quality.certification.certificate_pages",
    "quality.change.pages",
    "quality.comparison.pages",
    "quality.delivery.pages",
    "quality.review.pages",
    "quality.splits.pages",
    "quality.versions.pages",
    "admin.hosting.pages",
    "admin.overview.pages",
)

# The kinds of job that the worker runs.
TASKS = (
    "pool.lost_stills:TASKS",
    "features.embeddings.tasks:TASKS",
    "learning.tasks:TASKS",
    "learning.automatic_features:TASKS",
    "annotate.clusters.tasks:TASKS",
    "annotate.explore.tasks:TASKS",
    "annotate.filters.tasks:TASKS",
    "exchange.imports.tasks:TASKS",
    "exchange.mask.tasks:TASKS",
    "quality.audit.tasks:TASKS",
    "quality.comparison.tasks:TASKS",
    "quality.onnx_export.tasks:TASKS",
    "quality.review.tasks:TASKS",
)

# Functions of the workspace, which the worker calls about once a second.
CHORES = (
    "exchange.imports.dates:date_older_scenes",
    "exchange.imports.watches:look_where_due",
    "pool.lost_stills:look_for_lost_stills",
    "features.pool_index:look_for_leftovers",
    "learning.automatic_features:start_where_due",
    "labels.leases:limit_leases",
    "annotate.filters.tasks:store_where_due",
)

# Typer apps with light imports, in the order of `--help`.
COMMANDS = (
    "admin.launch.commands:commands",
    "core.accounts.commands:commands",
    "core.jobs.commands:commands",
    "pool.groups.commands:commands",
    "features.embeddings.commands:commands",
    "learning.commands:commands",
    "annotate.clusters.commands:commands",
    "exchange.archives.commands:commands",
    "exchange.exports.commands:commands",
    "exchange.imports.commands:commands",
    "exchange.label_imports.commands:commands",
    "exchange.maps.commands:commands",
    "exchange.model_files.commands:commands",
    "exchange.removals.commands:commands",
    "quality.areas.commands:commands",
    "quality.change.commands:commands",
    "quality.comparison.commands:commands",
    "quality.review.commands:commands",
    "admin.hosting.commands:commands",
    "admin.simulation.commands:commands",
)

# Samples to ask ahead of the ranking. An audit sample comes before a second opinion.
QUEUE_OFFERS = (
    "quality.audit.offers:offer",
    "annotate.team.offers:offer",
)

# Ways to turn a sample into a vector.
FEATURE_SETS = (
    "features.sets.built_in:ColourTexture",
    "features.sets.built_in:TableColumns",
    "features.sets.regions:RegionFilters",
    "features.sets.pretrained:Pretrained",
    "features.sets.regions:RegionTokens",
    "features.sets.imported:Imported",
    "features.sets.descriptors:Descriptors",
)

# Kinds of sample. An earlier one gets a file first; images get what no other takes.
SAMPLE_KINDS = (
    "readers.kinds.row:KIND",
    "readers.kinds.tile:KIND",
    "readers.kinds.region:KIND",
    "readers.kinds.frame:KIND",
    "readers.kinds.image:KIND",
)

# Kinds of label file. Of those that share a suffix, the first reads what no other recognizes.
LABEL_FORMATS = (
    "exchange.label_imports.columns:SHEET",
    "exchange.label_imports.label_studio:LABEL_STUDIO",
    "exchange.label_imports.label_studio:JSON_LINES",
    "exchange.maps.gis_labels:GIS_FILE",
)

# In the order of the Export page.
EXPORT_FORMATS = (
    "exchange.exports.tabular:CSV",
    "exchange.exports.excel:EXCEL",
    "exchange.exports.tabular:JSON_LINES",
    "exchange.exports.image_folder:IMAGE_FOLDER",
    "exchange.exports.label_studio:LABEL_STUDIO",
    "exchange.exports.time_ranges:TIME_RANGES",
    "exchange.maps.geotiff:GEOTIFF",
    "exchange.maps.geotiff:GEOTIFFS",
    "exchange.maps.geojson:GEOJSON",
    "exchange.maps.geotiff:MASKS",
    "quality.map_package.package:MAP_PACKAGE",
)

# Ids that no foreign key shows, which a restored project needs translated.
HIDDEN_IDS = (
    "core.projects.hidden_ids:HIDDEN_IDS",
    "features.hidden_ids:HIDDEN_IDS",
    "labels.hidden_ids:HIDDEN_IDS",
    "learning.hidden_ids:HIDDEN_IDS",
    "annotate.explore.hidden_ids:HIDDEN_IDS",
    "quality.certification.hidden_ids:HIDDEN_IDS",
    "quality.comparison.hidden_ids:HIDDEN_IDS",
    "quality.points.hidden_ids:HIDDEN_IDS",
)

# Translations that need all of a restored project's rows.
AFTER_RESTORE = (
    "core.projects.hidden_ids:translate_merges",
    "labels.hidden_ids:translate_digests",
    "quality.certification.hidden_ids:translate_pool_stamps",
)


@cache
def load(entries: tuple[str, ...]) -> tuple[Any, ...]:
    """What the entries of a list name."""
    with importing():
        return tuple(resolve_name(f"{__package__}.{entry}") for entry in entries)


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and no garbage: collecting would take a sixth of their time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
