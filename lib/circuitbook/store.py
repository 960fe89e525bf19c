"""Stored results: one small file for each experiment, recipe and seed.

A record is a NumPy ``.npz`` archive at ``EXPERIMENT/RECIPE-DIGEST/seed-N.npz``. Its ``about``
entry is JSON that says how the arrays were made. Nothing in it is pickled.
"""

import dataclasses
import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from circuitbook.output import write_whole

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "results"


class StoreError(ValueError):
    """A record is missing or cannot be read."""


@dataclass(frozen=True)
class Experiment:
    """A function from a recipe to a record, and the recipes that the book runs it on.

    Attributes
    ----------
    run
        ``"module:function"``, so that listing experiments imports nothing heavy. The function
        takes a recipe and a device name, and returns arrays and scalars by name.
    recipes
        Frozen dataclasses with a ``seed`` field.
    seeds
        How many seeds of each recipe the book ships, counted from the recipe's own.
    default
        Whether ``circuitbook reproduce`` runs it when no experiment is named.
    precision
        The floating-point type that the experiment computes in. A function that `stacks` is
        told it, by this name, unless it is float32.
    stacks
        Whether the function instead takes a list of seeds of one recipe, and returns a list.
    """

    name: str
    summary: str
    run: str
    recipes: tuple[Any, ...]
    seeds: int
    default: bool = True
    precision: str = "float32"
    stacks: bool = False


class Record:
    """One stored run. ``record["name"]`` gives an array, or a Python scalar."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._values: dict[str, Any] = {}
        try:
            self._archive = np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)
            version = self.about["format"]
        except Exception as error:
            raise StoreError(
                f"{path} is not a readable record ({error}). Delete it and recompute it."
            ) from error
        if version > FORMAT_VERSION:
            raise StoreError(f"{path} has format {version}: upgrade circuitbook to read it.")

    @cached_property
    def about(self) -> dict[str, Any]:
        """Format version, recipe, seed, device, precision, library versions and run time."""
        return json.loads(self._archive["about"].tobytes())

    @property
    def seed(self) -> int:
        return self.about["seed"]

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._archive[name]
        value = self._values[name]
        # A copy, since `load` hands the same record to every caller.
        return value.item() if value.ndim == 0 else value.copy()

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._archive if name != "about")


def describe(recipe: Any) -> dict[str, Any]:
    """Return the fields that identify a recipe, whatever its seed.

    Fields that are None are left out, so a new option with that default orphans no record.
    """
    fields = dataclasses.asdict(recipe).items()
    return {name: value for name, value in fields if name != "seed" and value is not None}


def record_path(folder: Path, experiment: str, recipe: Any) -> Path:
    """Return the file for one seed of a recipe. A changed recipe gives another file."""
    digest = hashlib.sha256(json.dumps(describe(recipe), sort_keys=True).encode()).hexdigest()
    return folder / experiment / digest[:12] / f"seed-{recipe.seed:04d}.npz"


def save(
    folder: Path, experiment: str, recipe: Any, values: Mapping[str, Any], **provenance: Any
) -> Path:
    """Write a record, whole or not at all."""
    about = {
        "format": FORMAT_VERSION,
        "experiment": experiment,
        "recipe": describe(recipe),
        "seed": recipe.seed,
        **provenance,
    }
    arrays = {name: np.asarray(value) for name, value in values.items()}
    if unfit := [name for name, a in arrays.items() if name == "about" or a.dtype.hasobject]:
        raise StoreError(f"A record holds plain arrays, none named 'about'; cannot store {unfit}.")
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)

    path = record_path(folder, experiment, recipe)
    np.savez_compressed(archive := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    write_whole({path: archive.getvalue()}, overwrite=True)
    return path


def result_folders() -> list[Path]:
    """Return the folders to read, best first: ``CIRCUITBOOK_RESULTS``, then the shipped one."""
    own = os.environ.get("CIRCUITBOOK_RESULTS")
    if not own:
        return [SHIPPED]
    folder = Path(own).expanduser()
    if not folder.is_dir():
        raise StoreError(f"CIRCUITBOOK_RESULTS is {own}, which is not a folder.")
    return [folder, SHIPPED]


@lru_cache(maxsize=2048)
def _opened(path: Path, *version: int) -> Record:
    """Claims and sliders read the same records again and again."""
    return Record(path)


def load(experiment: str, recipe: Any) -> list[Record]:
    """Return every stored seed of a recipe, in order.

    A recipe's records all come from one folder, so that a reader's runs are never mixed with
    the shipped ones.
    """
    for folder in result_folders():
        paths = record_path(folder, experiment, recipe).parent.glob("seed-*.npz")
        stats = {path: path.stat() for path in paths}
        if records := [_opened(path, s.st_ino, s.st_mtime_ns) for path, s in stats.items()]:
            return sorted(records, key=lambda record: record.seed)
    raise StoreError(
        f"No stored result for {recipe}. Compute it with `circuitbook reproduce {experiment} "
        "--out DIR`, and set CIRCUITBOOK_RESULTS to DIR."
    )


def stack(records: list[Record], name: str) -> np.ndarray:
    """Return one value of each record, with seeds along the first axis."""
    return np.array([record[name] for record in records])
