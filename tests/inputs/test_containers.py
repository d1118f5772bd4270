"""Conversion of pandas, polars and pyarrow containers: it preserves the values or raises."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import narwhals
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import nnd
from nnd._validation.rational_values import find_rationals
from nnd._validation.samples import validate_training_data

from ..cases import AND, GATE

ROW_COUNT = 9


def make_sparse_array(values):
    """Return `values` as a pandas sparse array, with NaN for None."""
    cells = np.array([np.nan if value is None else value for value in values], object)
    return pd.arrays.SparseArray(cells, dtype=pd.SparseDtype(type(values[0]), np.nan))


def encode_nulls(values):
    """Return `values` as an Arrow dictionary array whose nulls are in the dictionary."""
    return pa.array(values).dictionary_encode(null_encoding="encode")


def make_arrow_backed_array(values):
    """Return `values` as a pandas array backed by pyarrow."""
    return pd.arrays.ArrowExtensionArray(pa.array(values))


def make_pandas_struct(columns):
    """Return a pandas series of structs whose fields are `columns`."""
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.table(columns).to_struct_array()))


PANDAS_COLUMN_FACTORIES = {
    "categorical": pd.Categorical,
    "sparse": make_sparse_array,
    "nullable": pd.array,
    "arrow-backed": make_arrow_backed_array,
    "arrow-backed dictionary": lambda values: pd.arrays.ArrowExtensionArray(encode_nulls(values)),
}
COLUMN_FACTORIES = PANDAS_COLUMN_FACTORIES | {
    "series": lambda values: pd.Series(pd.Categorical(values)),
    "index": lambda values: pd.Index(pd.Categorical(values)),
    "polars": pl.Series,
    "polars Int128": lambda values: pl.Series(values).cast(pl.Int128),
    "arrow": pa.array,
    "arrow dictionary": lambda values: pa.chunked_array([pa.array(values).dictionary_encode()]),
    "arrow null in dictionary": encode_nulls,
    "arrow run-end": lambda values: pc.run_end_encode(pa.array(values)),
    "arrow scalars": lambda values: list(pa.array(values)),
    "narwhals": lambda values: narwhals.from_native(pl.Series(values), series_only=True),
}
STRUCT_FACTORIES = {
    "polars struct": lambda columns: pl.DataFrame(columns).to_struct(),
    "arrow struct": lambda columns: pa.record_batch(columns).to_struct_array(),
    "chunked struct": lambda columns: pa.table(columns).to_struct_array(),
    "pandas struct": make_pandas_struct,
}
FRAME_FACTORIES = STRUCT_FACTORIES | {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "table": pa.table,
    "record batch": pa.record_batch,
    "narwhals on polars": lambda columns: narwhals.from_native(pl.DataFrame(columns)),
    "narwhals on pyarrow": lambda columns: narwhals.from_native(pa.table(columns)),
}


def generate_values(value_type, *, has_missing):
    """Return ROW_COUNT binary values of `value_type`, with None at index 4 if `has_missing`."""
    rng = np.random.default_rng(0)
    values = [value_type(0), value_type(1), *map(value_type, rng.integers(2, size=ROW_COUNT - 2))]
    if has_missing:
        values[4] = None
    return values


def make_tables(container_name, values):
    """Return a list of ROW_COUNT × 2 tables whose first column is `values`.

    `container_name` selects the container type of the tables.
    """
    second_column = [values[1]] * ROW_COUNT
    if container_name in PANDAS_COLUMN_FACTORIES:
        return [
            pd.DataFrame({"a": PANDAS_COLUMN_FACTORIES[container_name](values), "b": second_column})
        ]
    if container_name in FRAME_FACTORIES:
        return [FRAME_FACTORIES[container_name]({"a": values, "b": second_column})]
    rows = [list(row) for row in zip(values, second_column, strict=True)]
    series = pl.Series(rows)
    return [series, series.list.to_array(2), pa.array(rows), list(pa.array(rows))]


@pytest.mark.parametrize("value_type", [bool, int, float])
@pytest.mark.parametrize("container_name", [*PANDAS_COLUMN_FACTORIES, *FRAME_FACTORIES, "vectors"])
def test_table_conversion_preserves_values_and_raises_on_missing_value(container_name, value_type):
    values = generate_values(value_type, has_missing=False)
    network = nnd.Network([1, 0], 0)
    for table in make_tables(container_name, values):
        assert network.net_input(table).tolist() == values
        assert nnd.perceptron(table, values).p[:, 0].tolist() == values
    for table in make_tables(container_name, generate_values(value_type, has_missing=True)):
        for call in (
            lambda table: nnd.perceptron(table, values),
            lambda table: nnd.perceptron(values, table),
            lambda table: nnd.Network(table, values),
            network.predict,
        ):
            with pytest.raises(ValueError, match=r"(sample|row) 5 of .* a missing value"):
                call(table)


@pytest.mark.parametrize("value_type", [bool, int, float])
@pytest.mark.parametrize("container_name", COLUMN_FACTORIES)
def test_column_conversion_preserves_values_and_raises_on_missing_value(container_name, value_type):
    values = generate_values(value_type, has_missing=False)
    column = COLUMN_FACTORIES[container_name](values)
    assert nnd.perceptron(column, column).predict(column).tolist() == values
    assert nnd.perceptron(values, column, classes="auto").predict(values).tolist() == values
    for classes in None, "auto":
        ans = nnd.perceptron(values, column, classes=classes)
        assert (
            ans.score(values, column) * ROW_COUNT
            == ans.evaluate(values, column).correct
            == ROW_COUNT
        )
    incomplete = COLUMN_FACTORIES[container_name](generate_values(value_type, has_missing=True))
    for call in (
        lambda: nnd.perceptron(incomplete, values),
        lambda: nnd.perceptron([column, incomplete], [0, 1]),
        lambda: nnd.perceptron(values, incomplete),
        lambda: nnd.perceptron(values, incomplete, classes="auto"),
        lambda: ans.score(values, incomplete),
        lambda: nnd.Network(incomplete, 0),
        lambda: nnd.Network(values, 0).predict(incomplete),
    ):
        with pytest.raises(ValueError, match=r"a missing value|no label"):
            call()


@pytest.mark.parametrize(
    "value", [date(2020, 1, 1), datetime(2020, 1, 1), time(9), timedelta(3), "7"], ids=repr
)
@pytest.mark.parametrize("container_name", FRAME_FACTORIES)
def test_non_numeric_column_raises_value_error(container_name, value):
    with pytest.raises(ValueError, match=r"sample 1 of p .*'when'.* has (a date|a time|text)"):
        nnd.perceptron(
            FRAME_FACTORIES[container_name]({"x": [0.5, 1.5], "when": [value] * 2}), [0, 1]
        )


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[ns]"])
def test_nanosecond_times_raise_value_error_in_any_container(dtype):
    times = np.array([1, 2], dtype)
    rows = times, pd.Series(times), pd.Index(times), pl.Series(times), pa.array(times)
    for p in (
        *([row, other] for row in rows for other in (row, [1, 2], [0.5, 1.5])),
        pl.Series([pl.Series(times)] * 2).list.to_array(2),
        pa.ListArray.from_arrays([0, 1, 2], pa.array(times)),
        pa.table({"when": times, "x": [0.5, 1.5]}),
    ):
        with pytest.raises(ValueError, match=r"(?i)sample 1 of p .* has a (date|time)"):
            nnd.perceptron(p, [0, 1])


def test_period_and_enum_columns_raise_value_error():
    periods = pd.DataFrame({"a": pd.period_range("2020", periods=2), "b": [1, 2]})
    enums = pl.DataFrame({"a": pl.Series(["1", "2"], dtype=pl.Enum(["1", "2"])), "b": [1, 2]})
    for p in periods, pa.table(periods), enums:
        with pytest.raises(ValueError, match=r"has (a Period|text)"):
            nnd.perceptron(p, [0, 1])


@pytest.mark.parametrize("container_name", STRUCT_FACTORIES)
def test_struct_fields_are_checked_as_columns(container_name):
    x, y = np.transpose(GATE).tolist()
    ans = nnd.perceptron(STRUCT_FACTORIES[container_name]({"x": x, "y": y}), AND)
    assert ans.predict(pd.DataFrame({"x": x, "y": y})).tolist() == AND
    with pytest.raises(ValueError, match="same order"):
        ans.predict(STRUCT_FACTORIES[container_name]({"y": y, "x": x}))
    with pytest.raises(ValueError, match=r"\[1\]\['y'\]\) has a missing value"):
        ans.predict(STRUCT_FACTORIES[container_name]({"x": [0, 1], "y": [0, None]}))


def test_null_struct_or_vector_raises_value_error():
    structs = pa.StructArray.from_arrays([[1, 2], [3, 4]], "xy", mask=pa.array([False, True]))
    vectors = pa.FixedSizeListArray.from_arrays([1, 2, 3, 4], 2, mask=pa.array([False, True]))
    for p in structs, pl.Series(structs), vectors, pl.Series(vectors):
        with pytest.raises(ValueError, match=r"sample 2 of p"):
            nnd.perceptron(p, [0, 1])


def test_arrow_string_scalars_are_converted_to_strings():
    labels = list("xxxy")
    scalars = list(pa.array(labels))
    for t in scalars, [[scalar] for scalar in scalars], pd.Series(np.fromiter(scalars, object)):
        assert nnd.perceptron(GATE, t, classes="auto").predict(GATE).tolist() == labels
    for p in scalars, [[scalar, scalar] for scalar in scalars], np.fromiter(scalars, object):
        with pytest.raises(ValueError, match=r"has text \('x'\)"):
            nnd.perceptron(p, AND)


@pytest.mark.parametrize("container_name", FRAME_FACTORIES)
def test_decimal_column_is_preserved_in_frame_with_float_column(container_name):
    decimals = [Decimal(int(n)) / 100 for n in np.random.default_rng(0).integers(99, size=4)]
    frame = FRAME_FACTORIES[container_name]({"a": decimals, "b": [0.5, 1.5, 2.5, 3.5]})
    rationals = []
    p, _, _ = validate_training_data(frame, AND, 0, rationals=rationals)
    assert find_rationals(frame) == rationals == decimals
    assert {type(value) for value in rationals} == {Decimal}
    assert p[:, 0].tolist() == list(map(float, decimals))


def test_find_rationals_searches_nested_arguments_without_converting():
    tiny, third = Decimal("1e-99999999"), Fraction(1, 3)
    arguments = [[[0.5, tiny]], None, np.array(third), pa.scalar(Decimal("0.1")), np.ones(2), 1]
    assert find_rationals(arguments) == [tiny, third, Decimal("0.1")]
    assert find_rationals([GATE, pd.DataFrame(GATE), pl.DataFrame(GATE), range(3)]) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NaN", "a missing value"),
        ("-NaN", "a missing value"),
        ("sNaN", "a missing value"),
        ("-Infinity", "an infinite value"),
        ("1e99999999", "too large for float64"),
    ],
)
def test_non_finite_decimal_is_reported_with_its_index_and_value(text, message):
    p = [[0, 0], [1, Decimal(text)]]
    for call in lambda: nnd.perceptron(p, [0, 1]), lambda: nnd.Network([1, 1], 0).predict(p):
        with pytest.raises(ValueError, match=message) as caught:
            call()
        assert "p[1]" in str(caught.value)
        assert repr(Decimal(text)) in str(caught.value)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["y", "unused", "x"])], ids=str)
def test_arrow_dictionary_of_string_views_is_read_as_labels(dtype):
    def make_column(labels):
        """Return `labels` as a pyarrow column of two chunks, converted from polars."""
        frames = [pl.DataFrame({"t": pl.Series([label], dtype=dtype)}) for label in labels]
        return pa.concat_tables(map(pa.table, frames))["t"]

    column = make_column("yx")
    for t in column, pd.Series(pd.arrays.ArrowExtensionArray(column)):
        assert nnd.perceptron([0, 1], t, classes="auto").predict([0, 1]).tolist() == ["y", "x"]
    with pytest.raises(ValueError, match=r"sample 2 of t .* has no label"):
        nnd.perceptron([0, 1], make_column(["x", None]), classes="auto")
    with pytest.raises(ValueError, match=r"has text \('y'\)"):
        nnd.perceptron(column, [0, 1])


@pytest.mark.parametrize("wrap_frame", [pl.LazyFrame.lazy, narwhals.from_native])
def test_lazy_frame_error_names_collect(wrap_frame):
    frame = wrap_frame(pl.LazyFrame({"x": [0, 1]}))
    ans = nnd.perceptron([0, 1], ["a", "b"], classes="auto")
    for call in (
        lambda: nnd.perceptron(frame, [0, 1]),
        lambda: nnd.perceptron([0, 1], frame),
        lambda: nnd.perceptron([0, 1], frame, classes="auto"),
        lambda: ans.predict(frame),
        lambda: ans.score([0, 1], frame),
    ):
        with pytest.raises(ValueError, match=r"Call its \.collect\(\)\.$"):
            call()
