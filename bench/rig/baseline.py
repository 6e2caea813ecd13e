"""The baseline: bench/bare-slurm, always with accounting, as hostler's clusters have it."""

import json
from pathlib import Path

from .commands import output_of

PROGRAM = Path(__file__).resolve().parents[1] / "bare-slurm"


def baseline_seconds(stage: str, *flags: str) -> float:
    return float(json.loads(output_of([PROGRAM, "--accounting", *flags]))[stage])
