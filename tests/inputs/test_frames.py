"""Data frames: labels must agree with positions, and error messages use those labels."""

import io
import re
from datetime import date, time, timedelta

import narwhals
import numpy as np
import pandas as pd
import polars
import pyarrow as arrow
import pytest

import nnd

from ..cases import GATE, OR

FRAME = pd.DataFrame(GATE, columns=["x", "y"])
PREDICTOR_FACTORIES = {
    "perceptron": lambda p: nnd.perceptron(p, OR).predict,
    "net_input": lambda p: nnd.perceptron(p, OR).net_input,
    "separability": lambda p: nnd.separability(p, OR).neurons[0].network.predict,
    "threshold": lambda p: nnd.ThresholdPerceptron(rng=0).train(p, OR).predict,
    "batch": lambda p: nnd.batch_perceptron(p, [-1, 1, 1, 1], rng=0).predict,
}


@pytest.mark.parametrize("model", PREDICTOR_FACTORIES)
@pytest.mark.parametrize(
    ("training_columns", "input_columns"),
    [
        (["x", "y"], ["y", "x"]),
        (["x", "y"], ["id", "x"]),
        (["x", "y"], ["Y", "X"]),
        (["x", "y"], [1, 0]),
        ([0, 1], [1, 0]),
        ([0, 1], ["x", "y"]),
        ([2020, 2021], [2021, 2022]),
    ],
)
def test_mismatched_columns_in_frame_or_row_raise_value_error(
    model, training_columns, input_columns
):
    predict = PREDICTOR_FACTORIES[model](pd.DataFrame(GATE, columns=training_columns))
    frame = pd.DataFrame(GATE, columns=input_columns)
    for p in frame, frame.iloc[2], [frame.iloc[2]]:
        with pytest.raises(
            ValueError, match=r"must have the columns of the model's inputs, .*; got "
        ):
            predict(p)


@pytest.mark.parametrize("model", PREDICTOR_FACTORIES)
@pytest.mark.parametrize("columns", [["x", "y"], [0, 1]])
def test_matching_or_unlabelled_columns_are_accepted(model, columns):
    frame = pd.DataFrame(GATE, columns=columns)
    predict = PREDICTOR_FACTORIES[model](frame)
    expected = predict(GATE)
    assert (predict(frame) == expected).all()
    assert (predict(frame[:2]) == expected[:2]).all()
    assert predict(frame.iloc[1]) == predict(pd.Series([0, 1])) == expected[1]
    assert (PREDICTOR_FACTORIES[model](GATE)(frame) == expected).all()


@pytest.mark.parametrize("model", PREDICTOR_FACTORIES)
def test_two_row_column_is_not_treated_as_one_input_vector(model):
    with pytest.raises(ValueError, match=r"got shape \(2, 1\)"):
        PREDICTOR_FACTORIES[model](GATE)(FRAME[["x"]][:2])
    for p in FRAME[["x"]][:2], FRAME["x"][:2]:
        with pytest.raises(ValueError, match=r"must have the columns .*; got \['x'\]"):
            PREDICTOR_FACTORIES[model](FRAME)(p)


@pytest.mark.parametrize("p", [FRAME["x"], FRAME[["x"]]])
def test_single_input_model_checks_series_and_frame_names(p):
    ans = nnd.perceptron(p, FRAME["x"])
    assert ans.predict(FRAME["x"]).tolist() == ans.predict(FRAME[["x"]]).tolist() == [0, 0, 1, 1]
    assert ans.predict(FRAME["x"][3:]) == ans.predict(FRAME[["x"]].iloc[3]) == 1
    for mismatched_p in FRAME["y"], FRAME[["y"]], FRAME[["y"]].iloc[3]:
        with pytest.raises(ValueError, match="columns of the model's inputs"):
            ans.predict(mismatched_p)


def test_second_train_call_requires_same_columns():
    model = nnd.ThresholdPerceptron(rng=0).train(FRAME, OR).train(GATE, OR)
    previous_w = model.w.tolist()
    with pytest.raises(ValueError, match="same order"):
        model.train(FRAME[["y", "x"]], [0, 0, 1, 1])
    assert model.w.tolist() == previous_w


@pytest.mark.parametrize("value", [date(2020, 1, 1), time(9), timedelta(3)])
def test_polars_frame_is_checked_for_column_order_and_temporal_dtypes(value):
    frame = polars.DataFrame(np.array(GATE, float), schema=["x", "y"])
    ans = nnd.perceptron(frame, polars.Series(OR))
    assert ans.predict(frame).tolist() == OR
    with pytest.raises(ValueError, match="same order"):
        ans.predict(frame.select("y", "x"))
    with pytest.raises(ValueError, match=rf"p\['when'\]\[0\]\) has a {type(value).__name__}"):
        nnd.perceptron(frame.with_columns(when=value), OR)


def test_arrow_nulls_and_dates_raise_value_error():
    column_with_null = arrow.chunked_array([arrow.array([0, None, 0, 1]).dictionary_encode()])
    for p, t, classes in (
        (arrow.table({"x": column_with_null}), OR, None),
        (GATE, column_with_null, None),
        (GATE, column_with_null, "auto"),
        (GATE, arrow.table({"y": column_with_null}), "auto"),
    ):
        with pytest.raises(ValueError, match=r"sample 2 of .* (missing value|no label)"):
            nnd.perceptron(p, t, classes=classes)
    with pytest.raises(ValueError, match=r"p\['when'\]\[0\]\) has a date"):
        nnd.perceptron(arrow.table({"when": [date(2020, 1, 1)], "x": [1]}), [0])
    table = arrow.table(FRAME)
    assert nnd.perceptron(table, OR).predict(table[:2]).tolist() == [0, 1]


FUNCTIONS_OF_P_AND_T = {
    "perceptron": nnd.perceptron,
    "labels": lambda p, t: nnd.perceptron(p, t, classes="auto"),
    "separability": nnd.separability,
    "threshold": lambda p, t: nnd.ThresholdPerceptron(dim=1, rng=0).train(p, t),
    "batch": lambda p, t: nnd.batch_perceptron(p, 2 * t - 1, rng=0),
    "plot": lambda p, t: nnd.perceptron_plot(nnd.Network([1], -3), p=p, t=t),
    "plot without model": lambda p, t: nnd.perceptron_plot(None, p=p, t=t),
}
INDEXES = [
    range(4),
    list("wxyz"),
    [1.5, np.nan, 3, 4],
    pd.date_range("2020", periods=4),
    pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    pd.MultiIndex.from_arrays([["a", "a", None, "b"], [1, 2, 1, 2]]),
    pd.MultiIndex.from_arrays([list("wxyz")]),
    pd.Index([1, pd.NA, 3, 4], dtype="Int64"),
    pd.Index(["w", pd.NA, "y", "z"], dtype="string"),
    pd.Index(["w", pd.NA, 3, "z"], dtype=object),
    pd.CategoricalIndex(["w", None, "y", "z"]),
]


def make_misaligned_data(index):
    """Return `(p, t)`, a data frame of inputs and a series of targets.

    Both have the row labels `index`, but `p` has them in reverse order.
    """
    frame = pd.DataFrame({"x": [0, 1, 5, 6], "y": [0, 0, 1, 1]}, index=index)
    return frame[["x"]].sort_values("x", ascending=False), frame["y"]


@pytest.mark.parametrize("function", FUNCTIONS_OF_P_AND_T)
@pytest.mark.parametrize("index", INDEXES)
def test_permuted_index_raises_value_error(function, index):
    p, t = make_misaligned_data(index)
    for arguments in (p, t), (p["x"], t.to_frame()):
        with pytest.raises(ValueError, match=r"pass \w\.to_numpy\(\).* pass \w\.loc\[\w\.index\]"):
            FUNCTIONS_OF_P_AND_T[function](*arguments)


@pytest.mark.parametrize("index", INDEXES)
def test_reindexed_targets_pair_by_label_and_unrelated_indexes_by_position(index):
    p, t = make_misaligned_data(index)
    assert nnd.perceptron(p, t.loc[p.index]).predict([0, 6]).tolist() == [0, 1]
    for positional_t in t.to_numpy(), t.set_axis([7, 8, 9, 0]):
        assert nnd.perceptron(p, positional_t).predict([0, 6]).tolist() == [1, 0]


@pytest.mark.parametrize("index", INDEXES)
def test_identical_index_is_accepted(index):
    p, t = make_misaligned_data(index)
    for aligned_t in t[::-1], t[::-1].set_axis(p.index.tolist()):
        assert nnd.perceptron(p, aligned_t).predict([0, 6]).tolist() == [0, 1]


def test_single_level_multiindex_is_compared_with_flat_index():
    p, t = make_misaligned_data(list("wxyz"))
    with pytest.raises(ValueError, match="different orders"):
        nnd.perceptron(p, t.set_axis(pd.MultiIndex.from_arrays([t.index])))


def test_index_order_error_mentions_reset_only_for_default_index():
    p, t = make_misaligned_data(range(4))
    with pytest.raises(
        ValueError, match=r"The index of p is 0, 1, 2, \.+, so it may have been reset"
    ):
        nnd.perceptron(p.reset_index(drop=True), t.loc[p.index])
    with pytest.raises(ValueError, match=r"different orders\. To pair"):
        nnd.perceptron(*make_misaligned_data(list("wxyz")))


@pytest.mark.parametrize("model", PREDICTOR_FACTORIES)
@pytest.mark.parametrize("columns", [["x", "y"], [0, 1], [2020, 2021]])
@pytest.mark.parametrize("reversed_index", [1, 3])
def test_columns_are_checked_in_every_row_of_a_list(model, columns, reversed_index):
    frame = pd.DataFrame(GATE, columns=columns)
    rows = [row for _, row in frame.iterrows()]
    mixed_rows = [
        row.iloc[::-1] if index == reversed_index else row for index, row in enumerate(rows)
    ]
    predict = PREDICTOR_FACTORIES[model](rows)
    assert (predict(rows) == PREDICTOR_FACTORIES[model](frame)(GATE)).all()
    for call, p in (
        (PREDICTOR_FACTORIES[model], mixed_rows),
        (predict, mixed_rows),
        (predict, [GATE[0], *mixed_rows[1:]]),
    ):
        with pytest.raises(
            ValueError, match=rf"\[{reversed_index}\] must have the columns .* same order"
        ):
            call(p)


def test_column_check_applies_to_target_rows_but_not_to_series_slices():
    t = [pd.Series({"on": a, "off": 1 - a}) for a in OR]
    with pytest.raises(ValueError, match=r"t\[3\] must have the columns"):
        nnd.perceptron(GATE, [*t[:3], t[3].iloc[::-1]])
    series = pd.Series([0, 0, 1, 1, 0])
    windows = [series.iloc[index : index + 2] for index in range(4)]
    assert nnd.perceptron(windows, OR).predict(windows).tolist() == OR


def test_permuted_weight_labels_raise_value_error():
    W = pd.DataFrame([[1, 2], [3, 4]], index=["on", "off"], columns=["x", "y"])
    t = pd.DataFrame({"on": OR, "off": np.subtract(1, OR)})
    for call in (
        lambda: nnd.perceptron(FRAME, t, W_0=W[["y", "x"]]),
        lambda: nnd.perceptron(FRAME, t, W_0=W.iloc[::-1]),
        lambda: nnd.perceptron(FRAME, t, W_0=[W.iloc[0], W.iloc[1, ::-1]]),
        lambda: nnd.perceptron(FRAME, t, b_0=pd.Series({"off": 1, "on": 2})),
        lambda: nnd.perceptron(FRAME, OR, W_0=W.iloc[0, ::-1]),
        lambda: nnd.perceptron(FRAME, list("abbc"), classes="auto", b_0=pd.Series(0, list("cab"))),
        lambda: nnd.batch_perceptron(FRAME, [-1, 1, 1, 1], w_0=W.iloc[0, ::-1]),
        lambda: nnd.Network(W, 0, columns=["y", "x"]),
    ):
        with pytest.raises(ValueError, match=r"Put the (columns|labels) in the same order"):
            call()
    expected = nnd.perceptron(GATE, t, W_0=W.to_numpy()).W.tolist()
    for valid_W in W, pd.DataFrame(W.to_numpy()), W.set_axis(["w1", "w2"], axis=1):
        assert nnd.perceptron(FRAME, t, W_0=valid_W).W.tolist() == expected


@pytest.mark.parametrize(
    "make_container", [list, pd.Series, lambda rows: [row.to_frame() for row in rows]]
)
def test_inconsistent_row_labels_raise_value_error_in_any_container(make_container):
    rows = [row for _, row in FRAME.iterrows()]
    mixed_rows = make_container([*rows[:2], rows[2][::-1], rows[3]])
    for call in (
        lambda p: nnd.perceptron(p, OR).predict(GATE),
        nnd.perceptron(FRAME, OR).predict,
        nnd.perceptron(GATE, OR).predict,
        nnd.Network([1, 1], -1).predict,
    ):
        assert call(make_container(rows)).tolist() == OR
        with pytest.raises(ValueError, match=r"p\[2\] must have the columns .*; got \['y', 'x'\]"):
            call(mixed_rows)


@pytest.mark.parametrize("W", [pd.Series({"y": 0, "x": 1}), pd.DataFrame({"y": [0], "x": [1]})])
def test_network_with_labelled_weights_raises_on_permuted_columns(W):
    network = nnd.Network(W, -1)
    for p in FRAME, FRAME.iloc[2]:
        with pytest.raises(ValueError, match=r"Put the (columns|labels) in the same order"):
            network.predict(p)
    assert network.predict(FRAME[["y", "x"]]).tolist() == [0, 0, 1, 1]
    assert network.predict(FRAME.add_prefix("other ")).tolist() == [0, 1, 0, 1]


def test_index_order_error_does_not_suggest_loc_for_duplicate_labels():
    with pytest.raises(ValueError, match="first make the index labels unique"):
        nnd.perceptron(*make_misaligned_data([0, 0, 1, 1]))


@pytest.mark.parametrize(
    ("cell", "description"),
    [
        ("", "a missing value"),
        (" ", "a missing value"),
        ("?", "text ('?')"),
        ("inf", "an infinite"),
    ],
)
def test_invalid_csv_cell_is_reported_by_index_label_and_column(cell, description):
    frame = pd.read_csv(io.StringIO(f"x,y\n0,0\n0,1\n1,{cell}\n1,1\n")).loc[[3, 2, 0, 1]]
    ans = nnd.perceptron(FRAME, OR)
    for call in (
        lambda p: nnd.perceptron(p, OR),
        ans.predict,
        lambda p: nnd.perceptron_plot(ans, p=p),
    ):
        with pytest.raises(
            ValueError, match=re.escape(f"2 of p (p.loc[2, 'y']) has {description}")
        ):
            call(frame)


def test_invalid_target_or_element_is_reported_by_its_labels():
    with pytest.raises(ValueError, match=r"\(t\.loc\['c', 'y'\]\) has 2"):
        nnd.perceptron(GATE, pd.DataFrame({"x": OR, "y": [0, 1, 2, 1]}, index=list("abcd")))
    with pytest.raises(ValueError, match=r"element 2 of p \(p\.loc\['y'\]\) has a missing"):
        nnd.perceptron(FRAME, OR).predict(pd.Series({"x": 1, "y": np.nan}))


@pytest.mark.parametrize("make_frame", [polars.DataFrame, arrow.table])
def test_null_in_frame_without_index_is_reported_by_column_and_position(make_frame):
    frame = make_frame({"x": OR, "y": [0, 1, None, 1]})
    with pytest.raises(ValueError, match=r"sample 3 of p \(p\['y'\]\[2\]\) has a missing"):
        nnd.perceptron(frame, OR)


def wrap_in_narwhals(value):
    """Return the pandas frame or series `value` wrapped by narwhals."""
    return narwhals.from_native(value, allow_series=True)


@pytest.mark.parametrize("function", FUNCTIONS_OF_P_AND_T)
@pytest.mark.parametrize("wrapped_names", ["p", "t", "pt"])
def test_index_order_is_checked_inside_narwhals_and_its_hint_can_be_followed(
    function, wrapped_names
):
    arguments = dict(zip("pt", make_misaligned_data(list("wxyz")), strict=True))
    arguments |= {name: wrap_in_narwhals(arguments[name]) for name in wrapped_names}
    with pytest.raises(ValueError, match="same labels in different orders"):
        FUNCTIONS_OF_P_AND_T[function](*arguments.values())
    with pytest.raises(ValueError, match="by index") as error:
        nnd.perceptron(**arguments)
    aligned_t = eval(re.search(r"by index, pass (.*)\.$", str(error.value))[1], arguments)
    assert nnd.perceptron(arguments["p"], aligned_t).predict([0, 6]).tolist() == [0, 1]


def test_label_order_is_checked_inside_narwhals():
    ans, reversed_row = nnd.perceptron(FRAME, OR), wrap_in_narwhals(FRAME.iloc[2, ::-1])
    rows = [wrap_in_narwhals(row) for _, row in FRAME.iterrows()]
    assert nnd.perceptron(rows, OR).predict(rows).tolist() == OR
    for call in (
        lambda: ans.predict(reversed_row),
        lambda: ans.predict([rows[0], reversed_row]),
        lambda: nnd.perceptron([*rows[:3], reversed_row], OR),
        lambda: nnd.perceptron(FRAME, OR, W_0=reversed_row),
        lambda: nnd.Network(reversed_row, 0).predict(FRAME),
    ):
        with pytest.raises(ValueError, match=r"Put the (columns|labels) in the same order"):
            call()
