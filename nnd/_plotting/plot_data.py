"""The data of one plot, for any kind of model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._model import ModelSnapshot
from .._numerics.weights import Weights
from .._utils.arrays import BoolArray, FloatArray

MAX_ANNOTATED_SAMPLES = 12  # up to this count, samples get numbers, callouts and large markers


@dataclass(frozen=True, kw_only=True)
class PlotData:
    """A model and the samples to draw with it. There may be no neurons, or no samples."""

    model: ModelSnapshot  # its layout has the input names and class labels of `p` and `t`
    p: FloatArray  # Q×R; not necessarily the model's training inputs
    t: FloatArray | None
    new_inputs: FloatArray  # further inputs, which have no targets
    notes: tuple[str, ...] = ()  # the lines of text above the axes
    show_sample_numbers: bool = True  # whether "sample 3" in `notes` is the third row of `p`
    has_matching_targets: bool = True  # whether `t` contains targets for this model
    previous_weights: Weights | None = None  # the weights before the plotted step
    presented_input: FloatArray | None = None  # the input of the plotted step

    @property
    def R(self) -> int:
        """The number of inputs."""
        return int(self.p.shape[1])

    @property
    def S(self) -> int:
        """The number of neurons."""
        return len(self.model.weights.W)

    @cached_property
    def class_names(self) -> dict[tuple[float, ...], str]:
        """A dict from each target vector to its class label, empty if there are no labels."""
        encoding = self.model.layout.label_encoding
        return encoding.to_class_names() if encoding else {}

    @property
    def has_multi_neuron_labels(self) -> bool:
        """Whether the samples have class labels that are encoded by more than one neuron.

        If so, a neuron can misclassify a sample whose predicted label is correct.
        """
        return bool(self.class_names) and self.S > 1

    @property
    def error_marker_label(self) -> str:
        """The legend label of the circle around a misclassified sample."""
        return "some neuron is incorrect" if self.has_multi_neuron_labels else "misclassified"

    @cached_property
    def is_misclassified(self) -> BoolArray:
        """A mask of the samples whose output differs from their target.

        The model computes the outputs, because the output for n = 0 depends on the model.
        """
        if self.t is None or not self.has_matching_targets:
            return np.zeros(len(self.p), bool)
        return np.asarray((self.model.compute_outputs(self.p) != self.t).any(axis=1))

    def compute_constant_outputs(self) -> FloatArray:
        """Return the output of each of the S neurons for an input of zeros.

        A neuron with zero weights has this output for every input. The model computes the outputs,
        because the output for n = 0 depends on the model.
        """
        return self.model.compute_outputs(np.zeros((1, self.R))).ravel()
