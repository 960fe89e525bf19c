"""The paper's measures, with our definition where it gives none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

ACTIVE_SD = 0.1
WAIST_RATIO = 0.85
NEAR_ZERO = 1e-3
LEARNED_ACCURACY = 0.5


def active_units(unit_sd: ArrayLike, threshold: float = ACTIVE_SD) -> np.ndarray:
    """Mark the units whose standard deviation across stimuli exceeds the threshold.

    Notes
    -----
    The paper's Section 2.5 puts active units below 0.01, and its Section 3.1 above 0.1. We follow
    Section 3.1, whose counts match Table 1.

    Examples
    --------
    >>> active_units([0.0, 0.05, 0.5]).tolist()
    [False, False, True]
    """
    unit_sd = np.asarray(unit_sd, dtype=float)
    # NaN compares as False, so a diverged run would resemble a narrow waist.
    if not np.isfinite(unit_sd).all():
        raise ValueError("activity is not finite; check whether training diverged")
    return unit_sd > threshold


def waist_ratio(active: ArrayLike) -> np.ndarray:
    """Active hidden units over those of the smaller neighbouring layer; layers on the last axis."""
    inputs, hidden, outputs = np.moveaxis(np.asarray(active, dtype=float), -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return hidden / np.minimum(inputs, outputs)


def outcome(active: Sequence[int], test_accuracy: float) -> str:
    """Name what a finished run became: silent, not learned, bow-tie or no waist.

    Examples
    --------
    >>> outcome([226, 153, 499], 0.9955)
    'bow-tie'
    >>> outcome([116, 3, 1000], 0.38)
    'not learned'
    """
    if test_accuracy < LEARNED_ACCURACY:
        return "silent" if min(active) == 0 else "not learned"
    return "bow-tie" if min(active) > 0 and waist_ratio(active) <= WAIST_RATIO else "no waist"


def bottleneck_ratio(active_hidden: int, initial_hidden: int) -> float:
    """The share of hidden units that end up active."""
    return active_hidden / initial_hidden


def macro_f1(labels: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 score of the classes that occur or are predicted."""
    size = max(labels.max(), predicted.max()) + 1
    hits = np.bincount(labels[labels == predicted], minlength=size)
    mentions = np.bincount(labels, minlength=size) + np.bincount(predicted, minlength=size)
    return float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))


def sparsity(weights: Sequence[np.ndarray]) -> float:
    """The share of the first three matrices' weights that are within `NEAR_ZERO` of zero."""
    return float(np.concatenate([np.abs(w).ravel() < NEAR_ZERO for w in weights[:3]]).mean())


def wiring_cost(
    weights: Sequence[np.ndarray], keep: Sequence[np.ndarray] | None = None
) -> np.ndarray:
    """Sum the weights' magnitudes in each matrix.

    Parameters
    ----------
    keep
        Masks over the input, hidden and output units. If given, only weights between kept units,
        stimuli and readouts count.
    """
    ends: list[slice | np.ndarray] = [slice(None)] * 5
    if keep is not None:
        ends[1:4] = keep
    return np.array(
        [np.abs(w[ends[i]][:, ends[i + 1]]).sum(dtype=float) for i, w in enumerate(weights)]
    )


def convergence_orders(accuracy: ArrayLike) -> np.ndarray:
    """Estimate the order of convergence from each four successive epochs' accuracies.

    With d the size of the change between epochs, the order is log(d₃/d₂) / log(d₂/d₁). It is NaN
    where a change is zero or repeats.

    Examples
    --------
    An error that halves at each epoch converges with order one:

    >>> convergence_orders([0.5, 0.75, 0.875, 0.9375]).round(6).tolist()
    [1.0]
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratios = np.diff(np.log(np.abs(np.diff(np.asarray(accuracy, dtype=float)))))
        log_ratios[~np.isfinite(log_ratios)] = np.nan
        orders = log_ratios[1:] / log_ratios[:-1]
    return np.where(np.isfinite(orders), orders, np.nan)


def convergence_rate(accuracy: ArrayLike) -> float:
    """The median of `convergence_orders`, or NaN if there are none."""
    orders = convergence_orders(accuracy)
    orders = orders[np.isfinite(orders)]
    return float(np.median(orders)) if orders.size else float("nan")
