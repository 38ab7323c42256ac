"""Give the pool's samples other names, without the cost of another import."""

from zipfile import ZipFile

from sqlalchemy import select

from terralabel.app.pool.tables import Sample, Source


def rename(workspace, names):
    """`names` maps old names to new ones. Returns the samples' ids by their new names."""
    with workspace.write() as db:
        samples = db.scalars(select(Sample).where(Sample.name.in_(names))).all()
        for sample in samples:
            with ZipFile(workspace.root / db.get(Source, sample.source_id).location, "a") as pack:
                pack.writestr(names[sample.name], pack.read(sample.name))
            sample.name = names[sample.name]
    return {sample.name: sample.id for sample in samples}
