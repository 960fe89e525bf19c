"""The functions behind Part I's stored results: from a recipe to a record's values."""

import itertools
from typing import Any

import numpy as np

from circuitbook.bowtie import grids, measure, probes
from circuitbook.bowtie.network import Network
from circuitbook.bowtie.recipe import LAYERS, Recipe
from circuitbook.bowtie.runs import Run, train
from circuitbook.bowtie.tasks import Samples, make_task
from circuitbook.bowtie.training import Trainer

CHECKPOINTS = 20
MAPPED_CHECKPOINTS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20)


def _columns(rows: list[dict[str, Any]], prefix: str) -> dict[str, np.ndarray]:
    columns = {prefix + name: np.array([row[name] for row in rows]) for name in rows[0]}
    return {name: a.astype(np.float32) if a.dtype == float else a for name, a in columns.items()}


def checkpoint(run: Run) -> dict[str, Any]:
    """Measure a network in the middle of its training."""
    probe = run.task.test.head(measure.PROBE_SIZE)
    statistics = measure.unit_statistics(run.network, probe.stimuli)
    return {
        "epoch": len(run.history),
        "test_accuracy": measure.accuracy(run.network, probe),
        "active": [measure.count_active(statistics, t) for t in grids.THRESHOLDS],
        **probes.error_signals(run.network, probe.head(1024)),
    }


def whole_run(recipe: Recipe, device: str) -> dict[str, Any]:
    """Train a network, measuring it on the way and at the end. Seed 0 also keeps pictures."""
    epochs = np.linspace(0, recipe.epochs, CHECKPOINTS + 1).round().astype(int)
    mapped = set(epochs[list(MAPPED_CHECKPOINTS)]) if recipe.seed == 0 else set()
    checkpoints, maps, snapshots = [], [], []

    def watch(run: Run) -> None:
        if (epoch := len(run.history)) in epochs:
            checkpoints.append(checkpoint(run))
        if epoch in mapped:
            maps.append({"epoch": epoch, "errors": probes.error_maps(run.network, run.task.test)})
            snapshots.append([weight.to("cpu", copy=True) for weight in run.network.weights])

    run = train(recipe, device, watch=watch)
    values = run.summary() | _columns(checkpoints, "checkpoint_")
    values["epoch_loss"], values["epoch_accuracy"] = np.reshape(run.history, (-1, 2)).T
    if run.diverged:
        return values

    network, probe = run.network, run.task.test.head(measure.PROBE_SIZE)
    statistics = measure.unit_statistics(network, probe.stimuli)
    for layer, (mean, sd) in zip(LAYERS, statistics, strict=True):
        values[f"{layer}_mean"], values[f"{layer}_sd"] = np.float32(mean), np.float32(sd)
    rng = recipe.random("damage")
    values |= probes.lesions(network, probe.head(2048), statistics, rng)
    values |= probes.corruptions(network, probe.head(4096), rng)
    values |= probes.prunings(network, probe.head(4096), statistics)
    values["participation_ratio"] = probes.participation_ratios(network, probe.stimuli[:4096])
    if maps:
        values |= _columns(maps, "map_")
        values["map_weights"] = [probes.weight_maps(weights, statistics) for weights in snapshots]
    return values


def first_steps(recipe: Recipe, device: str, limit: int | None = None) -> dict[str, Any]:
    """Follow the first epoch on one batch of test stimuli: 300 single steps, then every tenth."""
    task = make_task(recipe)
    network = Network.initial(recipe, task.train.stimuli.shape[1], task.classes, device)
    trainer, probe = Trainer(network, recipe), task.test.head(256)
    first_p = network.scores(measure.as_tensor(network, probe.stimuli)).softmax(1).cpu().numpy()

    def observe(batch: Samples) -> dict[str, Any]:
        active = measure.count_active(measure.unit_statistics(network, batch.stimuli))
        return {"step": trainer.steps, "active": active, **probes.error_signals(network, batch)}

    rows = [observe(probe)]
    for stimuli, labels in itertools.islice(trainer.batches(task.train), limit):
        trainer.step(stimuli, labels)
        if trainer.steps <= 300 or trainer.steps % 10 == 0:
            rows.append(observe(probe))
    return {**_columns(rows, ""), "labels": probe.labels, "first_p": np.float16(first_p)}


def class_means(recipe: Recipe, device: str) -> dict[str, Any]:
    """Average each class's training stimuli, so that the book can show a task without its data."""
    task = make_task(recipe)
    stimuli, labels = task.train
    means = [stimuli[labels == c].mean(axis=0) for c in range(task.classes)]
    return {"means": np.array(means, np.float16)}
