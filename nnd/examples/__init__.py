"""The problems of chapters 3 and 4, and Anderson's irises, as data."""

from ._iris import Iris, iris
from ._textbook import Example, load, names

__all__ = ["Example", "Iris", "iris", "load", "names"]
