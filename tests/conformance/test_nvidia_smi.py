"""Discovery reads what nvidia-smi printed on real machines."""

import json
import os
import subprocess

import pytest
from harness.paths import PROGRAM


def instance(profile, first_capability):
    capabilities = [f"/dev/nvidia-caps/nvidia-cap{first_capability + step}" for step in (0, 1)]
    return f"h100_{profile}", ["/dev/nvidia0", *capabilities]


# The H100's instances are the GPU instances 2, 3, 9 and 10.
EXPECTED = {
    "h200": [("h200", ["/dev/nvidia0"])],
    "h100-mig": [instance("3g.40gb", 21), instance("2g.20gb", 30), instance("1g.10gb", 84), instance("1g.10gb", 93)],
}


@pytest.fixture
def captures(shared_data):
    return shared_data / "nvidia-smi"


def test_every_capture_is_checked(captures):
    assert {path.name.removesuffix("-q.txt") for path in captures.glob("*-q.txt")} == EXPECTED.keys()


@pytest.mark.parametrize("machine", EXPECTED)
def test_gpus_have_their_types_and_devices(captures, machine, tmp_path):
    replay = tmp_path / "nvidia-smi"
    replay.write_text(f'#!/bin/sh\nexec cat "{captures}/{machine}$1.txt"\n')
    replay.chmod(0o755)
    result = subprocess.run(
        [PROGRAM, "internal", "hardware"],
        env={"PATH": f"{tmp_path}:{os.defpath}"},
        capture_output=True,
        text=True,
        timeout=90,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")

    shape = json.loads(result.stdout)
    assert [(gpu["type"], gpu["files"]) for gpu in shape["gpus"]] == EXPECTED[machine]
    assert shape["gpuCount"] == len(EXPECTED[machine])
    listed = [line.split("UUID: ")[1].rstrip(")") for line in (captures / f"{machine}-L.txt").read_text().splitlines()]
    assert [gpu["uuid"] for gpu in shape["gpus"] if gpu.get("uuid")] == listed[1:]
