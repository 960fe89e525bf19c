"""Time what users call: the non-negative estimator, the commands, the chapters and their sliders.

Usage, from the repository's root:
``OMP_NUM_THREADS=1 python -m benchmarks.interfaces [SECTION ...]``

Times are CPU time on one core, and go into ``interfaces.json``. Peers take turns with us.
"""

import argparse
import contextlib
import json
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import ipywidgets
import nbformat
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.schema import process, timed
from circuitbook import NonNegativeMLPClassifier, display

BOOK = Path(__file__).resolve().parents[1] / "book"
# Training rows, features and classes. The estimator's defaults were chosen on other tables.
SHAPES = [(10_000, 30, 5), (100_000, 30, 5), (5_000, 1_000, 3)]


def generated(rows, features, classes):
    X, y = make_classification(
        rows + 5000, features, n_informative=10, n_classes=classes, random_state=0
    )
    return train_test_split(X, y, test_size=5000, random_state=0)


def estimator():
    """The peer is MLPClassifier on scaled features: with its defaults, and with our widths."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    ours = NonNegativeMLPClassifier(random_state=0)
    models = {
        "ours": ours,
        "MLPClassifier": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
        "same widths": make_pipeline(StandardScaler(), MLPClassifier(ours.widths, random_state=0)),
    }
    real = {"wine": load_wine, "breast cancer": load_breast_cancer, "digits": load_digits}
    tables = [
        (name, train_test_split(*load(return_X_y=True), test_size=0.2, random_state=0))
        for name, load in real.items()
    ] + [("generated", generated(*shape)) for shape in SHAPES]
    for name, (X, X_test, y, y_test) in tables:
        runs = {who: [] for who in models}
        for _ in range(5 if X.size < 200_000 else 1):
            for who, model in models.items():
                _, fit = timed(model.fit, X, y)
                answers, predict = timed(model.predict, X_test)
                runs[who].append((fit, predict, np.mean(answers == y_test)))
        keys = "fit_seconds", "predict_seconds", "accuracy"
        result = {who: dict(zip(keys, np.median(r, 0), strict=True)) for who, r in runs.items()}
        yield {
            "table": name,
            "rows": len(X),
            "features": X.shape[1],
            "classes": len(set(y)),
        } | result


def commands():
    """Start-up counts. The quick commands give their best of three."""
    for arguments in (["--help"], ["claims"], ["reproduce", "--list"]):
        best = min(
            (process("circuitbook", *arguments) for _ in range(3)), key=lambda r: r["seconds"]
        )
        yield {"command": " ".join(arguments), **best}
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES[:2]:
            X, _, y, _ = generated(*shape)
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


SECTIONS = {section.__name__: section for section in (estimator, commands, chapters)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    out = Path(__file__).with_suffix(".json")
    for name in parser.parse_args().sections or SECTIONS:
        measured = json.loads(
            json.dumps(list(SECTIONS[name]())), parse_float=lambda t: round(float(t), 5)
        )
        earlier = json.loads(out.read_text()) if out.exists() else {}
        out.write_text(json.dumps(earlier | {name: measured}, indent=1) + "\n")
