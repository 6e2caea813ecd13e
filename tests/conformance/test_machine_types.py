"""The catalogue's rules give the published shape of every machine type."""

import json

import pytest

SLURM_GPU_NAMES = {
    "nvidia-tesla-a100": "a100",
    "nvidia-a100-80gb": "a100",
    "nvidia-h100-80gb": "h100",
    "nvidia-h100-mega-80gb": "h100",
    "nvidia-h200-141gb": "h200",
    "nvidia-b200": "b200",
    "nvidia-gb200": "gb200",
    "nvidia-gb300": "gb300",
    "nvidia-l4": "l4",
    "nvidia-rtx-pro-6000": "rtx-pro-6000",
}


def test_every_machine_type_has_its_shape(shared_data, expand):
    published = json.loads((shared_data / "machine-types.json").read_text())["machine_types"]
    node_sets = [{"id": name, "machineType": name} for name in published]
    resolved = expand({"name": "all", "nodeSets": node_sets}, "--resolved")
    shapes = {group["machineType"]: group["shape"] for group in resolved["nodeSets"]}
    assert shapes.keys() == published.keys()

    for name, facts in published.items():
        shape = shapes[name]
        assert shape["cpus"] == facts["vcpus"], name
        # The table gives memory to two decimals.
        assert shape["memoryMib"] / 1024 == pytest.approx(facts["memory_gib"], abs=0.005), name
        assert shape["threadsPerCore"] == facts["threads_per_core"], name
        assert shape["sockets"] == facts.get("sockets", 1), name
        assert shape["architecture"] == facts["arch"], name
        gpu = facts.get("gpu")
        if gpu == "not sourced":
            assert f"-{shape['gpuCount']}g" in name
        elif gpu:
            assert (shape["gpuType"], shape["gpuCount"]) == (SLURM_GPU_NAMES[gpu["type"]], gpu["count"]), name
        else:
            assert "gpuCount" not in shape, name
