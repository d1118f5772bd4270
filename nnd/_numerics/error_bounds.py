"""The bound on the rounding error of a net input, and its proof."""

import math

# The error bound. As in the book's proof, write x = [w; b] and z = [p; 1], each of length D, so
# that n = x·z. Let u be the unit roundoff of the estimate's type, and v that of float64.
#
# The estimate rounds each term x_j z_j at most D + 3 times: two conversions, a scaling, the
# product, and D - 1 additions in any order. The reference sum rounds each at most D times. So the
# two differ by at most ((1 + u)^(D+3) - 1 + (1 + v)^D - 1) Σ|x_j z_j|. With D u <= 1/16, and
# since Σ|x_j z_j| <= ‖x‖ ‖z‖ (Cauchy-Schwarz), that is below
#
#     1.04 (D + 3) (u + v) ‖x‖ ‖z‖.
#
# We use 1.25 for 1.04, which also covers the rounding of the norms, of the division by ‖z‖ and of
# the bound itself: together a relative error of about D u at most. In float64, the bound also holds
# against the exact sum, which has no rounding error, and whose operands are within 6 v of their
# floats.
#
# Underflow loses up to 2^-126 in a conversion, product or sum, even where it flushes to zero: in
# all, less than 2^-126 (D ‖x‖ + 4 D ‖z‖). Since ‖z‖ >= 1, the excess of 1.25 over 1.04 covers the
# first term, and adding UNDERFLOW_ALLOWANCE to ‖x‖ covers the second.
#
# No partial sum can overflow while ‖x‖ ‖z‖ is well inside the type's range. Beyond that the bound
# is infinite. Each test reads "estimate > bound", which is false for NaN.
UNDERFLOW_ALLOWANCE = 1e-29
FLOAT32_PRECISION = 2.0**-24, 1e37  # the unit roundoff, and an upper limit on ‖x‖ ‖z‖
FLOAT64_PRECISION = 2.0**-53, 1e307


def compute_error_bound(
    D: int, x_norm: float, z_norm: float, precision: tuple[float, float] = FLOAT64_PRECISION
) -> float:
    """Return an upper bound on the rounding error of an estimate of n = x·z, divided by ‖z‖.

    `D` is the length of x and z, and `x_norm` and `z_norm` are upper bounds on their norms.
    `precision` is `FLOAT32_PRECISION` or `FLOAT64_PRECISION`, for the dtype of the estimate. Return
    infinity if the sum may overflow, or if `D` is too large for the proof above.
    """
    u, max_product = precision
    if not ((x_norm + 1) * z_norm < max_product and D * u <= 1 / 16):
        return math.inf
    return 1.25 * (D + 3) * (u + FLOAT64_PRECISION[0]) * (x_norm + UNDERFLOW_ALLOWANCE)
