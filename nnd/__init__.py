"""The perceptron of Hagan et al., *Neural Network Design*, bitwise identical to R's."""

from . import _pickle_migrations
from ._network import Network, hardlim, hardlims
from ._perceptron import perceptron
from ._result import PerceptronResult, Step
from ._tables.evaluation import Evaluation
from ._tables.table import Table
from ._utils.warnings import ConvergenceWarning

# These imports are lazy: training does not use them, and they take longer than most training runs.
lazy from . import examples
lazy from ._comparison.cases.case import Case
lazy from ._comparison.cases.loading import load_cases
lazy from ._comparison.logs.compare import assert_same_as_r, compare
lazy from ._comparison.logs.result import Comparison
lazy from ._plotting import (
    confusion_plot,
    learning_curve,
    perceptron_animation,
    perceptron_plot,
    steps_plot,
)
lazy from ._plotting import perceptron_plot as plot_perceptron  # the name that R scripts call
lazy from ._separability import Separability, Verdict, separability
lazy from ._variants.batch import BatchResult, batch_perceptron
lazy from ._variants.threshold import ThresholdPerceptron

__version__ = "0.7.0"
__all__ = [
    "BatchResult",
    "Case",
    "Comparison",
    "ConvergenceWarning",
    "Evaluation",
    "Network",
    "PerceptronResult",
    "Separability",
    "Step",
    "Table",
    "ThresholdPerceptron",
    "Verdict",
    "assert_same_as_r",
    "batch_perceptron",
    "compare",
    "confusion_plot",
    "examples",
    "hardlim",
    "hardlims",
    "learning_curve",
    "load_cases",
    "perceptron",
    "perceptron_animation",
    "perceptron_plot",
    "plot_perceptron",
    "separability",
    "steps_plot",
]

_pickle_migrations.register_old_modules()
