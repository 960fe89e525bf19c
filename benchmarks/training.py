"""Time whole synthetic runs on our trainer, Keras and a plain PyTorch loop.

Usage: python benchmarks/training.py [--threads N] [--epochs N] [--out FILE]

Each contender trains the same network on the same data, in a process of its own. They take turns,
one epoch each, so that a machine whose speed drifts treats them alike. Building the model and
compiling it count; importing libraries and drawing the data do not. Compare `cpu_seconds` on one
thread: a call to Keras's `fit` can end with seconds of idle waiting, which `seconds` includes.
Keras needs the `benchmark` extra, in this Python or in the one that --keras-python names.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from circuitbook.bowtie.recipe import SYNTHETIC
from circuitbook.bowtie.tasks import CLASSES, make_task


def ours(recipe, samples, threads):
    import torch

    from circuitbook.bowtie.network import Network
    from circuitbook.bowtie.training import Trainer

    yield torch.__version__
    trainer = Trainer(Network.initial(recipe, samples.stimuli.shape[1], CLASSES), recipe)
    while True:
        yield trainer.epoch(samples).loss


def plain_pytorch(recipe, samples, threads):
    import torch

    from circuitbook.bowtie.network import Network

    yield torch.__version__
    stimuli, labels = map(torch.from_numpy, samples)
    model = Network.initial(recipe, stimuli.shape[1], CLASSES).to_module()
    optimiser = torch.optim.Adam(model.parameters(), recipe.rate, eps=1e-7)
    while True:
        total = 0.0
        for rows in torch.randperm(len(labels)).split(recipe.batch_size):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(stimuli[rows]), labels[rows])
            loss.backward()
            optimiser.step()
            if recipe.constrained:
                for layer in model[0:5:2]:
                    layer.weight.data.clamp_(min=0)
            total += loss.item() * len(rows)
        yield total / len(labels)


def keras(recipe, samples, threads):
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    yield f"{keras.__version__} on TensorFlow {tf.__version__}"
    keras.utils.set_random_seed(recipe.seed)

    def dense(width, **options):
        start = keras.initializers.RandomUniform(0.01, 0.2)
        return keras.layers.Dense(width, kernel_initializer=start, **options)

    constraint = "non_neg" if recipe.constrained else None
    middle = [dense(n, activation="relu", kernel_constraint=constraint) for n in recipe.widths]
    model = keras.Sequential([keras.Input(samples.stimuli.shape[1:]), *middle, dense(CLASSES)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(recipe.rate), loss, steps_per_execution=50)
    while True:
        yield model.fit(*samples, recipe.batch_size, verbose=0).history["loss"][0]


CONTENDERS = {contender.__name__: contender for contender in (ours, keras, plain_pytorch)}
RACES = {"constrained": ("ours", "keras", "plain_pytorch"), "unconstrained": ("ours", "keras")}


def serve(name, race, threads):
    """Train one epoch for each line on standard input, and report what it took."""
    recipe = replace(SYNTHETIC, constrained=race == "constrained")
    epochs = CONTENDERS[name](recipe, make_task(recipe).train, threads)
    version = next(epochs)
    for _ in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        loss = next(epochs)
        report = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        print(json.dumps(report | {"loss": loss, "version": version}), flush=True)


def run_race(race, args):
    root = Path(__file__).resolve().parents[1]
    environment = os.environ | {
        "OMP_NUM_THREADS": str(args.threads),
        "PYTHONPATH": str(root / "lib"),
    }
    script = [__file__, "--threads", str(args.threads), "--serve"]
    workers = {
        name: subprocess.Popen(
            [args.keras_python if name == "keras" else sys.executable, *script, name, race],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )
        for name in RACES[race]
    }
    epochs = {name: [] for name in workers}
    for _ in range(args.epochs):
        for name, worker in workers.items():
            print(file=worker.stdin, flush=True)
            epochs[name].append(json.loads(worker.stdout.readline()))
            print(race, name, epochs[name][-1], file=sys.stderr)
    for worker in workers.values():
        worker.communicate()

    def total(name, key="seconds"):
        return sum(epoch[key] for epoch in epochs[name])

    return {
        name: {
            "version": epochs[name][0]["version"],
            "seconds": round(total(name), 1),
            "cpu_seconds": round(total(name, "cpu_seconds"), 1),
            "last_loss": round(epochs[name][-1]["loss"], 4),
        }
        for name in workers
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=SYNTHETIC.epochs)
    parser.add_argument("--keras-python", default=sys.executable)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(*args.serve, args.threads)
    result = {"threads": args.threads, "epochs": args.epochs}
    text = json.dumps(result | {race: run_race(race, args) for race in RACES}, indent=1)
    print(text)
    if args.out:
        args.out.write_text(text + "\n")


if __name__ == "__main__":
    main()
