"""What is asked of Compute Engine for each accelerated machine family. The nodes are mere records."""

import shutil
from dataclasses import dataclass

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, await_instances, check_no_secret_was_sent, leaving_nothing
from cloud.names import last
from harness.paths import PROGRAM
from harness.specs import cluster_spec, node_set

ELF_MACHINE = slice(18, 20)
AARCH64 = (183).to_bytes(2, "little")


@dataclass
class Family:
    machine_type: str
    interfaces: list
    profile: str
    mtu: int
    count: int = 2
    # What follows the reservation's name.
    block: str = ""


FAMILIES = {
    "a4x": Family("a4x-highgpu-4g", ["GVNIC"] * 2 + ["MRDMA"] * 4, "roce", 8896, count=20),
    "a4": Family("a4-highgpu-8g", ["GVNIC"] * 2 + ["MRDMA"] * 8, "roce", 8896, block="/reservationBlocks/block-2"),
    "ultra": Family("a3-ultragpu-8g", ["GVNIC"] * 2 + ["MRDMA"] * 8, "roce", 8896,
                    block="/reservationBlocks/block-1/reservationSubBlocks/sub-2"),
    "mega": Family("a3-megagpu-8g", ["GVNIC"] * 9, "", 8244),
    "high": Family("a3-highgpu-8g", ["GVNIC"] * 5, "", 8244),
    "h4d": Family("h4d-highmem-192-lssd", ["GVNIC", "IRDMA"], "falcon", 8896),
}


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.guests.runs = lambda name: name.endswith(("-controller", "-login-001"))
        for id, family in FAMILIES.items():
            cloud.add_reservation(id, family.machine_type, family.count, deploymentType="DENSE")
        # A3 High's brings its own placement policy, and is not dense.
        own = cloud.insert("regions/us-central1/resourcePolicies", name="reserved",
                           groupPlacementPolicy={"collocation": "COLLOCATED"})
        held = cloud.store.get(f"projects/{cloud.project}/zones/{ZONE}/reservations/high").body
        held.update(deploymentType="FLEXIBLE", resourcePolicies={"placement": own})
        yield cloud


@pytest.fixture(scope="module")
def cluster(cloud, tmp_path_factory):
    program = shutil.copy(PROGRAM, tmp_path_factory.mktemp("programs") / "hostler")
    # No arm64 machine runs here, so a header will do.
    header = bytearray(PROGRAM.read_bytes()[:4096])
    header[ELF_MACHINE] = AARCH64
    program.with_name("hostler-arm64").write_bytes(header)
    program.with_name("hostler-arm64").chmod(0o755)
    node_sets = []
    for id, family in FAMILIES.items():
        key = {0: "reservation", 2: "reservationBlock", 4: "reservationSubBlock"}[family.block.count("/")]
        reservation = f"projects/{cloud.project}/zones/{ZONE}/reservations/{id}{family.block}"
        node_sets.append(node_set(id, family.count, machineType=family.machine_type, **{key: reservation}))
    spec = cluster_spec(*node_sets, zone=ZONE)
    with leaving_nothing(cloud), cloud.workspace(program=program) as workspace:
        workspace.hostler("deploy", workspace.cluster_file(spec), *GCE, "--auto-approve", "--async")
        yield workspace.cluster("lab")


@pytest.fixture(params=FAMILIES)
def asked(request, cloud, cluster):
    """A family, its id, and the plans of its instances."""
    family = FAMILIES[request.param]
    names = await_instances(cloud, cluster, request.param, family.count)
    return family, request.param, [cloud.life(cloud.instances()[name]).plan for name in names]


def test_interfaces(asked):
    family, _, (plan, *_) = asked
    networks = [network.body for subnet in plan.subnets for network in subnet.uses]

    assert [interface["nicType"] for interface in plan.properties["networkInterfaces"]] == family.interfaces
    profiles = [f"{ZONE}-vpc-{family.profile}" if "RDMA" in kind else "" for kind in family.interfaces]
    assert [last(network.get("networkProfile", "")) for network in networks] == profiles
    assert len({network["name"] for network in networks}) == family.interfaces.count("GVNIC") + bool(family.profile)
    assert {network["mtu"] for network in networks[1:]} == {family.mtu}


def test_disks(asked):
    family, id, (plan, *_) = asked
    (boot,) = plan.properties["disks"]

    assert boot["autoDelete"]
    assert boot["initializeParams"]["diskType"] == ("hyperdisk-balanced" if family.profile else "pd-balanced")
    image = plan.disk_sources[0]
    assert "/schedmd-slurm-public/" in image["selfLink"] and ("arm64" in image["name"]) == (id == "a4x")


def test_placement(asked):
    family, id, plans = asked
    policies = [policy for plan in plans for policy in plan.policies]
    sizes = sorted(policies.count(policy) for policy in set(policies))

    assert sizes == {"a4x": [2, 18], "mega": []}.get(id, [family.count])
    for policy in policies:
        assert policy.body["groupPlacementPolicy"]["collocation"] == "COLLOCATED"
        assert policy.body["groupPlacementPolicy"].get("gpuTopology") == ("1x72" if id == "a4x" else None)
        assert (policy.name == "reserved") == (id == "high")


def test_reservation_affinity(asked):
    family, id, (plan, *_) = asked

    assert plan.properties["reservationAffinity"] == {
        "consumeReservationType": "SPECIFIC_RESERVATION",
        "key": "compute.googleapis.com/reservation-name",
        "values": [f"projects/example-project/reservations/{id}{family.block}"],
    }
    assert plan.model == ("STANDARD" if id == "high" else "RESERVATION_BOUND")
    assert plan.properties["scheduling"]["onHostMaintenance"] == "TERMINATE"


def test_each_machine_is_told_of_the_program_that_fits_it(cloud, asked):
    _, id, (plan, *_) = asked
    script = next(item["value"] for item in plan.properties["metadata"]["items"] if item["key"] == "startup-script")
    (bucket,) = cloud.made("buckets")

    (named,) = [content for name, (_, content) in cloud.storage.objects[bucket].items() if last(name) in script]
    assert (named[ELF_MACHINE] == AARCH64) == (id == "a4x")


def test_no_request_held_a_secret(cloud, cluster):
    check_no_secret_was_sent(cloud, cluster.machine("controller"))
