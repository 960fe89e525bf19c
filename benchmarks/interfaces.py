"""Time what users call: the commands, the chapters and their sliders.

Usage, from the repository's root:
``OMP_NUM_THREADS=1 python -m benchmarks.interfaces [SECTION ...]``

Times are CPU time on one core, and go into ``interfaces.json``.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path
from unittest import mock

import ipywidgets
import nbformat
import numpy as np
import pandas as pd

from benchmarks.estimators import generated
from benchmarks.measuring import process, timed, update
from circuitbook import display

BOOK = Path(__file__).resolve().parents[1] / "book"


def commands():
    """Start-up counts. The quick commands give their best of three."""
    for arguments in (["--help"], ["claims"], ["reproduce", "--list"]):
        best = min(
            (process("circuitbook", *arguments) for _ in range(3)), key=lambda r: r["seconds"]
        )
        yield {"command": " ".join(arguments), **best}
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            X, _, y, _ = generated(rows, 30, 5)
            path = Path(folder) / "table.csv"
            pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
            spent = process("circuitbook", "train", path, "--label", "label")
            yield {"command": f"train, on {len(X):,} rows of {X.shape[1]} features", **spent}


def chapters():
    """Chapters share this process, so only the first pays for the imports."""
    for path in sorted({*BOOK.glob("[a-z]*/*.ipynb")} - {BOOK / "reference" / "speed.ipynb"}):
        cells = [c.source for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
        with (
            contextlib.chdir(path.parent),
            mock.patch.object(display, "display"),
            mock.patch.object(ipywidgets, "VBox", wraps=ipywidgets.VBox) as boxes,
        ):
            _, seconds = timed(exec, "\n".join(cells), {})
        redraws = []
        for slider, *_ in (call.args[0] for call in boxes.call_args_list):
            moves = [(slider.index + step) % len(slider.options) for step in (1, 2, 3)]
            redraws.append(np.median([timed(setattr, slider, "index", i)[1] for i in moves]))
        yield {"chapter": f"{path.parent.name}/{path.stem}", "seconds": seconds, "sliders": redraws}


SECTIONS = {section.__name__: section for section in (commands, chapters)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    for name in parser.parse_args().sections or SECTIONS:
        update(__file__, {name: list(SECTIONS[name]())})
