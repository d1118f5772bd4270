"""Transcripts of real R sessions, in which other output could be misparsed as W or b."""

import shutil
import subprocess

import numpy as np
import pytest

import nnd

from ..cases import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("R"), reason="R is not installed")

P, T = np.array([[2, 0.5, 1], [-1, 3, 2], [0.1, -2, 7]]), [[0, 1], [1, 0], [0, 0]]
# The problem with -p has the same b and a different W, so b alone cannot distinguish the two.
MATCHING_RESULT, NEGATED_RESULT = nnd.perceptron(P, T), nnd.perceptron(-P, T)
SETUP_SCRIPT = """
options(width = 80, max.print = 9999)
p <- list(c(2, 0.5, 1), c(-1, 3, 2), c(0.1, -2, 7))
t <- list(c(0, 1), c(1, 0), c(0, 0))
ans <- perceptron(p, t)
other <- perceptron(lapply(p, `-`), t)
train_with_dimnames <- function(rows, columns) perceptron(p, t, FALSE, matrix(0, 2, 3, dimnames = list(rows, columns)))
train_with_names <- function(...) perceptron(setNames(lapply(p, as.matrix), c(...)), t)
"""  # noqa: E501

MATCHING_COMMANDS = [
    "ans",
    "ans[1:2]",
    "ans$W\nans$b",
    "ans$b\nans$W",
    "ans$W\ndim(ans$W)\ncat('bias', sep = '')\ncat('\\n')\nans$b",
    "list(t = ans)",
    "print(ans$W)\nprint(ans$b)",
    "ans[['W']]\nans$b",
    "ans$W  # weights\n# b (the bias)\nans$b",
    "fits <- list(ans)\nfits[[1]]$W\nfits[[1]]$b",
    "list(b = ans)",
    "str(ans)\nans",
    "print(ans, digits = 17)",
    "options(width = 12)\nans",
    "train_with_dimnames(c('neuron 1', 'neuron 2'), NULL)",
    "train_with_dimnames(c('1', ''), c('2020', '2021', '2022'))",
    "train_with_dimnames(NULL, c('age>30', 'price$', 'a`b'))",
    "options(width = 10)\ntrain_with_dimnames(c('1', '2'), c('', '$b', '7'))",
    "x <- train_with_dimnames(c('a', '> 2'), NULL)\nx$W\nx$b",
    "train_with_names('a', 'b', 'W')",
    "train_with_names('W', 'b', 'c')",
    "x <- train_with_names('W', 'b', 'c')\nx\nx$p$b\nx$p$W",
    "list(a = 1, b = diag(2))\nlist(W = diag(2), z = 1)\nans",
    "ans\nans$W %*% p[[1]] + ans$b\n-ans$b\n2 *\nans$b",
    "x <- list(b = 1:30)\nx$b\nx$W\nans",
    "capture.output(ans)",
    "dput(ans)",
    "dput(ans, control = 'exact')",
    "dput(ans, control = 'all')",
    "dput(train_with_names('W', 'b', 'c'))",
    "dput(train_with_dimnames(c('a)', 'b = '), c('q\"(', 'x', 'y')))",
    "capture.output(dput(train_with_dimnames(c('a', 'b'), NULL)))",
    "x <- list(W = structure(7, dim = c(1L, 1L)))\nans",
    "dput(ans)\nans\nx <- perceptron(p, t, TRUE)",
]
AMBIGUOUS_COMMANDS = [
    "ans$b",
    "ans$W",
    "ans$W; ans$b",
    "t(ans$W)\nans$b",
    "2 *\nans$W\nans$b",
    "ans$W %*% p[[1]] + ans$b",
    "options(max.print = 2)\nans$W\nans$b",
    "options(max.print = 4)\nans",
    "str(ans)",
    "ans\nother$W; other$b",
    "ans\nprint(other$W, digits = 7)",
    "ans\ndput(other$W)",
    "ans\ndput(other[c('b', 'W')])",
    "x <- ans\nx$W\nx = other\nx$b",
    "ans$W\nother$b",
    "x <- ans\nx$W\nx <- other\nx$b",
    "list(W = diag(2), b = ans$b, rate = 1)",
    "dput(list(W = diag(2), b = ans$b, rate = 1))",
]
MULTIPLE_RUN_COMMANDS = [
    "ans\nother",
    "other\nans",
    "dput(ans)\nother",
    "ans\ndput(other)",
    "list(ans, other)",
    "list(s = ans, t = other)",
    "dput(list(s = ans, t = other))",
    "ans\nperceptron(lapply(p, function(x) c(-x)), t)$W",
    "x <- perceptron(p, t, TRUE)\nother",
    "other\nx <- perceptron(p, t, TRUE)",
    "x <- perceptron(p, t, TRUE)\nother$W",
    "ans\nperceptron(lapply(p, `-`), t)$W",
]


@pytest.fixture(scope="module")
def transcripts():
    """Return a dict from each sequence of R commands to its console transcript."""
    commands = MATCHING_COMMANDS + AMBIGUOUS_COMMANDS + MULTIPLE_RUN_COMMANDS
    script = f"source({str(ROOT / 'tests' / 'stand_in.R')!r})\n"
    script += "".join(f"# next{SETUP_SCRIPT}{command}\n" for command in commands) + "# next\n"
    output = subprocess.check_output(["R", "-q", "--vanilla"], input=script, text=True)
    return dict(zip(commands, output.split("> # next\n")[1:-1], strict=True))


@pytest.fixture(params=["console", "reprex"])
def log(request, transcripts, commands):
    """Return `transcripts[commands]`, converted to reprex format if `request.param` is "reprex"."""
    lines = transcripts[commands].splitlines(keepends=True)
    if request.param == "reprex":
        input_lines = {*SETUP_SCRIPT.split("\n"), *commands.split("\n")}
        lines = [line[2:] if line[2:-1] in input_lines - {""} else f"#> {line}" for line in lines]
    return "".join(lines)


@pytest.mark.parametrize("commands", MATCHING_COMMANDS)
def test_weights_and_bias_are_parsed_from_transcript(log):
    assert nnd.compare(MATCHING_RESULT, log)
    assert nnd.compare(NEGATED_RESULT, log).field == "W"


@pytest.mark.parametrize("commands", AMBIGUOUS_COMMANDS)
def test_transcript_without_unambiguous_weight_pair_raises_value_error(log):
    assert (MATCHING_RESULT.b == NEGATED_RESULT.b).all()
    for ans in MATCHING_RESULT, NEGATED_RESULT:
        with pytest.raises(ValueError, match=r"run dput\(ans\) or print the whole result"):
            nnd.compare(ans, log)


@pytest.mark.parametrize("commands", MULTIPLE_RUN_COMMANDS)
def test_transcript_with_multiple_runs_raises_value_error(log):
    with pytest.raises(ValueError, match="several runs"):
        nnd.compare(MATCHING_RESULT, log)
