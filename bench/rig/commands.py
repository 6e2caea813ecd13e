"""Running a program that must succeed."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

TIME_LIMIT = 600


def output_of(words: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIME_LIMIT
    )
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(map(str, words))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout
