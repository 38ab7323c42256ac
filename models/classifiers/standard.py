"""scikit-learn's own ensembles, at the sizes the others are compared with."""

from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier


def random_forest() -> RandomForestClassifier:
    return RandomForestClassifier(n_estimators=100)


def bagging() -> BaggingClassifier:
    return BaggingClassifier(DecisionTreeClassifier(), n_estimators=30)


def adaboost() -> AdaBoostClassifier:
    # Stumps, the library's default, cannot tell more than two classes apart.
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=6), n_estimators=30)
