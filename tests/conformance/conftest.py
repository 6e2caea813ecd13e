"""Checks against Google's published data, which is kept beside the checkout in ../shared."""

import json
import subprocess

import pytest
from discovery import Discovery
from harness.paths import CHECKOUT, PROGRAM
from schemas import Schemas


@pytest.fixture(scope="session")
def shared_data():
    folder = CHECKOUT.parent / "shared" / "data"
    assert folder.is_dir(), f"the conformance tests need {folder}"
    return folder


@pytest.fixture(scope="session")
def google_schemas(shared_data):
    return Schemas(shared_data)


@pytest.fixture(scope="session")
def check_call(shared_data):
    return Discovery(shared_data).faults


@pytest.fixture
def expand(tmp_path):
    """Runs `hostler expand` on a cluster given as a dict, and returns what it prints as one."""
    assert PROGRAM.is_file(), f"{PROGRAM} is missing; run make"

    def run(cluster, *flags):
        file = tmp_path / "cluster.json"
        file.write_text(json.dumps(cluster, indent=1))
        result = subprocess.run(
            [PROGRAM, "expand", file, "--format", "json", *flags],
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
