"""The numba kernel, built from the rule in `nnd/_rule.py`. Importing this module compiles it.

Three array operations are overloaded with scalar loops. numba neither reorders nor fuses the
ordered sum and the update, so the results are bitwise identical.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from ..._numerics import arithmetic
from ..._numerics.activation import apply_hard_limit
from ..._numerics.error_bounds import FLOAT32_PRECISION, FLOAT64_PRECISION, compute_error_bound
from ..._rule import Neuron, train_neuron
from ..._utils.arrays import FloatArray, IntArray
from ..passes import StepBlock, run_passes
from .bindings import OVERFLOW_STATUS, KernelArguments

# With `_nrt` enabled, the code would count references to each row, and need numba at run time.
JIT_OPTIONS: dict[str, Any] = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
FASTMATH_OPTIONS = JIT_OPTIONS | {"fastmath": {"reassoc", "contract"}}  # only for estimates
ESTIMATE_MIN_INPUT_COUNT = 16  # the ordered sum of fewer inputs is as fast as an estimate
STEPS_PER_BOUND = 256
ARGUMENTS_DTYPE = np.dtype(KernelArguments)
# x, z, scales, max_z_norm and step_size
type FilterState = tuple[FloatArray, FloatArray, FloatArray, float, float]

for function in apply_hard_limit, compute_error_bound, train_neuron, run_passes:
    register_jitable(**JIT_OPTIONS)(function)
_compute_ordered_net_input = numba.njit(**JIT_OPTIONS)(arithmetic.compute_net_input)


@overload(arithmetic.compute_net_input, jit_options=JIT_OPTIONS)
def _overload_net_input(w: FloatArray, b: float, p: FloatArray) -> Callable[..., float]:
    """Return the numba implementation of `compute_net_input` for the types `w`, `b` and `p`."""

    def compute_sign_correct_net_input(w: FloatArray, b: float, p: FloatArray) -> float:
        """Return the net input `w`·`p` + `b`, or an estimate that has the same sign.

        The learning rule uses only the sign.
        """
        if len(w) >= ESTIMATE_MIN_INPUT_COUNT:
            n, term_sum = _estimate_net_input(w, b, p)
            if abs(n) > compute_error_bound(len(w) + 1, term_sum, 1.0, FLOAT64_PRECISION):
                return n
        return _compute_ordered_net_input(w, b, p)

    return compute_sign_correct_net_input


@overload(arithmetic.compute_dot, jit_options=JIT_OPTIONS)
def _overload_dot(w: arithmetic.Vector, p: arithmetic.Vector) -> Callable[..., float]:
    """Return the numba implementation of `compute_dot` for the types `w` and `p`."""
    return arithmetic.compute_ordered_dot


@overload(arithmetic.add_scaled_vector, jit_options=JIT_OPTIONS)
def _overload_scaled_addition(w: FloatArray, scale: float, p: FloatArray) -> Callable[..., None]:
    """Return the numba implementation of `add_scaled_vector` for the types `w`, `scale` and `p`."""

    def add_scaled_elements(w: FloatArray, scale: float, p: FloatArray) -> None:
        """Add `scale` times `p` to `w` in place, one element at a time."""
        for j in range(len(w)):
            w[j] += scale * p[j]

    return add_scaled_elements


@register_jitable(**FASTMATH_OPTIONS)
def _estimate_dot(z: FloatArray, x: FloatArray) -> float:
    """Return the dot product of `z` and `x`, with its terms added in an unspecified order."""
    total = 0.0
    for j in range(len(x)):
        total += z[j] * x[j]
    return total


@register_jitable(**FASTMATH_OPTIONS)
def _estimate_net_input(w: FloatArray, b: float, p: FloatArray) -> tuple[float, float]:
    """Return `(n, term_sum)` for the weights `w`, the bias `b` and the input `p`.

    `n` is the net input, with its terms added in an unspecified order. `term_sum` is the sum of the
    absolute values of those terms, which can replace ‖x‖ ‖z‖ in the error bound.
    """
    total, term_sum = b, abs(b)
    for j in range(len(w)):
        total += w[j] * p[j]
        term_sum += abs(w[j] * p[j])
    return total, term_sum


@register_jitable(**JIT_OPTIONS)
def _present_samples(
    neuron: Neuron, filter_state: FilterState, start: int, stop: int, misclassified: IntArray
) -> int:
    """Train `neuron` on the sample indices in `range(start, stop)`, and return the update count.

    A sample is skipped if a float32 estimate from `filter_state` proves that it is classified
    correctly. The index of each sample that causes an update is written to the buffer
    `misclassified`.
    """
    x, z, scales, z_norm, step_size = filter_state
    if not len(z):
        return train_neuron(neuron, _make_unsigned_range(start, stop), misclassified)
    update_count = 0
    for first in range(start, stop, STEPS_PER_BOUND):
        x_norm = _estimate_dot(x, x) ** 0.5 + STEPS_PER_BOUND * step_size * z_norm
        error_bound = compute_error_bound(len(x), x_norm, z_norm, FLOAT32_PRECISION)
        for q in _make_unsigned_range(first, min(first + STEPS_PER_BOUND, stop)):
            if not scales[q] * _estimate_dot(z[q], x) > error_bound:
                sample_indices = _make_unsigned_range(q, q + np.uint64(1))
                update_count += train_neuron(neuron, sample_indices, misclassified[update_count:])
    return update_count


@register_jitable(**JIT_OPTIONS)
def _make_unsigned_range(start: int, stop: int) -> range:
    """Return `range(start, stop)` with uint64 bounds, so that numba omits negative index checks."""
    return range(np.uint64(start), np.uint64(stop))


@numba.njit("voidptr(uintp)", **JIT_OPTIONS)
def _cast_to_pointer(address: int) -> int:
    """Return the integer `address` as a void pointer. The numba signature performs the cast."""
    return address


@numba.cfunc("int64(voidptr)", error_model="numpy", forceinline=True)  # `carray` rejects `_nrt`
def run_kernel(pointer: Any) -> int:
    """Call `run_passes` with the `KernelArguments` at `pointer`, and return the number of updates.

    Return `OVERFLOW_STATUS` if a net input overflows.
    """
    args = numba.carray(pointer, 1, ARGUMENTS_DTYPE)[0]
    p = numba.carray(_cast_to_pointer(args.p), (args.Q, args.R), np.float64)
    t = numba.carray(_cast_to_pointer(args.t), (args.Q, args.S), np.float64)
    x = numba.carray(_cast_to_pointer(args.x), args.D, np.float64)
    z = numba.carray(_cast_to_pointer(args.z), (args.z_row_count, args.D), np.float32)
    scales = numba.carray(_cast_to_pointer(args.scales), (args.S, args.z_row_count), np.float32)
    step_count = args.last_step - args.previous_step
    update_steps = numba.carray(_cast_to_pointer(args.update_steps), step_count, np.int64)
    pass_end_weights = numba.carray(
        _cast_to_pointer(args.pass_end_weights), (args.pass_count, args.D), np.float64
    )
    i, R = args.i, args.R
    neuron = Neuron(x[:R], x[R:], p, t[:, i], args.options)
    block = StepBlock(
        args.previous_step, args.last_step, args.last_update, update_steps, pass_end_weights
    )
    filter_state = x, z, scales[i], args.max_z_norm, args.step_size
    try:
        return run_passes(neuron, x, _present_samples, filter_state, block)
    except Exception:  # a C function cannot raise, and the rule raises only on overflow
        return OVERFLOW_STATUS
