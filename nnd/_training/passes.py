"""Train one neuron for a block of steps, pass by pass. Both backends run this code."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._numerics.arithmetic import add_scaled_vector
from .._rule import Neuron
from .._utils.arrays import FloatArray, IntArray

# A backend's call of the rule: (neuron, filter_state, start, stop, misclassified) to update count.
type PresentSamples = Callable[[Neuron, Any, int, int, IntArray], int]


class StepBlock(NamedTuple):
    """A range of steps for one neuron, and the buffers that record them."""

    previous_step: int  # the last step before the block
    last_step: int
    last_update: int  # the step of the latest update before the block, or 0
    update_steps: IntArray  # a buffer with an element for each step
    pass_end_weights: FloatArray  # zeros, with a row for [w; b] at the end of each pass


def run_passes(
    neuron: Neuron,
    x: FloatArray,
    present_samples: PresentSamples,
    filter_state: Any,
    block: StepBlock,
) -> int:
    """Train `neuron` for the steps of `block`, and return the number of updates.

    `x` contains the neuron's weights [w; b], and is updated in place. `present_samples` is the
    backend's function that applies the learning rule to a range of samples, and `filter_state` is
    passed to it unchanged.
    """
    k, last_step, last_update, update_steps, pass_end_weights = block
    Q, update_count, pass_index = len(neuron.p), 0, 0
    pass_offset = k - k % Q  # the number of steps before this pass
    while k < last_step and k - last_update < Q:  # Q steps without an update mean convergence
        stop_step = min(pass_offset + Q, last_step)
        start, stop = k - pass_offset, stop_step - pass_offset
        new_count = present_samples(neuron, filter_state, start, stop, update_steps[update_count:])
        if new_count:
            for j in range(update_count, update_count + new_count):
                update_steps[j] += pass_offset + 1  # convert the sample index to a step
            update_count += new_count
            last_update = update_steps[update_count - 1]
        if pass_index < len(pass_end_weights):
            add_scaled_vector(pass_end_weights[pass_index], 1.0, x)
        k, pass_offset, pass_index = stop_step, pass_offset + Q, pass_index + 1
    return update_count
