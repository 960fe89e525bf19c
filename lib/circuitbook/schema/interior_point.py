"""Solve a linear SVM on a table with only a few times more rows than columns.

There a plane can almost part any two groups, and the solvers that hunt for the samples on the
margin keep changing their minds. Mehrotra's interior-point method takes some twenty steps.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from circuitbook.schema.network import Array

RELATIVE_GAP, MAX_STEPS = 1e-9, 200


class Point(NamedTuple):
    """A plane, and four numbers for each sample that stay positive on the way to the optimum.

    A sample's cost is its ``pull`` on the plane plus what is ``spare``. Its margin is one, plus
    its ``excess``, less its ``shortfall``. In the end only samples with no excess pull, and only
    those with no shortfall have any cost to spare.
    """

    plane: Array
    pull: Array
    spare: Array
    excess: Array
    shortfall: Array

    @property
    def gap(self) -> float:
        return float(self.pull @ self.excess + self.spare @ self.shortfall)

    def moved(self, step: "Point") -> "Point":
        """Take a step, or as much of it as keeps the samples' numbers positive."""
        steepest = -min(
            (change / now).min() for now, change in zip(self[1:], step[1:], strict=True)
        )
        length = 1 / max(steepest / 0.99, 1)
        return Point(*(now + length * change for now, change in zip(self, step, strict=True)))


def solve(rows: Array, costs: Array) -> Array:
    """Minimise ``|w|² / 2 + Σ costs * max(0, 1 - rows @ [*w, b])``; return w, then b."""
    ones = np.ones(len(rows))
    point = Point(np.zeros(rows.shape[1]), 0.1 * costs, 0.9 * costs, ones, 2 * ones)
    for _ in range(MAX_STEPS):
        weights = point.plane[:-1]
        if point.gap < RELATIVE_GAP * (weights @ weights / 2 + costs @ point.shortfall):
            break
        point = _improved(point, rows)
    return point.plane


def _improved(point: Point, rows: Array) -> Point:
    plane, pull, spare, excess, shortfall = point
    penalised = np.append(np.ones(len(plane) - 1), 0)
    unbalanced, unmet = pull @ rows - penalised * plane, 1 + excess - shortfall - rows @ plane
    give = 1 / (excess / pull + shortfall / spare)
    weighted = rows * np.sqrt(give)[:, None]
    curvature = weighted.T @ weighted
    # The slight ridge is for columns that repeat each other.
    curvature[np.diag_indices(len(plane))] += penalised + 1e-13 * curvature.diagonal()
    factors = cho_factor(curvature, check_finite=False)

    def newton_step(first: Array, second: Array) -> Point:
        """Aim to change ``pull * excess`` by the first, and ``spare * shortfall`` by the second."""
        wanted = unmet + first / pull - second / spare
        turn = cho_solve(factors, unbalanced + (give * wanted) @ rows, check_finite=False)
        more = give * (wanted - rows @ turn)
        return Point(
            turn, more, -more, (first - excess * more) / pull, (second + shortfall * more) / spare
        )

    # How far a step straight at the optimum gets says how bold the real one can be.
    trial = newton_step(-pull * excess, -spare * shortfall)
    aim = (point.moved(trial).gap / point.gap) ** 3 * point.gap / (2 * len(rows))
    return point.moved(
        newton_step(
            aim - pull * excess - trial.pull * trial.excess,
            aim - spare * shortfall - trial.spare * trial.shortfall,
        )
    )
