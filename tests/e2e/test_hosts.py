"""Four machines with nothing of hostler become a cluster over SSH, change, and are given back. In this order."""

import re
from types import SimpleNamespace

import pytest
import yaml
from harness.console_client import Page
from harness.hosts import changes, gpu_listing, start_machines, with_gpus
from harness.machines import ADMIN, Login, Site
from harness.paths import EXAMPLES
from harness.processes import daemons_among
from harness.specs import maintenance_window
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

ADA = Login("ada", 1507)
GUEST = Login("guest", 1800)


@pytest.fixture(scope="module")
def lab():
    with Site() as site, Workspace(site.account, network=site) as workspace:
        machines = start_machines(
            site,
            head={"logins": [ADMIN, ADA]},
            node1={"logins": [ADMIN, ADA, GUEST], **with_gpus("Tesla P100-PCIE-16GB", [1, 0])},
            node2=with_gpus("Tesla V100-SXM2-32GB", [3]),
            node3=with_gpus("NVIDIA A100-SXM4-40GB", [5, 2, 7, 0]),
            node4={},
        )
        machines["head"].run("su ada -c 'echo thesis >~/thesis.txt'")
        before = {name: machine.snapshot() for name, machine in machines.items()}
        spec = yaml.safe_load((EXAMPLES / "lab.yaml").read_text()) | {
            "partitions": [
                {"id": "gpu", "nodeSetIds": ["gpu"]},
                {"id": "fast", "gpuTypes": ["a100", "V100"]},
                {"id": "first", "hosts": ["node1"]},
            ],
            "defaultPartition": "gpu",
            "accounting": {"qos": [{"name": "small", "maxTresPerUser": "gres/gpu=1", "flags": ["DenyOnLimit"]}]},
            "users": [{"name": "ada", "qos": ["small"]}, {"name": "grace", "sshKeys": [site.public_key]}],
        }
        yield SimpleNamespace(machines=machines, before=before, spec=spec, workspace=workspace, site=site,
                              cluster=workspace.deploy(spec))


def with_nodes(lab, *hosts):
    lab.spec["nodeSets"][0]["hosts"] = list(hosts)
    return lab.spec


def assert_given_back(lab, name):
    def left():
        return {what: how for what, how in changes(lab.machines[name], lab.before[name]).items()
                if name != "head" or not what.startswith("/home/")}

    wait_until_equal(f"{name} to be as it was", left, {})


def test_the_plan_shows_what_was_found_and_what_is_hidden(lab):
    plan = lab.cluster.deploy_output
    assert re.search(r"node1 .*2 p100 GPUs", plan) and re.search(r"node3 .*4 a100 GPUs", plan)
    assert "/home on node[1-3] is not empty (ada,admin,guest)" in plan
    assert "no systemd" in plan and "no cgroups" in plan


def test_jobs_run_across_the_hosts_in_one_home(lab):
    job = lab.cluster.slurm.submit("srun sh -c 'hostname; touch ran-on-$(hostname)'", "-N3")
    assert sorted(job.finish()) == ["node1", "node2", "node3"]
    assert lab.machines["head"].output("cd ~tester && echo ran-on-*") == "ran-on-node1 ran-on-node2 ran-on-node3"
    assert lab.cluster.output("hostname") == "head"
    assert lab.cluster.output("hostname", node="node2") == "node2"


def test_the_consoles_terminal_reaches_a_host(lab):
    with Page.of_owner(lab.workspace, make_socket=lab.site.socket).terminal(lab.cluster.name, node="node2") as shell:
        assert shell.output("hostname") == "node2"


def test_gpus_are_known_by_minor_number_and_type(lab):
    devices = {}
    for line in lab.machines["node2"].read("/etc/slurm/gres.conf").splitlines():
        if not line.startswith("#"):
            entry = dict(word.split("=") for word in line.split())
            files = lab.cluster.output(f"scontrol show hostnames '{entry['File']}'").split()
            devices.setdefault((entry["NodeName"], entry["Type"]), []).extend(files)
    assert devices == {
        ("node1", "p100"): ["/dev/nvidia0", "/dev/nvidia1"],
        ("node2", "v100"): ["/dev/nvidia3"],
        ("node3", "a100"): ["/dev/nvidia0", "/dev/nvidia2", "/dev/nvidia5", "/dev/nvidia7"],
    }
    assert lab.cluster.output("srun --gres=gpu:v100:1 hostname") == "node2"
    assert lab.cluster.output("srun --gres=gpu:3 hostname") == "node3"
    assert lab.cluster.output("sinfo -h -o '%R %N'").splitlines() == ["gpu node[1-3]", "fast node[2-3]", "first node1"]


def test_users_keep_their_uids_and_limits_hold(lab):
    assert lab.cluster.output("srun -N3 sh -c 'id -u; cat thesis.txt'", user="ada").split().count("1507") == 3
    assert lab.cluster.output("srun -w node3 cat thesis.txt", user="ada") == "thesis"
    refused = lab.cluster.ssh("srun --gres=gpu:2 true", user="ada", status=1)
    assert "QOSMaxGRESPerUser" in refused.stderr
    # With her own key and plain ssh, as a user of the lab would.
    assert lab.workspace.run("ssh", "grace@head", "srun -w node2 id -un").stdout == "grace\n"


def test_the_login_in_use_is_not_locked_out(lab):
    lab.machines["head"].run("mv ~admin/.ssh ~admin/.ssh-away")
    try:
        assert lab.workspace.run("ssh", "admin@node1", "test ! -e .ssh && sudo id -u").stdout == "0\n"
    finally:
        lab.machines["head"].run("mv ~admin/.ssh-away ~admin/.ssh")


def test_an_unchanged_file_changes_nothing(lab):
    daemons = daemons_among(lab.machines["node1"].processes(), "slurmd", "munged")
    assert "(no changes)" in lab.workspace.deploy(lab.spec).deploy_output
    assert len(daemons) == 2 and daemons <= set(lab.machines["node1"].processes())


def test_changed_hardware_drains_the_node_until_a_deploy_takes_it(lab):
    node3 = lab.machines["node3"]
    node3.write("/etc/nvidia-smi.txt", gpu_listing("NVIDIA A100-SXM4-40GB", [5, 2, 0]))
    lab.before["node3"]["/etc/nvidia-smi.txt"] = node3.snapshot()["/etc/nvidia-smi.txt"]
    node3.reboot()
    node3.run("/opt/hostler/hostler internal start")
    wait_for("node3 to drain", lambda: lab.cluster.slurm.node_reasons()["node3"],
             lambda reason: "3 a100 GPUs instead of 4" in reason)
    assert re.search(r"node3 .*3 a100 GPUs", lab.workspace.deploy(lab.spec).deploy_output)
    assert lab.cluster.output("srun --gres=gpu:a100:3 hostname") == "node3"


def test_declared_places_become_slurms_topology(lab):
    racks = [{"id": "left", "hosts": ["node1"]}, {"id": "right", "hosts": ["node[2-3]"]}]
    output = lab.workspace.deploy(lab.spec | {"topology": [{"id": "room", "subBlocks": racks}]}).deploy_output
    assert "place: none -> room/left" in output
    assert sorted(lab.cluster.output("srun -N2 hostname").split()) == ["node2", "node3"]
    assert "Sub-block right: 2 nodes" in lab.workspace.hostler("topology", "lab").stdout

    racks[0]["hosts"], racks[1]["hosts"] = ["node1", "node3"], ["node2"]
    lab.workspace.deploy(lab.spec | {"topology": [{"id": "room", "subBlocks": racks}]})
    assert sorted(lab.cluster.output("srun -N2 hostname").split()) == ["node1", "node3"]


def test_hosts_neither_come_nor_go_outside_a_maintenance_window(lab):
    spec = with_nodes(lab, "admin@node1", "admin@node[3-4]") | {"maintenancePolicy": maintenance_window(days=3)}
    assert "runs as it did" in lab.workspace.deploy(spec).deploy_output
    assert lab.cluster.slurm.node_states() == dict.fromkeys(["node1", "node2", "node3"], "idle")


def test_a_host_comes_and_one_goes_under_a_running_job(lab):
    job = lab.cluster.slurm.start_waiting_job("-N2", "-w", "node[1-2]")
    file = lab.workspace.cluster_file(with_nodes(lab, "admin@node1", "admin@node[3-4]"))
    plan = lab.workspace.hostler("deploy", file, "--auto-approve", "--async").stderr
    assert re.search(rf"job {job.id} +tester +node2 goes", plan)
    wait_for("node4 to join", lambda: lab.cluster.node_states().get("node4") == "ACTIVE")
    assert lab.cluster.output("srun -w node4 hostname") == "node4"
    assert job.state() == "RUNNING"

    job.release()
    assert sorted(job.finish()) == ["node1", "node2"]
    assert_given_back(lab, "node2")
    assert set(lab.cluster.slurm.node_states()) == {"node1", "node3", "node4"}
    assert lab.machines["node2"].address not in lab.machines["head"].read("/var/lib/nfs/etab")


def test_a_host_that_is_down_is_reported_and_holds_up_no_update(lab):
    node4 = lab.machines["node4"]
    node4.stop()
    lab.spec["users"].append({"name": "edsger"})
    output = lab.workspace.deploy(with_nodes(lab, "admin@node1", "admin@node[3-4]", "admin@nowhere")).deploy_output
    assert "admin@node4 cannot be reached, and stays in the cluster as it was" in output
    assert "admin@nowhere cannot be reached, and is left out" in output
    assert lab.cluster.output("srun -w node1 id -un", user="edsger") == "edsger"

    node4.start()
    node4.run("/opt/hostler/hostler internal start")
    lab.cluster.await_healthy()
    assert lab.cluster.output("srun -w node4 id -un", user="edsger") == "edsger"


def test_delete_leaves_the_hosts_as_they_were_and_the_users_files(lab):
    lab.machines["node4"].stop()
    refusal = lab.workspace.hostler("delete", "lab", "--auto-approve", status=1).stderr
    assert "node4: cannot be reached" in refusal and "--forget-unreachable" in refusal
    assert_given_back(lab, "node1")

    lab.machines["node4"].start()
    lab.workspace.hostler("delete", "lab", "--auto-approve")
    assert lab.workspace.cluster_names() == []
    for name in lab.machines:
        assert_given_back(lab, name)
    assert lab.machines["head"].output("cat /home/ada/thesis.txt; ls /home/tester/ran-on-node1") == (
        "thesis\n/home/tester/ran-on-node1"
    )
