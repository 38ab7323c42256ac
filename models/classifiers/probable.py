"""The base of the classifiers written here."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

Matrix = NDArray[np.float64]
Codes = NDArray[np.intp]


class MostProbableClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Predicts the class with the highest probability, so that the two never disagree."""

    @abstractmethod
    def predict_proba(self, X: ArrayLike) -> Matrix:
        """Probabilities of shape (n_samples, n_classes)."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])
