"""Every classifier by its fixed name.

Importing this package loads neither scikit-learn nor numba: an estimator's module is imported
when the estimator is first asked for, as in `from terralabel.models.classifiers import
BlockForestClassifier` or `CLASSIFIERS["block-forest"].make(seed)`.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from terralabel.models.learning.contract import Learner

DEFAULT_CLASSIFIER = "graph-forest"
TEXTURE = ("glcm", "lbp", "multifractal")
SHAPE_TEXTURE_SIFT = ("shape", "glcm", "lbp", "sift")


@dataclass(frozen=True)
class Classifier:
    title: str
    description: str
    #: "module.Name" of the estimator class, or of a function that returns an estimator.
    estimator: str
    #: The descriptors it reads on images, beside the built-in features.
    descriptors: tuple[str, ...] = ()

    def load(self) -> Any:
        module, _, name = self.estimator.rpartition(".")
        return getattr(import_module(f"{__name__}.{module}"), name)

    def make(self, seed: int) -> Any:
        """A new, unfitted scikit-learn classifier that has `predict_proba`."""
        estimator = self.load()()
        if "random_state" in estimator.get_params(deep=False):
            estimator.set_params(random_state=seed)
        return estimator

    def learner(self) -> "Learner":
        """The classifier as a project uses it."""
        from terralabel.models.learning.estimator_learner import EstimatorLearner

        return EstimatorLearner(self.make)


class GraphForest(Classifier):
    def learner(self) -> "Learner":
        """Unlike its estimator, this learns from the unlabeled pool too."""
        from terralabel.models.learning.graph_learner import GraphLearner

        return GraphLearner()


CLASSIFIERS: dict[str, Classifier] = {
    "graph-forest": GraphForest(
        "Graph forest",
        "Spreads your labels to look-alikes, then lets decision trees vote. The default.",
        "graph_forest.GraphForestClassifier",
    ),
    "random-forest": Classifier(
        "Random forest",
        "100 decision trees vote, each trained on a random draw of your labels.",
        "standard.random_forest",
        TEXTURE,
    ),
    "block-forest": Classifier(
        "Block forest",
        "Its trees weigh one whole block of features at a time, and a few from the rest.",
        "block_forest.BlockForestClassifier",
        TEXTURE,
    ),
    "metric-forest": Classifier(
        "Metric forest",
        "A tree's vote counts more when the sample is like those that it learnt from.",
        "metric_forest.MetricForestClassifier",
        TEXTURE,
    ),
    "boosted-forest": Classifier(
        "Boosted forest",
        "Small forests of random depth, each concentrating on the mistakes before it.",
        "boosted_forest.BoostedForestClassifier",
    ),
    "rslpp": Classifier(
        "RSLPP",
        "Each tree sees some of the features, condensed so that look-alikes stay close.",
        "rslpp.RSLPPClassifier",
    ),
    "rotation-forest": Classifier(
        "Rotation forest",
        "Each tree sees all the features, blended in small random groups.",
        "rotation_forest.RotationForestClassifier",
    ),
    "bagging": Classifier(
        "Bagging",
        "30 deep trees vote, each trained on a random draw of your labels.",
        "standard.bagging",
    ),
    "adaboost": Classifier(
        "AdaBoost",
        "30 shallow trees, each concentrating on the mistakes before it.",
        "standard.adaboost",
    ),
    "svm": Classifier(
        "SVM",
        "Draws curved borders that keep the classes far apart (a support vector machine).",
        "svm.SVMClassifier",
        SHAPE_TEXTURE_SIFT,
    ),
    "max-entropy": Classifier(
        "Maximum entropy",
        "Weighs the features for each class, and adds them up (logistic regression).",
        "max_entropy.MaxEntropyClassifier",
        SHAPE_TEXTURE_SIFT,
    ),
    "refined-svm": Classifier(
        "Refined SVM",
        "An SVM that maximum entropy corrects, where a trial on your labels shows a gain.",
        "refined_svm.RefinedSVMClassifier",
        SHAPE_TEXTURE_SIFT,
    ),
}


def __getattr__(name: str) -> Any:
    for classifier in CLASSIFIERS.values():
        if classifier.estimator.endswith(f".{name}"):
            return classifier.load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
