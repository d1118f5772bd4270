"""The cause of a mismatch is reported only after it is verified."""

import re

import numpy as np
import pytest

import nnd

from ..cases import CASES, ROOT, call_without_warning, read_trace, train_recorded_case

P, T = (np.array(CASES["P4.5"][key]) for key in "pt")


def format_final_weights(ans):
    """Return the final W and b of `ans` as R prints them."""

    def format_r_matrix(name, values):
        """Return the matrix `values` as R prints the list member `name`."""
        header = "".join(f" [,{j + 1}]" for j in range(values.shape[1]))
        rows = (
            f"[{i}," + "] " + " ".join(f"{value:.7g}" for value in row)
            for i, row in enumerate(values, 1)
        )
        return "\n".join([f"${name}", header, *rows, "\n"])

    return format_r_matrix("W", ans.W) + format_r_matrix("b", ans.b)


@pytest.fixture(params=["lines", "final weights"])
def diagnose_case(request, capsys):
    """Return the function `find_cause`, which builds its log in the format `request.param`.

    The log has the verbose lines captured by `capsys` for "lines", and otherwise the final weights.
    """

    def find_cause(name, nnd_options, r_options):
        """Return the cause that `compare` reports for two different runs of the case `name`.

        The result is trained with `nnd_options`, and the simulated R log with `r_options`.
        """
        result = train_recorded_case(name, verbose=True, **r_options)
        lines = capsys.readouterr().out
        log = lines if request.param == "lines" else format_final_weights(result)
        comparison = nnd.compare(train_recorded_case(name, **nnd_options), log)
        assert not comparison
        assert (f"\nLikely cause: {comparison.cause}." in str(comparison)) == bool(comparison.cause)
        return comparison.cause

    return find_cause


@pytest.mark.parametrize(
    ("name", "nnd_options", "r_options", "expected"),
    [
        ("P4.5", {}, {"W_0": None}, "another start: .* without W_0$"),
        ("P4.5", {}, {"W_0": None, "b_0": None}, "another start: .* without W_0 and b_0$"),
        ("P4.4", {"b_0": 9}, {}, "another start: .* without b_0$"),
        ("P4.5", {"W_0": [[1, 2], [3, 4]]}, {"W_0": [[1, 3], [2, 4]]}, r"W_0=\[\[1.0, 3.0\], "),
        ("non-square-start", {}, {"W_0": [[1, 3, 5], [-2, -4, -6]]}, "a transposed start"),
        ("P4.5", {"learning_rate": 0.3}, {}, "options: "),
        ("P4.4", {"bias": False}, {}, "options: "),
        ("rounding-breaks-tie", {"exact": True}, {}, "options: .* exact=False"),
        ("P4.5", {"transfer": "hardlims", "t": 2 * T - 1}, {}, "options: "),
        ("P4.5", {"t": 1 - T}, {}, "swapped targets"),
        ("P4.5", {"max_iter": 5}, {}, "step limit"),
        ("P4.4", {}, {"p": P, "t": T, "W_0": None, "b_0": None}, "another problem"),
    ],
)
def test_verified_cause_is_reported(diagnose_case, name, nnd_options, r_options, expected):
    assert re.search(expected, diagnose_case(name, nnd_options, r_options))


@pytest.mark.parametrize(
    ("name", "nnd_options", "r_options"),
    [
        ("P4.5", {}, {"learning_rate": 0.3}),
        ("P4.4", {}, {"bias": False, "max_iter": 8}),
        ("P4.5", {}, {"p": P[::-1], "t": T[::-1]}),
        ("P4.5", {}, {"p": P * 1.5}),
        ("P4.5", {"W_0": None}, {}),
        ("P4.5", {"max_iter": 5}, {"W_0": [[1, 0], [0, 7]]}),
    ],
)
def test_cause_is_none_if_it_cannot_be_verified(diagnose_case, name, nnd_options, r_options):
    assert diagnose_case(name, nnd_options, r_options) is None


@pytest.mark.parametrize("name", ["P4.4", "AND", "OR", "P4.2"])
def test_strict_inequality_is_not_diagnosed_as_different_initial_weights(name):
    """Simulate R with n > 0 for n >= 0 on the case `name`, by negating weights and targets."""
    ans, lines = train_recorded_case(name), []
    negated_result = call_without_warning(nnd.perceptron, ans.p, 1 - ans.t)
    for step in negated_result.steps:
        W, b = (", ".join(f"{0 - value:g}" for value in part.flat) for part in (step.W, step.b))
        count_text = f"{step.correct} of {len(ans.p)} classified correctly."
        lines.append(f"{step.k}: via sample {step.sample}: {count_text}  W = [{W}], b = [{b}].")
    comparison = nnd.compare(ans, "\n".join(lines))
    assert (bool(comparison), comparison.cause) == (False, None)


@pytest.mark.parametrize(
    ("k", "correct_count", "W", "is_tie"),
    [
        (3, 4, "0.2, -1.6", True),
        (3, 2, "0.2, -1.6", False),
        (4, 3, "0.2, -1.6", True),
        (4, 3, "0.2, -1.7", False),
        (5, 3, "1, -1.5", False),
    ],
)
def test_tie_is_diagnosed_only_if_opposite_output_reproduces_line(k, correct_count, W, is_tie):
    record_text = f"{correct_count} of 4 classified correctly.  W = [{W}], b = [{int(k == 5)}]."
    comparison = nnd.compare(
        train_recorded_case("rounding-breaks-tie"),
        f"{k}: via sample {(k - 1) % 4 + 1}: {record_text}",
    )
    assert not comparison
    assert comparison.cause.startswith("a tie") if is_tie else comparison.cause is None


def test_swapped_hardlims_targets_are_diagnosed(diagnose_case):
    hardlims = {"transfer": "hardlims", "t": 2 * T - 1}
    assert diagnose_case("P4.5", hardlims | {"t": 1 - 2 * T}, hardlims).startswith(
        "swapped targets"
    )


def test_mismatch_with_large_sample_is_not_diagnosed_as_rounding(capsys):
    r_result = nnd.perceptron([4, 1e10], [0, 0], verbose=True)
    for log in capsys.readouterr().out, format_final_weights(r_result):
        comparison = nnd.compare(nnd.perceptron([3, 1e10], [0, 0]), log)
        assert (comparison.field, comparison.cause) == ("W", None)


def test_cycle_is_not_diagnosed_as_step_limit():
    assert (
        nnd.compare(
            train_recorded_case("XOR", max_iter=None),
            format_final_weights(train_recorded_case("AND")),
        ).cause
        is None
    )
    assert "another problem" in nnd.compare(train_recorded_case("P4.4"), read_trace("P4.5")).cause


def test_inputs_rounded_to_15_digits_are_diagnosed(capsys):
    x = np.loadtxt(ROOT / "nnd/examples/iris.csv", delimiter=",", skiprows=1, usecols=[0, 1])[:100]
    p, t = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1), [0] * 50 + [1] * 50
    r_result = nnd.perceptron(p, t, verbose=True)
    (w1, w2), b = r_result.W[0].tolist(), r_result.b.item()
    dput = f"list(W = structure(c({w1.hex()}, {w2.hex()}), dim = 1:2), "
    dput += f"b = structure({b}, dim = c(1L, 1L)))"
    nnd_result = nnd.perceptron([[float(f"{value:.15g}") for value in row] for row in p], t)
    for log in capsys.readouterr().out, dput:
        assert re.search(
            "last digits.*write.csv.*recorded case", nnd.compare(nnd_result, log).cause
        )
