"""The plots. This package imports matplotlib, so `nnd` imports it lazily."""

from .boundaries import perceptron_plot
from .charts import confusion_plot, learning_curve
from .training_steps import perceptron_animation, steps_plot

__all__ = [
    "confusion_plot",
    "learning_curve",
    "perceptron_animation",
    "perceptron_plot",
    "steps_plot",
]
