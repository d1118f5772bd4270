"""The cases recorded from R, the command that replays them, and the script that records them."""

import copy
import hashlib
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nnd
from nnd.__main__ import main

from ..cases import CASES, REFERENCE_DIRECTORY, ROOT, build_python_path, read_trace

RECORDER_PATH, STAND_IN_PATH = (
    ROOT / "nnd/_comparison/cases/record.R",
    ROOT / "tests" / "stand_in.R",
)
requires_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def read_json_lines(path):
    """Return the JSON object on each line of the file `path`."""
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


THRESHOLD_CASE = read_json_lines(REFERENCE_DIRECTORY / "threshold_rule.jsonl")[0]
BATCH_CASE = read_json_lines(REFERENCE_DIRECTORY / "batch_rule.jsonl")[0]
MATCHING_CASE, MISMATCHING_CASE = CASES["P4.4"], CASES["P4.4"] | {"b": [2]}


def write_cases(path, *cases):
    """Write `cases` to the file `path`, one JSON object on each line."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(case) + "\n" for case in cases))


def run_python(*arguments, **environment):
    """Run Python with the command-line `arguments`, and return the `CompletedProcess`.

    `environment` contains additional environment variables.
    """
    environment = os.environ | {"PYTHONPATH": build_python_path()} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def capture_check_error(capsys, *paths):
    """Run the `check` command on `paths`, and return its one line of stderr from `capsys`.

    Assert that the exit status is 2.
    """
    with pytest.raises(SystemExit, match="2"):
        main(["check", *paths])
    [line] = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize("case", nnd.load_cases(REFERENCE_DIRECTORY))
def test_recorded_case_matches_r(case):
    case.check()


def test_check_command_counts_each_case_once(capsys, monkeypatch):
    monkeypatch.chdir(REFERENCE_DIRECTORY)
    assert main(["check", str(REFERENCE_DIRECTORY), "iris.jsonl"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"Not cases, so not checked: {REFERENCE_DIRECTORY / 'README.md'}",
        "189 of 189 cases equal R's, with 28 verbose traces.",
    ]


def test_solve_returns_the_result_of_each_rule():
    write_cases(
        "a.jsonl", MISMATCHING_CASE | {"iterations": 1}, CASES["XOR"], THRESHOLD_CASE, BATCH_CASE
    )
    p44, xor, threshold, batch = nnd.load_cases("a.jsonl")
    assert (p44.name, p44.solve().W.tolist(), p44.solve().iterations) == ("P4.4", [[-2, -3]], 6)
    assert (xor.solve().converged, xor.solve().iterations) == (False, 24)
    assert threshold.solve().w == pytest.approx(THRESHOLD_CASE["w"])
    assert batch.solve().w == pytest.approx(BATCH_CASE["w"])
    with pytest.raises(AssertionError, match=r"R    iterations = 1\n  nnd  iterations = 6$"):
        p44.check()


def test_pytest_failure_output_shows_difference_without_nnd_frames():
    write_cases("cases.jsonl", MATCHING_CASE, MISMATCHING_CASE | {"name": "modified"})
    Path("log.txt").write_text(read_trace("P4.4"))
    Path("test_user.py").write_text(
        "import nnd, pathlib, pytest\n"
        "@pytest.mark.parametrize('case', nnd.load_cases('cases.jsonl'))\n"
        "def test_case(case): case.check()\n"
        "def test_log():\n"
        "    nnd.assert_same_as_r(nnd.perceptron([[1, 1]], [0]), pathlib.Path('log.txt'))\n"
    )
    stdout = run_python("-m", "pytest", "-v", "test_user.py").stdout
    assert "test_case[P4.4] PASSED" in stdout
    assert "test_case[modified] FAILED" in stdout
    assert re.search(
        r"cases.jsonl:2: 'modified' differs in b.\nE +R +b = \[2]\nE +nnd +b = \[1]", stdout
    )
    assert re.search(r"Mismatch at step 1, in W.\nE +R +step 1", stdout)
    assert "raise AssertionError" not in stdout  # nnd's frames are omitted from the traceback


@pytest.mark.parametrize(
    ("case", "key", "value"),
    [
        (CASES["P4.4"], "W", [[-2.0000000000000004, -3]]),
        (CASES["P4.4"], "W", [[-2]]),
        (CASES["P4.4"], "b", [2]),
        (CASES["P4.4"], "iterations", 5),
        (CASES["XOR"], "iterations", 20),
        (CASES["P4.4"], "converged", False),
        (CASES["P4.4"], "verbose_sha256", "0" * 64),
        (THRESHOLD_CASE, "w", [0, 0, 0]),
        (BATCH_CASE, "errors", 1),
        (BATCH_CASE, "loss", BATCH_CASE["loss"][::-1]),
        (THRESHOLD_CASE, "predictions", [1, 1, 1, 1]),
        (BATCH_CASE, "b", 0.07164001),
    ],
)
def test_mismatch_is_reported_with_exit_status_1(case, key, value, capsys):
    Path("a.jsonl").write_text(f"{json.dumps(case)}\n\n{json.dumps(case | {key: value})}\n")
    assert main(["check", "a.jsonl"]) == 1
    failure, *_, summary = capsys.readouterr().out.splitlines()
    assert failure.startswith(f"a.jsonl:3: {case['name']!r} differs in")
    assert key.split("_")[0] in failure
    assert summary == "1 of 2 cases equal R's."


@pytest.mark.parametrize(("r_text", "exit_status"), [("6.7251568562526e-11", 0), ("6.8e-11", 1)])
def test_misrounded_text_is_accepted_only_within_last_digit(r_text, exit_status):
    w = 6.7251568562525947e-11
    line = f"1: via sample 1: 1 of 1 classified correctly.  W = [{r_text}], b = [-1].\n"
    case = CASES["one-sample"] | {"p": [[-w]], "W": [[w]], "misrounded": [[w, r_text]]}
    case["verbose_sha256"] = hashlib.sha256(line.encode()).hexdigest()
    Path("a.jsonl").write_text(json.dumps(case))
    assert main(["check", "a.jsonl"]) == exit_status


def test_trace_file_is_compared_with_verbose_text(capsys):
    Path("a.jsonl").write_text(json.dumps(CASES["P4.4"]), encoding="utf-8-sig")
    Path("traces").mkdir()
    Path("traces/P4.4.txt").write_text(read_trace("P4.4"), newline="\r\n")
    Path("traces/orphan.txt").touch()
    write_cases("b.jsonl", THRESHOLD_CASE | {"name": "orphan"})  # this rule has no verbose text
    assert main(["check", "."]) == 0
    assert "orphan.txt" in capsys.readouterr().out
    Path("traces/P4.4.txt").write_text(read_trace("P4.2"))
    assert main(["check", "."]) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "a.jsonl: No such file"),
        ("", "must contain a recorded case"),
        ("{", "a.jsonl:1: expected a complete JSON case"),
        ("[1]", "expected a JSON object"),
        ('{"name": "x"}', "requires the field"),
        (json.dumps(CASES["P4.4"] | {"format": 2}), "format must be 1; got 2"),
        (json.dumps(CASES["P4.4"] | {"W": "text"}), "W must contain numbers"),
        (json.dumps(CASES["P4.4"] | {"t": [0]}), "a.jsonl:1: p and t must have the same length"),
        (json.dumps(CASES["XOR"] | {"iterations": 1e12}), "from 1 to 10000000"),
        (
            json.dumps(MATCHING_CASE).replace('"W":', '"W": [[7, 7]], "W":'),
            "'W' must occur once; got 2",
        ),
        (
            json.dumps(MATCHING_CASE).replace("_sha256", "_sha"),
            "requires the field 'verbose_sha256'",
        ),
        (json.dumps(BATCH_CASE).replace("epochs", "epoch"), "requires the field 'epochs'"),
        (json.dumps(MATCHING_CASE | THRESHOLD_CASE), "got the reserved field 'X'"),
        (json.dumps(MATCHING_CASE | {"b_0": [0, 0]}), "b_0 must have one number for each neuron"),
    ],
)
def test_invalid_case_file_prints_one_error_line_with_exit_status_2(content, message, capsys):
    if content is not None:
        Path("a.jsonl").write_text(content)
    assert message in capture_check_error(capsys, "a.jsonl")


@pytest.mark.parametrize(
    ("case", "key"),
    [
        *(
            (MATCHING_CASE, key)
            for key in ("learning_rate", "bias", "transfer", "classes", "max_passes")
        ),
        *(
            (MATCHING_CASE, key)
            for key in ("learning.rate", "Bias", "w_0", "epochs", "threshold", "loss")
        ),
        (THRESHOLD_CASE, "W"),
        (THRESHOLD_CASE, "bias"),
        (BATCH_CASE, "learning_rate"),
        (BATCH_CASE, "verbose_sha256"),
    ],
)
def test_reserved_field_name_is_rejected_with_exit_status_2(case, key, capsys):
    write_cases("a.jsonl", case | {key: 1})
    assert f"got the reserved field {key!r}" in capture_check_error(capsys, "a.jsonl")


def test_user_field_named_like_a_later_option_still_loads():
    write_cases("a.jsonl", MATCHING_CASE | {"update": "second attempt"})
    assert nnd.load_cases("a.jsonl")[0].own_fields == ["update"]


def test_check_command_lists_unchecked_fields_and_missing_hashes(capsys):
    write_cases(
        "a.jsonl",
        MATCHING_CASE | {"note": "mine", "verbose": True},
        MATCHING_CASE | {"verbose_sha256": None},
    )
    assert main(["check", "a.jsonl"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Your own fields, not checked: note, verbose",
        "No hash, so verbose text not checked: P4.4",
        "2 of 2 cases equal R's.",
    ]


def test_empty_file_or_directory_is_rejected_even_with_valid_cases(capsys):
    write_cases("cases/a.jsonl", MATCHING_CASE)
    Path("empty").mkdir()
    assert "recorded cases; got none in empty" in capture_check_error(capsys, "cases", "empty")
    Path("cases/b.jsonl").write_text("\n")
    message = "must contain a recorded case; got the empty file"
    assert message in capture_check_error(capsys, "cases")


@pytest.mark.skipif(os.name == "nt", reason="symlinks require extra privileges")
def test_symlink_cycle_is_traversed_once_and_broken_symlink_is_rejected(capsys):
    write_cases("cases/a.jsonl", MATCHING_CASE)
    write_cases("elsewhere/b.JSONL", MISMATCHING_CASE)
    Path("cases/linked").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../cases")
    assert main(["check", "cases"]) == 1
    assert "1 of 2 cases" in capsys.readouterr().out
    for target in "nowhere", "broken":
        Path("cases/broken").symlink_to(target)
        assert "broken link" in capture_check_error(capsys, "cases")
        Path("cases/broken").unlink()


def test_unencodable_case_name_is_escaped_in_stdout():
    write_cases("a.jsonl", MISMATCHING_CASE | {"name": "α-test"})
    process = run_python("-m", "nnd", "check", "a.jsonl", PYTHONIOENCODING="cp1252")
    assert process.returncode == 1
    assert r"'\u03b1-test' differs in b" in process.stdout


def test_single_initial_bias_is_broadcast_to_all_neurons():
    write_cases("a.jsonl", CASES["P4.5"] | {"b_0": [1]})
    assert main(["check", "a.jsonl"]) == 0


def test_cli_prints_recorder_script_and_version(capsys):
    assert main(["recorder"]) == 0
    assert capsys.readouterr().out == RECORDER_PATH.read_text(encoding="ascii")
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"nnd {nnd.__version__}\n"


def run_r_code(code):
    """Run the R `code` after sourcing the recorder and stand_in.R, and return its stderr."""
    script = f"source({str(STAND_IN_PATH)!r}); source({str(RECORDER_PATH)!r})\n{code}"
    Path("session.R").write_text(script)
    command = ["Rscript", "--default-packages=base", "session.R"]  # R then starts twice as fast
    return subprocess.run(command, capture_output=True, text=True).stderr


@requires_r
def test_recorder_accepts_valid_edge_cases_and_rejects_ragged_targets():
    Path("cases.jsonl").write_text(json.dumps(MATCHING_CASE))  # without a final newline
    errors = run_r_code("""
        record_case("one bias", list(c(1, 2), c(-1, 3)), list(c(0, 1), c(1, 0)), b_0 = 1)
        record_case("two of four", list(1), list(c(0, 1, 1, 0)), b_0 = c(1, -3))
        cat(parse_correct_count(paste("1: via sample 1:", 1e5, "of 100000 classified")) == 1e5,
            file = "count.txt")
        record_case("ragged", list(1, 2), list(c(0, 1), 1))
    """)
    assert "must have the same length" in errors
    assert [case["converged"] for case in read_json_lines("cases.jsonl")] == [True] * 3
    assert Path("count.txt").read_text() == "TRUE"  # R writes that count as 1e+05
    assert main(["check", "cases.jsonl"]) == 0


@requires_r
def test_recorder_preserves_values_and_restores_session_options():
    assert not run_r_code("""
        options(scipen = -5, OutDec = ",")
        record_case('a "b" \\\\', list(c(0.1 + 0.2, 1 / 3), c(-1, 1e-300)), list(0, 1))
        record_case("misrounded", list(6.7251568562525947e-11), list(0))
        record_case("xor", list(c(0, 0), c(0, 1), c(1, 0), c(1, 1)), list(0, 1, 1, 0), max_iter = 7)
        stopifnot(getOption("OutDec") == ",")
    """)
    escaped_case, _, xor_case = read_json_lines("cases.jsonl")
    assert (escaped_case["name"], escaped_case["p"]) == (
        'a "b" \\',
        [[0.1 + 0.2, 1 / 3], [-1, 1e-300]],
    )
    assert (escaped_case["format"], escaped_case["r_version"][:1], "blas" in escaped_case) == (
        1,
        "R",
        True,
    )
    assert (xor_case["iterations"], xor_case["converged"]) == (7, False)
    assert main(["check", "cases.jsonl"]) == 0


@requires_r
def test_atomic_vectors_are_recorded_as_one_sample_per_element():
    run_r_code(
        "record_case('a', list(c(2, 2), c(1, -2)), c(0, 1)); record_case('b', c(2, -1), 1:0 > 0)"
    )
    assert [(case["p"], case["t"]) for case in read_json_lines("cases.jsonl")] == [
        ([[2, 2], [1, -2]], [[0], [1]]),
        ([[2], [-1]], [[1], [0]]),
    ]
    assert main(["check", "cases.jsonl"]) == 0


@requires_r
def test_data_frame_is_recorded_as_one_sample_per_column():
    errors = run_r_code("""
        record_case("a", data.frame(x = c(2, 2), y = c(1, -2), z = 3:4), data.frame(0, 1, 0))
        record_case("b", data.frame(x = factor(c("u", "v"))), 1)
    """)
    assert "must be numeric; got one of class factor" in errors
    [case] = read_json_lines("cases.jsonl")
    assert (case["p"], case["t"]) == ([[2, 2], [1, -2], [3, 4]], [[0], [1], [0]])
    assert main(["check", "cases.jsonl"]) == 0


@requires_r
@pytest.mark.parametrize("targets", ["c(0, 1, 1)", "data.frame(label = c(0, 1, 1))"])
def test_data_frame_with_a_row_per_sample_is_recorded_by_following_the_hint(targets):
    setup = f"p <- data.frame(x = c(2, 1, -1), y = c(2, -2, 0)); t <- {targets}\n"
    error = " ".join(run_r_code(f"{setup}record_case('a', p, t)").split())
    assert "Each column of a data frame is a sample, as in perceptron()." in error
    transpositions = re.findall(r"as\.data\.frame\(t\((.)\)\)", error)
    assignments = "".join(f"{name} <- as.data.frame(t({name}))\n" for name in transpositions)
    assert not run_r_code(f"{setup}{assignments}record_case('a', p, t)")
    [case] = read_json_lines("cases.jsonl")
    assert (case["p"], case["t"]) == ([[2, 2], [1, -2], [-1, 0]], [[0], [1], [1]])


@requires_r
def test_recording_identical_case_is_idempotent():
    script = "record_case('a', list(2), list(0)); record_case('b', list(2), list(0))"
    assert run_r_code(script) == ""
    assert run_r_code(script).count("not added again") == 2
    assert "different cases named a" in run_r_code("record_case('a', list(3), list(0))")
    assert [case["name"] for case in read_json_lines("cases.jsonl")] == ["a", "b", "a"]


@requires_r
def test_rerecording_reproduces_stored_cases():
    command = [
        "Rscript",
        RECORDER_PATH,
        STAND_IN_PATH,
        REFERENCE_DIRECTORY / "textbook.jsonl",
        "new.jsonl",
    ]
    subprocess.run(command, check=True)
    assert b"already exists" in subprocess.run(command, capture_output=True).stderr
    for expected, actual in zip(
        read_json_lines(REFERENCE_DIRECTORY / "textbook.jsonl"),
        read_json_lines("new.jsonl"),
        strict=True,
    ):
        assert {key: actual[key] for key in expected} == expected


def test_check_command_continues_after_invalid_case(capsys):
    cases = CASES["P4.4"] | {"p": [[1e200, 1]] * 4}, CASES["P4.4"] | {"b": [9]}, CASES["P4.4"]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, cases)))
    with pytest.raises(SystemExit, match="2"):
        main(["check", "a.jsonl"])
    stdout, stderr = capsys.readouterr()
    assert "a.jsonl:1: The net input" in stderr
    assert "a.jsonl:2: 'P4.4' differs in b" in stdout
    assert "1 of 3 cases" in stdout


def test_mismatch_report_contains_both_matrices_and_blas_name():
    r_fields = {"W": [[-2, 0.5], [0, -2]], "iterations": 3, "blas": "libopenblas.so.0"}
    write_cases(
        "a.jsonl", CASES["P4.5"] | r_fields, MATCHING_CASE | {"W": [[-2.0000000000000004, -3]]}
    )
    other_blas, last_bit = nnd.load_cases("a.jsonl")
    with pytest.raises(AssertionError) as error:
        other_blas.check()
    assert str(error.value).splitlines() == [
        "a.jsonl:1: 'P4.5' differs in W, iterations.",
        "  R    W = [ -2  0.5]",
        "           [  0   -2]",
        "  nnd  W = [-2   0]",
        "           [ 0  -2]",
        "  R    iterations = 3",
        "  nnd  iterations = 9",
        "  R's BLAS was libopenblas.so.0. Only the reference BLAS, on x86-64, is guaranteed to "
        "round as nnd does.",
    ]
    with pytest.raises(AssertionError, match=r"R    W = \[-2.0000000000000004 .*\n  nnd .*\]$"):
        last_bit.check()


@pytest.mark.parametrize(
    "copy_case", [copy.deepcopy, lambda case: pickle.loads(pickle.dumps(case))]
)
def test_copied_case_of_each_rule_passes_check(copy_case):
    write_cases("a.jsonl", MATCHING_CASE, THRESHOLD_CASE, BATCH_CASE)
    for case in nnd.load_cases("a.jsonl"):
        copy_case(case).check()
        assert repr(copy_case(case).solve()) == repr(case.solve())


@requires_r
def test_session_options_do_not_change_the_recording():
    script = """
        previous_options <- options()[c("matprod", "encoding", "digits")]
        # The stand-in has no matrix product, so it checks the option that would change one.
        check_matprod <- quote(stopifnot(getOption("matprod") == "default"))
        body(perceptron) <- call("{", check_matprod, body(perceptron))
        set.seed(1)
        for (i in 1:20) {
          p <- replicate(6, sample(-9:9, 4, TRUE) / 10, simplify = FALSE)
          record_case(paste0("\\u00e9", i), p, sample(0:1, 6, TRUE), max_iter = 200)
        }
        stopifnot(identical(previous_options, options()[names(previous_options)]))
    """
    assert run_r_code(script) == ""
    options = "matprod = 'internal', encoding = 'latin1', digits = 3"
    errors = run_r_code(f"options({options})\n{script}")
    assert errors.count("not added again") == len(errors.splitlines()) == 20
    assert main(["check", "cases.jsonl"]) == 0


@requires_r
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("TRUE, diag(2), c(0, 0)", "has no verbose argument"),
        ("FALSE", "has no verbose argument"),
        (
            "matrix(0, 2, 3)",
            "W_0 must be a 2 x 2 numeric matrix, with a row per neuron; got a 2 x 3",
        ),
        ("c(1, 0, 0, 1)", "got a numeric vector of length 4"),
        ("diag(2), 1:3", "b_0 must be a numeric vector or column of length 2; got"),
        ("diag(2), matrix(0, 1, 2)", "got a 1 x 2 numeric matrix"),
    ],
)
def test_invalid_initial_weights_are_rejected_before_recording(arguments, message):
    assert message in run_r_code(f"record_case('a', list(c(1, 2)), list(c(0, 1)), {arguments})")
    assert not Path("cases.jsonl").exists()


@requires_r
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("1:2, list(1), list(0)", "must be a single string; got a numeric vector of length 2"),
        ("'a', diag(2), list(0)", "got a 2 x 2 numeric matrix and a list vector of length 1"),
        ("'a', list(1, 1:2), list(0, 1)", "got lengths 1, 2 in p, and 1 in t"),
        ("'a', list(1), list(0), max_iter = 1.5", "must be an integer from 1 to 1e7; got 1.5"),
        ("'a', list(1), list(2)", "t must contain only 0 and 1; got 2"),
        ("'a', list(c(1, NA)), list(0)", "p must contain only finite numbers; got 1, NA"),
        ("'a', list(1), list(0), Inf", "W_0 must contain only finite numbers; got Inf"),
    ],
)
def test_recorder_error_contains_received_value(arguments, message):
    assert message in " ".join(run_r_code(f"record_case({arguments})").split())
    assert not Path("cases.jsonl").exists()
