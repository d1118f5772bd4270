"""`evaluate`, `score` and `to_network`."""

import pickle
from datetime import date
from decimal import Decimal
from enum import Enum, Flag
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import nnd
from nnd._utils import arrays

from ..benchmark.data import generate_classes
from ..benchmark.measuring import measure_peak_bytes
from ..cases import AND, GATE, OR, call_without_warning

FRAME = pd.DataFrame(GATE, columns=["x", "y"])


def test_evaluation_lists_each_sample_and_counts_the_correct_ones():
    table = nnd.Network([[0.1, 0.7], [1, 1]], [-0.8, -2]).evaluate(GATE, np.transpose([AND, OR]))
    assert str(table).splitlines() == [
        "sample       p           n       a       t       e",
        "     1  [0, 0]  [-0.8, -2]  [0, 0]  [0, 0]  [0, 0]",
        "     2  [0, 1]  [-0.1, -1]  [0, 0]  [0, 1]  [0, 1]",
        "     3  [1, 0]  [-0.7, -1]  [0, 0]  [0, 1]  [0, 1]",
        "     4  [1, 1]      [0, 0]  [1, 1]  [1, 1]  [0, 0]",
        "2 of 4 samples are classified correctly.",
    ]
    assert table.correct == pickle.loads(pickle.dumps(table)).correct == 2
    assert table.to_markdown().splitlines()[0].count("|") == 7
    assert table._repr_html_().count("</td>") == 24
    assert r"\begin{tabular}[b]{rccccc}" in table.to_latex()
    assert r"\multicolumn{6}" in table.to_latex()


def test_evaluation_marks_a_tie_that_rounding_decided():
    table = nnd.Network([0.1, 0.7], -0.8, exact=False).evaluate(GATE, AND)
    assert str(table).splitlines()[4].split() == ["4", "[1,", "1]", "0*", "0", "1", "1"]
    assert "* Sample 4: rounding decided a tie" in str(table)
    assert table.correct == 3


def test_evaluation_shows_fractions_and_the_output_at_zero():
    network = nnd.Network([3], -1, "hardlims", output_at_zero=0)
    lines = str(network.evaluate([Fraction(1, 3), 1 / 9], [1, -1])).splitlines()
    assert lines[1].split() == ["1", "1/3", "0", "0", "1", "1"]
    assert lines[2].split() == ["2", "1/9", "-2/3", "-1", "-1", "0"]
    assert lines[-1] == "Where n = 0, the output is a = 0."
    assert eval(f"nnd.{network!r}").output_at_zero == 0


def test_long_evaluation_omits_rows_but_counts_all_samples():
    p = np.random.default_rng(0).normal(size=(5000, 2))
    table = nnd.Network([1, 0], 0).evaluate(p, p[:, 1] > 0, max_rows=4)
    assert table.correct == ((p[:, 0] > 0) == (p[:, 1] > 0)).sum()
    assert [line.split()[0] for line in str(table).splitlines()[1:6]] == [
        *("1", "2", "...", "4999", "5000")
    ]
    assert "4,996 of 5,000 rows are left out." in table.to_markdown()


def test_score_takes_labels_after_training_on_labels():
    measurements, species, _ = nnd.examples.iris()
    p, labels = np.concatenate([measurements[i::50] for i in range(50)]), np.tile(species[::50], 50)
    ans = call_without_warning(nnd.perceptron, p, labels, classes="auto", max_passes=30)
    is_correct = ans.predict(measurements) == species
    assert 0 < ans.score(measurements, species) == is_correct.mean() < 1
    assert ans.score(measurements[100:], species[100:]) == is_correct[100:].mean()
    assert ans.score(ans.p, ans.t) == is_correct.mean()
    table = ans.evaluate(measurements, species)
    assert table.correct == ans.steps[-1].correct < is_correct.sum()
    assert str(table).splitlines()[-3:-1] == [
        f"{is_correct.sum()} of 150 labels are predicted correctly.",
        f"Every neuron is correct on {table.correct} of 150 samples.",
    ]


def test_labels_that_equal_target_values_are_read_as_labels():
    ans = nnd.perceptron(GATE, AND, classes={0: 1, 1: 0})
    assert ans.score(GATE, AND) == 1


@pytest.mark.parametrize("method", ["score", "evaluate"])
@pytest.mark.parametrize(
    ("p", "t", "message"),
    [
        (GATE, [0, 1], "same length"),
        (GATE, [0, 0, 0, 2], "only 0 and 1"),
        (GATE, [-1, -1, -1, 1], "only 0 and 1"),
        (GATE, GATE, "1 target"),
        (GATE, [0, 0, None, 1], "missing"),
        ([[0, 0], [0, np.nan]], [0, 1], "sample 2 of p.*missing"),
        (np.transpose(GATE), AND, "Transpose"),
        (FRAME[["y", "x"]], AND, "same order"),
        (FRAME, pd.Series(AND)[::-1], "different orders"),
    ],
)
def test_invalid_samples_raise_value_error(method, p, t, message):
    with pytest.raises(ValueError, match=message):
        getattr(nnd.perceptron(FRAME, AND), method)(p, t)


def test_unknown_label_and_reordered_target_columns_raise_value_error():
    with pytest.raises(ValueError, match="has the label 'c'"):
        nnd.perceptron(GATE, list("aaab"), classes="auto").score(GATE, list("aaac"))
    t = pd.DataFrame({"and": AND, "or": OR})
    ans = nnd.perceptron(FRAME, t)
    assert ans.score(FRAME, t) == 1
    with pytest.raises(ValueError, match="same order"):
        ans.score(FRAME, t[["or", "and"]])


@pytest.mark.parametrize("exact", [False, True])
def test_to_network_keeps_everything_but_the_training_data(exact):
    p = pd.DataFrame(
        np.random.default_rng(0).integers(-9, 10, (20_000, 2)) / 10, columns=["x", "y"]
    )
    labels = np.where(p.x > p.y, "above", "below")
    options = {"classes": "auto", "output_at_zero": 0, "exact": exact, "max_passes": 2}
    ans = call_without_warning(nnd.perceptron, p, labels, **options)
    data = pickle.dumps(ans.to_network())
    network = pickle.loads(data)
    assert len(data) < 2000
    assert type(network) is nnd.Network
    assert (network.exact, network.output_at_zero, network.classes) == (exact, 0, ans.classes)
    assert network.predict(p).tolist() == ans.predict(p).tolist()
    assert network.net_input(p).tolist() == ans.net_input(p).tolist()
    with pytest.raises(ValueError, match="same order"):
        network.predict(p[["y", "x"]])


def test_single_sample_is_accepted_in_the_layout_that_predict_returns():
    labelled = nnd.perceptron(FRAME, list("nnny"), classes="auto")
    for network in nnd.Network([2, 2], -3), nnd.Network(np.eye(2), [-1, -2]), labelled:
        for p in [1, 1], np.ones((2, 1)), FRAME.iloc[3]:
            assert network.score(p, network.predict(p)) == 1
    table = nnd.perceptron(FRAME, AND).evaluate(FRAME.iloc[3], pd.Series(AND).iloc[[0]])
    assert str(table).endswith("0 of 1 sample is classified correctly.")


@pytest.mark.parametrize(
    "labels",
    [
        list(Enum("Color", "RED BLUE")),
        list(Flag("Permission", "READ WRITE")),
        [pd.Timestamp("2020-01-01"), pd.Timestamp("2021-01-01")],
        [date(2020, 1, 1), date(2021, 1, 1)],
        list(np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]")),
        [Decimal(3), Decimal(4)],
        [("a", 1), ("b", 2)],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_single_predicted_label_of_any_type_is_accepted(labels):
    t = pd.Series(np.fromiter(labels, object), dtype=object)
    ans = nnd.perceptron([[0, 0], [1, 1]], t, classes=dict(zip(labels, [0, 1], strict=True)))
    label = ans.predict([1, 1])
    assert (ans.score([1, 1], label), ans.evaluate([1, 1], label).correct) == (1, 1)
    assert ans.score([0, 0], label) == 0


@pytest.mark.parametrize("transfer", ["hardlim", "hardlims"])
@pytest.mark.parametrize(
    "labels", [[1, 1, 1, 2], [-1, -1, -1, 1], AND, list("nnny"), [0, 1, 1, 1], [0, 1, 2, 3]]
)
def test_own_targets_and_labels_give_the_same_score(labels, transfer):
    ans = nnd.perceptron(GATE, labels, classes="auto", transfer=transfer)
    for t in ans.t, labels:
        assert (ans.score(ans.p, t), ans.evaluate(ans.p, t).correct) == (1, 4)
    assert ans.score(ans.p, ans.t[::-1]) == ans.score(ans.p, labels[::-1]) < 1


def test_flat_target_vector_of_one_sample_is_not_read_as_labels():
    ans = nnd.perceptron(GATE, [0, 1, 2, 3], classes="auto")
    assert [ans.score(GATE[1], t) for t in ([0, 1, 0, 0], [1, 0, 0, 0], [1])] == [1, 0, 1]


@pytest.mark.parametrize("classes", [None, "auto"])
def test_ragged_targets_raise_value_error(classes):
    with pytest.raises(ValueError, match="ragged"):
        nnd.perceptron(GATE, AND, classes=classes).score(GATE, [[0], [0, 1], [0], [1]])


@pytest.mark.parametrize("method", ["score", "evaluate"])
def test_rational_that_an_exact_network_would_round_raises_value_error(method):
    with pytest.raises(ValueError, match="convert p to float"):
        getattr(nnd.Network([1], -1), method)([Decimal("0.9999999999999999999999")], [0])


def test_evaluation_of_labels_shows_them_and_agrees_with_score():
    ans = nnd.perceptron([[2, 0], [0, 2], [-2, -2]], list("abc"), classes="auto")
    table = ans.evaluate([[3, 1], [0, 2]], ["a", "c"])
    header, *rows, label_note, neuron_note = str(table).splitlines()
    assert [line.split()[-2:] for line in (header, *rows)] == [
        ["label", "predicted"],
        ["a", "a"],
        ["c", "b"],
    ]
    assert (ans.score([[3, 1], [0, 2]], ["a", "c"]), table.correct) == (0.5, 0)
    assert label_note == "1 of 2 labels is predicted correctly."
    assert neuron_note == "Every neuron is correct on 0 of 2 samples."
    assert str(ans.evaluate(ans.p, ans.t)).endswith("c\n3 of 3 labels are predicted correctly.")


def test_target_vector_of_no_class_has_no_label_and_is_never_predicted():
    ans = nnd.perceptron([[2, 0], [0, 2], [-2, -2]], list("abc"), classes="auto")
    table = ans.evaluate([[2, 0]], [[1, 1, 1]])
    assert [cell.strip() for cell in table.to_markdown().splitlines()[2].split("|")[-3:-1]] == [
        "",
        "a",
    ]
    assert ans.score([[2, 0]], [[1, 1, 1]]) == 0


@pytest.mark.parametrize("label_type", [int, str])
def test_many_classes_need_less_memory_than_the_inputs(label_type):
    p, indices = generate_classes(200_000, 10, 100, 1.0)
    p, labels = p.round(1), indices.astype(label_type)  # decimals add the search for ties
    options = {"classes": "auto", "max_passes": 1}
    ans = call_without_warning(nnd.perceptron, p[:3000], labels[:3000], **options)
    assert measure_peak_bytes(lambda: ans.score(p, labels)) < p.nbytes
    assert measure_peak_bytes(lambda: ans.evaluate(p, labels)) < p.nbytes
    p, labels = p[:20_000], labels[:20_000]  # still many chunks
    assert ans.score(p, labels) == (ans.predict(p) == labels).mean()
    assert ans.evaluate(p, labels).correct == ans.to_network().evaluate(p, labels).correct > 0


def test_truncated_table_shows_the_predicted_labels_of_its_own_rows():
    p, labels = [1, 2, 3, 4, 5, 6], list("aaaabb")
    ans = nnd.perceptron(p, labels, classes="auto")
    rows = [line.split() for line in str(ans.evaluate(p, list("ababab"), max_rows=4)).splitlines()]
    assert [(row[0], *row[-2:]) for row in rows[1:6]] == [
        ("1", "a", "a"),
        ("2", "b", "a"),
        ("...", "...", "..."),
        ("5", "a", "b"),
        ("6", "b", "b"),
    ]


def test_correct_count_includes_every_chunk(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 20)
    p, t = np.arange(100) - 30, np.ones((100, 2))
    assert nnd.Network([[1], [2]], [0, 0]).evaluate(p, t).correct == 70
