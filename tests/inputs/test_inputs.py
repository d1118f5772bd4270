"""Valid arguments of `perceptron` and `predict`, and the error messages for invalid ones."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import nnd

from ..cases import AND, CASES, GATE, call_without_warning, train_recorded_case

P45 = {key: np.array(CASES["P4.5"][key]) for key in "pt"}
COLUMN_PER_SAMPLE_DATA = {key: value.T.tolist() for key, value in P45.items()}
MASKED_INPUTS = np.ma.array(GATE, mask=[[0, 0], [0, 0], [0, 1], [0, 0]])


@pytest.mark.parametrize(
    "overrides",
    [
        {"p": tuple(map(tuple, GATE))},
        {"p": [np.reshape(value, (2, 1)) for value in GATE], "t": [[[value]] for value in AND]},
        {"p": [[0, 0], [[0], [1]], (1, 0), np.ones(2)], "t": [0, [0], [[0]], 1]},
        *({"p": np.array(GATE, dtype), "t": np.array(AND, dtype)} for dtype in "?BhefgO"),
        {"p": np.asfortranarray(GATE)},
        {"p": np.ma.array(GATE)},
        {"p": [[Fraction(a), Decimal(b)] for a, b in GATE]},
        {"p": pd.DataFrame(GATE).astype({0: bool, 1: "Int64"}), "t": pd.Series(AND)},
        {"p": pd.Series(GATE)},
        {"W_0": [0, 0], "b_0": 0},
        {"W_0": [[0, 0]], "b_0": [[0]]},
        {"max_iter": 1e6},
        {"max_iter": 1e30},
        {"max_iter": np.int64(18), "verbose": np.False_, "learning_rate": np.float32(1)},
    ],
)
def test_equivalent_argument_formats_give_same_result(overrides):
    ans = nnd.perceptron(**{"p": GATE, "t": AND} | overrides)
    assert (ans.W.tolist(), ans.b.tolist(), ans.iterations) == ([[2, 1]], [[-3]], 18)
    assert ans.p.dtype == ans.t.dtype == float


def make_inputs_with_value(value):
    """Return a dict with the keyword argument `p`, whose third sample contains `value`."""
    return {"p": [[0, 0], [0, 1], [1, value], [1, 1]]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"p": [], "t": []}, "p is empty"),
        ({"t": [[]] * 4}, "t is empty"),
        ({"p": 3}, "p must be a sequence of samples.*a single number"),
        ({"p": None}, "p must contain numbers; got None"),
        ({"p": "data.csv"}, "p must contain numbers; got 'data.csv'. Pass a list"),
        ({"p": np.zeros((4, 2, 2))}, r"got shape \(4, 2, 2\). Reshape"),
        ({"p": [[0, 0], [0, 1], [1], [1, 1]]}, r"sample 3 of p \(p\[2\]\) has length 1.*length 2"),
        (make_inputs_with_value([1, 2]), "sample 3 of p .* is ragged"),
        ({"t": AND[:3]}, "p has 4 samples and t has 3"),
        (make_inputs_with_value("1"), r"sample 3 of p .* has text \('1'\). Convert"),
        ({"t": pd.Series(list("aabb"))}, r"sample 1 of t .* has text \('a'\)"),
        (make_inputs_with_value(1j), "sample 3 of p .* a complex value"),
        ({"p": np.array(GATE, complex)}, "sample 1 of p .* a complex value"),
        (make_inputs_with_value(None), r"sample 3 of p .* a missing value \(None\). Supply"),
        (make_inputs_with_value(np.nan), r"sample 3 of p .* a missing value \(nan\)"),
        (make_inputs_with_value(pd.NA), "sample 3 of p .* a missing value"),
        (make_inputs_with_value(-np.inf), r"sample 3 of p .* an infinite value \(-inf\)"),
        ({"p": np.append(np.ones(200_000), np.nan), "t": np.ones(200_001)}, "sample 200001 of p"),
        (make_inputs_with_value(10**400), "p contains a number too large"),
        ({"p": MASKED_INPUTS}, "sample 3 of p .* a masked value"),
        ({"p": list(MASKED_INPUTS)}, "sample 3 of p .* a masked value"),
        ({"p": np.array(GATE, "datetime64[D]")}, "sample 1 of p .* a datetime64"),
        ({"p": np.array(GATE, "timedelta64[D]")}, "sample 1 of p .* a timedelta64"),
        (
            {"t": [0, 0, 2, 1]},
            "only 0 and 1, but sample 3 of t .* has 2.0. If t contains class labels",
        ),
        ({"t": [-1, -1, -1, 1]}, 'sample 1 of t .* pass transfer="hardlims"'),
        ({"transfer": "hardlims"}, 'only -1 and 1.* pass transfer="hardlim"'),
        ({"p": np.transpose(GATE)}, r"transpose: pass p\.T\."),
        ({"t": np.array([AND])}, r"transpose: pass t\.T\."),
        ({"p": np.transpose(GATE), "t": np.array([AND])}, "transpose: pass p.T and t.T"),
        ({"p": P45["p"].T, "t": P45["t"].T}, r"\(2, 8\).*transpose: pass p.T and t.T"),
        ({"p": [[0, 0, 1, 1], [0, 1, 0, 1]]}, r"transpose: pass np.transpose\(p\)\."),
        ({"p": P45["p"], "t": P45["t"].T}, r"pass t\.T\."),
        ({"p": P45["p"].T, "t": P45["t"]}, r"pass p\.T\."),
        ({"t": [AND]}, r"transpose: pass np.transpose\(t\)\."),
        ({"p": [[0, 0, 1, 1], [0, 1, 0, 1]], "t": [AND]}, r"\(p\) and np.transpose\(t\)"),
        (COLUMN_PER_SAMPLE_DATA | {"W_0": np.eye(2)}, r"transpose: pass np.transpose\(p\) and"),
        ({"p": [1, 2], "t": [1]}, r"one sample, wrap it in a list: pass \[p\]"),
        ({"p": [1, 2], "t": [[1, 0]]}, r"pass \[p\].*np.transpose\(t\)"),
        ({"W_0": [1, 2, 3]}, r"W_0 must have shape \(1, 2\).*got shape \(3,\)"),
        ({"W_0": [[1], [2]]}, r"pass np.transpose\(W_0\)"),
        ({"W_0": [[1, np.nan]]}, "row 1 of W_0 .* a missing value"),
        ({"b_0": [1, 2]}, r"b_0 must have one number for each neuron.*got shape \(2,\)"),
        ({"b_0": np.inf}, "b_0 .* an infinite value"),
        ({"b_0": 1, "bias": False}, "bias=False requires b_0 to be zero; got b_0=1"),
        *(
            ({"max_iter": value}, "max_iter must be an integer of at least 1")
            for value in (0, -1, 2.5, np.inf, np.nan, True, "10")
        ),
        *(
            ({"learning_rate": value}, "learning_rate must be a finite number above 0")
            for value in (0, -1, np.nan, None)
        ),
        ({"max_passes": 0}, "max_passes must be an integer of at least 1"),
        ({"max_passes": 2, "max_iter": 8}, "Pass only one of max_iter"),
        ({"verbose": [[1, 0]]}, "verbose must be True or False"),
        ({"bias": "no"}, "bias must be True, False or"),
        ({"progress": 2}, "progress must be True or False"),
        ({"transfer": "tanh"}, 'transfer must be the name "hardlim" or "hardlims"; got \'tanh\''),
    ],
)
def test_invalid_argument_raises_value_error_before_any_output(overrides, message, capsys):
    with pytest.raises(ValueError, match=message):
        nnd.perceptron(**{"p": GATE, "t": AND, "verbose": True} | overrides)
    assert capsys.readouterr().out == ""


def test_lists_with_column_per_sample_warn_and_train_as_in_r():
    with pytest.warns(UserWarning, match=r"8 neurons.*np.transpose\(p\)") as caught:
        assert nnd.perceptron(**COLUMN_PER_SAMPLE_DATA).W.shape == (8, 8)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("container", [np.array, list])
@pytest.mark.parametrize(
    "overrides",
    [{"W_0": np.zeros((2, 2))}, {"b_0": [0, 0]}, {"p": [[[1], [2]]]}, {"t": [[[0], [1]]]}],
)
def test_column_vectors_or_initial_weights_disable_transpose_check(overrides, container):
    ans = nnd.perceptron(**{"p": container([[1, 2]]), "t": container([[0, 1]])} | overrides)
    assert ans.W.tolist() == [[-1, -2], [0, 0]]


def test_argument_arrays_are_neither_mutated_nor_aliased():
    arguments = {key: np.array(CASES["P4.5"][key], float) for key in ("p", "t", "W_0", "b_0")}
    ans = train_recorded_case("P4.5", **arguments)
    for key, array in arguments.items():
        assert array.tolist() == CASES["P4.5"][key]
        array[...] = 9
    assert repr(ans.table()) == repr(train_recorded_case("P4.5").table())


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([1, 2, 3], r"one vector of length 2.*got shape \(3,\)"),
        (np.transpose(GATE), "pass p.T"),
        ([[1, 2], [np.nan, 0]], "sample 2 of p .* a missing value"),
        ([[1, 2], [0, np.inf]], "sample 2 of p .* an infinite value"),
    ],
)
@pytest.mark.parametrize("method", ["predict", "net_input"])
def test_invalid_prediction_inputs_raise_value_error(p, message, method):
    ans = nnd.perceptron(pd.DataFrame(GATE, columns=["x", "y"]), AND)
    with pytest.raises(ValueError, match=message):
        getattr(ans, method)(p)


def test_long_nested_list_is_read_like_a_short_one():
    array = np.random.default_rng(0).normal(size=(9000, 3))
    network, rows = nnd.Network([1, 2, 3], 0), array.tolist()
    assert network.net_input(rows).tolist() == network.net_input(array).tolist()
    rows[-1] = (True, 2, 0.5)
    assert network.net_input(rows)[-1] == 6.5
    for last_row, message in (
        ([1.0, 2.0], "sample 9000 .* has length 2"),
        ([1.0, 2.0, "3"], "sample 9000 .* text"),
        ([1.0, 2.0, np.nan], "sample 9000 .* missing"),
        ([1.0, 2.0, Decimal("0.9999999999999999999999")], "too many digits"),
    ):
        with pytest.raises(ValueError, match=message):
            network.predict([*rows[:-1], last_row])


@pytest.mark.parametrize("W_0", [[1, 2, 3], [[1, 2, 3]], [[1], [2], [3]]])
def test_weights_with_an_extra_element_name_b_0(W_0):
    with pytest.raises(ValueError, match=r"includes the bias.*as b_0\.$"):
        nnd.perceptron(GATE, AND, W_0=W_0)
    with pytest.raises(ValueError, match=r"includes the bias.*as b_0\.$"):
        nnd.batch_perceptron(GATE, [-1, -1, -1, 1], w_0=W_0)


@pytest.mark.parametrize(
    ("W_0", "t", "expected_expression"),
    [
        (0, AND, "np.full((1, 2), 0)"),
        (0.5, AND, "np.full((1, 2), 0.5)"),
        (np.array([0.5]), AND, "np.full((1, 2), 0.5)"),
        (Fraction(1, 3), AND, "np.full((1, 2), Fraction(1, 3))"),
        (0.5, list("abbc"), "np.full((3, 2), 0.5)"),
        ([1, 2, 3, 4], np.column_stack([AND, AND]), "np.reshape(W_0, (2, 2))"),
        ([[[1], [2]]], AND, "np.reshape(W_0, (1, 2))"),
    ],
)
def test_hint_for_the_shape_of_initial_weights_can_be_followed(W_0, t, expected_expression):
    options = {"classes": "auto" if isinstance(t[0], str) else None, "max_iter": 1}
    with pytest.raises(ValueError, match=rf"pass {re.escape(expected_expression)}\.$"):
        nnd.perceptron(GATE, t, W_0=W_0, **options)
    corrected_W_0 = eval(expected_expression)
    ans = call_without_warning(nnd.perceptron, GATE, t, W_0=corrected_W_0, **options)
    assert ans.W.tolist() == corrected_W_0.astype(float).tolist()  # the first sample is zero


@pytest.mark.parametrize("W_0", [[1, 2, 3, 4], [[1, 2], [3, 4]], np.ones((1, 2, 2))])
def test_initial_weights_of_another_size_get_no_hint_to_reshape(W_0):
    hint = r"\)\. The samples have 2 inputs and the targets need 1 neuron, so pass 2 weights, not 4"
    with pytest.raises(ValueError, match=hint):
        nnd.perceptron(GATE, AND, W_0=W_0)
