"""Printed weights, when parsed back, classify the samples exactly as the result does."""

import re
from fractions import Fraction

import numpy as np
import pytest

import nnd

from ..cases import AND, GATE, call_without_warning


def parse_numbers(text):
    """Return every decimal or fraction in `text` as a float."""
    return [float(Fraction(token)) for token in re.findall(r"-?\d[\d./]*(?:e[-+]\d+)?", text)]


def iter_random_problems():
    """Yield the inputs and targets `(p, t)` of 150 seeded random problems.

    The inputs are multiples of 1, 1/10 or 1/3.
    """
    rng = np.random.default_rng(0)
    for _ in range(150):
        yield rng.integers(-3, 4, (4, 2)) / rng.choice([1, 10, 3]), rng.integers(0, 2, 4)


def test_repr_keeps_significant_rounding_error_that_table_omits():
    ans = nnd.perceptron(GATE, AND, learning_rate=0.1, exact=False)
    assert repr(ans).endswith("W = [0.2, 0.1]\nb = -0.20000000000000004")
    assert "00000" not in str(ans.table())


def test_repr_uses_seven_digits_if_they_preserve_predictions():
    assert repr(nnd.perceptron([1 / 3], [0])).endswith("W = -0.3333333\nb = -1")


@pytest.mark.parametrize("exact", [False, True])
def test_printed_perceptron_weights_reproduce_predictions(exact):
    for p, t in iter_random_problems():
        ans = call_without_warning(
            nnd.perceptron, p, t, learning_rate=0.1, max_iter=60, exact=exact
        )
        *w, b = parse_numbers(repr(ans))[-3:]
        assert nnd.Network(w, b, exact=exact).predict(p).tolist() == ans.predict(p).tolist()


def test_printed_weights_with_rounding_error_reproduce_predictions_in_default_network():
    inexact_count = 0
    for p, t in iter_random_problems():
        ans = call_without_warning(
            nnd.perceptron, p, t, learning_rate=0.1, max_iter=60, exact=False
        )
        if not nnd.Network(ans.W, ans.b).exact:
            *w, b = parse_numbers(repr(ans))[-3:]
            assert nnd.Network(w, b).predict(p).tolist() == ans.predict(p).tolist()
            inexact_count += 1
    assert inexact_count > 50


def test_repr_lists_the_same_ties_as_the_table():
    rng, tie_count = np.random.default_rng(0), 0
    for _ in range(300):
        p, t = rng.integers(-9, 10, (3, 2)) / 10, rng.integers(0, 2, (3, 2))
        ans = call_without_warning(nnd.perceptron, p, t, max_iter=30)
        table_lines = str(ans.table(final_check=True)).splitlines()
        expected = [line[2:] for line in table_lines if line.startswith("* ")]
        assert repr(ans).splitlines()[2:-2] == expected
        tie_count += len(expected)
    assert tie_count > 5


def test_printed_threshold_perceptron_weights_reproduce_predictions():
    for p, t in iter_random_problems():
        model = call_without_warning(
            nnd.ThresholdPerceptron(0.3, 0.1, 9, w_0=[0, 0, 0]).train, p, t
        )
        threshold, *w = parse_numbers(repr(model))
        parsed_model = nnd.ThresholdPerceptron(threshold, w_0=w)
        assert parsed_model.predict(p).tolist() == model.predict(p).tolist()


def test_printed_batch_perceptron_weights_reproduce_predictions():
    for p, t in iter_random_problems():
        batch_result = call_without_warning(
            nnd.batch_perceptron, p, 2 * t - 1, alpha=0.1, epochs=9, w_0=[0, 0], b_0=0
        )
        *w, b = parse_numbers(repr(batch_result))[-3:]
        assert (
            np.sign(nnd.Network(w, b, exact=False).net_input(p)).tolist()
            == batch_result.predict(p).tolist()
        )
