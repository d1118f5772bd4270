"""Warnings that are attributed to the user's code."""

import os
import warnings
from contextlib import suppress

PACKAGE_PREFIX = os.path.dirname(os.path.dirname(__file__)) + os.sep


class ConvergenceWarning(UserWarning):
    """Training stopped while some samples were still misclassified."""


def issue_warning(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue `message` as a warning of `category`, attributed to the first caller outside nnd."""
    with suppress(ValueError):  # a closed stderr must not discard the user's result
        warnings.warn(message, category, skip_file_prefixes=(PACKAGE_PREFIX,))
