"""A project's facets. To add one, write a function here and list it, and its key in `query`."""

import re
from collections.abc import Callable

import numpy as np
from sqlalchemy import select

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.coded_columns import CodedColumn
from terralabel.app.annotate.filters.facet_kinds import (
    ColumnFacet,
    Facet,
    FacetOption,
    OptionFacet,
    Passed,
    TypedFacet,
)
from terralabel.app.annotate.filters.pool_columns import IDENTICAL, NEAR, STEPS, PoolColumns
from terralabel.app.annotate.filters.query import FIELD, whole_number
from terralabel.app.annotate.filters.texts import Texts
from terralabel.app.core.accounts.tables import User
from terralabel.app.core.arrays import unpack_arrays
from terralabel.app.core.projects.classes import ever_named, fate
from terralabel.app.core.recent import Recent
from terralabel.app.errors import Forbidden, Problem
from terralabel.app.features.tables import PoolLayout
from terralabel.models.arrays import Integers
from terralabel.models.layout.lasso import enclosed

# From 3 to 200 corners, as x,y,x,y,…
AREA = r"^-?[0-9]{1,7},-?[0-9]{1,7}(,-?[0-9]{1,7},-?[0-9]{1,7}){2,199}$"
# The bits of a sample's status.
LABELED, UNUSABLE, DISPUTED, DIFFERS = 1, 2, 4, 8

# A page asks for the list and for the counts of one filter at once.
_searches, _lassos = Recent[Mask](4), Recent[Integers](4)
_positions = Recent[tuple[Integers, Integers]](2)


def facet_keys(pool: PoolColumns) -> list[str]:
    """Those that have values to count."""
    hidden = () if pool.version else ("prediction", "confidence")
    return [*(key for key in COUNTED if key not in hidden), *(FIELD + n for n in pool.fields)]


def facet_named(pool: PoolColumns, key: str, layout: str | None = None) -> Facet:
    if key.startswith(FIELD):
        name, fields = key.removeprefix(FIELD), pool.fields
        if name not in fields:
            known = ", ".join(list(fields)[:20]) or "none"
            raise Problem(f"No sample has a field “{name[:80]}”. They have: {known}.")
        return ColumnFacet(key, name, fields[name])
    if key == "area":
        return TypedFacet(key, "Plot", lambda area: _inside(pool, area, layout))
    if key in TYPED:
        title, test = TYPED[key]
        return TypedFacet(key, title, lambda value: test(pool, value))
    if key not in COUNTED:
        raise Problem(
            f"There is no facet “{key[:80]}”. Choose from: {', '.join(facet_keys(pool))}."
        )
    return COUNTED[key](pool)


def _status(pool: PoolColumns) -> Facet:
    rows, places = pool.labeled
    classes, codes = pool.labels.class_ids[places], np.zeros(len(pool.catalog), np.uint8)
    guesses = pool.guesses[rows]
    codes[rows] = (
        np.where(classes > 0, LABELED, UNUSABLE)
        + DISPUTED * pool.labels.disputed[places]
        + DIFFERS * ((classes > 0) & (guesses > 0) & (classes != guesses))
    )
    bits = {
        "labeled": ("Labeled", LABELED),
        "unusable": ("Unusable", UNUSABLE),
        "disputed": ("Disputed", DISPUTED),
        "differs": ("Label differs from prediction", DIFFERS),
    }
    options = [FacetOption("unlabeled", "Unlabeled", [0])] + [
        FacetOption(value, title, [code for code in range(16) if code & bit])
        for value, (title, bit) in bits.items()
    ]
    return OptionFacet("status", "Status", codes, options, marked=rows)


def _label(pool: PoolColumns) -> Facet:
    codes = pool.of_labels(np.maximum(pool.labels.class_ids, 0))
    return _of_classes(pool, "label", codes, pool.labeled[0])


def _of_classes(
    pool: PoolColumns, key: str, codes: Integers, marked: Integers | None = None
) -> Facet:
    def todays_name(name: str) -> str:
        found = ever_named(pool.db, pool.project, [name]).get(name) or pool.classes.named(name)
        if found.deleted:
            raise Problem(fate(name, found))
        return found.name

    options = [FacetOption(c.name, c.name, [c.id], c.color) for c in pool.classes.live]
    return OptionFacet(key, key.capitalize(), codes, options, todays_name, marked)


def _confidence(pool: PoolColumns) -> Facet:
    shares = np.arange(STEPS + 1) / STEPS
    column = CodedColumn(pool.confidence, pool.confidence_totals, Texts.joined([]), shares)
    return ColumnFacet("confidence", "Confidence", column, is_share=True)


def _annotator(pool: PoolColumns) -> Facet:
    """Who gave a label is for reviewers to know, as a sample's history is."""
    viewer = pool.viewer
    only = None if viewer is None or viewer.may("reviewer") else viewer.user
    ids = [only.id] if only else np.flatnonzero(np.bincount(pool.labels.user_ids)).tolist()
    ids += [viewer.user.id] if viewer else []
    users = pool.db.execute(select(User.id, User.name).where(User.id.in_(ids)).order_by(User.name))
    options = [FacetOption(name, name, [id_]) for id_, name in users]

    def refuse(name: str) -> str:
        if only:
            raise Forbidden("Only a reviewer may choose samples by who else labeled them.")
        raise Problem(f"Nobody named “{name[:80]}” has a label in this project.")

    codes, is_team = pool.of_labels(pool.labels.user_ids), len(options) > 1
    return OptionFacet("annotator", "Annotator", codes, options, refuse, pool.labeled[0], is_team)


def _copies(pool: PoolColumns) -> Facet:
    both, marked = IDENTICAL + NEAR, np.flatnonzero(pool.copy_kinds > 0)
    options = [
        FacetOption("any", "Any copy", [IDENTICAL, NEAR, both]),
        FacetOption("identical", "Identical", [IDENTICAL, both]),
        FacetOption("near", "Nearly identical", [NEAR, both]),
    ]
    return OptionFacet("copies", "Copies", pool.copy_kinds, options, None, marked, len(marked) > 0)


def _named(pool: PoolColumns, text: str) -> Passed:
    names = pool.catalog.folded_names
    mask = _searches.get((names, text), lambda: names.holding(text.casefold()))
    return Passed(mask, text, f"contains “{text}”")


def _copies_of(pool: PoolColumns, text: str) -> Passed:
    rows = pool.catalog.rows_of([whole_number(text, "a sample's id")])
    if not pool.present[rows].any():
        raise Problem(f"This project has no sample {text}. It may have been removed.")
    number = pool.copy_sets[rows[0]]
    mask = pool.copy_sets == number if number else pool.catalog.ids == int(text)
    return Passed(mask, text, f"sample {text}")


def _listed(pool: PoolColumns, text: str) -> Passed:
    ids = [whole_number(part, "a sample's id") for part in text.split(",")]
    mask = np.zeros(len(pool.catalog), bool)
    mask[pool.catalog.rows_of(ids)] = True
    return Passed(mask, text, f"{len(ids):,} chosen")


def _inside(pool: PoolColumns, area: str, uid: str | None) -> Passed:
    if not re.match(AREA, area):
        raise Problem("An area is from 3 to 200 corners, as whole numbers: x,y,x,y,…")
    layout = pool.db.get(PoolLayout, pool.project.id)
    if layout is None or uid not in (None, layout.uid):
        raise Problem("The plot has changed since this area was drawn. Draw it again.")

    def find() -> Integers:
        inside = np.zeros(pool.project.content_count, np.uint8)
        outline = np.array(area.split(","), np.int64).reshape(-1, 2)
        order, points = _positions.get((pool.project.uid, layout.uid), lambda: _by_height(layout))
        inside[order[enclosed(points, outline)]] = 1
        return inside

    inside = _lassos.get((pool.project.uid, layout.uid, area), find)
    return Passed(pool.by_row(inside) > 0, area, "inside the lasso")


def _by_height(layout: PoolLayout) -> tuple[Integers, Integers]:
    """The ordinals and their points, which lie in memory as a lasso compares them."""
    points = unpack_arrays(layout.arrays)["positions"]
    order = np.argsort(points[:, 1], kind="stable")
    return order, np.asfortranarray(points.take(order, axis=0))


# In the order in which they are shown.
COUNTED: dict[str, Callable[[PoolColumns], Facet]] = {
    "status": _status,
    "label": _label,
    "prediction": lambda pool: _of_classes(pool, "prediction", pool.guesses),
    "confidence": _confidence,
    "source": lambda pool: ColumnFacet("source", "Source", pool.catalog.sources),
    "group": lambda pool: ColumnFacet("group", "Group", pool.catalog.groups),
    "annotator": _annotator,
    "copies": _copies,
}
TYPED = {
    "name": ("Name", _named),
    "copies_of": ("Copies of", _copies_of),
    "samples": ("Samples", _listed),
}
