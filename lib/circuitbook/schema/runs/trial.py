"""What every experiment shares: draw a split, train on it, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np

from circuitbook.schema import clips
from circuitbook.schema.backprop import TrainedNetwork, train_backprop
from circuitbook.schema.clips import Clips
from circuitbook.schema.essence import EssenceClassifier
from circuitbook.schema.experiments import Splits
from circuitbook.schema.footage import load_footage
from circuitbook.schema.inputs import INPUTS
from circuitbook.schema.network import Array, Indices, Network

Values = dict[str, Any]
Recipe = TypeVar("Recipe", bound=Splits)


@dataclass(frozen=True)
class Examples:
    """Clips as a classifier sees them."""

    inputs: Array
    labels: Indices

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(np.vstack([self.inputs, other.inputs]), np.r_[self.labels, other.labels])

    def first(self, share: float) -> "Examples":
        """Take a balanced share of the clips, with at least one of each class."""
        size = 3 * max(1, round(share * len(self) / 3))
        return Examples(self.inputs[:size], self.labels[:size])

    def accuracy(self, model: Any) -> float:
        return float((model.predict(self.inputs) == self.labels).mean())

    def confusion(self, model: Any) -> Array:
        """Count clips by true class (rows) and answer (columns)."""
        cells = 3 * self.labels + model.predict(self.inputs)
        return np.bincount(cells, minlength=9).reshape(3, 3).astype(np.uint16)


def present(name: str, some: Clips) -> Examples:
    """Turn clips of the book's footage into the input called ``name``."""
    return Examples(INPUTS[name](load_footage(), some), some.labels)


class Trial:
    """One numbered split of a recipe. The number fixes the clips and every random draw."""

    def __init__(self, recipe: Splits, number: int) -> None:
        self.recipe, self.number = recipe, number
        self.rng = np.random.default_rng(number)
        train, self.test_clips = self._split()
        labels = train.labels.copy()
        mixed = np.flatnonzero(self.rng.random(len(train)) < recipe.shuffled)
        labels[mixed] = self.rng.permutation(labels[mixed])
        self.train_clips = Clips(train.frames, labels)

    def _split(self) -> clips.Split:
        footage, recipe = load_footage(), self.recipe
        if recipe.split == "films":
            pairs = clips.film_pairs(footage)
            return clips.split_by_films(footage, self.rng, pairs[self.number % len(pairs)])
        if recipe.split == "leaky":
            return clips.split_with_leaks(footage, self.rng, recipe.test_share)
        if recipe.split not in ("blocks", "within scenes"):
            raise ValueError(
                f"split is blocks, within scenes, films or leaky; got {recipe.split!r}"
            )
        build = partial(clips.make_clips, scene_changes=recipe.split == "blocks")
        if recipe.bias:
            build = partial(clips.make_biased_clips, bias=recipe.bias)
        return clips.split_by_blocks(footage, self.rng, recipe.test_share, build=build)

    def examples(self, name: str | None = None) -> tuple[Examples, Examples]:
        """Return both sides of the split, by default as the recipe's input."""
        name = name or self.recipe.input
        return present(name, self.train_clips), present(name, self.test_clips)

    def train_both(self, train: Examples) -> tuple[Network, TrainedNetwork]:
        return train_essence(train), train_backprop(train.inputs, train.labels, self.number)


def train_essence(train: Examples, **settings: Any) -> Network:
    return EssenceClassifier(**settings).fit(train.inputs, train.labels).network_


def repeated(measure: Callable[[Recipe, Trial], Values]) -> Callable[[Recipe, str], Values]:
    """Make an experiment from a measurement on one split. Such small fits run on the CPU."""

    @wraps(measure)
    def run(recipe: Recipe, device: str = "cpu") -> Values:
        first = recipe.seed * recipe.repeats
        rows = [measure(recipe, Trial(recipe, n)) for n in range(first, first + recipe.repeats)]
        return {key: np.array([row[key] for row in rows]) for key in rows[0]}

    return run


def half(values: Any) -> Array:
    """Round to three digits or so, which is all that a figure needs and keeps records small."""
    return np.asarray(values, dtype=np.float16)
