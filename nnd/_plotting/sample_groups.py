"""Group the samples of a plot by target, and assign a label and a marker to each group."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import BoolArray
from .plot_data import PlotData
from .style import MARKER_SHAPES


@dataclass(frozen=True)
class SampleGroup:
    """The samples that have the same target."""

    label: str
    sample_mask: BoolArray
    marker_index: int | None  # into `MARKER_SHAPES`; None is a gray dot


def group_samples(plot_data: PlotData) -> list[SampleGroup]:
    """Return a `SampleGroup` for each distinct target in `plot_data`.

    If there are more classes than `MARKER_SHAPES`, the remaining classes form one group. Samples
    without targets also form one group.
    """
    p, t, class_names = plot_data.p, plot_data.t, plot_data.class_names
    if t is None:
        return [SampleGroup("inputs", np.ones(len(p), bool), None)] if len(p) else []
    packed_targets = np.packbits(t == 1, axis=1)
    keys = np.ascontiguousarray(packed_targets).view(f"V{packed_targets.shape[1]}").ravel()
    _, first_samples, class_indices = np.unique(keys, return_index=True, return_inverse=True)
    index_by_target = {tuple(t[q].tolist()): index for index, q in enumerate(first_samples)}
    # Named classes are in the user's order, and keep their markers even if others are absent.
    targets = [*class_names, *(target for target in index_by_target if target not in class_names)]
    groups = []
    for marker_index, target in enumerate(targets[: len(MARKER_SHAPES)]):
        if (class_index := index_by_target.get(target)) is not None:
            values = (", " if len(target) < 8 else " ").join(f"{value:g}" for value in target)
            label = class_names.get(
                target, f"t = {values}" if len(target) == 1 else f"t = [{values}]"
            )
            if len(target) <= 2:  # with one or two neurons, each target has a fixed marker
                target_bits = int(packed_targets[first_samples[class_index], 0])
                marker_index = target_bits >> (8 - len(target))
            groups.append(SampleGroup(label, class_indices == class_index, marker_index))
    remaining_indices = [
        index_by_target[target]
        for target in targets[len(MARKER_SHAPES) :]
        if target in index_by_target
    ]
    if remaining_indices:
        label = f"{len(remaining_indices)} more classes"
        groups.append(SampleGroup(label, np.isin(class_indices, remaining_indices), None))
    return groups
