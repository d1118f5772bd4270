"""Parse saved R output: normalize its formatting, and extract the verbose lines.

No part of the text is evaluated.
"""

import re
import reprlib
from dataclasses import dataclass
from itertools import pairwise

from ..r_numbers import R_DECIMAL_PATTERN, ParsedMatrix, parse_r_number
from .matrix_parser import R_STRING_PATTERN, SAVE_OUTPUT_HINT, parse_final_weights

NUMBER_LIST_PATTERN = rf"{R_DECIMAL_PATTERN}(?:,\s+{R_DECIMAL_PATTERN})*"
VERBOSE_LINE_REGEX = re.compile(
    rf"(?<![\w.,+-])({R_DECIMAL_PATTERN}):\s+via\s+sample\s+({R_DECIMAL_PATTERN}):\s+"
    r"([^\[\]:]{1,400}\[[^\[\]]*\],\s+b\s+=\s+\[[^\[\]]*\])"
)
VERBOSE_RECORD_REGEX = re.compile(
    rf"({R_DECIMAL_PATTERN})\s+of\s+({R_DECIMAL_PATTERN})\s+classified\s+correctly\.\s+"
    rf"W\s+=\s+\[({NUMBER_LIST_PATTERN})\],\s+b\s+=\s+\[({NUMBER_LIST_PATTERN})\]"
)
VERBOSE_FRAGMENT_REGEX = re.compile(r"via sample \d|\d classified correctly|\], b = \[-?\d")
ANSI_COLOR_REGEX = re.compile(r"\x1b\[[\d;]*m")
OUTPUT_PREFIX_REGEX = re.compile(r"^[ \t]*#[#>] ?", re.MULTILINE)  # of knitr and reprex
PREFIXED_BLOCK_REGEX = re.compile(rf"(?:{OUTPUT_PREFIX_REGEX.pattern}.*\n)+", re.MULTILINE)
QUOTED_LINE_REGEX = re.compile(r'^ *\[\d+\] +(".*") *$', re.MULTILINE)  # printed capture.output


@dataclass(frozen=True, slots=True)
class VerboseRecord:
    """The fields of a verbose line, other than its step and sample numbers."""

    correct_count: float
    Q: float
    W: list[float]  # in column-major order
    b: list[float]


@dataclass(frozen=True)
class ParsedLog:
    """Consecutive verbose lines, beginning at `first_step`, and any final weights."""

    first_step: int
    step_numbers: list[float]  # as printed
    sample_numbers: list[float]
    records: list[VerboseRecord]  # consecutive lines with equal text share one object
    matrices: list[ParsedMatrix]  # every final W and b; all must match the result
    weight_pairs: list[list[ParsedMatrix]]  # each [W, b] of a single result, most precise first

    @property
    def last_step(self) -> int:
        """Return the step number of the last verbose line, or 0 if there is none."""
        return self.first_step + len(self.records) - 1

    @property
    def is_converged(self) -> bool:
        """Return whether the verbose lines reach the step at which R converged."""
        return bool(self.records) and self.records[-1].correct_count == self.records[-1].Q


def parse_log(raw_text: str, hint: str) -> ParsedLog:
    """Return the verbose lines and final weights in `raw_text`, R's output for a single run.

    Raise ValueError if `raw_text` is malformed, contains several runs, or contains no run. `hint`
    is appended to the error message for no run.
    """
    raw_text = ANSI_COLOR_REGEX.sub("", re.sub(r"\r\n?", "\n", raw_text.removeprefix("\ufeff")))
    raw_text = raw_text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")
    text = OUTPUT_PREFIX_REGEX.sub("", raw_text)
    step_numbers, sample_numbers, records, offsets = [], [], [], [0]
    previous_record_text = ""
    for match in VERBOSE_LINE_REGEX.finditer(text):
        step_text, sample_text, record_text = match.groups()
        if record_text != previous_record_text:
            if not (record_match := VERBOSE_RECORD_REGEX.fullmatch(record_text)):
                raise _make_malformed_line_error(text, match.start())
            correct_count, Q, W, b = record_match.groups()
            record = VerboseRecord(
                parse_r_number(correct_count),
                parse_r_number(Q),
                _parse_number_list(W),
                _parse_number_list(b),
            )
            previous_record_text = record_text
        step_numbers.append(parse_r_number(step_text))
        sample_numbers.append(parse_r_number(sample_text))
        records.append(record)
        offsets += match.span()
    is_converged = bool(records) and records[-1].correct_count == records[-1].Q
    _reject_line_fragments(text, [*offsets, len(text)], is_converged)

    # An empty line separates each block of prefixed output from the code that follows it.
    output = OUTPUT_PREFIX_REGEX.sub("", PREFIXED_BLOCK_REGEX.sub(r"\g<0>\n", raw_text))
    output = QUOTED_LINE_REGEX.sub(_unquote_strings, output)
    matrices, weight_pairs = parse_final_weights(output)
    if weight_pairs and records and not is_converged:
        # Weights that precede the lines of an unfinished run are not the result of that run.
        _, weight_pairs = parse_final_weights(output.rpartition("via sample")[2])
    if not step_numbers and not weight_pairs:
        if "\0" in text:
            raise ValueError(
                "log must be UTF-8 text; got NUL characters, which suggest UTF-16. "
                "Save it as UTF-8."
            )
        raise ValueError(
            "log must contain verbose lines, or both the W and the b of one result; got nothing to "
            f"compare in {reprlib.repr(text)}. {SAVE_OUTPUT_HINT}{hint}"
        )
    first_step = 1
    if step_numbers:
        is_at_text_start = offsets[1] == 0
        first_step = _infer_first_step(step_numbers, sample_numbers, records, is_at_text_start)
    return ParsedLog(first_step, step_numbers, sample_numbers, records, matrices, weight_pairs)


def _parse_number_list(text: str) -> list[float]:
    """Return the comma-separated numbers in `text`."""
    return [parse_r_number(item.rstrip(",")) for item in text.split()]


def _unquote_strings(match: re.Match[str]) -> str:
    """Return the R string literals in `match[1]`, unquoted and unescaped, one on each line."""
    literals = re.findall(R_STRING_PATTERN, match[1])
    return "\n".join(re.sub(r"\\(.)", r"\1", literal[1:-1]) for literal in literals)


def _make_malformed_line_error(text: str, offset: int) -> ValueError:
    """Return the error for the malformed verbose line at `offset` in `text`."""
    line = text[text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    line_number = text.count("\n", 0, offset) + 1
    return ValueError(
        f"Line {line_number} of log must be a complete verbose line; got the malformed line "
        f"{line[:120]!r}. Save the output again."
    )


def _reject_line_fragments(text: str, offsets: list[int], is_converged: bool) -> None:
    """Raise ValueError if `text` contains an incomplete verbose line.

    `offsets` alternates the start and end offsets of the regions of `text` outside the complete
    lines. The first verbose line may be truncated. The last may be truncated only if `is_converged`
    is false.
    """
    for start, end in zip(offsets[0::2], offsets[1::2], strict=True):
        if end - start > 10 and (fragment := VERBOSE_FRAGMENT_REGEX.search(text, start, end)):
            lines = list(filter(VERBOSE_FRAGMENT_REGEX.search, text[start:end].split("\n")))
            is_head_truncated = start == 0 and not re.search(r"\d: via sample", lines[0])
            is_tail_truncated = end == len(text) and not is_converged and "]." not in lines[0]
            if len(lines) > 1 or not (is_head_truncated or is_tail_truncated):
                raise _make_malformed_line_error(text, fragment.start())


def _make_multiple_runs_error(previous_step: float, step: float) -> ValueError:
    """Return the error for a log in which `step` starts a new run after `previous_step`."""
    return ValueError(
        f"log must contain one run; got several runs: step {step:.15g} follows step "
        f"{previous_step:.15g}. Remove all runs but one."
    )


def _infer_first_step(
    step_numbers: list[float],
    sample_numbers: list[float],
    records: list[VerboseRecord],
    is_at_text_start: bool,
) -> int:
    """Return the step number of the first verbose line.

    `step_numbers`, `sample_numbers` and `records` have one element for each line. Raise ValueError
    unless `step_numbers` are consecutive. One incorrect step number is accepted if the sample
    number on its line is the expected one, so that the comparison reports it as a mismatch.

    If `is_at_text_start`, the first line begins at offset 0 of the log and may have lost leading
    digits. `step_numbers[0]` is then corrected in place.
    """

    def has_expected_sample(k: float, index: int) -> bool:
        """Return whether the line at `index` names the sample that step `k` presents."""
        return records[index].Q > 0 and (k - 1) % records[index].Q + 1 == sample_numbers[index]

    for index in range(1, len(step_numbers)):
        follows_convergence = records[index - 1].correct_count == records[index - 1].Q
        if follows_convergence and step_numbers[index] == 1 == sample_numbers[index]:
            raise _make_multiple_runs_error(step_numbers[index - 1], step_numbers[index])

    candidates = []  # infer the numbering from the first line, or from the second
    for first_k in {k - i for i, k in enumerate(step_numbers[:2]) if k % 1 == 0 and k > i}:
        outlier_indices = [i for i, k in enumerate(step_numbers) if k != first_k + i]
        if len(outlier_indices) < 2 and all(
            has_expected_sample(first_k + i, i) for i in outlier_indices
        ):
            candidates.append((len(outlier_indices), first_k))
    if candidates:
        first_step = int(min(candidates)[1])
        if is_at_text_start and str(first_step).endswith(f"{step_numbers[0]:.17g}"):
            step_numbers[0] = first_step  # for example, 123 was truncated to 23
        return first_step

    for previous_step, step in pairwise(step_numbers):
        if step <= previous_step:
            raise _make_multiple_runs_error(previous_step, step)
        if step != previous_step + 1:
            raise ValueError(
                f"log must have consecutive steps; got a gap from step {previous_step:.15g} to "
                f"step {step:.15g}. The lines between them are missing or malformed. Save the "
                "output again."
            )
    raise ValueError(
        f"The first step number in log must be a positive integer; got {step_numbers[0]:.15g}."
    )
