import pytest
from hypothesis import given
from hypothesis import strategies as st

from terralabel.models.evaluation.agreement import krippendorff_alpha


def test_the_published_example_with_missing_values():
    # Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": 4 observers, 12 units.
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)


@given(st.lists(st.integers(0, 3)), st.integers(1, 4))
def test_full_agreement_is_one_unless_undefined(values, people):
    defined = people > 1 and len(set(values)) > 1
    assert krippendorff_alpha([[value] * people for value in values]) == (1 if defined else None)
