"""Run functions on worker threads. No thread outlives its call, so forking is safe."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from threading import Thread
from typing import Any

import numpy as np

THREAD_LIMIT_VARIABLES = "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"


def get_thread_limit() -> int:
    """Return the maximum number of threads to use.

    This is the number of CPUs available to the process, or the value of a variable in
    `THREAD_LIMIT_VARIABLES` if that is lower.
    """
    values = (os.environ.get(name, "").partition(",")[0].strip() for name in THREAD_LIMIT_VARIABLES)
    limits = [int(value) for value in values if value.isdecimal() and int(value)]
    return min([os.process_cpu_count() or 1, *limits])


def submit_to_thread[Result](function: Callable[[], Result]) -> Callable[[], Result]:
    """Start `function` on a new thread, and return a callable that waits for its result.

    If no thread can start, as in a browser or during interpreter shutdown, return `function`
    itself, so that the caller runs it synchronously.
    """
    results: list[Result] = []
    errors: list[BaseException] = []

    def store_result() -> None:
        """Call `function`, and store its return value in `results` or its exception in `errors`."""
        try:
            results.append(function())
        except BaseException as error:
            errors.append(error)

    def wait_for_result() -> Result:
        """Join the thread, then return the result of `function` or raise its exception."""
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = Thread(target=store_result)
    try:
        thread.start()
    except RuntimeError:
        return function
    return wait_for_result


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], max_threads: int
) -> list[Result]:
    """Call `function` with each of `items`, and return the list of results in the same order.

    The calls run on up to `max_threads` threads, including the calling thread. numpy's
    floating-point warnings are disabled, so `function` must check for non-finite results itself.
    """
    if max_threads < 2:
        with np.errstate(all="ignore"):
            return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    queue = deque(enumerate(items))

    @np.errstate(all="ignore")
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

    waiters = []
    try:
        for _ in range(min(max_threads, len(items), get_thread_limit()) - 1):
            waiters.append(submit_to_thread(process_queue))
        process_queue()
    finally:
        queue.clear()
        for wait_for_worker in waiters:
            wait_for_worker()
    return results
