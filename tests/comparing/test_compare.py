"""Parsing R's saved output, and comparing a result with it."""

import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from textwrap import indent

import numpy as np
import pytest

import nnd

from ..cases import REFERENCE_DIRECTORY, ROOT, read_trace, train_recorded_case

LOG_DIRECTORY = ROOT / "tests" / "r_logs"
TRACE_NAMES = sorted(path.stem for path in (REFERENCE_DIRECTORY / "traces").iterdir())
P45_TRACE = read_trace("P4.5")
P45_LINES = P45_TRACE.splitlines(keepends=True)
P45_PRINTED = (
    "$W\n     [,1] [,2]\n[1,]   -2    0\n[2,]    0   -2\n\n$b\n     [,1]\n[1,]   -1\n[2,]    0\n"
)
P45_DPUT = (LOG_DIRECTORY / "p45_dput.txt").read_text()


@pytest.mark.parametrize("path", sorted(LOG_DIRECTORY.iterdir()), ids=lambda path: path.name)
def test_saved_log_matches_only_its_own_problem(path):
    comparison = nnd.compare(
        train_recorded_case(path.name.split("_")[0].replace("p45", "P4.5")), path
    )
    assert (bool(comparison), comparison.first_difference, comparison.complete) == (
        True,
        None,
        True,
    )
    assert not nnd.compare(train_recorded_case("E4.12iii"), path)
    assert not nnd.compare(train_recorded_case("P4.4"), path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + P45_TRACE,
        P45_TRACE.replace("\n", "\r"),
        "".join(f"\x1b[32m{line}\x1b[0m" for line in P45_LINES),
        P45_TRACE.replace(" ", "\N{NO-BREAK SPACE}"),
        P45_TRACE.replace("  W", "\n W"),
        (P45_TRACE + P45_PRINTED).replace("-", "\N{MINUS SIGN}"),
        "".join("#> " + line for line in P45_LINES),
        " ".join(f'"{line.strip()}"' for line in P45_LINES),
        P45_TRACE + P45_PRINTED,
        P45_PRINTED.replace("$", "> ans$").replace("\n\n", "\n")
        + "> x <- 15\n",  # as wide as a row
        P45_TRACE + "> x = list(W = structure(7, dim = 1))\n",
        indent(P45_PRINTED, "    "),
        "".join(f"{line:80}\n" for line in P45_PRINTED.split("\n")),
        P45_PRINTED.replace("$", "> ans$").replace("\n\n", "\n"),
        P45_PRINTED.replace("[,1] [,2]", "length width"),
        P45_PRINTED + "> other$b\n[1] 4 5\n",
        '[1] "list(W = structure(c(-2, 0, "\n[2] "0, -2), dim = c(2L, 2L)), b = structure(c(-1, "\n'
        '[3] "0), dim = 2:1))"',
        "".join(f' [{i}] "{line}" \n' for i, line in enumerate(P45_PRINTED.split("\n"), 1)),
        "list(W = structure(c(-2, 0, 0, -2), .Dim = c(2L, 2L)), "
        "b = structure(c(-1, 0), .Dim = 2:1))",
    ],
)
def test_log_format_variants_match(text):
    comparison = nnd.compare(train_recorded_case("P4.5"), text)
    assert (bool(comparison), comparison.complete) == (True, True)


@pytest.mark.parametrize("name", TRACE_NAMES)
def test_modified_number_is_reported_at_its_step(name):
    ans, text, rng = train_recorded_case(name), read_trace(name), np.random.default_rng(0)
    assert nnd.compare(ans, text).steps_compared == ans.iterations
    numbers = list(re.finditer(r"-?\d+(\.\d+)?(e[-+]\d+)?", text))
    if ans.iterations == 1:  # a single line with a different step number is valid for that step
        del numbers[0]
    for index in rng.permutation(len(numbers))[:12]:
        number = numbers[index]
        value = Decimal(number[0])
        perturbation = (
            Decimal(3).scaleb(value.adjusted() - 14) if rng.random() < 0.5 else abs(value) + 1
        )
        modified_text = f"{text[: number.start()]}{value + perturbation:e}{text[number.end() :]}"
        comparison = nnd.compare(ans, modified_text)
        assert not comparison
        assert comparison.first_difference == text.count("\n", 0, number.start()) + 1


def test_comparison_precision_depends_on_output_format():
    ans = nnd.perceptron([[1 / 3, 2.4]], [0])
    line_template = "1: via sample 1: 1 of 1 classified correctly.  W = [{}, {}], b = [-1]."
    dput_template = "list(W = structure(c({}, {}), dim = 1:2), b = structure(-1, dim = c(1L, 1L)))"
    printed_template = "$W\n [,1] [,2]\n[1,] {} {}\n\n$b\n [,1]\n[1,] -1\n"
    for template in line_template, dput_template:
        assert nnd.compare(ans, template.format("-0.333333333333334", -2.4))
        assert not nnd.compare(ans, template.format("-0.333333333333335", -2.4))
        assert not nnd.compare(ans, template.format("-0.333333333333333", -2))
    assert nnd.compare(ans, printed_template.format(-0.3333333, -2.4))
    assert not nnd.compare(ans, printed_template.format(-0.3333334, -2.4))
    assert not nnd.compare(ans, printed_template.format(-0.33333339, -2.4))
    assert not nnd.compare(ans, printed_template.format(-0.333, -2.4))
    assert nnd.compare(ans, printed_template.format(-0.333, -2.4), digits=3)
    assert nnd.compare(ans, printed_template.format(-0.333, -2.4)).cause is None  # p may be 0.333


@pytest.mark.parametrize("format_float", [float.hex, "{:.17g}".format])
@pytest.mark.parametrize("line_prefix", ["", "1: via sample 1: 1 of 1 classified correctly.  "])
def test_full_precision_dput_is_compared_exactly(format_float, line_prefix):
    w = 0.1 + 0.2
    log = line_prefix and f"{line_prefix}W = [-0.3], b = [-1].\n"
    log += f"list(W = structure({format_float(-w)}, dim = c(1L, 1L)), "
    log += "b = structure(-1, dim = c(1L, 1L)))"
    assert nnd.compare(nnd.perceptron([w], [0]), log)
    report = str(nnd.compare(nnd.perceptron([0.3], [0]), log))
    assert "R    W = [-0.30000000000000004]\n  nnd  W = [-0.29999999999999999]" in report


@pytest.mark.parametrize(
    ("log", "compared"),
    [
        (P45_PRINTED, "the final W and b to 7 digits, with no steps"),
        (P45_TRACE + P45_PRINTED, "steps 1 to 9, the whole run"),
        (P45_TRACE + P45_DPUT, "the final W and b to 15 digits, and steps 1 to 9, the whole run"),
    ],
)
def test_match_report_describes_compared_content(log, compared):
    assert str(nnd.compare(train_recorded_case("P4.5"), log)) == f"Match: {compared}."


def test_log_truncated_at_any_offset_matches_as_incomplete():
    ans, text = train_recorded_case("P4.2"), read_trace("P4.2")
    for offset in range(len(text) // 3, len(text) // 2):
        head, tail = nnd.compare(ans, text[:offset] + "^C\n> "), nnd.compare(ans, text[offset:])
        assert (bool(head), head.complete, bool(tail), tail.complete) == (True, False) * 2
        assert "cut short" in str(head)
        assert "lacks its first lines" in str(tail)


def test_log_is_compared_past_cycle_detection_step():
    ans, text = train_recorded_case("XOR", max_iter=None), read_trace("XOR")
    assert (ans.iterations, nnd.compare(ans, text).steps_compared) == (12, 24)
    assert (
        nnd.compare(
            ans, text.replace("20: via sample 4: 2", "20: via sample 4: 3")
        ).first_difference
        == 20
    )


@pytest.mark.parametrize("log", [P45_TRACE, P45_PRINTED])
def test_convergence_only_in_r_is_reported_as_converged_mismatch(log):
    comparison = nnd.compare(train_recorded_case("P4.5", max_iter=5), log)
    assert (bool(comparison), comparison.first_difference, comparison.field) == (
        False,
        6,
        "converged",
    )


def test_extra_r_step_is_reported_as_iterations_mismatch():
    comparison = nnd.compare(
        train_recorded_case("P4.5"),
        P45_TRACE + P45_LINES[-1].replace("9: via sample 1", "10: via sample 2"),
    )
    assert (comparison.first_difference, comparison.field) == (10, "iterations")


def test_mismatch_report_shows_expected_and_actual_weight_matrices():
    report = str(
        nnd.compare(
            train_recorded_case("P4.5"), P45_TRACE.replace("[-2, 1, 0, -1]", "[-2, 7, 0, -1]", 1)
        )
    )
    assert report.startswith("Mismatch at step 3, in W.")
    assert re.search(r"R .*\n *W = \[-2   0\]\n *\[ 7  -1\]", report)
    assert re.search(r"nnd .*\n *W = \[-2   0\]\n *\[ 1  -1\]", report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to compare"),
        ("r_output.txt", "pass a pathlib.Path"),
        (P45_TRACE.encode("utf-16").decode(errors="replace"), "UTF-16"),
        (P45_TRACE + P45_TRACE, "several runs"),
        (P45_TRACE + P45_LINES[0], "several runs"),
        (P45_TRACE + P45_LINES[0][:-20], "Line 10 .* malformed"),
        ("".join(P45_LINES[:4]) + P45_TRACE, "several runs"),
        (P45_PRINTED + "\n" + P45_PRINTED.replace("-2", "-3"), "several runs"),
        ("".join(P45_LINES[:7] + P45_LINES[8:]), "from step 7 to step 9"),
        (P45_TRACE.replace("5: via sample 5", "5: vi"), "Line 5 .* malformed"),
        (P45_TRACE.replace("[-2, 0, 0, -2]", "[-2, 0, x, -2]"), "Line 9 .* malformed"),
        (P45_TRACE.replace("1: via sample 1: 4", "1: via sample : 4"), "Line 1 .* malformed"),
        (P45_LINES[0].replace("1:", "1e+09:", 1), "must end by step 10,000,000"),
        (P45_TRACE + P45_PRINTED.replace("-2", "-3"), "several runs"),
        ("".join(P45_LINES[:3]) + P45_PRINTED + "> x$b\n [,1]\n[1,] 5\n[2,] 5\n", "several runs"),
        (P45_PRINTED.replace("-2", "-3") + "\n" + "".join(P45_LINES[:3]), "several runs"),
        (P45_DPUT.replace("-2, 0", "-2, quit"), "dput of W in log must contain 4 numbers"),
        (P45_DPUT.replace("-2, 0", "-2"), "dput of W in log must contain 4 numbers"),
        (P45_DPUT.replace("-2, 0", "-2, 0x1p+1024"), "dput of W in log must contain 4 numbers"),
        (P45_PRINTED.replace("\n$b", "\n> other\n$b"), "nothing to compare"),
        *(
            (P45_PRINTED.replace("$", "> ans$").replace("\n\n", f"\n> {call}('x')\n"), "nothing to")
            for call in ("load", "source", "assign", "attach")
        ),
        (P45_DPUT[:70], "dput in log .* truncated"),
        (P45_PRINTED.replace("   -2    0", "   -2"), "under '.W' .* malformed"),
        (P45_PRINTED.replace("[,2]", "[,3]"), "under '.W' .* malformed"),
        (P45_PRINTED.replace("[2,]    0   -2\n", ""), "under '.W' .* malformed"),
        (P45_PRINTED.replace("[2,]    0   -2", "[3,]    0   -2"), "under '.W' .* malformed"),
        (
            P45_PRINTED.replace("[,1] [,2]", "x y").replace("-2    0", "-2"),
            "under '.W' .* malformed",
        ),
        (P45_PRINTED.replace("[2,]    0\n", "[2,]  0"), "under '.b' .* truncated"),
    ],
)
def test_invalid_log_raises_value_error(text, message):
    with pytest.raises(ValueError, match=message):
        nnd.compare(train_recorded_case("P4.5"), text)


def test_error_for_path_argument_omits_pathlib_hint():
    Path("empty.txt").touch()
    with pytest.raises(ValueError, match="nothing to compare") as error:
        nnd.compare(train_recorded_case("P4.5"), Path("empty.txt"))
    assert "Path" not in str(error.value)


@pytest.mark.parametrize("text", [P45_PRINTED, P45_DPUT])
def test_truncated_final_weights_never_cause_mismatch(text):
    ans, comparisons = train_recorded_case("P4.5"), []
    for offset in range(len(text)):
        for fragment in text[:offset], text[offset:]:
            with suppress(ValueError):
                comparisons.append(nnd.compare(ans, fragment))
    assert set(map(bool, comparisons)) == {True}


def test_final_weights_are_compared_if_verbose_lines_are_truncated():
    head = "".join(P45_LINES[:3])
    assert not nnd.compare(train_recorded_case("P4.5"), head + P45_PRINTED).complete
    comparison = nnd.compare(
        train_recorded_case("P4.5"), head + P45_PRINTED.replace("   -1", "   -5")
    )
    assert (comparison.first_difference, comparison.field) == (9, "b")


def test_assert_same_as_r_error_contains_full_report():
    nnd.assert_same_as_r(train_recorded_case("P4.5"), P45_TRACE)
    nnd.assert_same_as_r(train_recorded_case("P4.5"), P45_PRINTED)
    for partial in False, True:
        with pytest.raises(AssertionError) as error:
            nnd.assert_same_as_r(train_recorded_case("P4.5", W_0=None), P45_TRACE, partial=partial)
        assert str(error.value) == str(
            nnd.compare(train_recorded_case("P4.5", W_0=None), P45_TRACE)
        )
    low_precision_log = "$W\n [,1]\n[1,] -0.33\n\n$b\n [,1]\n[1,] -1\n"
    nnd.assert_same_as_r(nnd.perceptron([1 / 3], [0]), low_precision_log, digits=2)


@pytest.mark.parametrize(
    ("lines", "omission"), [(P45_LINES[1:], "first lines"), (P45_LINES[:-1], "cut short")]
)
def test_assert_same_as_r_rejects_partial_log(lines, omission):
    with pytest.raises(AssertionError, match=f"(?s){omission}.*partial=True"):
        nnd.assert_same_as_r(train_recorded_case("P4.5"), "".join(lines))
    nnd.assert_same_as_r(train_recorded_case("P4.5"), "".join(lines), partial=True)


def test_fuzzed_log_returns_comparison_or_raises_value_error():
    rng, ans = np.random.default_rng(0), train_recorded_case("P4.5")
    logs = [path.read_text() for path in sorted(LOG_DIRECTORY.iterdir())]
    fuzz_tokens = [*'0-.,:[]()$\n" e\0٣', "", "1e999", "NaN", "Inf", "9" * 400, ", ", "1e-400"]
    results, errors = [], []
    for _ in range(1500):
        text = logs[rng.integers(len(logs))]
        for _ in range(rng.integers(1, 4)):
            offset = rng.integers(len(text) + 1)
            text = (
                text[:offset]
                + fuzz_tokens[rng.integers(len(fuzz_tokens))]
                + text[offset + rng.choice([0, 1, 30]) :]
            )
        try:
            results.append(str(nnd.compare(ans, text)))
        except ValueError as error:
            errors.append(str(error))
    assert {result.split()[0] for result in results} == {"Match:", "Mismatch"}
    assert [error for error in errors if not re.search("log", error)] == []
    assert min(len(results), len(errors)) > 100
