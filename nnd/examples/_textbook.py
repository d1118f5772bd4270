"""The catalog of textbook problems."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .._network import Network
from .._numerics.activation import Transfer
from .._perceptron import perceptron
from .._result import PerceptronResult

# The examples that only the command line runs. `_demonstrations` has a function for each.
VARIANT_TITLES = {
    "threshold-or": "The threshold rule on OR",
    "batch-iris": "The batch rule on irises: setosa (+1) or versicolor (-1)",
}


@dataclass(frozen=True)
class Example:
    """A problem from the book, as plain lists. A field that the problem omits is None.

    Attributes
    ----------
    p, t, W_0, b_0, transfer, bias, max_passes
        The arguments of `perceptron` with these names.
    design : dict
        The `W` and `b` of a network that the book specifies without training.
    new_inputs, new_outputs : list
        Additional inputs to classify, and their published outputs.
    published_steps : list of dict
        The published `k`, `n`, `W` and `b` of some steps, for checking. `solve` never reads them.
    sources : list of str
        The references for the values.
    """

    name: str
    title: str
    transfer: Transfer
    bias: bool
    sources: list[str] = field(repr=False)
    # `| Any` replaces `| None`, so callers need no None check for a field that they know is set.
    p: list[list[float]] | Any = None
    t: list[Any] | Any = None
    W_0: list[list[float]] | None = None
    b_0: list[float] | None = None
    design: dict[str, Any] | None = None
    new_inputs: list[list[float]] | Any = None
    new_outputs: list[float] | None = None
    published_steps: list[dict[str, Any]] | None = field(default=None, repr=False)
    max_passes: int | None = None

    def solve(self, **options: Any) -> PerceptronResult | Any:
        """Train on this problem and return the `PerceptronResult`.

        `options` are keyword arguments for `perceptron`, and override those of the problem. If the
        problem has a `design`, return that `Network` without training. `options` must then be
        empty.
        """
        if self.design:
            if options:
                raise ValueError(
                    f"options must be empty, because {self.name} has fixed weights; "
                    f"got {', '.join(options)}."
                )
            return Network(self.design["W"], self.design["b"], self.transfer)
        keys = "p", "t", "W_0", "b_0", "transfer", "bias", "max_passes"
        arguments = {key: getattr(self, key) for key in keys}
        if "max_iter" in options:  # the caller's limit replaces the problem's
            del arguments["max_passes"]
        return perceptron(**arguments | options)


def _read_catalog() -> Any:
    """Return the parsed contents of textbook.json."""
    return json.loads(Path(__file__).with_name("textbook.json").read_text(encoding="utf-8"))


def names() -> list[str]:
    """Return the names of the textbook problems.

    Examples
    --------
    >>> names()[4:8]
    ['AND', 'OR', 'XOR', 'test-problem']
    """
    return [problem["name"] for problem in _read_catalog()["problems"]]


def resolve_example_name(
    name: str, known_names: Sequence[str], list_command: str = "python -m nnd list"
) -> str:
    """Return the element of `known_names` that equals `name`, ignoring case.

    Otherwise raise ValueError, suggesting the closest match and `list_command`.
    """
    names_by_key = {known_name.casefold(): known_name for known_name in known_names}
    key = str(name).casefold()
    if key not in names_by_key:
        [closest_key] = get_close_matches(key, names_by_key, n=1, cutoff=0)
        raise ValueError(
            f"name must be the name of an example; got {name!r}. The closest match is "
            f"{names_by_key[closest_key]!r}; `{list_command}` lists all names."
        )
    return names_by_key[key]


def load(name: str) -> Example:
    """Return the textbook problem called `name`, which is case-insensitive.

    Examples
    --------
    >>> load("p4.4").solve().W
    array([[-2., -3.]])
    """
    if str(name).casefold() in VARIANT_TITLES:
        raise ValueError(
            f"name must be the name of a textbook problem; got {name!r}, which is a demonstration "
            f"of another rule. Run it with `python -m nnd example {name}`."
        )
    catalog = _read_catalog()
    problems = {problem["name"]: problem for problem in catalog["problems"]}
    problem = problems[resolve_example_name(name, list(problems), "nnd.examples.names()")]
    problem["sources"] = [catalog["sources"][key] for key in problem["sources"]]
    return Example(
        **{example_field.name: problem.get(example_field.name) for example_field in fields(Example)}
    )
