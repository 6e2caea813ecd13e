"""The results as a Markdown table, ready for docs/performance.md."""

import os
import platform
from statistics import median

from .benchmark import Result
from .commands import output_of

HEADINGS = ["Benchmark", "hostler", "Baseline", "Ratio", "Target", "Verdict"]


def describe_machine() -> str:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    slurm = output_of(["/usr/sbin/slurmd", "-V"]).strip()
    return f"{cores} {platform.machine()} cores, {memory_gib:.0f} GiB, Linux {platform.release()}, {slurm}"


def summary(samples: list[float], unit: str) -> str:
    if len(samples) == 1:
        return f"{samples[0]:.2f} {unit}"
    return f"{median(samples):.2f} {unit} ({min(samples):.2f} to {max(samples):.2f})" if samples else ""


def row(result: Result) -> list[str]:
    benchmark = result.benchmark
    return [
        benchmark.title,
        summary(result.hostler, benchmark.unit),
        summary(result.baseline, benchmark.unit),
        f"{result.score:.2f}" if result.baseline else "",
        f"ratio at most {benchmark.limit:g}" if result.baseline else f"at most {benchmark.limit:g} {benchmark.unit}",
        "met" if result.met else "MISSED",
    ]


def table(results: list[Result]) -> str:
    rows = [HEADINGS, *map(row, results)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, cells, widths)) + " |" for cells in rows)
