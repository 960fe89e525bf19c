"""Divide a film into shots: PySceneDetect finds the cuts, once flashes are painted out."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scenedetect import FrameTimecode
from scenedetect.detectors import AdaptiveDetector
from tqdm import tqdm

from circuitbook.schema.footage import Shot
from circuitbook.schema.video import Film, Picture

LONGEST_FLASH = 3
# A mean change of fewer levels than this, out of 255, is too faint to pass for a cut.
FAINTEST_FLASH = 10
HELD_SECONDS = 0.3


class Moment(NamedTuple):
    frame: int
    time: float
    picture: Picture


def find_shots(film: Film, progress: bool = False) -> list[Shot]:
    """Return shots that cover the whole film. What is no longer than a flash is not a shot."""
    # Hue and saturation are two thirds of the usual score, and a grey film has neither.
    detector = AdaptiveDetector(min_scene_len=0, luma_only=film.is_monochrome)
    recent: deque[Moment] = deque(maxlen=detector.event_buffer_length + 1)
    starts, last_cut = [(0, 0.0)], 0
    with tqdm(
        desc="Finding cuts", total=round(film.seconds), unit="s", disable=not progress
    ) as bar:
        for step, moment in enumerate(without_flashes(_moments(film))):
            recent.append(moment)
            bar.update(round(moment.time) - bar.n)
            # The detector counts frames, so the rate that it is told is immaterial.
            now = FrameTimecode(step, fps=24.0)
            for cut in detector.process_frame(now, cv2.cvtColor(moment.picture, cv2.COLOR_RGB2BGR)):
                if cut.frame_num - last_cut > LONGEST_FLASH:
                    last_cut = cut.frame_num
                    starts.append(recent[last_cut - step - 1][:2])
    if last_cut and step - last_cut < LONGEST_FLASH:
        starts.pop()
    end = moment.frame + 1, moment.time + film.interval
    return [
        Shot(film.path.name, a, b, round(t, 3), round(u - t, 3), "cut" if a else "nothing")
        for (a, t), (b, u) in pairwise([*starts, end])
    ]


def _moments(film: Film) -> Iterator[Moment]:
    """Yield every frame, and repeat one that is held on the screen, so that it is no flash."""
    shown = None
    for number, (time, frame) in enumerate(film.frames()):
        if shown and time - shown.time > HELD_SECONDS:
            yield from [shown] * LONGEST_FLASH
        yield (shown := Moment(number, time, film.picture(frame)))
    if shown and film.seconds - shown.time > HELD_SECONDS:
        yield from [shown] * LONGEST_FLASH


def without_flashes(moments: Iterable[Moment]) -> Iterator[Moment]:
    """Where the picture jumps away and is back within a few frames, blend across the gap."""
    window: list[Moment] = []
    for moment in moments:
        window.append(moment)
        if len(window) == LONGEST_FLASH + 2:
            _paint_out(window)
            yield window.pop(0)
    while window:
        _paint_out(window)
        yield window.pop(0)


def _paint_out(window: list[Moment]) -> None:
    """Replace the flash, if there is one, that starts at the window's second frame."""
    before = window[0].picture

    def change(later: int) -> float:
        return cv2.norm(before, window[later].picture, cv2.NORM_L1) / before.size

    if len(window) < 3 or (jump := change(1)) < FAINTEST_FLASH:
        return
    back = min(range(2, len(window)), key=change)
    if change(back) < jump / 2:
        for step in range(1, back):
            blend = cv2.addWeighted(before, 1 - step / back, window[back].picture, step / back, 0)
            window[step] = window[step]._replace(picture=np.asarray(blend, np.uint8))
