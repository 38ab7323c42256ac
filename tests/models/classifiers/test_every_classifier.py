import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from terralabel.models import classifiers
from terralabel.models.classifiers import CLASSIFIERS

WRITTEN_HERE = [name for name, entry in CLASSIFIERS.items() if "standard." not in entry.estimator]


def small(name):
    estimator = CLASSIFIERS[name].make(0)
    sizes = {"n_estimators": 5, "trees_per_forest": 3}
    return estimator.set_params(
        **{key: sizes[key] for key in estimator.get_params() & sizes.keys()}
    )


@parametrize_with_checks([small(name) for name in WRITTEN_HERE])
def test_keeps_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_learns_and_a_seed_gives_the_same_probabilities(name):
    X, y = load_wine(return_X_y=True)
    first, second = (small(name).fit(X[::2], y[::2]).predict_proba(X[1::2]) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert (first.argmax(axis=1) == y[1::2]).mean() > 0.8


@pytest.mark.parametrize("name", WRITTEN_HERE)
@pytest.mark.parametrize("X", [np.eye(3), np.ones((3, 4))], ids=["distinct", "identical"])
def test_one_sample_a_class_gives_probabilities(name, X):
    probabilities = small(name).fit(X, ["a", "b", "c"]).predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)


def test_estimators_are_importable_from_the_package():
    assert isinstance(CLASSIFIERS["rslpp"].make(0), classifiers.RSLPPClassifier)
    assert not hasattr(classifiers, "Classifierr")


def test_the_table_loads_no_heavy_library():
    script = "import sys, terralabel.models.classifiers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "numba", "scipy"} & set(loaded)
