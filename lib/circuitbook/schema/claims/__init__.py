"""The checkable statements of Elder et al., and the rule that decides each."""

from circuitbook.schema.claims import (  # noqa: F401 (each registers its claims)
    accuracy,
    cells,
    circuit,
    discussion,
    invariance,
    robustness,
    task,
)
from circuitbook.schema.claims.ledger import LEDGER

CHAPTERS = (
    "task",
    "methods",
    "accuracy",
    "cells",
    "invariance",
    "circuit",
    "robustness",
    "discussion",
)
CLAIMS = tuple(sorted(LEDGER, key=lambda c: CHAPTERS.index(c.chapter.removeprefix("schema/"))))
