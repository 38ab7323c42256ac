"""The default learner, and the round that the server and the simulator both run."""

from terralabel.models.learning.labels import Labels
from terralabel.models.learning.model import Model, Prediction
from terralabel.models.learning.round import Round, run_round

__all__ = ["Labels", "Model", "Prediction", "Round", "run_round"]
