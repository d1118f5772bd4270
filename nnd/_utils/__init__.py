"""General-purpose helpers for arrays, text, threads and warnings."""
