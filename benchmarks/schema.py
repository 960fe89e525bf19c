"""Time Part II's fast code beside its plain references, and write ``schema.json``.

Usage, from the repository's root: ``OMP_NUM_THREADS=1 python -m benchmarks.schema``

Both sides get one thread and the same splits, in alternation. Times are process CPU time,
after a warm-up that compiles the backprop kernel. The embedding needs VGG-16's weights.
"""

import json
import os
import platform
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from scipy.stats import ks_2samp
from threadpoolctl import threadpool_limits

from circuitbook import store
from circuitbook.schema.backprop import train_backprop
from circuitbook.schema.embedding import Embedder, load_vgg16
from circuitbook.schema.experiments import BOTH_INPUTS, Splits
from circuitbook.schema.footage import CHANNELS
from circuitbook.schema.photographs import example_clips
from circuitbook.schema.runs.trial import Trial, train_essence
from tests.schema.reference import reference_backprop, reference_embedding, reference_essence

SPLITS = 100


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


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        results = {
            "processor": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
            "cores": os.cpu_count(),
            "versions": {name: version(name) for name in ("numba", "scikit-learn", "torch")},
            "splits": SPLITS,
            **{name: learners(name) for name in BOTH_INPUTS},
            "embedding_of_four_frames": embedding(None),
            "embedding_without_bfloat16": embedding(torch.float32),
        }
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))
    Path(__file__).with_suffix(".json").write_text(json.dumps(rounded, indent=2) + "\n")
    print(json.dumps(rounded, indent=2))
