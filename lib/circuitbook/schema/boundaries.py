"""Find a film's boundaries: a detector proposes cuts, and an essence network judges each."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from circuitbook import store
from circuitbook.schema.clips import HB, NB, SB, LabelledClips
from circuitbook.schema.cuts import find_shots
from circuitbook.schema.embedding import Embedder
from circuitbook.schema.experiments import CANDIDATE_INPUTS, Judging
from circuitbook.schema.footage import Shot
from circuitbook.schema.inputs import INPUTS
from circuitbook.schema.network import Network
from circuitbook.schema.video import Film

TRIAL_TYPES = {SB: "soft", HB: "hard"}


class Boundary(NamedTuple):
    """The time of the first frame after a cut, in seconds, and ``"soft"`` or ``"hard"``."""

    onset: float
    trial_type: str


def find_boundaries(
    path: Path | str, device: str = "cpu", progress: bool = False
) -> list[Boundary]:
    """Return a film's boundaries, by the network that ships with the book."""
    film, embedder = Film(path), Embedder(device)
    shots = find_shots(film, progress)
    answers = judge_cuts(film, shots, embedder, Judging())
    answers = tqdm(answers, "Judging cuts", len(shots) - 1, unit="cut", disable=not progress)
    return [
        Boundary(shot.onset, TRIAL_TYPES[answer])
        for shot, answer in zip(shots[1:], answers, strict=True)
        if answer != NB
    ]


def judge_cuts(
    film: Film, shots: Sequence[Shot], embedder: Embedder, recipe: Judging
) -> Iterator[int]:
    """Yield a stored network's answer for each cut, holding four frames at a time."""
    record = store.load("schema-judge", recipe)[0]
    network = Network(*(tuple(record[f"{k}_{i}"] for i in range(3)) for k in ("weights", "biases")))
    present = INPUTS[CANDIDATE_INPUTS[record["chosen"]]]
    around = (before.frames()[-2:] + after.frames()[:2] for before, after in pairwise(shots))
    pictures = film.pictures(frame for four in around for frame in four)
    while four := list(islice(pictures, 4)):
        cut = LabelledClips((film.path.name,), np.array([SB]), embedder(four)[None])
        yield int(network.predict(present(cut, cut.clips))[0])


def events_table(boundaries: Sequence[Boundary]) -> str:
    r"""Format boundaries as a BIDS events file, in which an instant has a duration of zero.

    Examples
    --------
    >>> events_table([Boundary(2.0, "hard")])
    'onset\tduration\ttrial_type\n2.000\t0\thard\n'
    """
    rows = (f"{onset:.3f}\t0\t{trial_type}\n" for onset, trial_type in boundaries)
    return "".join(["onset\tduration\ttrial_type\n", *rows])
