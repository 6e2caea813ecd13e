"""examples/two-partitions.json on the stand-in cloud, from its plan to its deletion. The tests run in order."""

import json

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, await_instances, check_no_duplicates, check_no_secret_was_sent, director_stopped
from cloud.iap import PROXY
from cloud.networks import admits
from harness.console_client import Page
from harness.paths import EXAMPLES

pytestmark = pytest.mark.long

NAME = "cluster000"
NETWORK = "projects/example-project/global/networks/net"
# Each kind of change loses its reply once, and each service fails now and then.
LOST = "networks.insert subnetworks.insert firewalls.insert routers.insert disks.insert instances.insert".split()
LOST += "instances.create buckets.insert objects.insert serviceAccounts.create projects.setIamPolicy".split()
REFUSED = {"oauth2.token": 503, "compute.networks.insert": 429, "compute.operations.wait": 502, "file.*": 500}
REFUSED |= {"storage.objects.insert": 503, "iam.*": 429, "compute.instances.getGuestAttributes": 500}


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.add_reservation("res1", "n2-standard-4", 10)
        cloud.empty = cloud.snapshot()
        yield cloud


@pytest.fixture(scope="module")
def workspace(cloud):
    with cloud.workspace() as workspace:
        yield workspace


@pytest.fixture(scope="module")
def cluster(cloud, workspace):
    faults = [cloud.faults.lose_reply(f"*.{method}") for method in LOST]
    faults += [cloud.faults.refuse(method, status) for method, status in REFUSED.items()]
    # The deploy ends only if the nodes are made while their storage is.
    faults.append(cloud.faults.stall("filestores", until=lambda: f"{NAME}-base-1" in cloud.instances()))
    cluster = workspace.deploy("two-partitions.json", *GCE)
    assert [fault.method for fault in faults if not fault.struck] == []
    return cluster


def test_the_plan_lists_what_is_billed_and_makes_nothing(cloud, workspace):
    done = workspace.hostler("deploy", workspace.cluster_file("two-partitions.json"), *GCE, "--dry-run")

    plan = done.stdout + done.stderr
    assert all(word in plan for word in ["gce", "n2-standard-4", "a4-highgpu-8g", "Filestore", "Cloud NAT"]), plan
    assert cloud.snapshot() == cloud.empty


def test_deploy_gets_through_faults_and_makes_each_thing_once(cloud, cluster):
    assert sorted(cloud.instances()) == [cluster.machine(n) for n in ["base-0", "base-1", "controller", "login-001"]]
    made = [resource.path for resource in cloud.store.history]
    assert len(made) == len(set(made))
    reservation = cloud.store.get(f"projects/{cloud.project}/zones/{ZONE}/reservations/res1")
    assert reservation.body["specificReservation"]["inUseCount"] == "2"


def test_a_job_runs_on_the_reserved_nodes_and_writes_to_filestore(cloud, cluster):
    job = cluster.slurm.submit("srun hostname", "-N2")

    assert sorted(job.finish()) == cluster.machines("base", 2)
    # The machine type is the reservation's, which the file does not give.
    assert cluster.output("sinfo -h -p main -o %c") == "4"
    (filestore,) = cloud.made("filestores")
    assert f"slurm-{job.id}.out" in cloud.site.run("ls", "-R", cloud.guests.folders[filestore]).stdout
    job.await_recorded("COMPLETED")


def test_without_public_addresses_ssh_goes_through_iap(cloud, cluster):
    config = cluster.workspace.write("ssh_config", cluster.workspace.hostler("ssh-config", NAME).stdout)

    done = cluster.workspace.run("ssh", "-F", config, cluster.machine("base-1"), "hostname")

    assert done.stdout.strip() == cluster.machine("base-1")
    assert cloud.calls_of("iap.tunnel")
    assert not any("accessConfigs" in json.dumps(instance.body) for instance in cloud.instances().values())


def test_the_consoles_terminal_goes_the_same_way(cloud, cluster):
    with Page.of_owner(cluster.workspace, make_socket=cloud.site.socket).terminal(NAME) as shell:
        assert shell.output("hostname") == cluster.machine("login-001")


def test_the_firewall_admits_the_cluster_and_iap_alone(cloud, cluster):
    controller, node = (cloud.instances()[cluster.machine(name)] for name in ("controller", "base-0"))

    assert admits(cloud.store, node, controller, 22) and admits(cloud.store, controller, node, 6817)
    assert admits(cloud.store, controller, PROXY, 22) and not admits(cloud.store, controller, PROXY, 6817)
    assert not any(admits(cloud.store, controller, source, 22) for source in ("192.0.2.1", "10.0.200.1"))


def test_nodes_can_do_next_to_nothing_in_the_cloud(cloud, cluster):
    def allowed(machine):
        (account,) = cloud.instances()[cluster.machine(machine)].body["serviceAccounts"]
        asked = "compute.instances.list compute.instances.create iam.serviceAccounts.actAs storage.objects.create"
        places = [f"projects/{cloud.project}", *(resource.path for resource in cloud.store)]
        return [one for one in asked.split() if cloud.access.allows(account["email"], one, *places)]

    assert allowed("base-0") == allowed("login-001") == []
    assert "compute.instances.create" in allowed("controller")


def test_an_unchanged_file_changes_nothing(cloud, cluster):
    before = cloud.snapshot()

    assert "no changes" in cluster.workspace.deploy("two-partitions.json", *GCE).deploy_output.lower()
    assert cloud.snapshot() == before


def test_scales_up_and_down_with_the_director_stopped(cloud, cluster):
    spec = json.loads((EXAMPLES / "two-partitions.json").read_text())
    for node_set in spec["orchestrator"]["slurm"]["nodeSets"]:
        node_set["suspendTime"] = "3s"
    cluster.workspace.deploy(spec, *GCE)

    with director_stopped(cloud, cluster) as run:
        assert sorted(run("srun -N4 hostname").split()) == cluster.machines("base", 4)
        assert run("srun -p train --gres=gpu:8 printenv CUDA_VISIBLE_DEVICES") == "0,1,2,3,4,5,6,7"
        assert await_instances(cloud, cluster, "base", 2) == cluster.machines("base", 2)
        await_instances(cloud, cluster, "gpu", 0)


def test_no_request_held_a_secret(cloud, cluster):
    check_no_secret_was_sent(cloud, cluster.machine("controller"), cluster.machine("base-0"))


def test_the_controllers_state_outlives_its_machine(cloud, cluster):
    held = cluster.slurm.submit_held("srun hostname")
    cluster.slurm.await_saved()
    nodes = {name: instance for name, instance in cloud.instances().items() if not name.endswith("controller")}
    cloud.do("compute", "DELETE", cloud.instances()[cluster.machine("controller")].path)

    cluster.workspace.hostler("deploy", f"{NAME}.yaml", *GCE, "--auto-approve")

    cluster.await_healthy()
    cluster.ssh(f"scontrol release {held.id}")
    assert held.finish() == [cluster.machine("base-0")]
    assert cluster.output("sacct -nXP -j 1 -o State") == "COMPLETED"
    assert nodes.items() <= cloud.instances().items()


def test_another_computer_lists_it_and_cannot_take_its_name(cloud, cluster):
    before = cloud.snapshot()
    with cloud.workspace() as other:
        (listed,) = other.query("list", *GCE)["clusters"]
        refusal = other.hostler("deploy", other.cluster_file("two-partitions.json"), *GCE, "--auto-approve", status=1)

    assert (listed["name"], listed["uid"]) == (NAME, cluster.uid)
    assert NAME in refusal.stderr and "hostler delete" in refusal.stderr
    assert cloud.snapshot() == before


def test_another_computer_deletes_it_and_names_a_foreign_rule(cloud, cluster):
    rule = cloud.insert("global/firewalls", name="org-audit", network=NETWORK, denied=[{"IPProtocol": "udp"}])
    cloud.faults.stale_lists["instances"] = 2
    lost = cloud.faults.lose_reply("*.delete", times=3)

    with cloud.workspace() as other:
        assert "org-audit" in other.hostler("delete", NAME, *GCE, "--auto-approve", status=1).stderr
        assert cloud.snapshot().keys() - cloud.empty.keys() == {rule, NETWORK}
        cloud.do("compute", "DELETE", rule)
        other.hostler("delete", NAME, *GCE, "--auto-approve")
        assert not other.query("list", *GCE).get("clusters")

    assert cloud.snapshot() == cloud.empty and lost.struck == 3
    check_no_duplicates(cloud)
    cluster.delete()
