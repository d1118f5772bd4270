"""Apply the rule of `nnd/_rule.py` until it converges or meets a stopping criterion."""

from .trainer import train_network

__all__ = ["train_network"]
