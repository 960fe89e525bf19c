"""The papers' checkable statements, each with our measurement and a verdict."""

from bisect import insort
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

VERDICTS = ("reproduced", "differs", "untestable")


@dataclass(frozen=True)
class Finding:
    """What the stored results say about a claim.

    Attributes
    ----------
    ours
        Our value with its spread, as text.
    runs
        How many runs it rests on.
    holds
        Whether the claim's rule is met, or None where it cannot be tested.
    reason
        Why, where the value and the rule do not say it all.
    """

    ours: str
    runs: int
    holds: bool | np.bool | None
    reason: str = ""

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return "untestable"
        return "reproduced" if self.holds else "differs"


@dataclass(frozen=True)
class Claim:
    """One statement of a paper.

    Attributes
    ----------
    source
        Where it stands, such as ``"Liu et al., Table 1"``.
    paper
        The paper's value.
    rule
        What counts as reproducing it, in words.
    measure
        Applies that rule to the stored results.
    chapter
        The chapter that shows the evidence, such as ``"bowtie/emergence"``.
    figure
        The name of the figure or table there that shows it.
    """

    id: str
    source: str
    statement: str
    paper: str
    rule: str
    measure: Callable[[], Finding]
    chapter: str
    figure: str = ""

    def evaluate(self) -> dict[str, Any]:
        """Return the claim and our finding as one JSON-ready row."""
        finding = self.measure()
        return {
            "id": self.id,
            "source": self.source,
            "statement": self.statement,
            "paper": self.paper,
            "ours": finding.ours,
            "runs": int(finding.runs),
            "verdict": finding.verdict,
            "rule": self.rule,
            "reason": finding.reason,
            "chapter": self.chapter,
            "figure": self.figure,
        }


Measure = Callable[[], Finding]


class Ledger(list[Claim]):
    """One paper's claims. `part` is its folder of chapters, and `cited` its name in a citation.

    Given the `chapters` in their order, it keeps its claims in that order.
    """

    def __init__(self, part: str, cited: str, chapters: Sequence[str] = ()) -> None:
        super().__init__()
        self.part, self.cited = part, cited
        self._places = {f"{part}/{chapter}": place for place, chapter in enumerate(chapters)}

    def claim(
        self, id: str, place: str, statement: str, *, paper: str, rule: str, figure: str = ""
    ) -> Callable[[Measure], None]:
        """Register the measurement that this decorates. `id` is a chapter, a slash and a name."""
        chapter, name = id.split("/")
        where = (f"{self.part}-{name}", f"{self.cited}, {place}")
        return lambda measure: insort(
            self,
            Claim(*where, statement, paper, rule, measure, f"{self.part}/{chapter}", figure),
            key=lambda claim: self._places.get(claim.chapter, len(self._places)),
        )


def spread(values: ArrayLike, digits: int = 1, *, percent: bool = False) -> str:
    """Format a mean and its sample standard deviation.

    Examples
    --------
    >>> spread([0.5, 0.7], percent=True)
    '60.0 ± 14.1%'
    """
    sample = np.asarray(values, dtype=float) * (100 if percent else 1)
    deviation = f" ± {sample.std(ddof=1):,.{digits}f}" if sample.size > 1 else ""
    return f"{sample.mean():,.{digits}f}{deviation}{'%' if percent else ''}"
