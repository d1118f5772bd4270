"""Run functions on worker threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from time import monotonic, sleep
from typing import Any

import numpy as np

THREAD_LIMIT_VARIABLES = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"
THREAD_START_TIMEOUT_SECONDS = 1.0


def get_thread_limit() -> int:
    """Return the maximum number of threads to use.

    This is the number of CPUs available to the process, or the value of a variable in
    `THREAD_LIMIT_VARIABLES` if that is lower.
    """
    values = (os.environ.get(name, "").partition(",")[0].strip() for name in THREAD_LIMIT_VARIABLES)
    limits = [int(value) for value in values if value.isdecimal() and int(value)]
    return min([os.process_cpu_count() or 1, *limits])


def call_on_thread(function: Callable[[], None]) -> None:
    """Call `function` on a new thread, wait for it, and raise its exception, if any.

    Ctrl-C ends the wait, but not the thread. If no thread can start, as in a browser or during
    interpreter shutdown, call `function` on this thread.
    """
    errors: list[BaseException] = []
    thread = Thread(target=_call_and_store_error, args=(function, errors))
    try:
        thread.start()
    except RuntimeError:
        return function()
    thread.join()
    if errors:
        raise errors[0]


def _call_and_store_error(function: Callable[[], None], errors: list[BaseException]) -> None:
    """Call `function`, and append its exception, if any, to `errors`."""
    try:
        function()
    except BaseException as error:
        errors.append(error)


@np.errstate(all="ignore")
def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], max_threads: int
) -> list[Result]:
    """Call `function` with each of `items`, and return the list of results in the same order.

    The calls run on up to `max_threads` threads, including the calling thread. Every other thread
    has ended when this function returns or raises, so forking is safe. numpy's floating-point
    warnings are disabled, so `function` must check for non-finite results itself.
    """
    if max_threads < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    queue = deque(enumerate(items))
    workers: list[Thread] = []
    errors: list[BaseException] = []

    @np.errstate(all="ignore")  # a new thread does not inherit this setting
    def process_queue() -> None:
        """Call `function` on items from `queue` until it is empty, and store each result."""
        try:
            while True:
                try:
                    index, item = queue.popleft()
                except IndexError:
                    return
                results[index] = function(item)
        finally:
            queue.clear()  # after an exception or Ctrl-C, the other threads take no further item

    try:
        with suppress(RuntimeError):  # no further thread can start
            for _ in range(min(max_threads, len(items), get_thread_limit()) - 1):
                workers.append(Thread(target=_call_and_store_error, args=(process_queue, errors)))
                workers[-1].start()
        process_queue()
    finally:
        queue.clear()
        while workers:  # Ctrl-C during a join is raised after the last join
            _call_and_store_error(lambda: _join_last_worker(workers), errors)
    if errors:
        raise errors[0]
    return results


def _join_last_worker(workers: list[Thread]) -> None:
    """Wait until the last thread in `workers` has ended, then remove it from that list."""
    worker = workers[-1]
    deadline = monotonic() + THREAD_START_TIMEOUT_SECONDS
    # If Ctrl-C interrupted `start`, the thread is listed but cannot be joined until it runs.
    while not worker.is_alive() and worker in threading.enumerate() and monotonic() < deadline:
        sleep(0.001)
    with suppress(RuntimeError):  # it never started
        worker.join()
    workers.pop()
