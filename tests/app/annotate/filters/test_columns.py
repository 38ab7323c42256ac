import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from terralabel.app.annotate.filters import texts
from terralabel.app.annotate.filters.coded_columns import ColumnBuilder
from terralabel.app.annotate.filters.counts import Counted
from terralabel.app.annotate.filters.facet_kinds import ColumnFacet
from terralabel.app.annotate.filters.texts import Texts, packed
from terralabel.models.neighbors import index, likeness, near_copies
from terralabel.models.neighbors.embedding import Features

WORDS = st.text("ab/é\0ÿ", max_size=6)
DATES = st.integers(0, 2**31).map(lambda seconds: str(np.datetime64(seconds, "s")))
COLUMNS = st.sampled_from([WORDS, st.floats(), st.integers(-30, 30), DATES, WORDS | st.integers()])


@given(st.lists(WORDS), WORDS.filter(bool), st.integers(1, 5))
def test_a_search_finds_what_python_finds(names, part, at_once):
    usual, texts.SEARCHED_AT_ONCE = texts.SEARCHED_AT_ONCE, at_once
    try:
        found = Texts.joined([packed(names)]).holding(part)
    finally:
        texts.SEARCHED_AT_ONCE = usual
    assert found.tolist() == [part in name for name in names]


@given(COLUMNS.flatmap(lambda values: st.lists(values | st.none(), min_size=1, max_size=40)))
def test_each_value_and_bin_of_a_field_lets_through_as_many_as_it_counts(values):
    builder = ColumnBuilder()
    builder.add(values[:3])
    builder.add(values[3:])
    facet = ColumnFacet("field.f", "f", builder.build())
    summary = facet.summary(Counted(np.ones(len(values), bool)), (), 50)
    counted = [(each.value, each.count) for each in summary.values]
    counted += [(f"{each.low}..{each.high}", each.count) for each in summary.bins]
    for value, count in counted:
        assert facet.passed(summary.key, value).mask.sum() == count
    assert sum(count for _, count in counted) + summary.missing == len(values)


@given(COLUMNS.flatmap(lambda values: st.lists(st.tuples(values | st.none(), st.booleans()))))
def test_a_column_with_rows_inserted_equals_one_that_is_built_whole(rows):
    def built(values):
        (builder := ColumnBuilder()).add(values)
        return builder.build()

    earlier, added = (built([v for v, is_new in rows if is_new == new]) for new in (False, True))
    places = np.flatnonzero([is_new for _, is_new in rows]) - np.arange(len(added.codes))
    if (grown := earlier.inserted(places, added)) is None:
        assert earlier.unit != added.unit
    else:
        np.testing.assert_equal(grown.to_arrays(), built([v for v, _ in rows]).to_arrays())


def test_a_large_pool_is_sorted_exactly_near_the_example_and_by_cells_beyond(monkeypatch):
    monkeypatch.setattr(index, "LARGE_POOL", 100)
    monkeypatch.setattr(likeness, "MOST_MEASURED", 150)
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6, 8)).repeat(100, axis=0) + 0.1 * rng.normal(size=(600, 8))
    pool = index.build_index(Features(values.astype(np.float32)))
    order = np.argsort(likeness.distance_ranks(pool, 7, np.arange(600)), kind="stable")
    distances = np.linalg.norm(pool.points - pool.points[7], axis=1)
    assert order[:100].tolist() == np.argsort(distances)[:100].tolist()
    assert np.corrcoef(distances[order], np.sort(distances))[0, 1] > 0.95


def test_a_family_of_look_alikes_is_split_into_those_that_are_nearly_identical(monkeypatch):
    monkeypatch.setattr(near_copies, "COMPARED_ROWS", 50)
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(100, 20))
    values = np.vstack([distinct, distinct[:60] + rng.normal(0, 0.05, (60, 20))])
    pool, rows = index.build_index(Features(values.astype(np.float32))), rng.permutation(160)
    assert near_copies.close_copies(pool, rows, rows % 100 // 7).tolist() == (rows % 100).tolist()
