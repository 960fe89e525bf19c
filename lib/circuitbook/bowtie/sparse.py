"""Products with the hidden layer, where a few units fire often and the rest seldom."""

from typing import NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor

from circuitbook.bowtie.products import SHAPE_STEP, Dense, affine, gate

# A unit that fires for more than this share of stimuli is quicker as a dense column than listed.
BUSY_RATE = 0.25
# With more than this share of units busy, splitting the layer no longer pays.
MOSTLY_BUSY = 0.6

# Sums may be reordered, but NaN and infinity keep their meaning.
_vectorised = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


class Sparse(NamedTuple):
    """A `Dense` split in two, with the same products.

    ``block`` holds the columns of the ``busy`` units. The other units' non-zero ``values`` are
    listed by stimulus; ``by_unit`` reorders them by unit, and ``stimuli`` is in that order.
    """

    busy: Tensor
    block: Tensor
    values: Tensor
    units: Tensor
    stimulus_starts: Tensor
    by_unit: Tensor
    stimuli: Tensor
    unit_starts: Tensor

    def times(self, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
        result = affine(self.block, matrix.index_select(0, self.busy), bias)
        _add_by_stimulus(*_arrays(result, matrix, self.units, self.stimulus_starts, self.values))
        return result

    def transpose_times(self, matrix: Tensor) -> Tensor:
        busy_rows = affine(self.block.T, matrix)
        entries = (self.stimuli, self.unit_starts, self.values, self.by_unit)
        result = matrix.new_empty(len(self.unit_starts) - 1, matrix.shape[1])
        _fill_by_unit(*_arrays(result, busy_rows, self.busy, matrix, *entries))
        return result

    def error(self, next_error: Tensor, weight: Tensor) -> "Sparse":
        block = gate(affine(next_error, weight.index_select(0, self.busy).T), self.block)
        values = _dot_rows(*_arrays(next_error, weight, self.units, self.stimulus_starts))
        return self._replace(block=block, values=torch.from_numpy(values))

    def unit_sums(self) -> Tensor:
        sums = self.values.new_zeros(len(self.unit_starts) - 1)
        return sums.index_add_(0, self.units, self.values).index_add_(
            0, self.busy, self.block.sum(0)
        )


def compress(activity: Tensor) -> Dense | Sparse:
    """Hold activity in whichever form multiplies faster."""
    fields = _split(activity.numpy())
    return Dense(activity) if fields is None else Sparse(*map(torch.from_numpy, fields))


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.numpy() for tensor in tensors]


@numba.njit(cache=True, nogil=True)
def _split(activity: np.ndarray) -> tuple[np.ndarray, ...] | None:
    """Return the fields of a `Sparse`, or None if most units are busy."""
    n_stimuli, n_units = activity.shape
    counts = np.zeros(n_units, np.int32)
    for stimulus in range(n_stimuli):
        for unit in range(n_units):
            counts[unit] += activity[stimulus, unit] != 0
    n_busy = ((counts > BUSY_RATE * n_stimuli).sum() // SHAPE_STEP + 1) * SHAPE_STEP
    if n_busy > MOSTLY_BUSY * n_units:
        return None
    busy = np.argsort(-counts, kind="mergesort")[:n_busy]
    counts[busy] = 0
    seldom = np.flatnonzero(counts).astype(np.uint32)
    unit_starts = np.zeros(n_units + 1, np.int64)
    unit_starts[1:] = counts.cumsum()

    block = np.empty((n_stimuli, n_busy), activity.dtype)
    size = unit_starts[-1]
    values, units = np.empty(size, activity.dtype), np.empty(size + 1, np.int64)
    by_unit, stimuli = np.empty(size, np.int64), np.empty(size, np.int64)
    stimulus_starts, cursors = np.zeros(n_stimuli + 1, np.int64), unit_starts.copy()
    listed = np.uint64(0)
    for stimulus in range(n_stimuli):
        row = activity[stimulus]
        for column in range(n_busy):
            block[stimulus, column] = row[np.uint64(busy[column])]
        for candidate in seldom:
            # Always write and sometimes advance: a branch here would be mispredicted.
            units[listed] = candidate
            listed += np.uint64(row[candidate] != 0)
        stimulus_starts[stimulus + 1] = listed
        for entry in range(stimulus_starts[stimulus], stimulus_starts[stimulus + 1]):
            unit = units[entry]
            values[entry] = row[unit]
            by_unit[cursors[unit]], stimuli[cursors[unit]] = entry, stimulus
            cursors[unit] += 1
    return busy, block, values, units[:size], stimulus_starts, by_unit, stimuli, unit_starts


@_vectorised
def _add_rows(total: np.ndarray, matrix: np.ndarray, rows: np.ndarray, factors: np.ndarray) -> None:
    """Add ``factors @ matrix[rows]`` to `total`, four rows to each pass over it."""
    whole = len(rows) // 4 * 4
    for i in range(0, whole, 4):
        a, b = matrix[rows[i]], matrix[rows[i + 1]]
        c, d = matrix[rows[i + 2]], matrix[rows[i + 3]]
        p, q, r, s = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for column in range(len(total)):
            total[column] += p * a[column] + q * b[column] + r * c[column] + s * d[column]
    for i in range(whole, len(rows)):
        a, p = matrix[rows[i]], factors[i]
        for column in range(len(total)):
            total[column] += p * a[column]


@_vectorised
def _add_by_stimulus(
    result: np.ndarray,
    matrix: np.ndarray,
    units: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
) -> None:
    for stimulus in range(len(result)):
        own = slice(starts[stimulus], starts[stimulus + 1])
        _add_rows(result[stimulus], matrix, units[own], values[own])


@_vectorised
def _fill_by_unit(
    result: np.ndarray,
    busy_rows: np.ndarray,
    busy: np.ndarray,
    matrix: np.ndarray,
    stimuli: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    by_unit: np.ndarray,
) -> None:
    values = values[by_unit]
    for unit in range(len(result)):
        own = slice(starts[unit], starts[unit + 1])
        result[unit] = 0
        _add_rows(result[unit], matrix, stimuli[own], values[own])
    for row, unit in enumerate(busy):
        for column in range(result.shape[1]):
            result[unit, column] = busy_rows[row, column]


@_vectorised
def _dot_rows(
    left: np.ndarray, right: np.ndarray, units: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Return the listed entries of ``left @ right.T``."""
    result = np.empty(len(units), left.dtype)
    for stimulus in range(len(left)):
        row, last = left[stimulus], starts[stimulus + 1] - 1
        # Four entries at a time share each load of `row`; a short group repeats its last entry.
        for i in range(starts[stimulus], last + 1, 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = right[units[i]], right[units[j]], right[units[k]], right[units[m]]
            sum_a = sum_b = sum_c = sum_d = np.float32(0)
            for column in range(len(row)):
                sum_a += row[column] * a[column]
                sum_b += row[column] * b[column]
                sum_c += row[column] * c[column]
                sum_d += row[column] * d[column]
            result[i], result[j], result[k], result[m] = sum_a, sum_b, sum_c, sum_d
    return result
