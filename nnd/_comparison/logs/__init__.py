"""Compare a result with console output that was saved from R."""
