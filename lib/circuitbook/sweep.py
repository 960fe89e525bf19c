"""Run the records of some experiments that a folder still lacks."""

import dataclasses
import pkgutil
import platform
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from circuitbook import store

# Import name and distribution name of each library whose version can move a result.
LIBRARIES = {
    "circuitbook": "circuitbook",
    "numba": "numba",
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
}

Job = tuple[store.Experiment, Any]


def missing(
    experiments: Sequence[store.Experiment], folder: Path, seeds: int | None = None
) -> list[Job]:
    """List the runs with no record, low seeds first, so that a cut-short sweep is balanced."""
    jobs = [
        (experiment, dataclasses.replace(recipe, seed=seed))
        for experiment in experiments
        for seed in range(seeds or experiment.seeds)
        for recipe in experiment.recipes
    ]
    return [(e, r) for e, r in jobs if not store.record_path(folder, e.name, r).exists()]


def compute(job: Job, device: str) -> tuple[Job, dict[str, Any], dict[str, Any]]:
    """Run one job, and return it with its values and their provenance."""
    experiment, recipe = job
    run = pkgutil.resolve_name(experiment.run)
    start, cpu_start = time.perf_counter(), time.process_time()
    values = run(recipe, device)
    provenance = {
        "seconds": round(time.perf_counter() - start, 2),
        "cpu_seconds": round(time.process_time() - cpu_start, 2),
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
) -> list[Path]:
    """Compute the missing records in parallel, saving each as it arrives."""
    folder.mkdir(parents=True, exist_ok=True)
    todo = missing(experiments, folder, seeds)
    if not todo:
        return []
    parallel = Parallel(min(jobs, len(todo)), return_as="generator_unordered", batch_size=1)
    results = parallel(delayed(compute)(job, device) for job in todo)
    # Only this process writes, so workers that outlive a kill cannot race a resumed sweep.
    return [
        store.save(folder, experiment.name, recipe, values, **provenance)
        for (experiment, recipe), values, provenance in tqdm(results, total=len(todo), unit="run")
    ]
