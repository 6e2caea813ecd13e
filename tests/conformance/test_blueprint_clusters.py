"""Google's H4D and machine-learning blueprints, as they are published, make clusters that run jobs."""

import corpus
import pytest
import yaml

pytestmark = pytest.mark.long

H4D = corpus.BLUEPRINTS / "examples/hpc-slurm-h4d/hpc-slurm-h4d.yaml"
H4D_FLAGS = ["-d", corpus.DATA.parent / "inputs/h4d-deployment.yaml", H4D]

# From Google's descriptions of the machines: CPUs as the blueprint shows them to Slurm, GPUs, and network interfaces.
ACCELERATED = {
    "a4x-highgpu-4g/a4xhigh": (140, "gb200", 4, ["GVNIC"] + ["MRDMA"] * 4),
    "a4-highgpu-8g/a4high": (224, "b200", 8, ["GVNIC"] + ["MRDMA"] * 8),
    "a3-ultragpu-8g/a3ultra": (224, "h200", 8, ["GVNIC"] + ["MRDMA"] * 8),
    "a3-megagpu-8g/a3mega": (208, "h100", 8, ["GVNIC"] * 8),
    "a3-highgpu-8g/a3high": (208, "h100", 8, ["GVNIC"] * 4),
}


def h4d_machines(workspace, variables):
    spec = workspace.query("expand", *H4D_FLAGS, *(["--vars", variables] if variables else []))
    return spec["computeResources"]["h4dnodeset"]["config"]


def test_h4d_runs_a_job_and_grows_in_place(workspace):
    output = workspace.hostler("deploy", *H4D_FLAGS, "--auto-approve").stderr
    cluster = workspace.cluster("h4ddemo")

    assert "Terraform backend" in output
    assert cluster.output("sinfo -h -o '%P %D %c %t'") == "h4d* 3 192 idle"
    assert sorted(cluster.slurm.submit("srun hostname", "-N3").finish()) == cluster.machines("h4dnodeset", 3)
    job = cluster.slurm.start_waiting_job("-N3")

    workspace.hostler("deploy", *H4D_FLAGS, "--auto-approve", "--vars", "h4d_cluster_size=4", "-w")

    assert workspace.cluster("h4ddemo").uid == cluster.uid
    assert job.state() == "RUNNING"
    job.release()
    job.finish()
    assert sorted(cluster.slurm.submit("srun hostname", "-N4").finish()) == cluster.machines("h4dnodeset", 4)


def test_h4d_forms(workspace):
    machine = {"machineType": "h4d-highmem-192-lssd"}
    reservation = "projects/example-project/zones/us-central1-a/reservations/r1"

    assert h4d_machines(workspace, "") == {"newSpotInstances": {**machine, "terminationAction": "STOP"}}
    assert h4d_machines(workspace, "h4d_enable_spot_vm=false,h4d_reservation_name=r1") == {
        "newReservedInstances": {**machine, "reservation": reservation}
    }
    assert h4d_machines(workspace, "h4d_reservation_name=r1/reservationBlocks/b2") == {
        "newReservedInstances": {**machine, "reservationBlock": f"{reservation}/reservationBlocks/b2"}
    }
    assert h4d_machines(workspace, "h4d_enable_spot_vm=false,h4d_dws_flex_enabled=true") == {
        "newFlexStartInstances": {**machine, "maxDuration": "604800s"}
    }
    refusal = workspace.hostler("expand", *H4D_FLAGS, "--vars", "h4d_dws_flex_enabled=true", status=2).stderr
    assert "enable_spot_vm" in refusal and "Flex-start" in refusal


@pytest.mark.parametrize("stem", ACCELERATED)
def test_machine_learning_blueprint_runs_a_gpu_job(stem, workspace):
    cpus, gpu, gpus, extra_interfaces = ACCELERATED[stem]
    blueprint = corpus.Blueprint(corpus.BLUEPRINTS / f"examples/machine-learning/{stem}-slurm-blueprint.yaml")
    flags = [blueprint.path, "-d", workspace.write("deployment.yaml", yaml.safe_dump({"vars": blueprint.supplied}))]
    spec = workspace.query("expand", *flags)
    (node_set,) = [entry for entry in spec["orchestrator"]["slurm"]["nodeSets"] if entry.get("staticNodeCount")]
    interfaces = node_set["computeInstance"]["instanceOptions"]["networkInterfaces"]
    assert [interface["nicType"] for interface in interfaces[1:]] == extra_interfaces
    assert all(interface["networkId"] in spec["networkResources"] for interface in interfaces)

    output = workspace.hostler("deploy", *flags, "--auto-approve").stderr
    cluster = workspace.cluster(spec["name"])
    try:
        assert "images are not built" in output
        task = "echo $CUDA_VISIBLE_DEVICES $SLURM_CPUS_ON_NODE"
        job = cluster.slurm.submit(f"srun sh -c '{task}'", "-N2", "--exclusive", f"--gres=gpu:{gpu}:{gpus}")
        assert job.finish() == [f"{','.join(map(str, range(gpus)))} {cpus}"] * 2
    finally:
        # Most of them protect their /home.
        cluster.delete("--keep-storage")
