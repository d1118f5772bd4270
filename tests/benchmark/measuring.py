"""Measurement of time and peak memory, and formatting of the Markdown tables."""

import contextlib
import io
import tracemalloc
from time import perf_counter, sleep


def measure_min_times(*functions, min_rounds=1):
    """Return the minimum duration in seconds of each of `functions`.

    They are called in turn, for at least `min_rounds` and at most 200 rounds.
    """
    sleep(0.15)  # BLAS threads busy-wait briefly after generating the data
    all_timings, start_time = [[] for _ in functions], perf_counter()
    for round_count in range(1, 201):
        for function, timings in zip(functions, all_timings, strict=True):
            with contextlib.redirect_stdout(io.StringIO()):
                call_start_time = perf_counter()
                function()
                timings.append(perf_counter() - call_start_time)
        seconds_per_function = (perf_counter() - start_time) / len(functions)
        if round_count >= min_rounds and seconds_per_function > (1 if round_count >= 5 else 3):
            break
    return [min(timings) for timings in all_timings]


def measure_min_time(function):
    """Return the minimum duration of `function` in seconds."""
    return measure_min_times(function)[0]


def measure_peak_bytes(function):
    """Return the peak memory in bytes that `function` allocates, as traced by tracemalloc."""
    tracemalloc.start()
    with contextlib.redirect_stdout(io.StringIO()):
        function()
    peak_byte_count = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_byte_count


def format_duration(seconds):
    """Return `seconds` as text with three significant digits, in s or ms."""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def format_ratio(numerator, denominator):
    """Return `numerator / denominator` as a factor, such as 2.5×."""
    ratio = numerator / denominator
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def print_row(*cells):
    """Print `cells` as a row of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    """Print `cells` as the header of a new Markdown table."""
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
