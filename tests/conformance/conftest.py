"""Checks against Google's published data, which is kept beside the checkout in ../shared."""

import json
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def shared_data():
    folder = CHECKOUT.parent / "shared" / "data"
    assert folder.is_dir(), f"the conformance tests need {folder}"
    return folder


@pytest.fixture
def expand(tmp_path):
    """Runs `hostler expand` on a cluster given as a dict, and returns what it prints as one."""
    program = CHECKOUT / "build" / "hostler"
    assert program.is_file(), f"{program} is missing; run make"

    def run(cluster, *flags):
        file = tmp_path / "cluster.json"
        file.write_text(json.dumps(cluster, indent=1))
        result = subprocess.run(
            [program, "expand", file, "--format", "json", *flags],
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
