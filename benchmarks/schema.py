"""Time Part II beside its plain references and its peers, and update ``schema.json``.

Usage, from the repository's root:
``OMP_NUM_THREADS=1 python -m benchmarks.schema [SECTION ...] [--film VIDEO]``

Both sides get one core and the same inputs, in alternation. Times are CPU time. The embedding
and the commands need VGG-16's weights, and the commands also need Linux, ffmpeg and a film.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from scipy.stats import ks_2samp
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from circuitbook import EssenceClassifier, store
from circuitbook.datasets import data_folder
from circuitbook.schema.backprop import train_backprop
from circuitbook.schema.embedding import Embedder, load_vgg16
from circuitbook.schema.experiments import BOTH_INPUTS, Splits
from circuitbook.schema.footage import CHANNELS
from circuitbook.schema.photographs import example_clips
from circuitbook.schema.runs.trial import Trial, train_essence
from tests.schema.reference import reference_backprop, reference_embedding, reference_essence

SPLITS = 100
# Training rows, features and classes of the generated tables.
SHAPES = [
    (20_000, 50, 5),
    (20_000, 20, 3),
    (200_000, 20, 3),
    (5_000, 1_000, 3),
    (500, 10_000, 3),
    (5_000, 60, 20),
]
# SVC's time grows with the square of the rows, so on longer tables it gets only this many.
SVC_ROWS, TEST_ROWS = 20_000, 5_000
# ffmpeg's options for each test film, and how many times it is played.
FILM_SECONDS = 60
FILMS = {
    "360p": ("-vf scale=640:360 -crf 23", 1),
    "360p, ten times as long": ("-vf scale=640:360 -crf 23", 10),
    "1080p": ("-vf scale=1920:1080,noise=alls=4:allf=t -b:v 8M", 1),
}
# A command inherits the peak memory of the process that starts it, so a small one must.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def race(ours, reference, cases):
    """Return both sides' results on each case, and their mean times."""
    ours(*cases[0]), reference(*cases[0])
    runs = [(timed(ours, *case), timed(reference, *case)) for case in cases]
    fast, slow = np.mean([[seconds for _, seconds in run] for run in runs], axis=0)
    times = {"seconds": fast, "reference_seconds": slow, "speed_up": slow / fast}
    return [[result for result, _ in run] for run in runs], times


def learners(name):
    trains, tests = zip(*(Trial(Splits(name), n).examples() for n in range(SPLITS)), strict=True)

    pairs, essence = race(
        train_essence, lambda t: reference_essence(t.inputs, t.labels), [(t,) for t in trains]
    )
    answers = [[n.predict(t.inputs) for n in pair] for pair, t in zip(pairs, tests, strict=True)]
    ours, theirs = np.hstack(answers)
    # Where the three duels form a cycle no class wins, and the last digits decide.
    logits = np.vstack([p[1].activity(t.inputs)[2] for p, t in zip(pairs, tests, strict=True)])
    tied = np.diff(np.sort(logits))[:, -1] < 1e-3
    essence |= {
        "test_clips": len(ours),
        "different_predictions": int((ours != theirs).sum()),
        "different_predictions_outside_ties": int((ours != theirs)[~tied].sum()),
    }

    cases = [(train.inputs, train.labels, seed) for seed, train in enumerate(trains)]
    pairs, backprop = race(train_backprop, reference_backprop, cases)
    accuracy = np.array(
        [[t.accuracy(n) for n in pair] for pair, t in zip(pairs, tests, strict=True)]
    )
    backprop |= {
        "accuracy_mean": accuracy.mean(axis=0).tolist(),
        "accuracy_sd": accuracy.std(axis=0, ddof=1).tolist(),
        "kolmogorov_smirnov_p": ks_2samp(*accuracy.T, method="asymp").pvalue,
        "mean_epochs": np.mean([(a.epochs, b.n_iter_) for a, b in pairs], axis=0).tolist(),
    }

    records = store.load("schema-splits", Splits(name, repeats=1000))
    minutes = sum(record.about["cpu_seconds"] for record in records) / 60
    return {"essence": essence, "backprop": backprop, "core_minutes_for_10000_splits": minutes}


def embedding(precision):
    embedder, plain = Embedder(precision=precision), load_vgg16()
    cases = [(list(clip),) for clip in example_clips()] * 3
    pairs, times = race(embedder, lambda clip: reference_embedding(plain, clip), cases)
    ours, theirs = (np.vstack(side)[:, -CHANNELS:] for side in zip(*pairs, strict=True))
    cosine = torch.cosine_similarity(torch.tensor(ours), torch.tensor(theirs)).min().item()
    return times | {"precision": str(embedder.precision), "lowest_cosine": cosine}


def tables():
    for name, load in (("iris", load_iris), ("digits", load_digits)):
        X, y = load(return_X_y=True)
        yield name, train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    for rows, features, classes in SHAPES:
        held_out = min(rows, TEST_ROWS)
        X, y = make_classification(
            rows + held_out, features, n_informative=10, n_classes=classes, random_state=0
        )
        yield "generated", train_test_split(X, y, test_size=held_out, random_state=0)


def estimators():
    """Every model has its default settings. Times are medians, of one run on a large table."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    models = {
        "ours": EssenceClassifier(),
        "SVC": SVC(),
        "MLPClassifier": MLPClassifier(random_state=0),
    }
    for name, (X, X_test, y, y_test) in tables():
        scale = StandardScaler().fit(X).transform
        X, X_test = scale(X), scale(X_test)
        rows = {who: min(len(X), SVC_ROWS) if who == "SVC" else len(X) for who in models}
        runs, result = {who: [] for who in models}, {}
        for _ in range(7 if X.size < 200_000 else 1):
            for who, model in models.items():
                _, fit = timed(model.fit, X[: rows[who]], y[: rows[who]])
                answers, predict = timed(model.predict, X_test)
                runs[who].append((fit, predict, np.mean(answers == y_test)))
        for who, measured in runs.items():
            keys = "fit_seconds", "predict_seconds", "accuracy"
            result[who] = {
                "rows": rows[who],
                **dict(zip(keys, np.median(measured, 0), strict=True)),
            }
        tracemalloc.start()
        EssenceClassifier().fit(X, y)
        result["ours"]["fit_megabytes"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        sizes = {"rows": len(X), "features": X.shape[1], "classes": len(set(y))}
        yield {"table": name, **sizes, "test_rows": len(X_test), **result}


def process(*arguments):
    """Run a Python module as a command, start-up included."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", *map(str, arguments)]
    seconds, kilobytes = map(float, subprocess.check_output(command).split())
    return {"seconds": seconds, "megabytes": kilobytes / 1024}


def commands(source):
    """Time both commands, and PySceneDetect alone, on H.264 copies of a film's last minute."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for name, (options, plays) in FILMS.items():
        with tempfile.TemporaryDirectory() as scratch:
            once, film, events = (Path(scratch, file) for file in ("1.mp4", "n.mp4", "events.tsv"))
            for arguments in (
                [
                    "-sseof",
                    -FILM_SECONDS,
                    "-i",
                    source,
                    *options.split(),
                    "-an",
                    "-r",
                    24,
                    "-preset",
                    "veryfast",
                    once,
                ],
                ["-stream_loop", plays - 1, "-i", once, "-c", "copy", film],
            ):
                subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)
            result = {
                "boundaries": process("circuitbook", "boundaries", film, "--out", events),
                "scenedetect": process("scenedetect", "-i", film, "detect-adaptive"),
                "clips": process("circuitbook", "clips", film, "--out", Path(scratch, "clips")),
            }
            found = len(events.read_text().splitlines()) - 1
        yield {"film": name, "film_seconds": FILM_SECONDS * plays, "found": found, **result}


SECTIONS = {
    "learners": lambda _: {"splits": SPLITS} | {name: learners(name) for name in BOTH_INPUTS},
    "embedding": lambda _: {
        "embedding_of_four_frames": embedding(None),
        "embedding_without_bfloat16": embedding(torch.float32),
    },
    "estimators": lambda _: {"estimators": list(estimators())},
    "commands": lambda film: {"source_film": film.name, "commands": list(commands(film))},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--film", type=Path, default=data_folder() / "films/tears_of_steel.mp4")
    args, path = parser.parse_args(), Path(__file__).with_suffix(".json")
    libraries = "av", "numba", "scenedetect", "scikit-learn", "torch"
    torch.set_num_threads(1)
    for section in args.sections or SECTIONS:
        with threadpool_limits(1):
            measured = SECTIONS[section](args.film)
        measured |= {
            "processor": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
            "cores": os.cpu_count(),
            "versions": {name: version(name) for name in libraries},
        }
        rounded = json.loads(json.dumps(measured), parse_float=lambda x: float(f"{float(x):.5g}"))
        path.write_text(json.dumps(json.loads(path.read_text()) | rounded, indent=2) + "\n")
        print(json.dumps(rounded))
