"""The result of `perceptron`, with its status message, its steps and its training table."""

from .result import PerceptronResult, get_training_run
from .steps import Step

__all__ = ["PerceptronResult", "Step", "get_training_run"]
