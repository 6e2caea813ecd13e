"""What the stand-in cloud tells of physical hosts, and what the steward asks it to do about them. In this order."""

import re

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, leaving_nothing
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

CHECKS = {"interval": "2s", "scripts": [{"name": "well", "script": "test ! -e /run/ill"}]}


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.add_reservation("rack", "n2-standard-2", 3)
        yield cloud


@pytest.fixture(scope="module")
def cluster(cloud):
    options = {"instanceOptions": {"onHostMaintenance": "TERMINATE"}}
    reserved = node_set(static=3, reservation="rack", computeInstance=options)
    spec = cluster_spec(reserved, zone=ZONE, healthChecks=CHECKS, loginNodes={"enablePublicIps": True})
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        yield workspace.deploy(spec, *GCE)


def place_of(cloud, name):
    return cloud.instances()[name].body["resourceStatus"]["physicalHostTopology"]


def leaves(cluster):
    return sorted(re.findall(r"Level=0 .*Nodes=(\S+)", cluster.output("scontrol show topology", status=None)))


def test_the_places_reach_a_slurm_that_runs_already(cloud, cluster):
    wait_until_equal("Slurm's leaves", lambda: leaves(cluster), ["lab-cpu-2", "lab-cpu-[0-1]"])
    told = place_of(cloud, "lab-cpu-2")
    place = {"block": told["block"], "subBlock": told["subblock"], "host": told["host"]}
    assert cluster.nodes()["cpu-2"]["place"] == place
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)


def test_announced_maintenance_keeps_long_jobs_off(cloud, cluster):
    cloud.announce_maintenance("lab-cpu-1", 7200)
    wait_for("the reservation", lambda: "Nodes=lab-cpu-1 " in cluster.output("scontrol -o show reservations"))
    assert sorted(cluster.output("srun -N2 --time=3:00:00 hostname").split()) == ["lab-cpu-0", "lab-cpu-2"]


def test_a_repair_resets_the_instance(cloud, cluster):
    instance = cloud.instances()["lab-cpu-0"]
    cloud.machine("lab-cpu-0").run("touch /run/ill")
    wait_for("the reset", lambda: cloud.calls_of("compute.instances.reset"))
    cluster.slurm.await_node_state("cpu-0", "idle")
    assert cluster.output("srun -w lab-cpu-0 hostname") == "lab-cpu-0"
    assert not instance.removed


def test_a_faulty_host_is_reported_and_left(cloud, cluster):
    instance, host = cloud.instances()["lab-cpu-1"], place_of(cloud, "lab-cpu-1")["host"]

    cluster.workspace.hostler("nodes", "report-faulty", "lab", "cpu-1", "--behavior", "PERFORMANCE", "--reason", "slow")

    assert cloud.life(instance).reports == [{"behavior": "PERFORMANCE", "description": "slow"}]
    wait_for("the instance to go", lambda: instance.removed)
    assert cluster.output("srun -w lab-cpu-1 --time=3:00:00 hostname") == "lab-cpu-1"
    assert cluster.nodes()["cpu-1"]["place"]["host"] == place_of(cloud, "lab-cpu-1")["host"] != host
