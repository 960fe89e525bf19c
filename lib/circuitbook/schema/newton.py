"""Solve a linear SVM on a long table, in time and memory that grow in step with its rows.

libsvm moves two samples at a time, and needs ever more passes when classes overlap. This is the
method of multipliers: round the hinge's corner, minimise by Newton's method, and repeat with a
sharper corner. Each sample's pull on the plane carries over, so the answer is the hinge's own.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq

from circuitbook.schema.network import Array

SHARPENING, MAX_STEPS = 2, 200


def solve(rows: Array, costs: Array, tolerance: float = 1e-5) -> Array:
    """Minimise ``|w|² / 2 + Σ costs * max(0, 1 - rows @ [*w, b])``; return w, then b.

    No sample's margin is further than ``tolerance`` from what the optimum demands of it.
    """
    # A sample's share is its pull as a part of its cost: 0 beyond the margin, and 1 inside it.
    shares: Array = np.zeros(len(rows))
    plane: Array = np.zeros(rows.shape[1])
    corner = 2.0
    while True:
        plane, new_shares = _minimise(rows, costs, plane, shares, corner, tolerance)
        if corner * np.abs(new_shares - shares).max() <= tolerance:
            return plane
        shares, corner = new_shares, corner / SHARPENING


def _minimise(
    rows: Array, costs: Array, plane: Array, start: Array, corner: float, tolerance: float
) -> tuple[Array, Array]:
    """Return the best plane, and the samples' shares, for a hinge rounded over ``corner``."""
    penalised = np.append(np.ones(len(plane) - 1), 0)
    level = start + (1 - rows @ plane) / corner
    shares = level.clip(0, 1)
    pull = (costs * shares) @ rows
    for _ in range(MAX_STEPS):
        # Only the samples on the rounded corner bend the loss, and they soon become few.
        on_corner = np.flatnonzero((level > 0) & (level < 1))
        bending = rows[on_corner] * np.sqrt(costs[on_corner] / corner)[:, None]
        curvature = bending.T @ bending
        # The ridge is for a bias that nothing bends, and for columns that repeat each other.
        np.einsum("ii->i", curvature)[:] += penalised + 1e-12 * curvature.diagonal() + 1e-6
        descent = pull - penalised * plane
        step = cho_solve(cho_factor(curvature, check_finite=False), descent, check_finite=False)
        fall = rows @ (step / corner)
        if corner * max(fall.max(), -fall.min()) < tolerance:
            break
        moved = np.flatnonzero((level - fall).clip(0, 1) != shares)
        arguments = level[moved], fall[moved], costs[moved], shares[moved], corner
        length = _best_length(step @ descent, step**2 @ penalised, *arguments)
        plane, level = plane + length * step, level - length * fall
        new_shares = level[moved].clip(0, 1)
        pull += (costs[moved] * (new_shares - shares[moved])) @ rows[moved]
        shares[moved] = new_shares
    return plane, shares


def _best_length(
    gain: float, size: float, level: Array, fall: Array, costs: Array, shares: Array, corner: float
) -> float:
    """Return how much of a step to take: all of it, or as much as lowers the loss."""
    leverage = corner * costs * fall

    def slope(length: float) -> float:
        return length * size - gain + leverage @ (shares - (level - length * fall).clip(0, 1))

    return (
        1.0
        if gain <= 0 or slope(1) <= 0
        else brentq(slope, 0, 1, xtol=1e-300, rtol=1e-2, disp=False)
    )
