"""Everything that decides a training run, in one frozen value."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

LAYERS = ("input", "hidden", "output")


@dataclass(frozen=True)
class Recipe:
    """One training run. The defaults are Table 1's synthetic task, at our learning rate.

    Attributes
    ----------
    task
        A name in `circuitbook.bowtie.tasks.TASKS`.
    widths
        Units in the input, hidden and output layers.
    constrained
        Whether the first three weight matrices are kept non-negative.
    start
        ``"paper"`` draws weights from U(0.01, 0.2); ``"glorot"`` is Keras's signed default.
    rate
        Adam's learning rate.
    readout
        ``"relu"`` rectifies the readout before the softmax, as the paper's text does.
    train_size
        How many training stimuli to use, if not Table 1's number.
    seed
        Draws the task, the starting weights and the order of batches.
    """

    task: str = "synthetic"
    widths: tuple[int, int, int] = (500, 500, 500)
    constrained: bool = True
    start: Literal["paper", "glorot"] = "paper"
    rate: float = 1e-3
    readout: Literal["linear", "relu"] = "linear"
    epochs: int = 20
    batch_size: int = 256
    train_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if len(self.widths) != len(LAYERS) or min(self.widths) < 1:
            raise ValueError(f"widths needs three positive numbers; got {self.widths}")
        if self.start not in ("paper", "glorot"):
            raise ValueError(f"start is 'paper' or 'glorot'; got {self.start!r}")
        if self.readout not in ("linear", "relu"):
            raise ValueError(f"readout is 'linear' or 'relu'; got {self.readout!r}")
        if not 0 < self.rate < math.inf:
            raise ValueError(f"rate must be positive and finite; got {self.rate}")
        for name, least in (("epochs", 1), ("batch_size", 1), ("train_size", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and value < least:
                raise ValueError(f"{name} must be at least {least}; got {value}")

    def random(self, purpose: str) -> np.random.Generator:
        """Return this seed's generator for one purpose, independent of those for the others."""
        return np.random.default_rng([self.seed, *purpose.encode()])


SYNTHETIC = Recipe()
MNIST = Recipe("mnist", (1000, 1000, 1000), rate=3.8e-3, epochs=200, batch_size=512)
ODOR = Recipe("odor", (500, 500, 2500), rate=4.6e-4)
# Small enough to collapse and recover in seconds. Its waist is slight, and depends on the seed.
SMALL = Recipe(widths=(96, 96, 320), rate=1.95e-3, batch_size=128, train_size=100_000)
FULL_SIZE = {recipe.task: recipe for recipe in (SYNTHETIC, MNIST, ODOR)}
