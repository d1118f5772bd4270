"""Anderson's iris measurements."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import FloatArray, IntArray

IRIS_SAMPLE_COUNT = 150


class Iris(NamedTuple):
    """The 150 iris samples: 50 setosa, then 50 versicolor, then 50 virginica."""

    measurements: FloatArray  # 150×4, in cm
    species: NDArray[np.str_]
    columns: tuple[str, ...]


def iris() -> Iris:
    """Return the iris data of Anderson (1935) and Fisher (1936), as in R's `datasets::iris`.

    Examples
    --------
    >>> measurements, species, columns = iris()
    >>> columns[0], measurements[0].tolist(), str(species[0])
    ('Sepal.Length', [5.1, 3.5, 1.4, 0.2], 'setosa')
    """
    text = Path(__file__).with_name("iris.csv").read_text(encoding="utf-8")
    cells = np.array([line.split(",") for line in text.splitlines()])
    return Iris(cells[1:, :4].astype(float), cells[1:, 4], tuple(cells[0, :4].tolist()))


def build_batch_problem(rows: slice, columns: list[int]) -> tuple[FloatArray, IntArray]:
    """Return the inputs and labels `(x, y)` for the batch rule, from the iris data.

    `x` contains the standardised measurements at the slice `rows` and the indices `columns`. `y` is
    +1 for the species of the first selected row, and -1 for the other species.
    """
    measurements, species, _ = iris()
    labels = np.where(species[rows] == species[rows][0], 1, -1)
    x = measurements[rows][:, columns]
    standardized_x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)  # n - 1, as in R's `scale`
    return standardized_x, labels
