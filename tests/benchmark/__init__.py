"""The benchmark: `python -m tests.benchmark`. pytest does not run it."""
