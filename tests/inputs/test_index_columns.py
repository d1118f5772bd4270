"""Row numbers that a file stored as a column are never used as an input."""

import pickle
import re
from unittest import mock

import narwhals
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.parquet
import pytest

import nnd
from nnd._validation import samples

from ..cases import GATE, OR

FRAME = pd.DataFrame(GATE, columns=["x", "y"])
TRAINERS = {
    "perceptron": lambda p: nnd.perceptron(p, OR),
    "labels": lambda p: nnd.perceptron(p, list("abbb"), classes="auto"),
    "separability": lambda p: nnd.separability(p, OR),
    "threshold": lambda p: nnd.ThresholdPerceptron(dim=3, rng=0).train(p, OR),
    "batch": lambda p: nnd.batch_perceptron(p, [-1, 1, 1, 1], rng=0),
}
# Each key describes a reader. Each value is that reader, and the name that it gives to the index.
READERS = {
    "pandas": (lambda: pd.read_csv("pandas.csv"), "Unnamed: 0"),
    "pandas, from R": (lambda: pd.read_csv("r.csv"), "Unnamed: 0"),
    "pandas, saved twice": (lambda: pd.read_csv("twice.csv").iloc[:, [0, 2, 3]], "Unnamed: 0.1"),
    "pandas, reordered": (lambda: pd.read_csv("pandas.csv").iloc[:, ::-1], "Unnamed: 0"),
    "pandas rows": (lambda: [row for _, row in pd.read_csv("r.csv").iterrows()], "Unnamed: 0"),
    "narwhals": (lambda: narwhals.from_native(pd.read_csv("pandas.csv")), "Unnamed: 0"),
    "polars": (lambda: pl.read_csv("pandas.csv"), ""),
    "polars, from R": (lambda: pl.read_csv("r.csv"), ""),
    "pyarrow": (lambda: pyarrow.csv.read_csv("pandas.csv"), ""),
    "polars, Parquet": (lambda: pl.read_parquet("data.parquet"), "__index_level_0__"),
    "pyarrow, Parquet": (lambda: pyarrow.parquet.read_table("data.parquet"), "__index_level_0__"),
}


@pytest.mark.parametrize("reader_name", READERS)
def test_saved_index_is_rejected_by_every_trainer(reader_name, tmp_path):
    FRAME.to_csv("pandas.csv")
    pd.read_csv("pandas.csv").to_csv("twice.csv")
    (tmp_path / "r.csv").write_text('"","x","y"\n"1",0,0\n"2",0,1\n"3",1,0\n"4",1,1\n')
    FRAME.set_axis([2, 0, 3, 1]).to_parquet("data.parquet")
    read_frame, column = READERS[reader_name]
    for train in TRAINERS.values():
        with pytest.raises(ValueError, match=f"column {re.escape(repr(column))}.*Drop.*or rename"):
            train(read_frame())


@pytest.mark.parametrize(
    "columns", [["id", "x", "y"], ["x", "", "y"], ["x", "Unnamed: 1", "y"], ["index", "x", "y"]]
)
@pytest.mark.parametrize("trainer_name", TRAINERS)
def test_row_numbers_under_another_name_are_an_input(trainer_name, columns):
    frame, train = FRAME.reset_index().set_axis(columns, axis=1), TRAINERS[trainer_name]
    assert repr(train(frame)) == repr(train(frame.to_numpy()))


def test_stored_model_with_an_index_column_predicts_scores_and_plots():
    frame = FRAME.reset_index(names="Unnamed: 0")
    with mock.patch.object(samples, "check_no_index_column"):  # as releases before 0.7.0 trained
        stored = pickle.dumps(nnd.perceptron(frame, OR))
    ans = pickle.loads(stored)
    assert ans.predict(frame).tolist() == OR
    assert ans.score(frame, OR) == 1
    for model in ans, None:
        assert nnd.perceptron_plot(model, p=frame, t=OR).get_xlabel() == "Unnamed: 0"
