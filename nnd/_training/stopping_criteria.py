"""Decide when to stop a run that has not converged. The criteria never depend on elapsed time."""

from itertools import pairwise
lazy from hashlib import sha256

import numpy as np

from .._history import StopReason
from .._utils.arrays import FloatArray

DEFAULT_MAX_PASSES = 1_000
DEFAULT_MAX_STEPS = 1_000_000  # applies if it exceeds DEFAULT_MAX_PASSES passes
DEFAULT_MAX_UPDATES = 1_000_000  # of any one neuron
MAX_SEARCHED_PASSES = 1_000  # for a cycle under the caller's limit; a longer search would be slow
MAX_UNHASHED_BYTES = 1_000  # that search stores a digest of larger weights, to bound its memory


class StoppingCriteria:
    """The criteria that stop a run on `Q` samples before it converges.

    The run stops after `max_iter` steps or `max_passes` passes. If both are None, the default
    limits on steps and updates apply, and a cycle also stops the run. Under the caller's limit, a
    cycle only sets `has_cycle`.
    """

    def __init__(self, Q: int, max_iter: int | None, max_passes: int | None) -> None:
        self.Q = Q
        self.limit_reason: StopReason = "default steps"
        self.max_steps = max(DEFAULT_MAX_PASSES * Q, DEFAULT_MAX_STEPS)
        if max_iter:
            self.limit_reason, self.max_steps = "max_iter", max_iter
        elif max_passes:
            self.limit_reason, self.max_steps = "max_passes", max_passes * Q
        self.uses_defaults = not (max_iter or max_passes)
        self.has_cycle = False  # under the caller's limit
        self._checkpoint = b""  # for `find_stopping_cycle`
        self._seen_weights: set[bytes] = set()  # for `record_weights`

    def compute_step_limit(self, k: int, update_count: int) -> int:
        """Return the last step that a run can take from step `k` without exceeding a limit.

        `update_count` is the largest number of updates of any neuron so far.
        """
        if not self.uses_defaults:
            return self.max_steps
        earliest_stop = k + max(DEFAULT_MAX_UPDATES - update_count, 1)  # at one update per step
        return min(self.max_steps, earliest_stop + -earliest_stop % self.Q)  # the end of that pass

    def check_limits(self, k: int, update_count: int) -> StopReason | None:
        """Return the `StopReason` of the limit that is reached at step `k`, or None if none is.

        `update_count` is the largest number of updates of any neuron so far.
        """
        if k == self.max_steps:
            return self.limit_reason
        if self.uses_defaults and update_count >= DEFAULT_MAX_UPDATES and k % self.Q == 0:
            return "default updates"
        return None

    def count_searched_passes(self, previous_step: int, last_step: int) -> int:
        """Return how many passes that end in (`previous_step`, `last_step`] may reveal a cycle."""
        if self.has_cycle:
            return 0
        if not self.uses_defaults:
            last_step = min(last_step, MAX_SEARCHED_PASSES * self.Q)
        return max(last_step // self.Q - previous_step // self.Q, 0)

    def record_weights(self, pass_end_weights: FloatArray) -> None:
        """Record each of `pass_end_weights`, and set `has_cycle` if one was recorded before.

        This is the search under the caller's limit, which may end the run before
        `find_stopping_cycle` would detect a cycle.
        """
        serialized = _serialize_weights(pass_end_weights)
        if pass_end_weights[0].nbytes > MAX_UNHASHED_BYTES:
            serialized = [sha256(weights).digest() for weights in serialized]
        expected_count = len(self._seen_weights) + len(serialized)
        self._seen_weights.update(serialized)
        self.has_cycle = len(self._seen_weights) < expected_count

    def find_stopping_cycle(self, pass_end_weights: FloatArray, first_pass: int) -> int | None:
        """Return the first index at which `pass_end_weights` equals the checkpoint, or None.

        This is the search under the default limits, and needs constant memory.
        `pass_end_weights[j]` contains the weights after pass number `first_pass` + j. The
        checkpoint is replaced by the weights after passes 1, 2, 4, 8, ... (Brent's algorithm), so a
        cycle that closes at pass N is detected by about pass 3N.
        """
        serialized = _serialize_weights(pass_end_weights)
        last_pass = first_pass + len(serialized) - 1
        # Each segment ends after a pass whose number is a power of 2, or with the last pass.
        exponents = range((first_pass - 1).bit_length(), last_pass.bit_length())
        stops = [2**exponent + 1 - first_pass for exponent in exponents]
        for start, stop in pairwise([0, *stops, None]):
            if self._checkpoint in serialized[start:stop]:
                return serialized.index(self._checkpoint, start or 0)
            if stop:
                self._checkpoint = serialized[stop - 1]
        return None


def _serialize_weights(pass_end_weights: FloatArray) -> list[bytes]:
    """Return the bytes of each element along the first axis of `pass_end_weights`."""
    item_type = f"V{pass_end_weights[0].nbytes}"
    serialized: list[bytes] = np.frombuffer(pass_end_weights.tobytes(), item_type).tolist()
    return serialized
