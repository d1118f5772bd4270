"""Validation of users' arguments. The resulting arrays all have one layout and one dtype."""

from .layout import DataLayout

__all__ = ["DataLayout"]
