"""Time whole full-size runs on our trainer, Keras and a plain PyTorch loop, on one thread.

Usage: python -m benchmarks.training [RACE ...] [--peer-share S] [--out FILE]

Each contender trains the same network on the same data, in a process of its own. They take turns,
so that a machine whose speed drifts treats them alike. We compare CPU time, since a call to Keras's
`fit` can end with seconds of idle waiting. Building and compiling the model count; importing
libraries and drawing the data do not.

Our cost falls as units go silent, so we train every epoch. A peer's epochs all cost the same, so it
may train an evenly spread share of them, and the rest are filled in with their mean. Keras needs
the `benchmark` extra, in this Python or in the one that --keras-python names.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from circuitbook.bowtie.recipe import MNIST, ODOR, SYNTHETIC
from circuitbook.bowtie.tasks import make_task


def ours(recipe, task):
    import torch

    from circuitbook.bowtie.network import Network
    from circuitbook.bowtie.runs import training_data
    from circuitbook.bowtie.training import Trainer

    yield torch.__version__
    stimuli, labels = training_data([task], "cpu")
    trainer = Trainer(Network.initial(recipe, stimuli.shape[1], task.classes), recipe)
    while True:
        yield trainer.epoch(stimuli, labels)[0].loss


def plain_pytorch(recipe, task, device="cpu"):
    import torch

    from circuitbook.bowtie.network import Network

    yield torch.__version__
    stimuli, labels = (torch.from_numpy(array).to(device) for array in task.train)
    model = Network.initial(recipe, stimuli.shape[1], task.classes, device).to_module()
    optimiser = torch.optim.Adam(model.parameters(), recipe.rate, eps=1e-7)
    while True:
        total = 0.0
        for rows in torch.randperm(len(labels), device=device).split(recipe.batch_size):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(stimuli[rows]), labels[rows])
            loss.backward()
            optimiser.step()
            if recipe.constrained:
                for layer in model[0:5:2]:
                    layer.weight.data.clamp_(min=0)
            total += loss.detach() * len(rows)
        yield float(total) / len(labels)


def keras(recipe, task):
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    yield f"{keras.__version__} on TensorFlow {tf.__version__}"
    keras.utils.set_random_seed(recipe.seed)

    def dense(width, **options):
        start = keras.initializers.RandomUniform(0.01, 0.2)
        return keras.layers.Dense(width, kernel_initializer=start, **options)

    constraint = "non_neg" if recipe.constrained else None
    middle = [dense(n, activation="relu", kernel_constraint=constraint) for n in recipe.widths]
    model = keras.Sequential(
        [keras.Input(task.train.stimuli.shape[1:]), *middle, dense(task.classes)]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(recipe.rate), loss, steps_per_execution=50)
    while True:
        yield model.fit(*task.train, recipe.batch_size, verbose=0).history["loss"][0]


CONTENDERS = {contender.__name__: contender for contender in (ours, keras, plain_pytorch)}
RACES = {
    "synthetic": (SYNTHETIC, ("keras", "plain_pytorch")),
    "mnist": (MNIST, ("keras",)),
    "odor": (ODOR, ("keras",)),
    "synthetic-unconstrained": (replace(SYNTHETIC, constrained=False), ("keras",)),
}
# No record of the book uses this seed, and nothing was tuned on it.
SEED = 1000


def serve(name, race):
    """Train one epoch for each line on standard input, and report what it took."""
    recipe = replace(RACES[race][0], seed=SEED)
    if name == "plain_pytorch":  # the other two flush denormals themselves
        import torch

        torch.set_flush_denormal(True)
    epochs = CONTENDERS[name](recipe, make_task(recipe))
    version = next(epochs)
    for _ in sys.stdin:
        start, loss = time.process_time(), next(epochs)
        report = {"cpu_seconds": time.process_time() - start, "loss": loss, "version": version}
        print(json.dumps(report), flush=True)


def run_race(race, args):
    (recipe, peers), root = RACES[race], Path(__file__).resolve().parents[1]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(root / "lib")}
    workers = {
        name: subprocess.Popen(
            [
                args.keras_python if name == "keras" else sys.executable,
                __file__,
                "--serve",
                name,
                race,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )
        for name in ("ours", *peers)
    }
    turns = np.linspace(
        0, recipe.epochs - 1, max(3, round(args.peer_share * recipe.epochs))
    ).round()
    epochs = {name: [] for name in workers}
    for epoch in range(recipe.epochs):
        for name in workers if epoch in turns else ["ours"]:
            print(file=workers[name].stdin, flush=True)
            epochs[name].append(json.loads(workers[name].stdout.readline()))
            print(race, name, epochs[name][-1], file=sys.stderr)
    for worker in workers.values():
        worker.communicate()

    def summary(timed):
        first, *rest = (epoch["cpu_seconds"] for epoch in timed)
        return {
            "version": timed[0]["version"],
            "epochs_timed": len(timed),
            "cpu_seconds": round(first + np.mean(rest) * (recipe.epochs - 1), 1),
            "losses": [round(timed[index]["loss"], 4) for index in (0, -1)],
        }

    return {name: summary(timed) for name, timed in epochs.items()}


def peak_gflops():
    """The best rate of a large float32 product on one thread: the processor's practical limit."""
    import torch

    from circuitbook.bowtie.products import affine

    torch.set_num_threads(1)
    left, right, times = torch.rand(1024, 1024), torch.rand(1024, 1024), []
    for _ in range(30):
        start = time.process_time()
        affine(left, right)
        times.append(time.process_time() - start)
    return round(2 * 1024**3 / min(times) / 1e9, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("races", nargs="*", help=f"any of {', '.join(RACES)} (default: all)")
    parser.add_argument("--peer-share", type=float, default=1.0)
    parser.add_argument("--keras-python", default=sys.executable)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".json"))
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(*args.serve)
    result = json.loads(args.out.read_text()) if args.out.exists() else {"races": {}}
    for race in args.races or RACES:
        result["races"][race] = run_race(race, args)
        args.out.write_text(json.dumps(result | {"peak_gflops": peak_gflops()}, indent=1) + "\n")


if __name__ == "__main__":
    main()
