"""Class labels as `t`: their encoding, validation, prediction and display."""

import pickle
import signal
from datetime import UTC, date, datetime, timedelta
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import nnd
from nnd._utils import arrays

from ..cases import AND, CASES, GATE, call_without_warning, train_recorded_case
from ..plots.figure_inspection import (
    get_error_markers,
    get_figure_text,
    get_legend_labels,
    get_text_lines,
)
from ..training import reference_loop

P45, LETTERS = CASES["P4.5"], list("aabbccdd")
TARGET_BY_LETTER = {"a": [0, 0], "b": [0, 1], "c": [1, 0], "d": [1, 1]}
IRIS, SPECIES, _ = nnd.examples.iris()
CONTAINERS = [
    list,
    np.array,
    lambda labels: np.array(labels, object),
    lambda labels: [[label] for label in labels],
    pd.Series,
    pd.DataFrame,
    pd.Categorical,
    lambda labels: pd.Series(labels, dtype="category", index=range(9, 9 + len(labels))),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("positive_label", "negative_label"), [("yes", "no"), (7, -3), (2.5, 1.0), (True, False)]
)
def test_two_classes_use_one_neuron_with_target_1_for_second_label(
    container, positive_label, negative_label
):
    labels = [positive_label, negative_label, negative_label, negative_label]
    ans, numeric_result = (
        nnd.perceptron(GATE, container(labels), classes="auto"),
        nnd.perceptron(GATE, [1, 0, 0, 0]),
    )
    assert (ans.W.tobytes(), ans.b.tobytes()) == (
        numeric_result.W.tobytes(),
        numeric_result.b.tobytes(),
    )
    assert (ans.classes, ans.t.tolist(), numeric_result.classes) == (
        {negative_label: 0, positive_label: 1},
        [1, 0, 0, 0],
        None,
    )
    assert ans.predict(GATE).tolist() == labels
    assert ans.predict([0, 0]) == positive_label
    assert np.shape(ans.predict([0, 0])) == ()


@pytest.mark.parametrize(("transfer", "negative_output"), [("hardlim", 0), ("hardlims", -1)])
def test_multiclass_labels_are_one_hot_encoded_and_predicted_by_argmax(transfer, negative_output):
    order = np.random.default_rng(0).permutation(150)
    p, labels, names = IRIS[order], SPECIES[order], sorted(set(SPECIES))
    t = np.where(labels[:, None] == np.array(names), 1, negative_output)
    options = {"max_passes": 20, "transfer": transfer}
    ans = call_without_warning(nnd.perceptron, p, labels, classes="auto", **options)
    numeric_result = call_without_warning(nnd.perceptron, p, t, **options)
    assert (ans.W.tobytes(), ans.b.tobytes()) == (
        numeric_result.W.tobytes(),
        numeric_result.b.tobytes(),
    )
    assert (ans.t == t).all()
    assert list(ans.classes.items())[1] == ("versicolor", [negative_output, 1, negative_output])
    assert ((numeric_result.predict(p) == 1).sum(axis=1) != 1).any()
    assert ans.predict(p).tolist() == [names[i] for i in numeric_result.net_input(p).argmax(axis=1)]


def test_class_mapping_sets_targets_and_is_preserved_by_pickle():
    ans = pickle.loads(
        pickle.dumps(train_recorded_case("P4.5", t=LETTERS, classes=TARGET_BY_LETTER))
    )
    assert (ans.W.tolist(), ans.t.tolist(), ans.classes) == (P45["W"], P45["t"], TARGET_BY_LETTER)
    assert ans.predict(P45["p"]).tolist() == LETTERS
    ans.classes["a"][0] = 9
    assert ans.classes == TARGET_BY_LETTER


def test_predict_selects_matching_target_or_else_highest_score():
    targets = {"a": [0, 0], 2: [0, 1], None: [1, 0]}
    ans = nnd.perceptron([[[-1], [-1]]], ["a"], W_0=np.eye(2), classes=targets)  # so n = p
    inputs = [[-1, -1], [-1, 0], [0, -5], [3, 1], [1, 3], [1e-300, -1e300]]
    assert ans.predict(inputs).tolist() == ["a", 2, None, None, 2, None]


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["2020", "2020", "2020", "2021"], "datetime64[ns]"),
        np.array([-1, -1, -1, 2**63 + 1], object),
        np.array([signal.SIGINT] * 3 + [signal.SIGTERM], object),
    ],
)
def test_predict_preserves_label_types_and_values(labels):
    predicted = nnd.perceptron(GATE, labels, classes="auto").predict(GATE)
    assert list(map(repr, predicted)) == list(map(repr, labels))


def test_plot_interprets_ambiguous_targets_as_labels():
    ans = nnd.perceptron(GATE, [1, 1, 1, 2], classes="auto")
    assert get_legend_labels(nnd.perceptron_plot(ans, p=GATE[:1], t=[1]))[0] == "1"
    assert get_legend_labels(nnd.perceptron_plot(ans, p=GATE, t=ans.t))[:2] == ["1", "2"]
    with pytest.raises(ValueError, match="has the label 0"):
        nnd.perceptron_plot(ans, p=GATE, t=[0, 1, 1, 2])
    four_class_result = train_recorded_case(
        "P4.5", t=[0, 0, 1, 1, 2, 2, 3, 3], classes=dict(enumerate(GATE))
    )
    assert get_legend_labels(
        nnd.perceptron_plot(four_class_result, p=four_class_result.p, t=four_class_result.t)
    )[:4] == list("0123")


def test_separability_accepts_classes_and_hint_includes_them():
    verdicts = nnd.separability(IRIS, SPECIES, classes="auto").neurons
    assert list(map(bool, verdicts)) == [True, False, False]
    assert (
        nnd.separability(GATE, list("nnny"), classes={"n": -1, "y": 1}).neurons[0].network.transfer
        == "hardlims"
    )
    for classes, text in ("auto", '"auto"'), ({"a": 0, "b": 1}, "ans.classes"):
        ans = call_without_warning(nnd.perceptron, GATE, list("abba"), classes=classes)
        assert f"nnd.separability(p, t, classes={text})" in ans.message


def get_points_by_label(ax):
    """Return the coordinates of each line in `ax`, keyed by its label."""
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines}


def test_plot_legends_show_class_labels():
    names = [r"_\nope", "<b>"]
    labels = [names[1 - a] for a in AND]
    ans = nnd.perceptron(GATE, labels, classes="auto")
    for ax in (
        nnd.perceptron_plot(ans),
        nnd.perceptron_plot(ans, step=ans.iterations),
        nnd.perceptron_plot(ans, p=GATE, t=labels),
        nnd.perceptron_plot(ans, p=ans.p, t=ans.t),
        nnd.perceptron_plot(None, p=GATE, t=labels, classes="auto"),
        nnd.perceptron_plot(nnd.Network([1, 1], -2), p=GATE, t=labels, classes="auto"),
    ):
        ax.figure.canvas.draw()
        assert get_legend_labels(ax)[:2] == names[::-1]
        assert [get_points_by_label(ax)[name] for name in names] == [GATE[3:], GATE[:3]]
        assert "misclassified" not in get_legend_labels(ax)
    assert get_legend_labels(nnd.steps_plot(ans, max_panels=1))[:2] == names[::-1]
    assert (
        get_points_by_label(nnd.perceptron_plot(ans, p=GATE[3:], t=labels[3:]))[names[0]]
        == GATE[3:]
    )
    with pytest.raises(ValueError, match="has the label 'c'"):
        nnd.perceptron_plot(ans, p=GATE, t=list("cccc"))


def test_class_order_and_marker_are_stable_when_other_classes_are_absent():
    ans = call_without_warning(nnd.perceptron, IRIS[:, 2:], SPECIES, classes="auto", max_passes=1)
    full_ax, subset_ax = (
        nnd.perceptron_plot(ans, p=IRIS[:Q, 2:], t=SPECIES[:Q]) for Q in (150, 100)
    )
    assert get_legend_labels(full_ax)[:3] == ["setosa", "versicolor", "virginica"]
    assert "neuron 2 outputs 1\n(versicolor)" in get_legend_labels(full_ax)
    assert get_points_by_label(subset_ax)["versicolor"] == IRIS[50:100, 2:].tolist()
    markers = [[line.get_marker() for line in ax.lines[:2]] for ax in (full_ax, subset_ax)]
    assert markers == [["o", "s"]] * 2


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("labels", [["a", "b", None, "a"], [1, 2, np.nan, 1], ["a", "b", " ", "a"]])
@pytest.mark.parametrize("classes", ["auto", {"a": [0, 0], "b": [0, 1], 1: [1, 0], 2: [1, 1]}])
def test_missing_label_is_reported_with_its_index(container, labels, classes):
    with pytest.raises(
        ValueError, match=r"sample 3 of t \(t(\[2|\.loc\[(2|2, 0|11))\]\) has no label"
    ):
        nnd.perceptron(GATE, container(labels), classes=classes)


@pytest.mark.parametrize(
    ("t", "classes", "message"),
    [
        (
            list("abca"),
            {"a": 0, "b": 1},
            r"sample 3 .* label 'c'; expected a key of classes, \['a', 'b'\]",
        ),
        (np.array([b"a", b"b"] * 2), {"a": 0, "b": 1}, "label b'a'.* bytes: decode them"),
        (np.array([1, 2, 3, 4]), {1: 0, 2: 1}, "sample 3 .* label 3"),
        (np.ma.array([1, 2, 2, 1], mask=[0, 1, 0, 0]), "auto", "sample 2 .* no label"),
        (
            list("abba"),
            {"a": [0, 1], "b": [0, 1]},
            r"distinct target; got \[0, 1\] for both 'a' and 'b'",
        ),
        (list("abba"), {"a": -1, "b": 1}, "only 0 and 1, but 'a' has -1"),
        (list("abba"), {"a": [0], "b": [1, 1]}, "a list with one number for each neuron"),
        (list("abba"), {0: "a", 1: "b"}, "must map each label to its target"),
        (list("abca"), {"a": 0, "b": 1, "c": 2}, "need a list for each target"),
        (np.arange(50), "auto", "appears to be continuous"),
        (list("abba"), ["a", "b"], 'classes must be "auto", or a mapping'),
        (list("aaaa"), "auto", "only one class"),
        (["a", 1, "a", 1], "auto", "requires sortable labels"),
        (list("aba"), "auto", "p has 4 samples and t has 3"),
        (GATE, "auto", r"one label for each sample; got shape \(4, 2\)"),
        ("species", "auto", "one label for each sample"),
        ([0.1, 0.2, 0.3, 0.4], "auto", "appears to be continuous"),
        (IRIS[:, 0], "auto", "appears to be continuous"),
        (np.arange(5000), "auto", "^classes=.auto. supports up to 100 classes"),
        (
            pd.Series(np.arange(101).astype(str)),
            "auto",
            "^classes=.auto. supports up to 100 classes",
        ),
        (
            np.arange(101).astype("datetime64[D]"),
            "auto",
            "^classes=.auto. supports up to 100 classes",
        ),
        (
            list("abba"),
            None,
            r"has text \('a'\). If t contains class labels, pass classes=\"auto\"",
        ),
        ([0, 1, 2, 2], None, 'pass classes="auto"'),
    ],
)
def test_invalid_labels_raise_value_error(t, classes, message):
    for function in nnd.perceptron, nnd.separability:
        if function is nnd.perceptron or "has -1" not in message:
            with pytest.raises(ValueError, match=message):
                function(GATE, t, classes=classes)


def test_batch_rule_error_suggests_recoding_instead_of_classes():
    with pytest.raises(ValueError, match=r"has text \('a'\). Recode the classes as -1 and 1"):
        nnd.batch_perceptron(GATE, list("abba"))


def test_numeric_labels_require_five_samples_per_class():
    labels = np.arange(55) % 11
    assert (
        len(
            call_without_warning(
                nnd.perceptron, labels, labels, classes="auto", max_passes=1
            ).classes
        )
        == 11
    )
    with pytest.raises(ValueError, match="appears to be continuous"):
        nnd.perceptron(labels[:54], labels[:54], classes="auto")


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "pair",
    [("a", "a "), ("A", "a"), ("a b", "a\xa0b"), ("e\u0301", "é")],
)
def test_labels_equal_after_normalization_issue_warning_with_both_values(container, pair):
    labels = container([*pair, "z", "z"])
    with pytest.warns(UserWarning, match="similar labels") as caught:
        assert (
            len(call_without_warning(nnd.perceptron, np.eye(4), labels, classes="auto").classes)
            == 3
        )
    [warning] = caught
    assert f": {pair[0]!r} and {pair[1]!r}. " in str(warning.message)
    assert warning.filename.endswith("cases.py")
    targets = dict(zip([*pair, "z"], GATE, strict=False))
    assert nnd.perceptron(
        np.eye(4), labels, classes=targets
    ).converged  # a warning would fail the test


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
@pytest.mark.parametrize(
    "typo",
    [
        "plum x",
        "<b>plum</b>",
        "pulm",
        "plum.",
        '"plum"',
        "plum\u200b",
        "\x1b[31mplum\x1b[0m",
        "Plu",
    ],
)
def test_rare_label_similar_to_frequent_label_issues_warning(container, typo):
    labels = container(["pear", "plum", "apple"] * 3 + [typo])
    with pytest.warns(UserWarning, match="similar labels") as caught:
        nnd.perceptron(np.eye(10), labels, classes="auto")
    assert f": {typo!r} and 'plum'. " in str(caught[0].message)


@pytest.mark.parametrize(
    "counts",
    [
        {"class 1": 2, "class 2": 2, "class 3": 1},
        {"male": 30, "female": 5, "other": 1},
        {"inactive": 3, "active": 1},
        {"A+": 5, "A-": 5, "B": 1},
        {"apple": 9, "plum": 9, "grape": 1},
        {"yes": 6, "no": 6, "unknown": 1},
        {"T": 6, "F": 6, "other": 1},
    ],
)
def test_label_that_is_only_rare_or_only_similar_issues_no_warning(counts):
    labels = np.repeat(list(counts), list(counts.values()))
    assert nnd.perceptron(np.eye(len(labels)), labels, classes="auto").converged


@pytest.mark.parametrize("library", ["polars", "pyarrow", "pandas"])
@pytest.mark.parametrize(
    "first_label",
    [
        date(2020, 1, 1),
        datetime(2020, 1, 1, 9),
        datetime(2020, 1, 1, tzinfo=UTC),
        timedelta(3),
    ],
)
def test_temporal_labels_match_mapping_keys(library, first_label):
    module, second_label = import_module(library), first_label + timedelta(1)
    labels = [first_label, first_label, first_label, second_label]
    column = module.array(labels) if library == "pyarrow" else module.Series(labels)
    ans = nnd.perceptron(GATE, column, classes={second_label: 1, first_label: 0})
    assert (ans.t.tolist(), ans.predict(GATE).tolist()) == (AND, labels)


def test_label_error_suggests_mapping_when_neuron_count_is_fixed():
    network = nnd.Network(P45["W"], P45["b"])
    with pytest.raises(ValueError, match="set classes to a mapping") as error:
        nnd.perceptron_plot(network, p=P45["p"], t=LETTERS)
    assert "auto" not in str(error.value)
    with pytest.raises(ValueError, match=r"must have 2 targets .* got 4\..* a mapping"):
        nnd.perceptron_plot(network, p=P45["p"], t=LETTERS, classes="auto")
    with pytest.raises(ValueError, match=r"must have 4 rows, .*; got 2\..* a mapping"):
        train_recorded_case("P4.5", t=LETTERS, classes="auto")
    assert (
        get_error_markers(
            nnd.perceptron_plot(network, p=P45["p"], t=LETTERS, classes=TARGET_BY_LETTER)
        )
        == []
    )


def test_labels_are_predicted_correctly_across_chunks(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 100)
    ans = call_without_warning(nnd.perceptron, IRIS, SPECIES, classes="auto", max_passes=3)
    p = np.random.default_rng(0).normal(size=(500, 4))
    n = ans.net_input(p)
    assert ((n >= 0).sum(axis=1) != 1).sum() > 100
    assert (ans.predict(p) == np.unique(SPECIES)[n.argmax(axis=1)]).all()


def test_neuron_errors_and_label_errors_are_reported_separately():
    p = IRIS[:, 2:] - IRIS[:, 2:].mean(axis=0)
    ans = call_without_warning(nnd.perceptron, p, SPECIES, classes="auto", max_passes=50)
    error_count = ((ans.net_input(p) >= 0) != ans.t).any(axis=1).sum()
    mislabelled_count = (ans.predict(p) != SPECIES).sum()
    assert error_count > mislabelled_count > 0
    count_text = (
        f"Some neuron is incorrect on {error_count} of 150 samples, "
        f"and the predicted label on {mislabelled_count}"
    )
    assert f"{count_text}." in ans.message
    ax = nnd.perceptron_plot(ans)
    assert count_text in get_figure_text(ax.figure)
    assert get_legend_labels(ax)[-1] == "some neuron is incorrect"
    for figure in nnd.steps_plot(ans, max_panels=1), nnd.learning_curve(ans).figure:
        assert "correct in every neuron" in get_figure_text(figure)
        assert "misclassified" not in get_text_lines(figure)


@pytest.mark.parametrize("targets", [np.eye(4), np.eye(4)[::-1], GATE, [[0], [1]], [[1]], GATE[1:]])
@pytest.mark.parametrize("weight_scale", [1e-320, 1, 1e160])
@pytest.mark.parametrize("dtype", [float, np.float32, np.int8])
def test_labels_from_estimated_net_inputs_equal_reference_labels(
    targets, weight_scale, dtype, monkeypatch
):
    """Use multiples of 0.1, so that rounding decides many ties between classes and at n = 0."""
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 1000)
    targets, rng = np.array(targets), np.random.default_rng(0)
    W = rng.integers(-2, 3, (targets.shape[1], 9)) / 10 * weight_scale
    first_label = int(np.argmax(targets.min(axis=1)))
    options = {"classes": dict(enumerate(targets.tolist())), "learning_rate": 5e-324, "max_iter": 1}
    ans = call_without_warning(
        nnd.perceptron, np.zeros((1, 9)), [first_label], W_0=W, bias=False, **options
    )
    p = (rng.integers(-3, 4, (1500, 9)) / (1 if dtype is np.int8 else 10)).astype(dtype)
    expected = []
    for sample in p.tolist():
        n = np.array([reference_loop.compute_net_input(w, 0.0, sample) for w in W.tolist()])
        matching_classes = [k for k, target in enumerate(targets) if (target == (n >= 0)).all()]
        expected.append(
            matching_classes[0] if matching_classes else (targets * n).sum(axis=1).argmax()
        )
    assert ans.predict(p).tolist() == ans.predict(np.asfortranarray(p)).tolist() == expected
    with pytest.raises(ValueError, match=r"sample 1501 of p .* missing"):
        ans.predict(np.vstack([p, [np.nan] * 9]))


@pytest.mark.parametrize("layout", [np.s_[:], np.s_[:, :9], np.s_[::-1, 1::2]], ids=str)
@pytest.mark.parametrize("order", "CF")
def test_labels_of_large_inputs_are_independent_of_memory_layout(layout, order, monkeypatch):
    """Check that the error bound scales with the inputs, also for a slice of a wider array."""
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 1000)
    rng = np.random.default_rng(0)
    p = np.array(rng.integers(-3, 4, (1500, 18)) / 10 * 2**40, order=order)[layout]
    W = rng.integers(-2, 3, (3, p.shape[1])) / 10
    options = {"classes": dict(enumerate(np.eye(3).tolist())), "max_iter": 1, "exact": False}
    ans = call_without_warning(
        nnd.perceptron, np.zeros_like(p[:1]), [0], W_0=W, bias=False, **options
    )
    n = [
        [reference_loop.compute_net_input(w, 0.0, sample) for w in W.tolist()]
        for sample in p.tolist()
    ]
    assert ans.predict(p).tolist() == np.argmax(n, axis=1).tolist()
