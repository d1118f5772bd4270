"""Computation of net inputs and outputs, in floating point and in exact arithmetic."""
