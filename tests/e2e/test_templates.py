"""Every template gives a running cluster with its machines' shape."""

import pytest
from harness.workspace import Workspace

# Nodes, CPUs and GPUs of each family, as sinfo shows them.
FAMILIES = {
    "a4x-high": "18 140 gpu:gb200:4",
    "a4-high": "4 224 gpu:b200:8",
    "a3-ultra": "4 224 gpu:h200:8",
    "a3-mega": "4 208 gpu:h100:8",
    "a3-high": "4 208 gpu:h100:8",
    "h4d-highmem": "4 192 (null)",
    "g4": "4 384 gpu:rtx-pro-6000:8",
}
SHAPES = {
    "quickstart": "2 208 gpu:h100:8",
    **FAMILIES,
    **{name + way: FAMILIES[name] for name in FAMILIES for way in ["-flex-start", "-spot"] if name != "a4x-high"},
}


@pytest.fixture(scope="module")
def workspace(caller):
    with Workspace(caller) as workspace:
        yield workspace


def check_runs(cluster, shape):
    """A job runs on all static nodes, or on one dynamic node, and the cluster is deleted."""
    assert cluster.output("sinfo -h -o '%D %c %G'") == shape
    count = max(1, list(cluster.slurm.node_states().values()).count("idle"))
    gpus = [] if shape.endswith("(null)") else ["--gres=gpu:4"]
    lines = cluster.slurm.submit("srun sh -c 'echo gpus=$CUDA_VISIBLE_DEVICES'", f"-N{count}", *gpus).finish()
    assert lines == ["gpus=0,1,2,3" if gpus else "gpus="] * count
    cluster.delete()
    return count


def test_the_list_has_just_these(workspace):
    listed = workspace.query("templates")["templates"]
    table = workspace.hostler("templates").stdout.splitlines()

    assert {entry["name"]: entry["nodeCount"] for entry in listed} == {
        name: int(shape.split()[0]) for name, shape in SHAPES.items()
    }
    assert [line.split()[0] for line in table[1:]] == [entry["name"] for entry in listed]


@pytest.mark.parametrize("name", SHAPES)
def test_template_runs(workspace, name):
    is_dynamic = name == "quickstart" or name.endswith("-flex-start")
    flag = "--quickstart-cluster" if name == "quickstart" else f"--reference-architecture={name}"

    workspace.hostler("create", name, flag)

    used = check_runs(workspace.cluster(name), SHAPES[name])
    assert used == (1 if is_dynamic else int(SHAPES[name].split()[0]))


def test_a_printed_template_deploys_as_it_is(workspace):
    file = workspace.write("printed.yaml", workspace.hostler("templates", "a3-ultra").stdout)

    workspace.hostler("deploy", file, "--auto-approve")

    assert check_runs(workspace.cluster("a3ultra"), SHAPES["a3-ultra"]) == 4
