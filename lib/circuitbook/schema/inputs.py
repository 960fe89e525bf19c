"""The ways of presenting a clip's four embeddings to a classifier."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from circuitbook.schema.clips import Clips, DataSet
from circuitbook.schema.footage import BLOCK_WIDTHS, CHANNELS

Inputs = NDArray[np.float32]


@lru_cache(maxsize=1)
def _normalised_blocks(data: DataSet) -> list[Inputs]:
    """Take square roots, so that a few strong channels cannot dominate; scale to unit length."""
    frames = np.sqrt(data.embeddings.reshape(-1, sum(BLOCK_WIDTHS)))
    blocks: list[np.ndarray] = np.split(frames, np.cumsum(BLOCK_WIDTHS)[:-1], axis=1)
    return [block / np.linalg.norm(block, axis=1, keepdims=True) for block in blocks]


def concatenated(data: DataSet, clips: Clips) -> Inputs:
    """The paper's input: four raw embeddings end to end, 4 × 512 numbers."""
    frames = data.embeddings.reshape(-1, sum(BLOCK_WIDTHS))[:, -CHANNELS:]
    return frames[clips.frames].reshape(len(clips), -1)


def change(data: DataSet, clips: Clips) -> Inputs:
    """How much each channel changes from one frame to the next, 3 × 512 numbers."""
    frames = _normalised_blocks(data)[-1][clips.frames]
    # The factor brings a typical channel back to order one, where backprop's defaults work.
    return CHANNELS**0.5 * np.abs(np.diff(frames, axis=1)).reshape(len(clips), -1)


def block_distances(data: DataSet, clips: Clips) -> Inputs:
    """The six distances among the four frames in each of VGG-16's blocks, 5 × 6 numbers."""
    earlier, later = (clips.frames[:, frame] for frame in np.triu_indices(4, k=1))
    blocks = _normalised_blocks(data)
    return np.hstack([np.linalg.norm(block[earlier] - block[later], axis=2) for block in blocks])


def distances(data: DataSet, clips: Clips) -> Inputs:
    """The six distances in the last block only."""
    return block_distances(data, clips)[:, -6:]


def cut_distances(data: DataSet, clips: Clips) -> Inputs:
    """The distance between the two middle frames in each block, 5 numbers."""
    return block_distances(data, clips)[:, 3::6]


def change_and_distances(data: DataSet, clips: Clips) -> Inputs:
    """Both views of change side by side, on the scale of unit-length frames."""
    return np.hstack([change(data, clips) / CHANNELS**0.5, block_distances(data, clips)])


def single_frame(data: DataSet, clips: Clips) -> Inputs:
    """Only the frame before the boundary, which cannot show a cut."""
    return concatenated(data, clips)[:, CHANNELS : 2 * CHANNELS]


INPUTS: dict[str, Callable[[DataSet, Clips], Inputs]] = {
    "concatenated": concatenated,
    "change": change,
    "distances": distances,
    "cut distances": cut_distances,
    "block distances": block_distances,
    "change and distances": change_and_distances,
    "single frame": single_frame,
}
