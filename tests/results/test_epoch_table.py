"""The table by epoch, read back and compared with a loop in fractions."""

import re
from fractions import Fraction

import numpy as np
import pytest

import nnd
from nnd._utils import arrays

from ..cases import AND, GATE, XOR, call_without_warning, train_recorded_case
from ..training.reference_conventions import (
    compute_reference_outputs,
    for_each_convention,
    iter_reference_steps,
)

FIXED_THRESHOLD_AND = {"W_0": [0.3, -0.1], "b_0": -0.2, "bias": "fixed", "learning_rate": 0.1}


def read_rows(table):
    """Return a dict from column name to text for each row of `table`, without the initial one."""
    markdown = re.sub(r"\$\\Delta (\w)\$", r"Δ\1", table.to_markdown())
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    header, _, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_labels(table):
    """Return the epoch and the sample number of each row of `table`, as text such as "2.1"."""
    return [f"{row['epoch']}.{row['sample']}" for row in read_rows(table)]


def parse_fractions(cell):
    """Return the numbers in the text `cell` as a list of Fractions."""
    return [Fraction(text) for text in re.findall(r"-?[\d./]+", cell)]


def test_fixed_threshold_gives_the_published_epochs():
    ans = nnd.perceptron(GATE, AND, **FIXED_THRESHOLD_AND)
    rows = read_rows(ans.table(by_epoch=True))
    assert list(rows[0]) == ["epoch", "sample", *"pnate", "ΔW", "Δb", "new W", "new b"]
    assert [row["epoch"] for row in rows] == [epoch for epoch in "12345" for _ in GATE]
    assert (rows[2]["ΔW"], rows[-1]["new W"]) == ("[-0.1, 0]", "[0.1, 0.1]")
    assert (ans.iterations, ans.passes) == (15, 4)


@for_each_convention
def test_every_cell_equals_a_loop_in_fractions(options, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 300)
    rng, outcomes = np.random.default_rng(0), set()
    for unit, rate in [(1, 1), (Fraction(1, 10), Fraction(1, 2)), (Fraction(1, 3), 2)] * 4:
        Q, R, S = rng.integers([2, 1, 1], [5, 5, 4])
        p = rng.integers(-3, 4, (Q, R)).astype(object) * unit
        x = rng.integers(-2, 3, (S, R + 1)).astype(object) * unit
        x[:, R] *= options["bias"] is not False
        t = compute_reference_outputs(rng.choice([-1, 1], (Q, S)), options)
        arguments = {"W_0": x[:, :R], "b_0": x[:, R], "learning_rate": rate, "max_iter": 26}
        ans = call_without_warning(nnd.perceptron, p, t, exact=True, **arguments, **options)
        table = ans.table(by_epoch=True, max_rows=None)
        rows, update_epochs = read_rows(table), {0}
        steps = iter_reference_steps(np.column_stack([p, [1] * Q]), t, x, rate, options)
        for k, (row, (n, a, new_x)) in enumerate(zip(rows, steps, strict=False)):
            epoch, q = k // Q + 1, k % Q
            expected = {"epoch": epoch, "sample": q + 1, "p": p[q], "n": n, "a": a, "t": t[q]}
            expected |= {"e": t[q] - a, "ΔW": (new_x - x)[:, :R], "new W": new_x[:, :R]}
            if options["bias"]:
                expected |= {"Δb": (new_x - x)[:, R], "new b": new_x[:, R]}
            assert {name: parse_fractions(cell) for name, cell in row.items()} == {
                name: np.ravel(value).tolist() for name, value in expected.items()
            }
            x = new_x
            update_epochs.add(epoch * (t[q] != a).any())
        assert len(rows) == ((max(update_epochs) + 1) * Q if ans.converged else 26)
        last_row = f"epoch {25 // Q + 1}, sample {25 % Q + 1}"
        for text, position in (str(table), last_row), (str(ans.table()), "step 26"):
            assert (f"Did not converge (stopped at {position})." in text) != ans.converged
            assert ("new b" in text) == bool(options["bias"])
        outcomes.add(ans.converged)
    assert outcomes == {False, True}


def test_run_without_an_update_has_one_epoch():
    ans = nnd.perceptron(GATE, AND, W_0=[2, 2], b_0=-3)
    assert read_labels(ans.table(by_epoch=True)) == ["1.1", "1.2", "1.3", "1.4"]


def test_final_check_is_listed_once_and_rows_can_be_omitted():
    ans, check = nnd.perceptron(GATE, AND, **FIXED_THRESHOLD_AND), [f"check.{q}" for q in "1234"]
    assert str(ans.table(by_epoch=True, final_check=True)) == str(ans.table(by_epoch=True))
    updates = read_labels(ans.table(by_epoch=True, updates_only=True))
    assert updates == [f"{(step.k + 3) // 4}.{step.sample}" for step in ans.steps if step.e]
    assert (
        read_labels(ans.table(by_epoch=True, updates_only=True, final_check=True))
        == updates + check
    )
    short_table = ans.table(by_epoch=True, max_rows=4)
    assert read_labels(short_table) == ["1.1", "1.2", ".......", "5.3", "5.4"]
    assert "16 of 20 rows are left out" in str(short_table)
    stopped = call_without_warning(nnd.perceptron, GATE, XOR, max_iter=5)
    assert read_labels(stopped.table(by_epoch=True, final_check=True))[4:] == ["2.1", *check]


def test_change_follows_the_output_that_rounding_decided():
    row = read_rows(nnd.perceptron([[5 / 3, 4 / 3], [1, -2]], [0, 1]).table(by_epoch=True))[1]
    assert (row["n"], row["ΔW"], row["Δb"]) == (r"0\*", "[1, -2]", "1")


@pytest.mark.parametrize(
    "train",
    [
        lambda: train_recorded_case("rounding-breaks-tie"),
        lambda: nnd.perceptron([[-0.4, -0.6], [0.4, -0.7], [-0.1, -0.8]], [0, 1, 0]),
    ],
)
def test_tie_notes_equal_those_of_the_table_by_step_but_name_the_epoch(train):
    ans = train()
    tables = ans.table(final_check=True), ans.table(by_epoch=True)
    by_step, by_epoch = (re.findall(r"(?m)^\* .*", str(table)) for table in tables)

    def format_position(match):
        """Return the epoch and the sample of the step whose number is in `match`."""
        epoch_index, q = divmod(int(match[1]) - 1, len(ans.p))
        return f"Epoch {epoch_index + 1}, sample {q + 1}"

    assert by_epoch == [re.sub(r"Step (\d+)", format_position, note) for note in by_step] != []


def test_note_lists_the_epoch_and_sample_of_the_first_marked_rows():
    p = [[0, -0.3], [-0.1, 0.1], [-0.1, -0.1]]
    ans = call_without_warning(nnd.perceptron, p, [1, 1, 0], max_passes=30)
    table = ans.table(by_epoch=True, max_rows=None)
    marked_rows = [row for row in read_rows(table) if "*" in row["n"]]
    positions = [f"epoch {row['epoch']}, sample {row['sample']}" for row in marked_rows]
    assert len(positions) > 4
    assert f"* {'; '.join(positions[:4]).capitalize()} and more: rounding" in str(table)
    assert "step" not in str(table).lower()
    assert r"{1 and more: rounding decided a tie.} \\" in table.to_latex()  # it wraps


def test_change_of_measurements_is_the_update_even_where_a_large_weight_absorbs_it():
    options = {"W_0": [1e20], "learning_rate": 2, "max_iter": 1}
    ans = call_without_warning(nnd.perceptron, [np.pi], [0], **options)
    assert read_rows(ans.table(by_epoch=True))[0]["ΔW"] == "-6.283185"


def test_html_and_latex_have_a_rule_before_each_further_epoch():
    ans = nnd.perceptron(GATE, AND, **FIXED_THRESHOLD_AND)
    for max_rows, expected in (None, ["2", "3", "4", "5"]), (10, ["2", "4", "5"]):
        table = ans.table(by_epoch=True, max_rows=max_rows)
        assert re.findall(r"<tr><td [^>]*border-top[^>]*>(.*?)<", table._repr_html_()) == expected
        assert re.findall(r"\\hline.*\n(\d+) &", table.to_latex()) == expected
    assert "border-top" not in ans.table(final_check=True)._repr_html_()
