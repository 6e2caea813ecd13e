"""What users of gcluster type: -d, --vars, -w, --only, --skip, and destroy by the deployment's name."""

import pytest
import yaml

NAME = "workshop20"


@pytest.fixture
def blueprint(workspace):
    return workspace.cluster_file("blueprint.yaml")


def test_a_deployment_from_first_group_to_destroy(workspace, blueprint):
    deployment = workspace.write("deployment.yaml", "vars: {node_count: 2}\nterraform_backend_defaults: {type: gcs}\n")

    def deploy(*flags, status=0):
        done = workspace.hostler("deploy", "-d", deployment, blueprint, "--auto-approve", *flags, status=status)
        return done.stdout + done.stderr

    def capacity():
        storage = cluster.describe()["spec"]["storageResources"]["data"]
        return int(storage["config"]["newFilestore"]["fileShares"][0]["capacityGb"])

    assert "the groups are storage, cluster" in deploy("--only", "cluster-env,cluster", status=2)
    assert "Nothing to deploy yet" in deploy("--only", "storage")
    assert workspace.cluster_names() == []

    said = deploy("--only", "cluster")
    assert "hostler keeps its own state" in said
    assert said.count("no effect") == 1
    cluster = workspace.cluster(NAME)
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)
    cluster.ssh("echo kept | sudo tee /data/file")

    generation = cluster.describe()["generation"]
    deploy()
    assert "Pass -w" in deploy("--vars", "node_count=3", status=2)
    assert "both shorten to" in deploy("--vars", "deployment_name=workshop-2027", "-w", status=2)
    assert "cannot be renamed" in deploy("--vars", "slurm_cluster_name=other", "-w", status=2)
    assert cluster.describe()["generation"] == generation

    deploy("--vars", "node_count=3,data_gb=3072", "--skip", "storage", "-w")
    assert cluster.node_states()["cpu-2"] == "ACTIVE"
    assert capacity() == 2560

    deploy("--vars", "node_count=1,data_gb=3072", "--only", "storage", "-w")
    assert cluster.node_states()["cpu-2"] == "ACTIVE"
    assert capacity() == 3072
    assert cluster.output("cat /data/file", "cpu-2") == "kept"

    assert "machines go together" in workspace.hostler("destroy", "workshop-2026", "--only", "storage", status=2).stderr
    assert "(/data) is kept" in workspace.hostler("destroy", "workshop-2026", "--only", "cluster", "--dry-run").stderr
    with cluster.being_deleted():
        workspace.hostler("destroy", "./workshop-2026/", "--auto-approve")


def test_expanded_blueprint_is_a_cluster_file(workspace, blueprint):
    workspace.hostler("expand", blueprint, "--vars", "node_count=3", "-l", "ignore", "-o", "expanded.yaml")

    expanded = yaml.safe_load((workspace.home / "expanded.yaml").read_text())
    (nodes,) = expanded["orchestrator"]["slurm"]["nodeSets"]
    assert (expanded["name"], nodes["staticNodeCount"], nodes["maxDynamicNodeCount"]) == (NAME, "3", "1")
    assert workspace.query("expand", "expanded.yaml") == expanded
    assert "takes no --vars" in workspace.hostler("deploy", "expanded.yaml", "--vars", "node_count=1", status=2).stderr
    assert "no validation level" in workspace.hostler("expand", blueprint, "-l", "loud", status=2).stderr
