"""Run the records of some experiments that a folder still lacks."""

import pkgutil
import platform
import sys
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from circuitbook import store
from circuitbook.devices import check_device

# Import name and distribution name of each library whose version can move a result.
LIBRARIES = {
    "circuitbook": "circuitbook",
    "numba": "numba",
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
}

CONNECT_SECONDS = 10

# An experiment, and the seeds of one of its recipes that are computed at once.
Job = tuple[store.Experiment, Sequence[Any]]
Result = tuple[Job, list[dict[str, Any]], dict[str, Any]]


def missing(
    experiments: Sequence[store.Experiment],
    folder: Path,
    seeds: int | None = None,
    together: int = 1,
) -> list[Job]:
    """List the runs with no record, low seeds first, so that a cut-short sweep is balanced."""
    jobs: list[Job] = []
    for experiment in experiments:
        offsets, size = range(seeds or experiment.seeds), together if experiment.stacks else 1
        for first in offsets[::size]:
            for recipe in experiment.recipes:
                group = [replace(recipe, seed=recipe.seed + n) for n in offsets[first:][:size]]
                todo = [
                    r for r in group if not store.record_path(folder, experiment.name, r).exists()
                ]
                if todo:
                    jobs.append((experiment, todo))
    return jobs


def compute(job: Job, device: str) -> Result:
    """Run one job, and return it with each recipe's values and their provenance."""
    experiment, recipes = job
    check_device(device)
    run = pkgutil.resolve_name(experiment.run)
    start, cpu_start = time.perf_counter(), time.process_time()
    if experiment.precision != "float32" and experiment.stacks:
        run = partial(run, precision=experiment.precision)
    values = run(recipes, device) if experiment.stacks else [run(r, device) for r in recipes]
    provenance = {
        "seconds": round((time.perf_counter() - start) / len(recipes), 2),
        "cpu_seconds": round((time.process_time() - cpu_start) / len(recipes), 2),
        "device": device,
        "machine": platform.machine(),
        "precision": experiment.precision,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for module, name in LIBRARIES.items() if module in sys.modules},
    }
    return job, values, provenance


def reproduce(
    experiments: Sequence[store.Experiment],
    folder: Path,
    *,
    seeds: int | None = None,
    jobs: int = 1,
    device: str = "cpu",
    together: int = 1,
    scheduler: str | None = None,
) -> list[Path]:
    """Compute the records that `folder` lacks, saving each as it arrives. Return their paths.

    Parameters
    ----------
    seeds
        How many seeds of each recipe, if not the book's number.
    jobs
        How many processes to run on this machine.
    together
        How many seeds of a recipe to train as one computation, in experiments that can.
    scheduler
        The address of a Dask scheduler, whose workers take the place of those processes.
    """
    folder.mkdir(parents=True, exist_ok=True)
    todo = missing(experiments, folder, seeds, together)
    if not todo:
        return []
    results = _on_cluster(todo, device, scheduler) if scheduler else _here(todo, device, jobs)
    # Only this process writes: workers need no shared disk, and cannot race a resumed sweep.
    with closing(results):
        return [
            store.save(folder, experiment.name, recipe, values, **about)
            for (experiment, recipes), records, about in tqdm(results, total=len(todo), unit="job")
            for recipe, values in zip(recipes, records, strict=True)
        ]


def _here(todo: list[Job], device: str, jobs: int) -> Generator[Result, None, None]:
    parallel = Parallel(min(jobs, len(todo)), return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(compute)(job, device) for job in todo)


def _on_cluster(todo: list[Job], device: str, address: str) -> Generator[Result, None, None]:
    """Dask gives a lost worker's jobs to another, and each job's result arrives here once."""
    from distributed import Client, as_completed

    with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        if not client.nthreads():
            print(f"Waiting for workers to join {address}.", file=sys.stderr)
        futures = (
            client.submit(compute, job, device, pure=False, priority=-index)
            for index, job in enumerate(todo)
        )
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()
