"""Where the program and the tests' inputs are."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("HOSTLER_BUILD", CHECKOUT / "build")).resolve()
PROGRAM = Path(os.environ.get("HOSTLER_PROGRAM", BUILD / "hostler")).resolve()
# An image of harness.images, on which the local clusters then run, with auth/slurm.
TESTED_IMAGE = os.environ.get("HOSTLER_TEST_IMAGE")
EXAMPLES = CHECKOUT / "examples"
INPUTS = CHECKOUT / "tests" / "e2e" / "inputs"
RIG = CHECKOUT / "tests" / "e2e" / "harness" / "rig"
