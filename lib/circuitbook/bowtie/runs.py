"""Train one recipe from start to finish."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from circuitbook.bowtie import measure, metrics
from circuitbook.bowtie.network import Network
from circuitbook.bowtie.recipe import Recipe
from circuitbook.bowtie.tasks import Task, make_task
from circuitbook.bowtie.training import DivergenceError, Epoch, Trainer


@dataclass
class Run:
    """A network, its task, and its training so far."""

    recipe: Recipe
    task: Task
    network: Network
    history: list[Epoch] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    diverged: bool = False

    def summary(self) -> dict[str, Any]:
        """Return the measures of Table 1. A run that diverged has none, only its outcome."""
        effort = {"steps": self.steps, "train_seconds": self.seconds}
        if self.diverged:
            return {"outcome": "diverged", **effort}
        rate = metrics.convergence_rate([epoch.accuracy for epoch in self.history])
        return {**measure.summarise(self.network, self.task), "convergence_rate": rate, **effort}


def train(
    recipe: Recipe,
    device: str = "cpu",
    *,
    task: Task | None = None,
    watch: Callable[[Run], None] = lambda run: None,
    progress: bool = False,
) -> Run:
    """Train a new network, stopping early only if it diverges.

    Parameters
    ----------
    task
        Data to use in place of the recipe's own task.
    watch
        Called before training and after each epoch. Its time is not counted.
    progress
        Whether to show a progress bar on standard error.
    """
    task = task or make_task(recipe)
    network = Network.initial(recipe, task.train.stimuli.shape[1], task.classes, device)
    trainer = Trainer(network, recipe)
    run = Run(recipe, task, network)
    watch(run)
    with tqdm(range(recipe.epochs), unit="epoch", disable=not progress) as epochs:
        for _ in epochs:
            start = time.perf_counter()
            try:
                run.history.append(trainer.epoch(task.train))
            except DivergenceError:
                run.diverged = True
                break
            finally:
                run.seconds += time.perf_counter() - start
                run.steps = trainer.steps
            epochs.set_postfix(run.history[-1]._asdict(), refresh=False)
            watch(run)
    return run
