"""Which recipes Part I runs, and on how many seeds."""

from dataclasses import replace

from circuitbook.bowtie.recipe import MNIST, SYNTHETIC, Recipe
from circuitbook.store import Experiment, Record, StoreError, load

WHOLE_RUN = "circuitbook.bowtie.recording:whole_run"


def unconstrained(recipe: Recipe) -> Recipe:
    return replace(recipe, constrained=False)


def glorot(recipe: Recipe) -> Recipe:
    return replace(recipe, constrained=False, start="glorot")


PUBLISHED_RATE = replace(SYNTHETIC, rate=0.1)

# Each reads one ambiguous passage the other way.
READINGS = {
    "ReLU readout": replace(SYNTHETIC, readout="relu"),
    "Noise s.d. 0.05": replace(SYNTHETIC, task="synthetic-low-noise"),
    "Classes as bands of the mean": replace(SYNTHETIC, task="synthetic-bands"),
}
OUTPUT_WIDTHS = (100, 250, 500, 750, 1000)


def with_outputs(recipe: Recipe, width: int) -> Recipe:
    return replace(recipe, widths=(*recipe.widths[:2], width))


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
    Experiment(
        "bowtie-glorot",
        "Unconstrained networks from Keras's default start, on both tasks",
        WHOLE_RUN,
        (glorot(SYNTHETIC), glorot(MNIST)),
        seeds=3,
    ),
    Experiment(
        "bowtie-readings",
        "The synthetic task at the published rate, and under other readings of the text",
        WHOLE_RUN,
        (PUBLISHED_RATE, *READINGS.values()),
        seeds=1,
    ),
    Experiment(
        "bowtie-widths",
        "The synthetic task with narrower and wider output layers",
        WHOLE_RUN,
        tuple(
            with_outputs(recipe, width)
            for recipe in (SYNTHETIC, unconstrained(SYNTHETIC))
            for width in OUTPUT_WIDTHS
            if width != SYNTHETIC.widths[2]
        ),
        seeds=3,
    ),
    Experiment(
        "bowtie-first-epoch",
        "The first epoch of the synthetic task, step by step",
        "circuitbook.bowtie.recording:first_steps",
        (SYNTHETIC, unconstrained(SYNTHETIC), glorot(SYNTHETIC)),
        seeds=3,
    ),
    Experiment(
        "bowtie-digits",
        "The mean image of each MNIST digit",
        "circuitbook.bowtie.recording:class_means",
        (MNIST,),
        seeds=1,
    ),
)


def records(recipe: Recipe) -> list[Record]:
    """Return the stored whole runs of a recipe, from whichever experiment holds them."""
    for experiment in EXPERIMENTS:
        if experiment.run == WHOLE_RUN and recipe in experiment.recipes:
            return load(experiment.name, recipe)
    raise StoreError(f"No experiment runs {recipe}.")
