"""The library behind the book Emergent Circuits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from circuitbook.bowtie.estimator import NonNegativeMLPClassifier
    from circuitbook.schema.essence import EssenceClassifier

__all__ = ["EssenceClassifier", "NonNegativeMLPClassifier"]

# Imported on first use, so that the command line starts without torch.
_HOMES = {"EssenceClassifier": "schema.essence", "NonNegativeMLPClassifier": "bowtie.estimator"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
