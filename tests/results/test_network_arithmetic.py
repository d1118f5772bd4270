"""How a `Network` selects exact or floating-point arithmetic, and recovers rational inputs."""

import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import nnd
from nnd._numerics.rationals import find_common_denominator, find_denominators, recover_fractions

from ..cases import AND, GATE
from ..training import reference_loop


@pytest.mark.parametrize("denominator", [100, 97, 10_000])
def test_network_from_converged_weights_classifies_training_samples(denominator):
    for numerator in range(1, 100):
        ans = nnd.perceptron(GATE, AND, learning_rate=numerator / denominator)
        assert nnd.Network(ans.W, ans.b).predict(GATE).tolist() == AND


@pytest.mark.parametrize(
    ("W", "b", "options", "is_exact"),
    [
        ([0.1, 0.7], -0.8, {}, True),
        ([1 / 3, 0.1234567], -4_000_000 / 3, {}, True),
        ([0.123456789012, 1], 0, {}, True),
        ([0.1234567890123, 1], 0, {}, False),
        ([0.1, 0.1 + 0.2], -0.8, {}, False),
        ([0.1, 99.9999999999986], -0.8, {}, False),
        ([0.1, np.pi], -0.8, {}, False),
        ([0.1, 1e300], -0.8, {}, False),
        ([0.1, 0.1 + 0.2], -0.8, {"exact": True}, True),
        ([0.1, 0.1 + 0.2], Decimal("-0.8"), {}, True),
        ([0.1, 0.7], -0.8, {"exact": False}, False),
        ([Fraction(1, 10), np.pi], -0.8, {"exact": False}, False),
    ],
)
def test_arithmetic_is_selected_by_weights_and_preserved_by_pickle_and_repr(
    W, b, options, is_exact
):
    network = nnd.Network(W, b, **options)
    for copy in network, pickle.loads(pickle.dumps(network)), eval(f"nnd.{network!r}"):
        assert copy.exact is is_exact


def test_decimal_weights_give_exact_tie_unless_exact_is_false():
    assert nnd.Network([0.1, 0.7], -0.8).net_input([1, 1]) == 0
    assert nnd.Network([0.1, 0.7], -0.8, exact=False).net_input([1, 1]) == 0.1 + 0.7 - 0.8 < 0


def test_rational_that_would_be_rounded_raises_value_error():
    with pytest.raises(ValueError, match=r"numbers such as 3\.14.*exact=False"):
        nnd.Network([Fraction(1, 10), np.pi], 0)
    long_decimal = Decimal("0.9999999999999999999999")
    with pytest.raises(ValueError, match=r"such as 0\.99999.*exact=False"):
        nnd.Network([long_decimal], 0)
    with pytest.raises(ValueError, match=r"such as 0\.99999.*convert p to float"):
        nnd.Network([1], -1).predict([long_decimal])
    assert nnd.Network([3], -1).predict([Fraction(1, 3), Decimal("0.333")]).tolist() == [1, 0]


@pytest.mark.parametrize("b", [-3, [-3], [[-3]], np.array(-3)])
def test_weight_column_with_one_bias_raises_value_error_as_ambiguous(b):
    with pytest.raises(ValueError, match=r"one neuron with 2 inputs.*2 neurons with one input"):
        nnd.Network([[2], [2]], b)
    assert nnd.Network([[2], [2]], [-3, -3]).W.shape == (2, 1)


def test_large_fraction_is_recovered_identically_in_training_and_prediction():
    ans = nnd.perceptron([1 / 3, 4000000 / 3], [0, 1], W_0=[3], b_0=-4000000, exact=True)
    assert (ans.predict(ans.p).tolist(), ans.predict(4000000 / 3)) == ([0, 1], 1)


def test_fractions_and_decimals_within_size_limit_are_recovered():
    rng = np.random.default_rng(0)
    denominators = (10 ** rng.uniform(0, 12, 3000)).astype(np.int64)
    numerators = (10**12 // denominators * rng.uniform(-1, 1, 3000) ** 3).astype(np.int64)
    assert recover_fractions(numerators / denominators).tolist() == list(
        map(Fraction, numerators.tolist(), denominators.tolist(), strict=True)
    )
    numerators, denominators = rng.integers(10**8, size=3000), 10 ** rng.integers(0, 11, 3000)
    assert recover_fractions(numerators / denominators).tolist() == list(
        map(Fraction, numerators.tolist(), denominators.tolist(), strict=True)
    )


def test_find_denominators_returns_zero_beyond_size_and_tolerance_limits():
    recoverable = [5 * (1 / 3), 1 / 3 * (1 + 2**-52), 333_333_333_332 / 3, 1e14, 1e-14]
    assert find_denominators(np.array(recoverable)).tolist() == [3, 3, 3, 1, 10**14]
    unrecoverable = [
        1 / 3 * (1 + 2**-49),
        333_333_333_334 / 3,
        1e14 + 1,
        1e-15,
        np.nan,
        np.inf,
        5e-324,
    ]
    assert find_denominators(np.array(unrecoverable)).tolist() == [0] * len(unrecoverable)
    assert find_common_denominator(np.array([1 / 3] * 20 + [333_333_333_334 / 3])) == 0


@pytest.mark.parametrize("row_count", [30, 3000])
def test_net_input_of_a_row_does_not_depend_on_other_rows(row_count, monkeypatch):
    monkeypatch.setattr("nnd._utils.arrays.CHUNK_SIZE", 4000)
    rng = np.random.default_rng(row_count)
    W, b = [[Fraction(1, 10), Fraction(7, 10)], [Fraction(3), Fraction(-3)]], [Fraction(-4, 5), 0]
    network = nnd.Network(W, b)
    numerators, denominators = (
        rng.integers(-9, 10, (row_count, 2)),
        rng.choice([1, 3, 10, 997, 99991], (row_count, 2)),
    )
    fractions = np.frompyfunc(Fraction, 2, 1)(
        numerators.astype(object), denominators.astype(object)
    )
    p, expected = numerators / denominators, (fractions @ np.transpose(W) + b).astype(float)
    assert network.net_input(p).tolist() == expected.tolist()

    p[::3] = rng.normal(size=p[::3].shape)
    expected[::3] = nnd.Network(W, b, exact=False).net_input(p[::3])
    assert network.net_input(p).tolist() == expected.tolist()
    assert [network.net_input(row).tolist() for row in p[:30]] == expected[:30].tolist()
    assert network.predict(p).tolist() == (expected >= 0).tolist()


def test_irrational_input_with_zero_weight_preserves_exact_tie():
    assert nnd.Network([0.1, 0.7, 0], -0.8).net_input([1, 1, np.pi]) == 0


@pytest.mark.parametrize("layout", ["strided", "int16 by column", "float16 by column"])
def test_error_bound_covers_every_row_in_any_layout(layout):
    """Use a first row of zeros, followed by ties that BLAS rounds differently from R."""
    rng = np.random.default_rng(0)
    half_weights = rng.normal(size=20)
    w = np.concatenate([half_weights, half_weights[::-1]])
    p = rng.integers(1, 4, (300, 20)) * 4096  # the squares wrap to 0 in int16
    p = np.hstack([p, -p[:, ::-1]])
    p[0] = 0
    if layout == "strided":
        p = np.hstack([p, p]).astype(float)[:, :40]
    else:
        p = np.asfortranarray(p, layout.split()[0])
    expected = [
        reference_loop.compute_outputs([w.tolist()], [0.0], row) for row in p.astype(float).tolist()
    ]
    assert nnd.Network(w, 0).predict(p)[:, None].tolist() == expected


def test_products_beyond_float64_integers_are_summed_exactly():
    large_integer = 10**9
    network = nnd.Network([large_integer + 1, -large_integer], 0)
    assert network.net_input([large_integer - 1, large_integer]) == -1


@pytest.mark.parametrize("decimal_count", [6, 10, 11])
def test_decimal_of_up_to_12_digits_is_never_read_as_a_nearby_fraction(decimal_count):
    k, d = np.random.default_rng(0).integers(10**12, size=50_000), 10**decimal_count
    assert (find_denominators(k / d) == d // np.gcd(k, d)).all()
    assert find_common_denominator(k / d) == d
    assert find_common_denominator(np.append(k / d, (10**12 + 123_456_789_011) / d)) == 0


@pytest.mark.parametrize("weight", [0.1, 1e-14])
@pytest.mark.parametrize("row_count", [1, 3000])
def test_net_input_that_underflows_keeps_its_exact_sign(weight, row_count):
    p, signs = np.tile([-5e-324, 0, 5e-324], row_count), [-1, 0, 1] * row_count
    network = nnd.Network([weight], 0, "hardlims", output_at_zero=0)
    assert network.predict(p).tolist() == np.sign(network.net_input(p)).tolist() == signs


@pytest.mark.parametrize("dtype", [float, np.float32, np.int64, np.uint8, bool])
@pytest.mark.parametrize("scale", [1, 2**49 + 1, 0.1])
def test_net_input_of_integers_has_the_bits_of_the_ordered_sum(dtype, scale, monkeypatch):
    """With the large scale the sums are rounded, and with 0.1 the weights are not integers."""
    monkeypatch.setattr("nnd._utils.arrays.CHUNK_SIZE", 2000)
    rng = np.random.default_rng(0)
    W, p = rng.integers(-3, 4, (3, 20)) * float(scale), rng.integers(0, 3, (400, 20)).astype(dtype)
    W[2], p[0] = -abs(W[2]) - 1, 0  # every product is -0
    if dtype is float:
        p[-1, :3] = 0.1, 0.7, 0.3
    for b in [1.0, 0.0, 0.0], [1.0, 0.0, -0.0]:
        for rows in p, p[:-1]:
            network = nnd.Network(W, b, exact=False)
            expected = np.array(
                [
                    list(
                        map(reference_loop.compute_net_input, W.tolist(), b, [row] * 3, strict=True)
                    )
                    for row in rows.astype(float).tolist()
                ]
            )
            uses_blas = scale == 1 and not np.signbit(b[2]) and not (rows % 1).any()
            assert network._weights.has_integer_sums(rows) == uses_blas  # BLAS may round as R does
            assert network.net_input(rows).tobytes() == expected.tobytes()
            assert (network.predict(rows) == (expected >= 0)).all()


@pytest.mark.parametrize("used_columns", [[0, 1], [48, 49]])
def test_ties_beside_unused_measurements_need_no_python_integers(used_columns, monkeypatch):
    p, W = np.random.default_rng(0).normal(size=(500, 50)), np.zeros(50)
    p[:, used_columns], W[used_columns] = 1, [0.1, 0.7]
    monkeypatch.delattr("nnd._numerics.rationals.recover_ratios")
    network = nnd.Network(W, -0.8)
    assert network.predict(p).all()
    assert not network.net_input(p).any()


@pytest.mark.parametrize(("prime_count", "is_short"), [(3, True), (4, False), (6, False)])
def test_row_is_short_only_if_its_common_denominator_fits_in_int64(prime_count, is_short):
    primes = np.array([99991, 99989, 99971, 99961, 99929, 99923][:prime_count])
    numerators = np.random.default_rng(0).integers(1, 99_000, (200, prime_count))
    p, W = numerators / primes, np.arange(1, prime_count + 1)
    exact_n = (recover_fractions(p) @ W.astype(object)).astype(float).tolist()
    float_n = nnd.Network(W, 0, exact=False).net_input(p).tolist()
    assert exact_n != float_n
    assert nnd.Network(W, 0).net_input(p).tolist() == (exact_n if is_short else float_n)
    tie_network = nnd.Network([*W, *-W], 0)
    assert not tie_network.net_input(np.hstack([p, p])).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_sum_of_large_inputs_of_either_sign_is_exact(sign):
    p = [sign * (10**14 - 1), sign * (10**14 - 2)]  # each product exceeds 2^53
    assert nnd.Network([101, -101], 0).net_input(p) == sign * 101
