"""Weights as they were computed, paired with their exact values, for display and for finding ties.

A tie is a net input that is 0 in exact arithmetic, but whose rounded value gives another output.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from .._numerics.activation import Activation
from .._numerics.estimates import compute_outputs
from .._numerics.rationals import find_common_denominator, recover_fractions
from .._numerics.weights import Weights, compute_net_inputs
from .._problem import MASK_SIZE_RATIO, TrainingProblem
from .._utils.arrays import BoolArray, FloatArray, IntArray, split_into_chunks
from .._utils.formatting import is_terminating_decimal
from .integer_scaling import count_safe_updates
from .rationalization import MAX_SMALL_PROBLEM_SIZE

MAX_LISTED_TIES = 4
# A note suggests `exact=True` only if this many updates are exact. The value exceeds the default
# update limit.
MIN_SAFE_UPDATES = 2_000_000


class ForwardPass(NamedTuple):
    """The response of a `WeightPair` to Q inputs. Each array has shape Q×S."""

    n: FloatArray  # the exact net inputs
    a: IntArray  # the outputs as computed
    is_tie: BoolArray


@dataclass(frozen=True)
class WeightPair:
    """A layer's `computed` weights and their `exact` values. Both may be stacks.

    The two are equal if the computed weights are exact already, or have too many digits for exact
    arithmetic, as those from measured data usually do.
    """

    computed: Weights
    exact: Weights
    activation: Activation
    display_denominator: int  # of the problem's numbers; 0 if they are too many or too long
    exact_problem: TrainingProblem | None = None  # the problem that trained `exact`, if any

    @property
    def may_have_ties(self) -> bool:
        """Whether `computed` uses floating point, and `exact` does not."""
        return self.computed.is_exact != self.exact.is_exact

    def select_rows(self, index: Any) -> WeightPair:
        """Return the pair at `index` along the first axis of this pair of stacks."""
        return replace(
            self, computed=self.computed.select_rows(index), exact=self.exact.select_rows(index)
        )

    def include_displayed_inputs(self, p: FloatArray) -> WeightPair:
        """Return a copy that also displays fractions if the inputs `p` are few and need them."""
        denominator = find_common_denominator(p) if p.size <= MAX_SMALL_PROBLEM_SIZE else 1
        return replace(self, display_denominator=lcm(self.display_denominator, denominator))

    def convert_for_display(self, values: FloatArray) -> FloatArray:
        """Return the array `values` as Fractions if the problem needs them, or else unchanged.

        A problem needs Fractions if it is small and exact, and contains a value with a
        non-terminating decimal expansion, such as 5/3.
        """
        has_decimals = is_terminating_decimal(Fraction(1, self.display_denominator or 1))
        return values if has_decimals else recover_fractions(values)

    def compute_forward_pass(self, p: FloatArray) -> ForwardPass:
        """Return the response to the rows of `p`. A stack needs one row for each of its steps."""
        compute_n = Weights.compute_sums if self.computed.W.ndim == 3 else compute_net_inputs
        with np.errstate(under="ignore"):
            n = compute_n(self.computed, p)
        exact_n = compute_n(self.exact, p) if self.may_have_ties else n
        a = self.activation.compute_outputs(n)
        is_tie = (exact_n == 0) & (a != self.activation.output_at_zero)
        return ForwardPass(exact_n, a, is_tie)

    def describe_sample_ties(self, noun: str, p: FloatArray) -> list[str]:
        """Return a list with one note on the rows of `p` that have a tie, or [] if no row has one.

        `noun` names a row in the note, such as "Sample".
        """
        if not self.may_have_ties:
            return []
        row_numbers: list[int] = []
        for rows in split_into_chunks(len(p), len(self.exact.W) // MASK_SIZE_RATIO + 1):
            a = compute_outputs(self.computed, p[rows], self.activation, np.int8)
            exact_a = compute_outputs(self.exact, p[rows], self.activation, np.int8)
            q = rows.start + np.flatnonzero((a != exact_a).any(axis=1))
            has_tie = self.compute_forward_pass(p[q]).is_tie.any(axis=1)
            row_numbers += (q[has_tie] + 1).tolist()
            if len(row_numbers) > MAX_LISTED_TIES:
                break
        return self.describe_ties(noun, row_numbers)

    def describe_final_ties(self, p: FloatArray) -> list[str]:
        """Return `describe_sample_ties` for the check of these final weights on the inputs `p`."""
        return self.describe_sample_ties("The final check of sample", p)

    def describe_ties(self, noun: str, numbers: list[int]) -> list[str]:
        """Return a list with a note such as "Step 3: rounding decided a tie", or [] for no ties.

        `noun` names the kind of item, such as "Step", and `numbers` are the 1-based numbers of the
        items that have a tie.
        """
        if not numbers:
            return []
        plural_suffix = "s" if len(numbers) > 1 else ""
        listed = ", ".join(f"{number:,}" for number in numbers[:MAX_LISTED_TIES])
        return [self._format_tie_note(f"{noun}{plural_suffix} {listed}", len(numbers))]

    def describe_named_ties(self, names: list[str]) -> list[str]:
        """Return a list with one note on the items that have a tie, or [] if there are none.

        `names` has a lowercase description of each item, such as "epoch 2, sample 3".
        """
        if not names:
            return []
        listed = "; ".join(names[:MAX_LISTED_TIES])
        return [self._format_tie_note(listed.capitalize(), len(names))]

    def _format_tie_note(self, listed_items: str, tie_count: int) -> str:
        """Return the note on `tie_count` ties, of which `listed_items` names the first ones."""
        suffix = " and more" if tie_count > MAX_LISTED_TIES else ""
        negative_output, output_at_zero = self.activation
        side = {1: "below", negative_output: "above"}.get(output_at_zero, "above or below")
        note = (
            f"{listed_items}{suffix}: rounding decided a tie. "
            f"By hand n = 0, so a = {output_at_zero:g}, but the computed n is just {side} 0."
        )
        if not self.exact_problem or count_safe_updates(self.exact_problem) >= MIN_SAFE_UPDATES:
            note += " exact=True gives the hand answer."
        return note


def pair_given_weights(weights: Weights, activation: Activation) -> WeightPair:
    """Return the `WeightPair` for `weights` that have no training history, and `activation`."""
    x = weights.to_augmented()
    denominator = find_common_denominator(x)
    exact = weights.round_to_denominator(weights.denominator or denominator)
    is_small = x.size <= MAX_SMALL_PROBLEM_SIZE
    return WeightPair(weights, exact, activation, denominator if is_small else 0)
