"""What a benchmark is, and how it is measured and judged."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from .workspace import Workspace


@dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    unit: str
    hostler: Callable[[Workspace], float]
    baseline: Callable[[], float] | None
    # The most that hostler may take: a multiple of the baseline or, without one, a number of units.
    limit: float
    # For one that takes minutes: this many, whatever the run asks for.
    repeats: int | None = None


@dataclass(frozen=True)
class Result:
    benchmark: Benchmark
    hostler: list[float]
    baseline: list[float]

    @property
    def score(self) -> float:
        """What the limit is compared with."""
        return median(self.hostler) / median(self.baseline) if self.baseline else median(self.hostler)

    @property
    def met(self) -> bool:
        return self.score <= self.benchmark.limit


def measure(benchmark: Benchmark, workspace: Workspace, repeats: int) -> Result:
    """The sides take turns, so that a change in the machine's load falls on both."""
    result = Result(benchmark, [], [])
    repeats = benchmark.repeats or repeats
    for repeat in range(1, repeats + 1):
        print(f"{benchmark.name}: {repeat} of {repeats}", file=sys.stderr)
        if benchmark.baseline:
            result.baseline.append(benchmark.baseline())
        result.hostler.append(benchmark.hostler(workspace))
    return result
