from sqlalchemy import JSON, LargeBinary

from terralabel.app import registry
from terralabel.app.exchange.archives.schema import hidden_ids, project_tables

WITHOUT_IDS = {
    "projects.radiometry",
    "projects.feature_sets",
    "indexes.feature_sets",
    "sources.options",
    "samples.locator",
    "samples.field_values",
    "removed_samples.locator",
    "removed_samples.field_values",
    "table_cells.header",
    "table_cells.data",
    "pool_forms.field_names",
    "pool_forms.columns",
    "scenes.stored_layout",
    "scene_blocks.counts",
    "recordings.notes",
    "recordings.stretches",
    "pixel_corrections.points",
    "features.vector",
    "indexes.embedding",
    "layouts.arrays",
    "vocabularies.words",
    "comparisons.summary",
    "flags.look_alikes",
    "clusterings.groups",
    "clusterings.members",
}


def test_every_column_that_could_hide_an_id_has_been_looked_at():
    registry.load(registry.TABLES)
    columns = {f"{table.name}.{each.name}": each for table in project_tables() for each in table.c}
    unclear = {
        name
        for name, column in columns.items()
        if isinstance(column.type, JSON | LargeBinary)
        or (name.endswith("_id") and not column.foreign_keys)
    }
    translated = {each.column for each in hidden_ids()}
    assert unclear - translated - WITHOUT_IDS == set(), "see app/core/hidden_ids.py"
    assert translated <= columns.keys()
