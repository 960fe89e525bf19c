"""Which recipes Part I runs, and on how many seeds."""

from dataclasses import replace

from circuitbook.bowtie.recipe import MNIST, SYNTHETIC, Recipe
from circuitbook.store import Experiment

WHOLE_RUN = "circuitbook.bowtie.recording:whole_run"


def unconstrained(recipe: Recipe) -> Recipe:
    return replace(recipe, constrained=False)


def glorot(recipe: Recipe) -> Recipe:
    return replace(recipe, constrained=False, start="glorot")


EXPERIMENTS = (
    Experiment(
        "bowtie-synthetic",
        "The synthetic task at full size, with and without the constraint",
        WHOLE_RUN,
        (SYNTHETIC, unconstrained(SYNTHETIC)),
        seeds=10,
    ),
    Experiment(
        "bowtie-mnist",
        "MNIST at full size, with and without the constraint",
        WHOLE_RUN,
        (MNIST, unconstrained(MNIST)),
        seeds=3,
    ),
)
