"""Parse the final W and b in saved R output, either printed or from `dput`.

A printed matrix is parsed only if it follows a heading that names it, such as `$W`. A malformed
matrix under such a heading raises ValueError.
"""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

from ..r_numbers import R_DECIMAL_PATTERN, R_HEX_PATTERN, ParsedMatrix

SAVE_OUTPUT_HINT = "In R, run dput(ans) or print the whole result, and save all of the output."

# Printed matrices. The comment above each pattern shows what it matches.
# `> `, or the end of another prompt such as `R> `
PROMPT_PATTERN = r"\w*> "
# The object that contains a matrix: `ans`, `fits$one`, `fits[[1]]`, `perceptron(p, t)`, or empty
OWNER_PATTERN = r"(?:perceptron\([^;#\n]*\)|[\w.]*)(?:\$[\w.]+|\$`[^`\n]*`|\[\[[^]\n]+]])*"
# `ans$W`, `ans[["b"]]`, or `$W` in a printed list
MATRIX_NAME_PATTERN = rf"""(?P<owner>{OWNER_PATTERN})(?:\$|\[\[["'])(?P<name>[Wb])(?:["']]])?"""
# A complete heading line: `$W`, `> ans$W`, `> print(ans$b)  # a comment`
MATRIX_HEADING_REGEX = re.compile(
    rf"(?:{PROMPT_PATTERN})? *(?P<call>print\(|\()?{MATRIX_NAME_PATTERN}(?(call)\)) *;? *(?:#.*)?"
)
# `> ans$W; ans$b`, `> dput(ans$W)`. These cannot be parsed, and skipping them could hide a run.
UNSUPPORTED_HEADING_REGEX = re.compile(
    rf"(?:^|^{PROMPT_PATTERN}|;) *(?:(?:print|dput)\()?{MATRIX_NAME_PATTERN} *(?:[;,)#]|$)"
)
# The start of a matrix: `     [,1]`, `[1,]` or `structure(`, but not a vector's `[1] 4 5`
MATRIX_START_REGEX = re.compile(r"(?! *\[\d+\])(?:\s|\[,1\]|\[1,\]|structure\()")
# A statement that may modify a result between its W and its b: `x <- y`, `x = y`, `load(...)`
ASSIGNMENT_REGEX = re.compile(
    r"<-|->|(?:^|[>;]) *[\w.$]+ *=(?!=)|\b(?:assign|attach|load|source)\("
)
# The owner in `ans$p$b`, where b is the name of a sample
SAMPLE_OWNER_REGEX = re.compile(r"""(?:^|\$|\[\[["'])[pt](?:["']]])?$""")
# The start of the heading of a list member
LIST_MEMBER_REGEX = re.compile(r"\$|\[\[")
# The line after a matrix: empty, a prompt, the next member, or a Markdown fence
MATRIX_END_REGEX = re.compile(rf"$|{PROMPT_PATTERN}|>$|\$|\[\[|```")

# The output of dput, joined into one line.
# `"a \" b"`
R_STRING_PATTERN = r'"(?:[^"\\\n]|\\.)*"'
# Parentheses nested up to two levels, as in the `(c("a", "b"), NULL)` of dimnames
PARENTHESES_PATTERN = rf'\((?:[^"()]|{R_STRING_PATTERN}|\((?:[^"()]|{R_STRING_PATTERN})*\))*\)'
# `structure(c(-2, -3), dim = c(1L, 2L))`. R may write that shape as `1:2`, and old R has `.Dim`.
STRUCTURE_PATTERN = (
    r"structure\((?:c\()?([^()=]*)\)?, (?:dim|\.Dim) = "
    r"(?:c\((\d{1,9})L?, (\d{1,9})L?\)|(\d{1,9}):(\d{1,9}))"
    rf'(?:[^"()]|{R_STRING_PATTERN}|{PARENTHESES_PATTERN})*\)'  # other attributes, such as dimnames
)
# `list(W = structure(`, unless it is user input after `<- `, or contains samples after `p = `
NOT_ASSIGNED_PATTERN, NOT_SAMPLES_PATTERN = r"(?<!<- )", r"(?<!\b[pt] = )"
DPUT_START_REGEX = re.compile(
    rf"{NOT_ASSIGNED_PATTERN}"
    rf"(?:{NOT_SAMPLES_PATTERN}list\((?:b = {STRUCTURE_PATTERN}, )?W = structure\("
    # a complete result, even if it is named p or t
    rf"|list\(W = {STRUCTURE_PATTERN}, b = {STRUCTURE_PATTERN}, p = list\()"
)
# A complete W and b. If a member other than p follows, the list is not a result of perceptron.
DPUT_REGEX = re.compile(rf"list\(W = {STRUCTURE_PATTERN}, b = {STRUCTURE_PATTERN}(, (?!p =)\S+ =)?")


@dataclass(frozen=True)
class _MatrixSpan:
    """The location of a printed matrix, as indices into the lines of the log."""

    owner: str
    name: str
    heading_index: int
    body_indices: range
    is_list_member: bool


def parse_final_weights(text: str) -> tuple[list[ParsedMatrix], list[list[ParsedMatrix]]]:
    """Return `(matrices, weight_pairs)`, the weight matrices in the R output `text`.

    `matrices` lists every W and b. `weight_pairs` lists each pair [W, b] that belongs to one
    perceptron result. Raise ValueError for a malformed matrix.
    """
    lines = [line.rstrip() for line in dedent(_fill_empty_headers(text)).split("\n")]
    matrices, weight_pairs = [], []
    for group, is_result in (*_iter_dput_groups(lines), *_iter_printed_groups(lines)):
        matrices += group
        if is_result:
            weight_pairs.append(group)
    return matrices, weight_pairs


def _fill_empty_headers(text: str) -> str:
    """Return `text` with "?" as the name of each unnamed column, so that no header is blank."""

    def fill_header(match: re.Match[str]) -> str:
        """Return the whitespace-only line in `match`, with "?" as its last character if a header.

        The line is a header if it has the same length as the next line, `match[1]`.
        """
        return match[0][1:] + "?" if len(match[0]) == len(match[1]) else match[0]

    return re.sub(r"(?m)^ +(?=\n(.*\d)$)", fill_header, text)


def _iter_dput_groups(lines: list[str]) -> Iterator[tuple[list[ParsedMatrix], bool]]:
    """Yield `(matrices, is_result)` for each list in `lines` that `dput` wrote with a W and a b.

    `matrices` is [W, b], and `is_result` is whether the list is a result of `perceptron`. Raise
    ValueError for a malformed list.
    """
    skip_regex = re.compile(rf"{PROMPT_PATTERN}|\+ |\d+: via sample")  # input and verbose lines
    tokens = (token for line in lines if not skip_regex.match(line) for token in line.split())
    text = " ".join(tokens).replace("( ", "(").replace(" )", ")")
    for start_match in DPUT_START_REGEX.finditer(text):
        if not (match := DPUT_REGEX.match(text, start_match.start())):
            raise ValueError(
                "A dput in log must contain a complete W followed by b; got the truncated, "
                f"malformed or reordered {text[start_match.start() :][:60]!r}. {SAVE_OUTPUT_HINT}"
            )
        *captures, extra_member = match.groups()
        W, b = _parse_dput_matrix("W", *captures[:5]), _parse_dput_matrix("b", *captures[5:])
        yield [W, b], not extra_member


def _parse_dput_matrix(name: str, cells_text: str, *dimensions: str | None) -> ParsedMatrix:
    """Return the matrix called `name`, parsed from the output of `dput`.

    `cells_text` lists the elements in column-major order. `dimensions` are regex groups, of which
    exactly two are not None: the row count and the column count.
    """
    row_count, column_count = (int(size) for size in dimensions if size)
    cells = cells_text.split(", ")
    is_numeric = all(re.fullmatch(f"{R_DECIMAL_PATTERN}|{R_HEX_PATTERN}", cell) for cell in cells)
    if len(cells) != row_count * column_count or not is_numeric:
        raise ValueError(
            f"The dput of {name} in log must contain {row_count * column_count} numbers; got "
            f"{reprlib.repr(cells_text)}. {SAVE_OUTPUT_HINT}"
        )
    return ParsedMatrix(name, [cells[i::row_count] for i in range(row_count)], is_printed=False)


def _iter_printed_groups(lines: list[str]) -> Iterator[tuple[list[ParsedMatrix], bool]]:
    """Yield `(matrices, is_result)` for each printed pair [W, b] or single matrix in `lines`.

    `matrices` lists the one or two parsed matrices, and `is_result` is whether they are the W and
    the b of one result of `perceptron`.
    """
    pending_spans = list(_iter_matrix_spans(lines))[::-1]
    while pending_spans:
        group = [pending_spans.pop()]
        if pending_spans and _is_weight_pair(group[0], pending_spans[-1], lines):
            group.append(pending_spans.pop())
        is_unrelated_list = group[0].is_list_member and _has_extra_members(group, lines)
        if is_unrelated_list and len(group) == 1:
            continue
        # b has one column, so everything before the last token of a row is the row's name.
        row_names = [
            lines[index].rpartition(" ")[0].strip()
            for span in group
            if span.name == "b"
            for index in span.body_indices[1:]
        ]
        matrices = [_parse_printed_matrix(span, lines, row_names) for span in group]
        matrices.sort(key=lambda matrix: matrix.name)
        yield matrices, len(group) == 2 and not is_unrelated_list


def _iter_matrix_spans(lines: list[str]) -> Iterator[_MatrixSpan]:
    """Yield the location of each printed W or b in `lines`.

    Raise ValueError if a matrix follows a heading that matches `UNSUPPORTED_HEADING_REGEX`.
    """
    stop = 0
    for index, line in enumerate(lines):
        if index < stop:
            continue
        heading = MATRIX_HEADING_REGEX.fullmatch(line.lstrip())
        if not (heading := heading or UNSUPPORTED_HEADING_REGEX.search(line)):
            continue
        owner = heading["owner"]
        is_list_member = bool(LIST_MEMBER_REGEX.match(line.lstrip()))
        is_continuation = index > 0 and re.fullmatch(r"[^#]*[-+*/%^,(]", lines[index - 1])
        is_sample = SAMPLE_OWNER_REGEX.search(owner) and owner + "$t" not in lines
        if is_sample or (
            is_continuation and not (re.match(PROMPT_PATTERN, line) or is_list_member)
        ):
            continue
        start = stop = _find_content_line(lines, range(index + 1, len(lines)))
        if start < len(lines) and MATRIX_START_REGEX.match(lines[start]):
            if heading.re is UNSUPPORTED_HEADING_REGEX:
                raise _make_matrix_error(line)
            while stop < len(lines) and not _is_matrix_end(lines[stop], lines[stop - 1]):
                stop += 1
            yield _MatrixSpan(owner, heading["name"], index, range(start, stop), is_list_member)


def _is_matrix_end(line: str, previous_line: str) -> bool:
    """Return whether `line` is the first line after a printed matrix.

    A matrix row whose name resembles a prompt, such as "> 2", is recognized by having the same
    length as `previous_line`.
    """
    is_aligned = len(line) == len(previous_line) and previous_line[:1] != "["
    is_row = is_aligned and re.search(rf" {R_DECIMAL_PATTERN}$", line)
    return bool(MATRIX_END_REGEX.match(line)) and not is_row


def _find_content_line(lines: list[str], indices: range) -> int:
    """Return the first of `indices` at which `lines` is neither empty nor a code fence.

    Return `len(lines)` if there is no such index.
    """
    return next((i for i in indices if lines[i] and lines[i][:3] != "```"), len(lines))


def _is_weight_pair(first: _MatrixSpan, second: _MatrixSpan, lines: list[str]) -> bool:
    """Return whether the matrices at the spans `first` and `second` are the W and b of one object.

    Return False if a statement between them in `lines` could have modified that object.
    """
    if first.owner != second.owner or first.name == second.name:
        return False
    intervening_lines = lines[first.body_indices.stop : second.heading_index]
    statements = [line.partition("#")[0] for line in intervening_lines]
    return not any(statements if first.is_list_member else map(ASSIGNMENT_REGEX.search, statements))


def _has_extra_members(group: list[_MatrixSpan], lines: list[str]) -> bool:
    """Return whether a list member adjacent to `group` in `lines` is not named W, b, p or t."""
    previous_index = _find_content_line(lines, range(group[0].heading_index - 1, -1, -1))
    while 0 < previous_index < len(lines) and not MATRIX_END_REGEX.match(lines[previous_index]):
        previous_index -= 1
    next_index = _find_content_line(lines, range(group[-1].body_indices.stop, len(lines)))
    member_regex = re.compile(re.escape(group[0].owner) + r"\$(?![Wbpt]$)[^$[]+")
    return any(
        index < len(lines) and member_regex.fullmatch(lines[index])
        for index in (previous_index, next_index)
    )


def _parse_printed_matrix(
    span: _MatrixSpan, lines: list[str], row_names: list[str]
) -> ParsedMatrix:
    """Return the printed matrix at `span` in `lines`, or raise ValueError if it is malformed.

    `row_names` lists the names of its rows, or is empty if the names are unknown. R wraps a wide
    matrix into blocks of columns, and each block has a header line and then a line for each row.
    """
    body = [lines[index] for index in span.body_indices]
    error = _make_matrix_error(lines[span.heading_index])
    S = len(row_names) or len({line.split()[0] for line in body if re.match(r" *\[\d+,\]", line)})
    if not S or len(body) % (S + 1):
        raise error
    if span.body_indices.stop == len(lines) and len(body[-1]) < len(body[-S - 1]):
        raise error  # the log is truncated inside the last row
    rows: list[list[str]] = [[] for _ in range(S)]
    for header_index in range(0, len(body), S + 1):
        for i, row in enumerate(rows):
            line, label = body[header_index + 1 + i].lstrip(), f"[{i + 1},]"
            if row_names and not line.startswith(label):
                label = row_names[i]
            cells = line.removeprefix(label).split()
            has_label = not label or re.match(rf"{re.escape(label)}\s", line)
            if not has_label or not _is_valid_row(cells, body[header_index], len(row)):
                raise error
            row += cells
        if len(set(map(len, rows))) > 1:
            raise error
    return ParsedMatrix(span.name, rows, is_printed=True)


def _make_matrix_error(heading: str) -> ValueError:
    """Return the error for a matrix under `heading` that cannot be parsed."""
    return ValueError(
        f"The output under {heading.strip()[:60]!r} in log must be one complete printed matrix; "
        f"got truncated, malformed or unsupported output. {SAVE_OUTPUT_HINT}"
    )


def _is_valid_row(cells: list[str], header: str, column_offset: int) -> bool:
    """Return whether `cells`, the tokens of one matrix row, are numbers that agree with `header`.

    If `header` has column numbers such as `[,3]`, it must have one for each cell, counting from
    `column_offset` + 1.
    """
    expected_labels = [f"[,{column_offset + j + 1}]" for j in range(len(cells))]
    if re.match(r"\s*\[,\d+\]", header) and header.split() != expected_labels:
        return False
    return all(re.fullmatch(R_DECIMAL_PATTERN, cell) for cell in cells)
