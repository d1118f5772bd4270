"""The table of training steps, as plain text, HTML, Markdown and LaTeX."""

import re
from fractions import Fraction

import numpy as np
import pytest

import nnd

from ..cases import call_without_warning, train_recorded_case


def parse_first_column(table):
    """Return the first word of each line of `table` after the header and the initial weights."""
    return [line.split()[0] for line in str(table).splitlines()[2:]]


def parse_cells(table):
    """Return the cells of each line of `table`, without the header and the notes on ties."""
    lines = [line for line in str(table).splitlines()[1:] if not line.startswith("*")]
    return [re.split(r"\s\s+", line.strip()) for line in lines]


def test_table_marks_tie_decided_by_rounding():
    lines = str(train_recorded_case("rounding-breaks-tie").table()).splitlines()
    assert [line.split()[0] for line in lines if "*" in line] == ["4", "*"]
    assert "[0.2, -1.6]" in lines[3]
    assert "Step 4: rounding decided a tie. By hand n = 0, so a = 1" in lines[-1]


def test_table_notes_tie_in_final_check():
    table = nnd.perceptron([[-0.4, -0.6], [0.4, -0.7], [-0.1, -0.8]], [0, 1, 0]).table()
    assert "final check of sample 3: rounding decided a tie" in str(table)


def test_exact_ties_and_small_values_are_not_marked():
    assert "*" not in str(train_recorded_case("AND").table())
    small_value_table = str(nnd.perceptron([[1, 1 + 1e-9]], [0], W_0=[1, -1]).table())
    assert "*" not in small_value_table
    assert "-1e-09" in small_value_table


def test_rounding_error_in_zero_weight_is_displayed_as_zero():
    ans = call_without_warning(nnd.perceptron, [[0.1], [0.2]], [0, 0], W_0=[0.3], b_0=5, max_iter=2)
    assert ans.W[0, 0] != 0
    assert parse_cells(ans.table())[2][-2:] == ["0", "3"]


def test_long_tables_show_head_and_tail():
    ans = train_recorded_case("iris-sepals")
    assert parse_first_column(ans.table(max_rows=4)) == [
        "1",
        "2",
        "...",
        "68441",
        "68442",
        "68,438",
    ]
    displayed_steps = [
        row for row in parse_first_column(ans.table(updates_only=True, max_rows=None)) if row != "*"
    ]
    assert displayed_steps == [str(step.k) for step in ans.steps if step.e]


def test_updates_only_omits_steps_without_an_update():
    assert parse_first_column(train_recorded_case("P4.5").table(updates_only=True)) == [
        "1",
        "3",
        "9",
    ]
    assert parse_first_column(train_recorded_case("already-right").table(updates_only=True)) == []


def test_html_table_has_all_cells_and_tie_note():
    html = train_recorded_case("rounding-breaks-tie").table()._repr_html_()
    assert (html.count("<tr>"), html.count("</td>")) == (7, 54)
    assert "rounding decided a tie" in html


def test_repr_of_large_result_is_truncated():
    text = repr(nnd.perceptron([np.ones(500)], [np.zeros(300)]))
    assert len(text.splitlines()) == 4
    assert len(text) < 700


def test_hardlims_step_has_output_minus_1_and_error_2():
    ans = nnd.perceptron([2, -1, -3], [1, -1, -1], W_0=[-1], transfer="hardlims")
    [step] = ans.steps
    assert (step.n, step.a, step.e, step.W, step.b) == (-2, -1, 2, 3, 2)
    assert str(ans.table()).split()[-6:] == ["-2", "-1", "1", "2", "3", "2"]


def test_exact_replay_uses_learning_rate():
    p, t = [[0.4, 0.9], [0.6, -0.7], [-0.3, 0.5], [0.8, 0.1]], [0, 1, 0, 1]
    ans = nnd.perceptron(p, t, W_0=[-0.2, -0.45], b_0=-0.5, learning_rate=0.5, exact=False)
    assert "Step 4: rounding decided a tie" in str(ans.table())


def test_exact_replay_keeps_b_constant_if_bias_is_false():
    p, t = [[1, 0], [0.7, 0.21]], [0, [1]]
    ans = call_without_warning(
        nnd.perceptron, p, t, W_0=[1.3, -1], bias=False, max_iter=2, exact=False
    )
    assert 0 < ans.steps[1].n < 1e-16
    assert "*" not in str(ans.table())  # a = 1, as in exact arithmetic
    assert "e-17" not in str(ans.table())


def test_tie_marker_is_on_the_tied_neuron():
    ans = nnd.perceptron([[1, 1]], [[[1], [1]]], W_0=[[1, 1], [0.1, 0.7]], b_0=-0.8)
    assert parse_cells(ans.table())[1][3] == "[1.2, 0*]"
    assert "* Step 1: rounding decided a tie" in str(ans.table())


def test_table_starts_with_initial_weights_and_shows_inputs_of_each_step():
    lines = [
        re.split(r"\s\s+", line.strip())
        for line in str(train_recorded_case("P4.5").table()).splitlines()
    ]
    assert lines[:3] == [
        ["step", "sample", "p", "n", "a", "t", "e", "new W", "new b"],
        ["start", "[1, 0; 0, 1]", "[1, 1]"],
        ["1", "1", "[1, 1]", "[2, 2]", "[1, 1]", "[0, 0]", "[-1, -1]", "[0, -1; -1, 0]", "[0, 0]"],
    ]
    assert lines[4][:3] == ["3", "3", "[2, -1]"]


def test_markdown_has_same_cells_as_text_and_escapes_asterisks():
    table = train_recorded_case("rounding-breaks-tie").table()
    header, delimiter_row, *body, blank_line, note = table.to_markdown().splitlines()
    assert re.fullmatch(r"\|(-+:\|){9}", delimiter_row)
    markdown_cells = [
        line.replace("|", " ").replace("\\*", "*").split() for line in (header, *body)
    ]
    assert markdown_cells == [line.split() for line in str(table).splitlines()[:-1]]
    assert (blank_line, note[:9]) == ("", r"\* Step 4")
    assert table._repr_markdown_() == table.to_markdown()


def test_latex_and_markdown_notes_report_learning_rate_and_omitted_rows():
    table = train_recorded_case("P4.2", learning_rate=0.5).table(max_rows=4)
    assert "max_rows=None" in str(table)
    for text in table.to_latex(), table.to_markdown():
        assert "18 of 22 rows are left out." in text
        assert "learning rate, 0.5." in text


def test_thirds_are_printed_as_fractions_and_their_tie_is_marked():
    table = nnd.perceptron([[5 / 3, 4 / 3], [1, -2]], [0, 1]).table()
    assert parse_cells(table)[1:] == [
        ["1", "1", "[5/3, 4/3]", "0", "1", "0", "-1", "[-5/3, -4/3]", "-1"],
        ["2", "2", "[1, -2]", "0*", "0", "1", "1", "[-2/3, -10/3]", "0"],
    ]
    assert "* Step 2: rounding decided a tie" in str(table)


def test_table_shows_exact_final_weights_and_repr_shows_computed_weights():
    ans = nnd.perceptron([[-0.3, 0.6], [0.5, -0.6], [0.6, 0.3]], [0, 1, 0])
    assert parse_cells(ans.table())[-1][-2:] == ["[0.2, -1.5]", "-1"]
    assert "W = [0.2, -1.5], b = -1" in nnd.steps_plot(ans).axes[-1].get_title()
    assert "W = [0.2000000000000001, -1.5]" in repr(ans)


@pytest.mark.parametrize(
    ("denominator", "learning_rate"), [(3, 1), (6, 1), (7, 1), (10, 1), (1, Fraction(1, 3))]
)
@pytest.mark.parametrize("exact", [False, True])
def test_table_values_and_tie_markers_match_fraction_arithmetic(denominator, learning_rate, exact):
    def parse_fractions(cell):
        """Return the numbers in the table cell `cell` as Fractions."""
        return [Fraction(text) for text in re.findall(r"-?[\d./]+", cell)]

    rng, marker_count = np.random.default_rng(denominator), 0
    for _ in range(30):
        p = rng.integers(-6, 7, (4, 2)).astype(object) * Fraction(1, denominator)
        t, x = rng.integers(0, 2, (4, 2)), np.zeros((2, 3), object)
        ans = call_without_warning(
            nnd.perceptron, p, t, learning_rate=learning_rate, max_iter=16, exact=exact
        )
        table_rows = [row for row in parse_cells(ans.table(final_check=True))[1:] if len(row) > 1]
        for k, sample, *row_cells in table_rows:
            q = int(sample) - 1
            n, (displayed_p, displayed_n, a, displayed_t, e) = (
                x @ [*p[q], 1],
                map(parse_fractions, row_cells[:5]),
            )
            assert (displayed_p, displayed_n, displayed_t) == (list(p[q]), list(n), list(t[q]))
            tie_mask = ["*" in text for text in row_cells[1].split(",")]
            assert a == [n_i >= 0 and not is_tie for n_i, is_tie in zip(n, tie_mask, strict=True)]
            assert e == list(t[q] - a)
            assert not n[tie_mask].any()
            marker_count += any(tie_mask)
            if k == "check":
                assert a == ans.predict(p[q]).tolist()
            else:
                x = x + learning_rate * np.outer(e, [*p[q], 1])
                assert (parse_fractions(row_cells[5]), parse_fractions(row_cells[6])) == (
                    list(x[:, :2].flat),
                    list(x[:, 2]),
                )
        assert len(table_rows) == ans.iterations + 4
    assert bool(marker_count) != exact


def test_irrational_input_selects_decimal_notation():
    assert (
        parse_cells(nnd.perceptron([[1 / 3, np.pi]], [0]).table())[1][2] == "[0.3333333, 3.141593]"
    )
    assert parse_cells(nnd.perceptron([[5 * (1 / 3), 0.5]], [0]).table())[1][2] == "[5/3, 1/2]"


def test_final_check_is_truncated_by_max_rows():
    table = train_recorded_case("iris-sepals").table(final_check=True, max_rows=3)
    assert [row[1] for row in parse_cells(table)[5:9]] == ["1", "2", "...", "100"]
    assert "97 of 100 rows of the check are left out" in str(table)


@pytest.mark.parametrize("S", [1, 2])
def test_displayed_weights_are_exact_after_a_million_steps(S, fastest_backend):
    p, t = np.array([24, 3, 14, 99, 51]), np.array([[1, 0], [1, 1], [0, 0], [1, 1], [0, 1]])[:, :S]
    ans = call_without_warning(nnd.perceptron, p / 10, t)
    columns = ans.steps.columns(correct=False)
    errors = np.array([columns[f"e{i + 1}"] for i in range(S)], int).T
    weight_numerators = np.cumsum(errors * np.resize(p, len(errors))[:, None], axis=0)
    step_rows = [row for row in parse_cells(ans.table()) if row[0].isdigit()]
    assert int(step_rows[-1][0]) > 900_000
    for k, *_, W, _ in step_rows:
        assert [Fraction(w) * 10 for w in W.strip("[]").split(";")] == weight_numerators[
            int(k) - 1
        ].tolist()


def test_bias_column_is_omitted_if_bias_is_false():
    p = [[1 / 3, 1], [1, -2 / 3]]
    table_rows = parse_cells(nnd.perceptron(p, [0, 0], bias=False, exact=False).table())
    assert [row[-1] for row in table_rows] == ["[0, 0]", "[-1/3, -1]", "[-4/3, -1/3]"]


def test_tie_notes_are_omitted_when_weights_exceed_exact_replay_range():
    p = [[1, 1, 0], [0, 0, 9e12]]
    options = {"W_0": [0.1, 0.7, 0], "b_0": -0.8}
    assert "decided a tie" in str(nnd.perceptron(p, [1, 1], **options).table())
    ans = call_without_warning(nnd.perceptron, [*p, p[1]], [1, 1, 0], max_iter=3000, **options)
    assert "decided a tie" not in str(ans.table())
