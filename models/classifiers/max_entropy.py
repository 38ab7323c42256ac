"""The maximum-entropy classifier: multinomial logistic regression."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from terralabel.models.classifiers.probable import Matrix, MostProbableClassifier


class MaxEntropyClassifier(MostProbableClassifier):
    """The least committed class distribution that reproduces each class's feature means.

    Its dual is multinomial logistic regression (Berger, Della Pietra and Della Pietra, 1996).
    Features are standardised, so that one prior suits them all.

    Parameters
    ----------
    C : variance of the Gaussian prior on the weights. Larger matches the means more closely.
    max_iter : most Newton steps.
    """

    def __init__(self, C: float = 1.0, max_iter: int = 100) -> None:
        self.C = C
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to samples `X` (n, d) and their classes `y` (n,)."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.scaler_ = StandardScaler().fit(X)
        # Descriptors are strongly correlated, which costs L-BFGS hundreds of steps.
        self.model_ = LogisticRegression(C=self.C, solver="newton-cg", max_iter=self.max_iter)
        self.model_.fit(self.scaler_.transform(X), y)
        self.classes_ = self.model_.classes_
        self.n_iter_ = int(self.model_.n_iter_.max())
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        """Probabilities of shape (n, classes)."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self.model_.predict_proba(self.scaler_.transform(X)))
