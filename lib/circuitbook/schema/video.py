"""Decode a film, trim its black bars and find its cuts, one frame at a time."""

from collections.abc import Collection, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scenedetect import FrameTimecode
from scenedetect.detectors import AdaptiveDetector

from circuitbook.datasets import DataError

Picture = NDArray[np.uint8]
Area = tuple[slice, slice]

FRAME_WIDTH, FRAME_HEIGHT = 320, 180
BLACK_LEVEL = 24


def decode(path: Path) -> Iterator[av.VideoFrame]:
    """Yield a film's frames in the order a player shows them."""
    decoded = 0
    try:
        with av.open(str(path)) as container:
            if not container.streams.video:
                raise DataError(f"{path} has no video stream; choose a file with a picture")
            for frame in container.decode(video=0):
                yield frame
                decoded += 1
    except av.FFmpegError as error:
        raise DataError(
            f"cannot read {path} past frame {decoded} ({error.strerror}); "
            "check that the file exists and is a complete video"
        ) from error


def upright(frame: av.VideoFrame) -> Picture:
    """Return RGB pixels, shape ``(height, width, 3)``, turned as a player would turn them."""
    pixels = np.asarray(frame.to_ndarray(format="rgb24"), dtype=np.uint8)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def picture_area(path: Path, every: int = 12) -> Area:
    """Find the rows and columns that are not black bars."""
    rows = columns = np.zeros(1)
    for index, frame in enumerate(decode(path)):
        if index % every == 0:
            grey = cv2.cvtColor(upright(frame), cv2.COLOR_RGB2GRAY)
            rows = np.maximum(rows, grey.mean(axis=1))
            columns = np.maximum(columns, grey.mean(axis=0))
    lit_rows, lit_columns = (np.flatnonzero(level > BLACK_LEVEL) for level in (rows, columns))
    if not (lit_rows.size and lit_columns.size):
        return slice(None), slice(None)
    return slice(lit_rows[0], lit_rows[-1] + 1), slice(lit_columns[0], lit_columns[-1] + 1)


def standard_frame(picture: Picture) -> Picture:
    """Crop the centre to 16:9 and resize it, so that shape cannot give away the film."""
    height, width = picture.shape[:2]
    scale = min(height / FRAME_HEIGHT, width / FRAME_WIDTH)
    top = round((height - scale * FRAME_HEIGHT) / 2)
    left = round((width - scale * FRAME_WIDTH) / 2)
    centre = picture[top : height - top, left : width - left]
    resized = cv2.resize(centre, (FRAME_WIDTH, FRAME_HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(resized, dtype=np.uint8)


def read_frames(path: Path, wanted: Collection[int]) -> Iterator[Picture]:
    """Yield the wanted frames (zero-based) once each, in film order, at the standard size."""
    area, missing = picture_area(path), set(wanted)
    for index, frame in enumerate(decode(path)):
        if index in missing:
            missing.remove(index)
            yield standard_frame(upright(frame)[area])
        if not missing:
            return
    raise DataError(f"{path} ends before frame {min(missing)}; is it the film that was listed?")


def find_cuts(path: Path) -> tuple[list[int], list[float]]:
    """Return the first frame after each cut, and every frame's time in seconds."""
    area, detector = picture_area(path), AdaptiveDetector(min_scene_len=6)
    cuts: list[FrameTimecode] = []
    times = []
    for index, frame in enumerate(decode(path)):
        times.append(frame.time)
        bgr = cv2.cvtColor(standard_frame(upright(frame)[area]), cv2.COLOR_RGB2BGR)
        # The detector counts frames, so the rate that it is told is immaterial.
        cuts += detector.process_frame(FrameTimecode(index, fps=24.0), bgr)
    if not cuts:
        raise DataError(
            f"found no cuts in {path}; soft boundaries need an edited film with several shots"
        )
    return [cut.frame_num for cut in cuts], [time - times[0] for time in times]
