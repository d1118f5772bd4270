"""Format numbers and matrices, for display and for R's verbose text."""

from fractions import Fraction

from .arrays import FloatArray

DEFAULT_DIGITS = 7  # significant digits, as R prints a matrix
FLOAT64_DIGITS = 15  # every decimal of this many digits survives conversion to float64
ROUND_TRIP_DIGITS = 17  # every float64 survives conversion to a decimal of this many digits
MAX_DISPLAY_ITEMS = 10  # rows or columns of a matrix; ELLIPSIS replaces the rest
ELLIPSIS = "..."
MAX_PRINTED_DENOMINATOR = 10**6  # a fraction with a larger one is printed as a decimal


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`: '1 step' or '1,000 passes'."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith("s") else f"{count:,} {noun}s"


def format_proportion(count: int, total_count: int, predicate: str, noun: str = "sample") -> str:
    """Return a sentence such as "3 of 4 samples are misclassified".

    It states that `predicate` applies to `count` of `total_count` items, each called `noun`.
    """
    verb = "is" if 1 in (count, total_count) else "are"
    return f"{count:,} of {format_count(total_count, noun)} {verb} {predicate}"


def format_nonconvergence(last_step: int | None = None) -> str:
    """Return the text "Did not converge", with the step number `last_step` if it is given."""
    return "Did not converge" + (f" (stopped at step {last_step:,})" if last_step else "")


def is_terminating_decimal(value: Fraction) -> bool:
    """Return whether `value` has a finite decimal expansion."""
    return pow(10, value.denominator.bit_length(), value.denominator) == 0


def format_number(value: float | Fraction, digits: int = DEFAULT_DIGITS) -> str:
    """Return `value` as text with at most `digits` significant digits.

    A `Fraction` with a denominator up to `MAX_PRINTED_DENOMINATOR` is written exactly, such as 5/3.
    A float gets no more digits than it needs to round-trip, so 0.1 is "0.1" even if `digits` is 17.
    """
    if isinstance(value, Fraction) and value.denominator <= MAX_PRINTED_DENOMINATOR:
        return str(value)
    text = f"{value + 0.0:.{min(digits, FLOAT64_DIGITS)}g}"
    if digits <= FLOAT64_DIGITS or float(text) == value:
        return text
    return repr(float(f"{value + 0.0:.{digits}g}")).removesuffix(".0")


def format_entries(matrix: FloatArray, digits: int = DEFAULT_DIGITS) -> list[list[str]]:
    """Return the entries of `matrix` as rows of strings, with at most `digits` significant digits.

    An ellipsis replaces the rows and the columns beyond `MAX_DISPLAY_ITEMS`.
    """
    visible = matrix[:MAX_DISPLAY_ITEMS, :MAX_DISPLAY_ITEMS].tolist()
    rows = [[format_number(value, digits) for value in row] for row in visible]
    if matrix.shape[1] > MAX_DISPLAY_ITEMS:
        rows = [[*row, ELLIPSIS] for row in rows]
    if matrix.shape[0] > MAX_DISPLAY_ITEMS:
        rows.append([ELLIPSIS])
    return rows


def join_entries(rows: list[list[str]]) -> str:
    """Return the entries in `rows` on one line: `2`, `[1, 0.2]` or `[1, 0; 0, 1]`."""
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    return f"[{'; '.join(', '.join(row) for row in rows)}]"


def format_matrix(matrix: FloatArray, digits: int = DEFAULT_DIGITS) -> str:
    """Return `matrix` on one line, in row-major order, with `digits` significant digits."""
    return join_entries(format_entries(matrix, digits))


def format_r_double(value: float) -> str:
    """Return `value` as R's `paste` formats it.

    The text has up to 15 significant digits, and uses fixed notation unless scientific notation is
    shorter.

    Examples
    --------
    >>> [format_r_double(v) for v in (10000, 100000, 110000, 0.001, 0.0001, 0.1 + 0.2, -0.0)]
    ['10000', '1e+05', '110000', '0.001', '1e-04', '0.3', '0']
    """
    text = f"{value + 0.0:.15g}"
    if "e" not in text and "000" not in text:  # too few zeros for scientific to be shorter
        return text
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0")
    decimal_count = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    return min(f"{value:.{decimal_count}f}", f"{mantissa.rstrip('.')}e{exponent}", key=len)
