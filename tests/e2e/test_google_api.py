"""Clusters on Google's routes: what its clients send, what they get back, masks, versions and errors."""

import copy
import re
import uuid

import pytest
from harness.api import Api
from harness.google import HOME, Location, google_cluster, google_node_set, slurm_part, without_output
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

TYPES = "type.googleapis.com/google.cloud.hypercomputecluster"
NODE_SETS = "orchestrator.slurm.node_sets"
BARE_DISK = {"bootDisk": {"type": "pd-balanced", "sizeGb": "100"}}
NAMED_DISK = {"bootDisk": {"type": "projects/demo/zones/us-central1-a/diskTypes/pd-balanced", "sizeGb": "100"}}
TIDY = google_cluster(
    google_node_set(computeInstance=BARE_DISK),
    google_node_set("spare", static=0, maxDynamicNodeCount="2", computeInstance=NAMED_DISK),
    google_node_set("empty", static=0, computeInstance={}),
    labels={"goog-terraform-provisioned": "true"},
)


def as_clients_send_it():
    body = copy.deepcopy(TIDY)
    filestore = body["storageResources"]["home"]["config"]["newFilestore"]
    filestore.update(tier=4, fileShares={"capacity_gb": 1024, "file_share": "share"})
    body["orchestrator"]["slurm"]["loginNodes"].update(count=1, labels={})
    body["compute_resources"] = body.pop("computeResources")
    return {**body, "name": "projects/demo/locations/us-central1/clusters/other"}


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace) as server:
        yield server


@pytest.fixture(scope="module")
def v1(server):
    return Location(server.api(server.token("editor")))


@pytest.fixture(scope="module")
def created(v1):
    """The operation that made the cluster "lab"."""
    return v1.finish(v1.create("lab", as_clients_send_it(), **{"$alt": "json;enum-encoding=int"}))


@pytest.fixture
def lab(server, v1, created):
    """As it was created, whatever a test does to it."""
    before = v1.but(version="v1alpha").cluster("lab")
    yield server.workspace.cluster("lab")
    if v1.cluster("lab")["updateTime"] != before["updateTime"]:
        mask = "description,labels,orchestrator,computeResources,healthChecks"
        v1.finish(v1.but(version="v1alpha").patch("lab", mask, before))


def test_spec_comes_back_as_it_was_meant_and_without_defaults(v1, lab):
    cluster = v1.cluster("lab")

    assert without_output(cluster) == TIDY
    assert cluster["name"] == v1.name_of("lab")
    assert not cluster.get("reconciling")
    assert cluster["storageResources"]["home"]["filestore"]["filestore"].endswith("/instances/home")
    assert cluster["networkResources"]["net"]["network"]["network"] == "projects/demo/global/networks/net"
    (login,) = cluster["orchestrator"]["slurm"]["loginNodes"]["instances"]
    assert login["instance"].endswith("lab-login-001")


def test_home_of_the_node_sets_is_on_the_login_node_too(lab):
    lab.ssh("echo shared >note")

    assert lab.output("srun cat note") == "shared"


def test_create_operation_has_googles_name_metadata_steps_and_response(v1, created):
    metadata = created["metadata"]
    steps = {kind: value for step in metadata["progress"]["steps"] for kind, value in step.items() if kind != "state"}

    id = r"operation-\d{13}-[0-9a-f]{13}-[0-9a-f]{8}-[0-9a-f]{8}"
    assert re.fullmatch(f"{v1.name}/operations/{id}", created["name"])
    assert metadata["@type"] == f"{TYPES}.v1.OperationMetadata"
    assert (metadata["verb"], metadata["target"], metadata["apiVersion"]) == ("create", v1.name_of("lab"), "v1")
    assert metadata["requestedCancellation"] is False
    assert metadata["createTime"][:19] <= metadata["endTime"][:19]
    assert {step["state"] for step in metadata["progress"]["steps"]} == {"DONE"}
    assert steps["createNetwork"] == {"network": "projects/demo/global/networks/net"}
    assert steps["createFilestoreInstance"] == {"filestore": "projects/demo/locations/us-central1-a/instances/home"}
    assert sorted(steps["createNodeset"]["nodesets"]) == ["cpu", "empty", "spare"]
    assert steps["createPartition"] == {"partitions": ["main"]}
    assert {"createOrchestrator", "createLoginNode"} <= steps.keys()
    assert (created["response"]["@type"], created["response"]["name"]) == (f"{TYPES}.v1.Cluster", v1.name_of("lab"))


@pytest.mark.parametrize("query", ["?", "?alt=json", "?$alt=json%3Benum-encoding=int", "?prettyPrint=false&$.xgafv=2"])
def test_googles_standard_parameters_are_accepted(v1, lab, query):
    assert v1.get(f"clusters/lab{query}")["name"] == v1.name_of("lab")


def test_socket_has_the_same_routes_without_a_token(server, v1, lab):
    assert Location(Api.on_socket(server.workspace)).cluster("lab") == v1.cluster("lab")


def test_only_what_the_mask_names_changes(v1, lab):
    body = {"description": "new", "labels": {"x": "y"}, "computeResources": {}, "storageResources": {}}

    operation = v1.finish(v1.patch("lab", "description", body))

    assert operation["metadata"]["verb"] == "update"
    assert operation["response"]["description"] == "new"
    assert without_output(v1.cluster("lab")) == {**TIDY, "description": "new"}


def test_masked_map_is_replaced_whole_and_a_masked_field_that_is_absent_is_cleared(v1, lab):
    v1.finish(v1.patch("lab", "labels,description", {"labels": {"team": "a"}, "description": "new"}))
    assert v1.cluster("lab")["labels"] == {"team": "a"}

    v1.finish(v1.patch("lab", "labels.env", {"labels": {"env": "dev", "team": "b"}}))
    assert v1.cluster("lab")["labels"] == {"team": "a", "env": "dev"}

    v1.finish(v1.patch("lab", "labels,description", {}))
    assert not v1.cluster("lab").keys() & {"labels", "description"}


def test_mask_in_camel_case_reaches_a_leaf(v1, lab):
    v1.finish(v1.patch("lab", "orchestrator.slurm.loginNodes.count", slurm_part(loginNodes={"count": 2})))

    assert v1.slurm("lab")["loginNodes"]["machineType"] == "n2-standard-2"
    wait_until_equal("the second login node", lambda: lab.node_states().get("login-002"), "ACTIVE")


@pytest.mark.parametrize("mask", [NODE_SETS, "orchestrator,storage_resources,networkResources"])
def test_cluster_that_is_read_edited_and_sent_back_whole_grows(v1, lab, mask):
    cluster = v1.cluster("lab")
    cluster["orchestrator"]["slurm"]["nodeSets"][0]["staticNodeCount"] = "2"

    operation = v1.finish(v1.patch("lab", mask, cluster))

    assert {"updateNodeset": {"nodesets": ["cpu"]}, "state": "DONE"} in operation["metadata"]["progress"]["steps"]
    assert without_output(v1.cluster("lab")) == without_output(cluster)
    assert sorted(lab.output("srun -w lab-cpu-[0-1] hostname").split()) == lab.machines("cpu", 2)


def test_typed_config_reaches_slurm_and_outlasts_a_patch_that_cannot_show_it(v1, lab):
    alpha = v1.but(version="v1alpha")
    cluster = alpha.cluster("lab")
    slurm = cluster["orchestrator"]["slurm"]
    slurm["config"] = {
        "priorityType": "PRIORITY_MULTIFACTOR",
        "priorityWeightAge": "123",
        "preemptType": "PREEMPT_PARTITION_PRIO",
        "preemptMode": ["REQUEUE"],
        "requeueExitCodes": ["3", "9"],
        "schedulerParameters": {"bfInterval": "7", "bfBusyNodes": True},
        "additionalSettings": {"MaxArraySize": "5000"},
    }
    slurm["partitions"][0]["config"] = {"maxTime": "90", "priorityTier": "5"}
    slurm["nodeSets"][0]["config"] = {"features": "fast", "weight": "7"}
    cluster["healthChecks"] = {"disabledNodeActions": ["REBOOT"]}
    alpha.finish(alpha.patch("lab", "orchestrator,health_checks", cluster))

    shown = v1.cluster("lab")
    assert without_output(shown) == TIDY
    shown["orchestrator"]["slurm"]["nodeSets"].reverse()
    v1.finish(v1.patch("lab", "orchestrator", shown))

    kept = alpha.slurm("lab")
    assert (kept["config"], kept["partitions"]) == (slurm["config"], slurm["partitions"])
    assert [each.get("config") for each in kept["nodeSets"]] == [None, None, {"features": "fast", "weight": "7"}]
    assert alpha.cluster("lab")["healthChecks"] == cluster["healthChecks"]
    expected = {
        "PriorityWeightAge": "123",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "REQUEUE",
        "RequeueExit": "3,9",
        "MaxArraySize": "5000",
    }
    assert {name: lab.slurm.setting(name) for name in expected} == expected
    assert {"bf_interval=7", "bf_busy_nodes"} <= set(lab.slurm.setting("SchedulerParameters").split(","))
    assert lab.output("sinfo -h -n lab-cpu-0 -o '%l %p %f %w'") == "1:30:00 5 fast 7"


def test_each_version_shows_only_its_own_fields(v1, lab):
    login = {**TIDY["orchestrator"]["slurm"]["loginNodes"], "networkTags": ["web"]}
    body = {**slurm_part(loginNodes=login), "healthChecks": {"enableStandardChecks": True}}

    v1.finish(v1.patch("lab", "orchestrator.slurm.login_nodes,healthChecks", body))

    def shown(version):
        cluster = v1.but(version=version).cluster("lab")
        keys = {*cluster, *cluster["orchestrator"]["slurm"]["loginNodes"]}
        return keys & {"uid", "networkTags", "healthChecks", "provider", "project"}

    assert shown("v1") == set()
    assert shown("v1beta") == {"uid", "networkTags"}
    assert shown("v1alpha") == {"uid", "networkTags", "healthChecks"}
    assert v1.but(version="v1beta").cluster("lab")["uid"] == lab.uid


def test_repeated_request_id_returns_the_first_operation(v1, lab):
    request_id = str(uuid.uuid4())
    first = v1.finish(v1.patch("lab", "description", {"description": "first"}, requestId=request_id))
    v1.finish(v1.patch("lab", "description", {"description": "second"}))

    again = v1.patch("lab", "description", {"description": "first"}, requestId=request_id)

    assert again.accepted()["name"] == first["name"]
    assert v1.cluster("lab")["description"] == "second"


def test_cluster_from_a_file_appears_and_a_patch_keeps_hostlers_fields(server, v1):
    own = {"users": [{"name": "ada"}], "config": {"MaxArraySize": 5000}, "project": "physics", "zone": "europe-west4-b"}
    spec = cluster_spec(node_set(suspendTime="10s", pricePerHour=2), name="filed", **own)
    cluster = server.workspace.deploy(spec)
    there = v1.but(project="physics", region="europe-west4")

    slurm = there.slurm("filed")
    assert slurm["nodeSets"][0].keys() <= {"id", "computeId", "staticNodeCount", "computeInstance", "storageConfigs"}
    assert slurm["partitions"] == [{"id": "main", "nodeSetIds": ["cpu"]}]
    slurm["nodeSets"][0]["staticNodeCount"] = "2"
    there.finish(there.patch("filed", "orchestrator", slurm_part(**slurm)))

    assert cluster.output("srun -N2 id -un ada").split() == ["ada", "ada"]
    spec["nodeSets"][0]["staticNodeCount"] = 2
    assert server.workspace.query("deploy", server.workspace.cluster_file(spec), "--dry-run")["action"] == "KEEP"
    cluster.delete()


def test_cluster_may_start_without_node_sets(v1):
    body = google_cluster()
    login = {**body["orchestrator"]["slurm"]["loginNodes"], "storageConfigs": HOME}

    operation = v1.finish(v1.create("bare", {**body, **slurm_part(loginNodes=login), "computeResources": {}}))

    assert operation["response"]["orchestrator"]["slurm"].keys() == {"loginNodes"}
    v1.finish(v1.delete("bare"))


BUCKET = {"home": {"config": {"newBucket": {"bucket": "homes"}}}}
GKE = google_node_set(containerNodePool={"startupScript": "true"})
MIG = {"computeEngine": {"managedInstanceGroups": {"group": {"computeId": "plain"}}}}


@pytest.mark.parametrize(
    ("body", "query", "named"),
    [
        (TIDY, {"clusterId": ""}, ["clusterId"]),
        (TIDY, {"clusterId": "Not_An_Id"}, ["Not_An_Id", "letter"]),
        (TIDY, {"requestId": "first"}, ["requestId", "UUID"]),
        (TIDY, {"validateOnly": "true"}, ["validateOnly"]),
        (b'{"labels": ', {}, []),
        (b"[]", {}, []),
        (TIDY, {"alt": "proto"}, ["alt", "json"]),
        ({**TIDY, "labels": {"A B": "c"}}, {}, ["A B", "lowercase"]),
        ({}, {}, ["orchestrator"]),
        ({**TIDY, "descripton": "x"}, {}, ["descripton", "description"]),
        ({**TIDY, "storageResources": BUCKET}, {}, ["/home", "Filestore", "Lustre"]),
        (google_cluster(google_node_set(static="many")), {}, ["staticNodeCount", "many"]),
        (google_cluster(google_node_set(computeId="absent")), {}, ["computeId", "absent"]),
        (google_cluster(region="europe-west4"), {}, ["europe-west4-a", "us-central1"]),
        (google_cluster(GKE), {}, ["containerNodePool"]),
        ({**TIDY, "orchestrator": MIG}, {}, ["computeEngine"]),
    ],
)
def test_bad_create_names_its_fault_and_makes_nothing(v1, body, query, named):
    message = v1.send("POST", "clusters", body, **{"clusterId": "bad", **query}).refused("INVALID_ARGUMENT")

    assert [word for word in named if word not in message] == [], message
    assert set(v1.ids("clusters")) <= {"lab"}


OTHER_NETWORK = {"net": {"config": {"newNetwork": {"network": "projects/demo/global/networks/other"}}}}
OTHER_MACHINE = {"plain": {"config": {"newSpotInstances": {"zone": "us-central1-a", "machineType": "n2-standard-4"}}}}


@pytest.mark.parametrize(
    ("mask", "body", "named"),
    [
        ("", {"description": "x"}, "updateMask"),
        ("*", TIDY, "*"),
        ("name", {"name": "other"}, "name"),
        ("zone", {"zone": "europe-west4-a"}, "us-central1"),
        ("orchestrator.slurm.nodes", TIDY, "orchestrator.slurm.nodes"),
        ("networkResources", {"networkResources": OTHER_NETWORK}, "network"),
        ("computeResources", {"computeResources": OTHER_MACHINE}, "plain"),
        ("computeResources", {}, "plain"),
        ("storageResources", {}, "home"),
    ],
)
def test_bad_patch_names_its_fault_and_changes_nothing(v1, lab, mask, body, named):
    before = v1.cluster("lab")

    assert named in v1.patch("lab", mask, body).refused("INVALID_ARGUMENT")
    assert v1.cluster("lab") == before


def test_name_that_is_taken_or_absent(v1, lab):
    assert "lab" in v1.create("lab", TIDY).refused("ALREADY_EXISTS")
    for place, id in [(v1, "absent"), (v1.but(project="other"), "lab"), (v1.but(region="us-east1"), "lab")]:
        assert id in place.send("GET", f"clusters/{id}").refused("NOT_FOUND")
        assert id in place.patch(id, "description", {}).refused("NOT_FOUND")
        assert id in place.delete(id).refused("NOT_FOUND")
    v1.but(version="v2").send("GET", "clusters").refused("NOT_FOUND")
