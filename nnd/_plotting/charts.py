"""Charts of training results: the learning curve and the confusion matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._history import Replay
from .._result import PerceptronResult, get_training_run
from .._utils.formatting import format_nonconvergence
from .._variants.batch import BatchResult
from .figures import PlotAxes, get_or_create_axes
from .step_data import subsample_updates
from .style import BLUE, GRAY, get_font_scale

MAX_MULTIPLICATIONS = 2 * 10**8  # for counting correct samples; this limits the points on a curve
CURVE_POINT_COUNT_RANGE = 100, 5000  # the minimum and maximum, if a run has that many updates


def _compute_figure_size(base_width: float) -> tuple[float, float]:
    """Return `(width, height)` of a chart in inches, scaled for the current font size.

    `base_width` is the width in inches at the default font size.
    """
    scale = get_font_scale() ** 0.7
    return base_width * scale, 3.6 * scale


def learning_curve(ans: PerceptronResult | BatchResult, *, ax: Axes | None = None) -> PlotAxes:
    """Plot the number of correct samples against the step, or the loss against the epoch.

    A run with many updates is subsampled, and the title then reports the number shown. The maximum
    is between 100 and 5,000 updates, and decreases with the size of the data.

    Parameters
    ----------
    ans : PerceptronResult or BatchResult
        The training result. A `BatchResult` gives the plot of the loss.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that contain the plot.

    Examples
    --------
    >>> from nnd import perceptron
    >>> learning_curve(perceptron([2, -1], [1, 0])).lines[0].get_xydata().tolist()
    [[0.0, 1.0], [2.0, 2.0]]
    """
    if isinstance(ans, BatchResult):
        ax = get_or_create_axes(ax, figsize=_compute_figure_size(6))
        ax.plot(range(1, len(ans.loss) + 1), ans.loss, ".-", color=BLUE)
        ax.set(xlabel="epoch", ylabel="mean log loss", ylim=(0, None))
        note = "" if ans.converged else f"{format_nonconvergence()}."
    else:
        run = get_training_run(ans, "learning_curve")
        Q, (S, R) = len(ans.p), ans.W.shape
        point_budget = MAX_MULTIPLICATIONS // (Q * S * (R + 10))
        max_count = int(np.clip(point_budget, *CURVE_POINT_COUNT_RANGE))
        update_steps, note = subsample_updates(run, max_count)
        steps = np.unique(np.concatenate([[0], update_steps, [ans.iterations]]))
        correct_counts = [count for _, count in Replay(run).iter_states(steps)]
        ax = get_or_create_axes(ax, figsize=_compute_figure_size(6))
        linewidth = 2 if len(steps) < 200 else 0.6
        ax.plot(steps, correct_counts, drawstyle="steps-post", color=BLUE, linewidth=linewidth)
        ax.plot(steps[-1], correct_counts[-1], "o", color=BLUE)
        ax.axhline(Q, color=GRAY, linestyle=":", linewidth=1, zorder=1)
        quantity = "correct in every neuron" if ans.classes and S > 1 else "samples correct"
        ax.set(xlabel="step", ylabel=f"{quantity}, of {Q:,}", ylim=(-0.03 * Q, 1.06 * Q))
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
    ax.set_title(f"Learning curve\n{note}".strip(), size="medium")
    return ax


def confusion_plot(ans: BatchResult, *, ax: Axes | None = None) -> PlotAxes:
    """Plot the confusion matrix of `ans`, with the count in each cell.

    Parameters
    ----------
    ans : BatchResult
        A result of `batch_perceptron`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that contain the plot.

    Examples
    --------
    >>> from nnd import batch_perceptron
    >>> print(confusion_plot(batch_perceptron([2, -1], [1, -1], rng=0)).get_title())
    Confusion matrix
    0 of 2 misclassified
    """
    if not isinstance(ans, BatchResult):
        raise TypeError(f"ans must be a result of nnd.batch_perceptron; got {type(ans).__name__}.")
    counts = ans.confusion_matrix
    ax = get_or_create_axes(ax, figsize=_compute_figure_size(4))
    ax.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        text_color = "white" if count > counts.max() / 2 else "black"
        ax.text(
            column, row, f"{count:,}", color=text_color, ha="center", va="center", size="x-large"
        )
    ax.set_xticks([0, 1], ["−1", "+1"])
    ax.set_yticks([0, 1], ["−1", "+1"])
    ax.set(xlabel="predicted label", ylabel="true label")
    title = f"Confusion matrix\n{ans.errors:,} of {counts.sum():,} misclassified"
    ax.set_title(title, size="medium")
    return ax
