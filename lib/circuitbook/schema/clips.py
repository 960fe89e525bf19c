"""Build balanced clips from shots, and split them so that no shot lies on both sides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from circuitbook.schema.footage import CLOSING, FRAMES_PER_SHOT, MIDDLE, OPENING, Footage
from circuitbook.schema.network import Indices, Mask

CLASSES = ("NB", "SB", "HB")
NB, SB, HB = range(3)
BLOCK_SECONDS = 25.0
FEWEST_PER_CLASS = 4


class TooFewCutsError(ValueError):
    """The data set cannot supply the clips that were asked for. The message says why."""


@dataclass(frozen=True)
class Clips:
    """Four frames a clip, shape ``(n_clips, 4)``, numbered through all the footage's shots."""

    frames: Indices
    labels: Indices

    @property
    def shots(self) -> Indices:
        return self.frames // FRAMES_PER_SHOT

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Indices | Mask | slice) -> "Clips":
        return Clips(self.frames[which], self.labels[which])


@dataclass(frozen=True, eq=False)
class LabelledClips:
    """Clips that were cut beforehand, and their embeddings, shape ``(n_clips, 4, 1472)``."""

    files: tuple[str, ...]
    labels: Indices
    embeddings: NDArray[np.float32]

    @property
    def clips(self) -> Clips:
        return Clips(np.arange(4 * len(self.labels)).reshape(-1, 4), self.labels)


DataSet = Footage | LabelledClips
Split = tuple[Clips, Clips]


def _assemble(whole: Indices, after_cut: Indices, heads: Indices, tails: Indices) -> Clips:
    """Interleave the classes, so that any prefix of the clips is balanced too."""

    def frames(shots: Indices, stretch: Indices) -> Indices:
        return FRAMES_PER_SHOT * shots[:, None] + stretch

    no_boundary = frames(whole, MIDDLE)
    soft = np.hstack([frames(after_cut - 1, CLOSING), frames(after_cut, OPENING)])
    hard = np.hstack([frames(heads, OPENING), frames(tails, CLOSING)])
    clips = np.stack([no_boundary, soft, hard], axis=1).reshape(-1, 4)
    return Clips(clips, np.tile([NB, SB, HB], len(whole)))


def _shots_after_cuts(footage: Footage, allowed: Mask, scene_changes: bool = True) -> Mask:
    is_cut = (footage.follows == "cut") | (scene_changes & (footage.follows == "scene"))
    return is_cut & allowed & np.roll(allowed, 1)


def _quota(cuts: Indices) -> Indices:
    """A splice joins two films, so no film may supply more clips than the others together."""
    return np.minimum(cuts, cuts.sum() - cuts)


def make_clips(
    footage: Footage,
    rng: np.random.Generator,
    allowed: Mask | None = None,
    scene_changes: bool = True,
) -> Clips:
    """Draw equally many NB, SB and HB clips from the allowed shots, in random order.

    Each film fills the same share of every class at each of the four frames, so that
    recognising the film says nothing of the class.
    """
    allowed = np.ones(len(footage.shots), bool) if allowed is None else allowed
    after_cut = _shots_after_cuts(footage, allowed, scene_changes)
    quota = _quota(np.bincount(footage.film[after_cut], minlength=len(footage.films)))
    if quota.sum() < FEWEST_PER_CLASS:
        raise TooFewCutsError(
            f"these shots give only {quota.sum()} clips a class; hard boundaries join two "
            f"films, so give at least two films with {FEWEST_PER_CLASS // 2} or more cuts each"
        )
    films = rng.permutation(len(quota))

    def draw(pool: Mask) -> Indices:
        by_film = (rng.permutation(np.flatnonzero(pool & (footage.film == f))) for f in films)
        return np.concatenate([shots[: quota[f]] for f, shots in zip(films, by_film, strict=True)])

    # Shots are grouped by film, so shifting by the largest group pairs different films.
    tails = np.roll(draw(allowed), quota.max())
    order = rng.permutation(quota.sum())
    return _assemble(*(s[order] for s in (draw(allowed), draw(after_cut), draw(allowed), tails)))


def make_biased_clips(
    footage: Footage, rng: np.random.Generator, allowed: Mask, bias: float
) -> Clips:
    """Draw a share ``bias`` of each class from films of its own, as a careless set might.

    The film with most shots supplies SB, the next NB, and the others the first half of HB.
    """
    fair = make_clips(footage, rng, allowed)
    largest, second = np.argsort(-np.bincount(footage.film), kind="stable")[:2]
    is_large = np.isin(footage.film, [largest, second])
    pools = (
        allowed & (footage.film == second),
        _shots_after_cuts(footage, allowed) & (footage.film == largest),
        allowed & ~is_large,
        allowed & is_large,
    )
    if not all(pool.any() for pool in pools):
        raise TooFewCutsError("drawing classes from different films needs three films with cuts")
    biased = _assemble(*(rng.choice(np.flatnonzero(pool), len(fair) // 3) for pool in pools))
    replaced = rng.random(len(fair)) < bias
    return Clips(np.where(replaced[:, None], biased.frames, fair.frames), fair.labels)


def split_by_blocks(
    footage: Footage,
    rng: np.random.Generator,
    test_share: float = 0.15,
    allowed: Mask | None = None,
    build: Callable[[Footage, np.random.Generator, Mask], Clips] = make_clips,
) -> Split:
    """Hold out 25 s blocks of each film, then build clips inside each side."""
    allowed = np.ones(len(footage.shots), bool) if allowed is None else allowed
    for attempt in range(1000):
        period = (footage.onset + rng.uniform(0, BLOCK_SECONDS)) // BLOCK_SECONDS
        block = np.cumsum(
            (np.diff(period, prepend=0) != 0) | (np.diff(footage.film, prepend=0) != 0)
        )
        # Stepping evenly through blocks shuffled within films gives each film its share.
        _, rank = np.unique(footage.film + rng.random(block[-1] + 1)[block], return_inverse=True)
        held_out = (rng.random() + test_share * rank) % 1 < test_share
        try:
            train, test = (build(footage, rng, allowed & side) for side in (~held_out, held_out))
        except TooFewCutsError:
            # If all the shots together fall short, this says why. It has a generator of its own.
            build(footage, np.random.default_rng(0), allowed)
            continue
        # Blocks differ in their cuts. Draw again until the share of clips is about right,
        # and grow less strict, since little footage may allow nothing close.
        if abs(len(test) / (len(train) + len(test)) - test_share) < 0.03 + attempt / 1000:
            return train, test
    raise TooFewCutsError(
        "the films have too few cuts to fill both sides of a split by blocks of time; add films"
    )


@lru_cache(maxsize=1)
def film_pairs(footage: Footage) -> list[tuple[int, int]]:
    """List the pairs of films that have cuts enough to test on, and leave enough to train on."""
    after_cut = _shots_after_cuts(footage, np.ones(len(footage.shots), bool))
    cuts = np.bincount(footage.film[after_cut], minlength=len(footage.films))
    pairs = [
        pair
        for pair in combinations(range(len(cuts)), 2)
        if _quota(cuts[list(pair)]).sum() >= FEWEST_PER_CLASS
        and _quota(np.delete(cuts, pair)).sum() >= FEWEST_PER_CLASS
    ]
    if not pairs:
        raise TooFewCutsError("holding out a pair of films needs four films with cuts")
    return pairs


def split_by_films(footage: Footage, rng: np.random.Generator, pair: tuple[int, int]) -> Split:
    """Hold out two whole films, the fewest from which a hard boundary can be made."""
    held_out = np.isin(footage.film, pair)
    return make_clips(footage, rng, ~held_out), make_clips(footage, rng, held_out)


def split_with_leaks(footage: Footage, rng: np.random.Generator, test_share: float = 0.15) -> Split:
    """Split finished clips at random, so that a shot can turn up on both sides."""
    clips = make_clips(footage, rng)
    n_test = 3 * round(test_share * len(clips) / 3)
    return clips[n_test:], clips[:n_test]


def split_at_random(clips: Clips, rng: np.random.Generator, test_share: float = 0.15) -> Split:
    """The paper's split of labelled clips: hold out the same share of each class."""
    train, test = [], []
    for label, name in enumerate(CLASSES):
        members = rng.permutation(np.flatnonzero(clips.labels == label))
        n_test = round(test_share * len(members))
        if not 1 <= n_test <= len(members) - 2:
            raise TooFewCutsError(f"there are too few {name} clips to fill both sides of a split")
        train.append(members[n_test:])
        test.append(members[:n_test])

    def interleaved(classes: list[Indices]) -> Clips:
        place = np.concatenate([np.arange(len(rows)) / len(rows) for rows in classes])
        return clips[np.concatenate(classes)[place.argsort(kind="stable")]]

    return interleaved(train), interleaved(test)
