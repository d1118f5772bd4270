"""The validated data and options that determine a training run."""

from dataclasses import dataclass

import numpy as np

from ._numerics.estimates import compute_outputs
from ._numerics.weights import Weights
from ._pickles import register_stored_class
from ._rule_options import RuleOptions
from ._utils.arrays import BoolArray, FloatArray, IntArray, augment_inputs, split_into_chunks

MASK_SIZE_RATIO = 32  # a chunk of boolean masks may contain this many times CHUNK_SIZE elements


@register_stored_class
@dataclass(frozen=True)
class TrainingProblem:
    """The samples, initial weights and options of a run, apart from its stopping criteria."""

    p: FloatArray  # Q×R
    t: FloatArray  # Q×S
    initial_weights: Weights
    options: RuleOptions

    @property
    def is_exact(self) -> bool:
        """Whether the run uses exact arithmetic."""
        return self.initial_weights.is_exact

    def compute_increments(self, q: IntArray, i: int) -> FloatArray:
        """Return the update to [w; b] of neuron `i` for each of the sample indices `q`.

        The result has shape len(q)×(R+1).
        """
        scales = np.where(self.t[q, i] == 1, self.options.step_size, -self.options.step_size)
        increments = augment_inputs(self.p.take(q, axis=0), self.options.learns_bias)
        with np.errstate(all="ignore"):  # training has raised if an applied update overflowed
            increments *= scales[:, None]
        return increments

    def get_sample_index[K: (int, IntArray)](self, k: K) -> K:
        """Return the zero-based index of the sample that the 1-based step `k` presents."""
        return (k - 1) % len(self.p)

    def get_pass_number[K: (int, IntArray)](self, k: K) -> K:
        """Return the 1-based number of the pass that contains the 1-based step `k`."""
        return (k - 1) // len(self.p) + 1

    def compute_error_mask(self, weights: Weights) -> BoolArray:
        """Return a mask that is True where an output of `weights` differs from its target.

        The mask has shape Q×S, or Q×K×S if `weights` is a stack of the weights of K steps.
        """
        W, b, denominator = weights
        layer = Weights(W.reshape(-1, W.shape[-1]), b.reshape(-1, 1), denominator)
        a = compute_outputs(layer, self.p, self.options.activation, np.int8).reshape(
            -1, *W.shape[:-1]
        )
        t = self.t.astype(np.int8)
        error_mask: BoolArray = a != (t if W.ndim == 2 else t[:, None])
        return error_mask

    def count_correct(self, stack: Weights) -> list[int]:
        """Return the number of correctly classified samples for each step of the weight `stack`."""
        counts = []
        for chunk_slice in split_into_chunks(len(stack.W), self.t.size // MASK_SIZE_RATIO + 1):
            is_misclassified = self.compute_error_mask(stack.select_rows(chunk_slice)).any(axis=2)
            counts += (len(self.p) - is_misclassified.sum(axis=0)).tolist()
        return counts
