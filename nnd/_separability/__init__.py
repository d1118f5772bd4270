"""Test linear separability, and return a separating network or a proof that none exists.

Write g = ±[p; 1] for a sample, with the sign of its target. A neuron x = [w; b] is correct where
g·x > 0. Either some x is correct on every sample, or some convex combination of the g's is zero.

The solvers produce unverified candidates (`candidates`). A candidate is accepted once the forward
pass verifies its boundary (`boundary`), or exact arithmetic verifies its convex combination
(`certificate`). `search` coordinates these modules.

Throughout, `p` has a row for each sample, `is_positive` marks the samples whose target is 1, and
`bias` specifies whether b may be nonzero.
"""

from .verdict import Separability, Verdict, separability

__all__ = ["Separability", "Verdict", "separability"]
