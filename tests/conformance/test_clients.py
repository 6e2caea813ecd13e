"""Google's own clients, unmodified, against `hostler serve`. Every reply that they get must fit Google's schemas."""

import json
import os
import shutil
import uuid
from pathlib import Path

import pytest
from harness.google import google_cluster, google_node_set, slurm_part
from harness.manual import Reader, examples_of
from harness.network import OutsideNetwork
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.workspace import Workspace
from recording import Recording

pytestmark = pytest.mark.long

INPUTS = Path(__file__).parent / "clients"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CLIENTS = Path(os.environ.get("HOSTLER_CLIENTS") or CACHE / "hostler-clients")
PARENT = "projects/demo/locations/us-central1"
LAB = f"{PARENT}/clusters/lab"
ALREADY_EXISTS = 6
# Nothing listens there. Whatever a client would ask of Google, it asks of this.
NOWHERE = "127.0.0.1:9"
ISOLATION = {
    "GCE_METADATA_HOST": NOWHERE,
    "GCE_METADATA_ROOT": NOWHERE,
    "GCE_METADATA_IP": NOWHERE,
    "HTTPS_PROXY": f"http://{NOWHERE}",
    "NO_PROXY": "127.0.0.1",
    "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
    "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
    "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
}


@pytest.fixture
def sealed(caller):
    assert (CLIENTS / "node.installed").exists(), f"Google's clients are not in {CLIENTS}; run scripts/install-clients"
    with OutsideNetwork() as network, Workspace(caller, network=network) as workspace:
        links = json.loads(workspace.run("ip", "-json", "link", "show", "up").stdout)
        routes = json.loads(workspace.run("ip", "-json", "route", "show", "table", "all").stdout)
        assert {link["ifname"] for link in links} == {route["dev"] for route in routes} == {"lo"}, "there is a way out"
        yield workspace


@pytest.fixture
def server(sealed):
    with Server(sealed) as server:
        yield server


@pytest.fixture
def recording(server, google_schemas, tmp_path):
    with Recording(server, tmp_path) as recording:
        yield recording
    exchanges = list(recording.exchanges())
    assert exchanges
    assert [fault for exchange in exchanges for fault in google_schemas.faults(*exchange)] == []


@pytest.fixture
def user(sealed):
    return sealed.with_environment(PATH=f"{CLIENTS}/programs/bin:/usr/bin:/bin", **ISOLATION)


@pytest.fixture
def gcloud(server, recording, user):
    """Runs `gcloud cluster-director`."""
    configured = user.with_environment(
        CLOUDSDK_API_ENDPOINT_OVERRIDES_HYPERCOMPUTECLUSTER=f"{recording.url}/",
        CLOUDSDK_AUTH_ACCESS_TOKEN=server.token("editor"),
        CLOUDSDK_CORE_PROJECT="demo",
    )

    def run(command, *flags, status=0):
        """Returns its result or, if it is to fail, its message."""
        location = [] if command.startswith("locations") else ["--location=us-central1"]
        words = ["gcloud", "cluster-director", *command.split(), *location, *flags, "--quiet", "--format=json"]
        done = configured.run(*words, status=status)
        return done.stderr if status else json.loads(done.stdout or "null")

    return run


@pytest.fixture
def tofu(server, recording, user):
    (provider,) = CLIENTS.glob("programs/plugins/*/hashicorp/google/*/linux_*")
    # With an override, there is no `init` and so no registry to ask.
    override = f'provider_installation {{\n dev_overrides {{\n "hashicorp/google" = "{provider}"\n }}\n}}\n'
    shutil.copy(INPUTS / "cluster.tf", user.home)
    configured = user.with_environment(
        TF_CLI_CONFIG_FILE=user.write("tofurc", override), TF_VAR_url=recording.url, TF_VAR_token=server.token("editor")
    )
    return lambda *words, nodes: configured.with_environment(TF_VAR_nodes=nodes).run("tofu", *words, "-no-color").stdout


@pytest.fixture
def node(server, recording, user):
    configured = user.with_environment(NODE_PATH=CLIENTS / "node/node_modules", HOSTLER_TOKEN=server.token("editor"))

    def call(version, method, status=0, **request):
        words = ["node", INPUTS / "call.js", recording.port, version, method, json.dumps(request)]
        return json.loads(configured.run(*words, status=status).stdout)

    return call


def check_job_runs_on_all(server, count):
    cluster = server.workspace.cluster("lab")
    job = cluster.slurm.submit("srun hostname", f"--nodes={count}")
    assert sorted(job.finish()) == cluster.machines("cpu", count)


def names(resources):
    return [resource["name"] for resource in resources]


def test_gcloud(server, gcloud):
    created = gcloud(
        "clusters create lab",
        "--create-network=name=net",
        "--create-filestores=id=home,name=locations/us-central1-a/instances/fs,tier=ZONAL,capacityGb=1024,fileshare=s",
        "--create-buckets=id=results,name=results",
        "--on-demand-instances=id=plain,zone=us-central1-a,machineType=n2-standard-2",
        "--slurm-login-node=machineType=n2-standard-2,zone=us-central1-a",
        "--slurm-node-sets=id=cpu,computeId=plain,staticNodeCount=1",
        "--slurm-partitions=id=main,nodeSetIds=[cpu]",
    )
    assert created["name"] == LAB
    check_job_runs_on_all(server, 1)

    gcloud("clusters update lab", "--update-slurm-node-sets=id=cpu,staticNodeCount=2", "--add-labels=env=test")
    check_job_runs_on_all(server, 2)
    assert names(gcloud("clusters list", "--filter=labels.env=test")) == [LAB]

    started = gcloud("clusters update lab", "--description=later", "--async")
    assert gcloud(f"operations describe {started['name']}")["metadata"]["target"] == LAB
    assert PARENT in names(gcloud("locations list"))

    with server.workspace.cluster("lab").being_deleted():
        gcloud("clusters delete lab")
    assert "NOT_FOUND" in gcloud("clusters describe lab", status=1)


def test_the_manuals_examples(user):
    page = "docs/google-api.md"
    (script,) = examples_of(page, "js")
    listing = f"client.listClusters({{parent: '{PARENT}'}}).then(([found]) => console.log(found[0].name));"
    user.write("list.js", script.text + listing)
    with Reader(user, page) as reader:
        reader.follow("token create")
        reader.run("until curl -s 127.0.0.1:8080; do sleep 0.1; done")
        assert "lab" in reader.follow()
        assert LAB in reader.run(f"NODE_PATH={CLIENTS}/node/node_modules HOSTLER_TOKEN=$token node list.js")


def test_gcloud_template(server, gcloud):
    gcloud("clusters create lab", "--quickstart-cluster")

    visible = server.workspace.cluster("lab").output("srun --gres=gpu:8 printenv CUDA_VISIBLE_DEVICES")
    assert visible == "0,1,2,3,4,5,6,7"


def test_gcloud_updates_a_cluster_from_a_short_file_and_keeps_hostlers_fields(server, gcloud):
    workspace = server.workspace
    spec = cluster_spec(node_set(dynamic=1, suspendTime="10s"), project="demo", users=[{"name": "ada"}])
    workspace.deploy(spec)

    gcloud("clusters update lab", "--update-slurm-node-sets=id=cpu,staticNodeCount=2")

    check_job_runs_on_all(server, 2)
    spec["nodeSets"][0]["staticNodeCount"] = 2
    plan = workspace.query("deploy", workspace.cluster_file(spec), "--dry-run")
    assert plan["action"] == "KEEP", plan


def test_opentofu(server, tofu):
    for nodes, outcome in [(1, "1 added, 0 changed, 0 destroyed"), (2, "0 added, 1 changed, 0 destroyed")]:
        assert outcome in tofu("apply", "-auto-approve", nodes=nodes)
        check_job_runs_on_all(server, nodes)
        assert "No changes." in tofu("plan", "-detailed-exitcode", nodes=nodes)
    assert tofu("state", "list", nodes=2).split() == ["google_hypercomputecluster_cluster.lab"]

    with server.workspace.cluster("lab").being_deleted():
        tofu("destroy", "-auto-approve", nodes=2)


@pytest.mark.parametrize("version", ["v1", "v1beta", "v1alpha"])
def test_node_client(server, node, version):
    request = {"parent": PARENT, "clusterId": "lab", "cluster": google_cluster()}
    assert node(version, "createCluster", **request, requestId=str(uuid.uuid4()))["name"] == LAB
    check_job_runs_on_all(server, 1)
    assert node(version, "createCluster", **request, status=1)["code"] == ALREADY_EXISTS

    grown = {"name": LAB, **slurm_part(nodeSets=[google_node_set(static=2)])}
    updated = node(version, "updateCluster", cluster=grown, updateMask={"paths": ["orchestrator.slurm.node_sets"]})
    assert updated["orchestrator"]["slurm"]["nodeSets"][0]["staticNodeCount"] == "2"
    check_job_runs_on_all(server, 2)
    assert names(node(version, "listClusters", parent=PARENT, orderBy="create_time desc")) == [LAB]
    if version == "v1alpha":
        assert f"{LAB}/nodes/lab-cpu-1" in names(node(version, "listNodes", parent=LAB, pageSize=1))

    with server.workspace.cluster("lab").being_deleted():
        node(version, "deleteCluster", name=LAB)


CREATE_FLAGS = [
    "--description=by flags",
    "--labels=env=dev,team=a",
    "--network=shared",
    "--subnet=regions/us-central1/subnetworks/s",
    "--network-project=host",
    "--create-filestores=id=a,name=locations/us-central1/instances/f,tier=REGIONAL,capacityGb=1024,fileshare=s",
    "--create-lustres=id=b,name=locations/us-central1-a/instances/l,capacityGb=18000,filesystem=fast",
    "--create-buckets=[{id=c,name=auto,enableAutoclass=true},{id=d,name=tree,enableHNS=true}]",
    '--filestores={"id": "e", "name": "locations/us-central1-a/instances/old"}',
    "--spot-instances=id=spot,zone=us-central1-a,machineType=c2-standard-4,terminationAction=STOP",
    "--flex-start-instances=id=flex,zone=us-central1-a,machineType=a4-highgpu-8g,maxDuration=3600s",
    "--reserved-instances=id=held,reservation=zones/us-central1-a/reservations/r",
    "--slurm-login-node=machineType=n2-standard-2,zone=us-central1-a,bootDisk={type=pd-ssd,sizeGb=60}",
    "--slurm-node-sets=id=x,computeId=spot,maxDynamicNodeCount=1,computeInstance={startupScript=true,labels={k=v}}",
    "--slurm-node-sets=^;^id=w;computeId=held;maxDynamicNodeCount=2",
    "--slurm-partitions=id=p,nodeSetIds=[x,w]",
    "--slurm-default-partition=p",
    "--slurm-prolog-scripts=echo 1,echo 2",
]
UPDATE_FLAGS = [
    "--remove-labels=env",
    "--remove-flex-start-instances=flex",
    "--remove-storage-buckets=auto",
    "--add-storage-buckets=id=f,name=more",
    "--add-on-demand-instances=id=plain,zone=us-central1-a,machineType=n2-standard-2",
    "--add-slurm-node-sets=id=z,computeId=plain,maxDynamicNodeCount=1",
    "--add-slurm-partitions=id=q,nodeSetIds=[z]",
    "--update-slurm-node-sets=id=x,maxDynamicNodeCount=3",
    "--remove-slurm-prolog-scripts=echo 1",
    "--add-slurm-epilog-scripts=echo 3",
]


def test_hostlers_flags_give_what_gclouds_do(server, gcloud):
    workspace = server.workspace
    for verb, flags in [("create", CREATE_FLAGS), ("update", UPDATE_FLAGS)]:
        gcloud(f"clusters {verb} theirs", *flags)
        workspace.hostler(verb, "ours", "--project=demo", "--quiet", *flags)

        ours, theirs = (workspace.cluster(name).describe()["spec"] for name in ["ours", "theirs"])
        assert {**ours, "name": "theirs"} == theirs


@pytest.mark.parametrize(("name", "shape"), [("a4x-high", "18 gpu:gb200:4"), ("a3-ultra", "4 gpu:h200:8")])
def test_gclouds_reserved_template_has_its_machines(server, gcloud, name, shape):
    reservation = "--reserved-instances=id=held,reservation=zones/us-central1-a/reservations/r"
    gcloud("clusters create lab", f"--reference-architecture={name}", reservation)
    gcloud("clusters update lab", "--add-spot-instances=id=spot,zone=us-central1-a,machineType=n2-standard-2")

    assert server.workspace.cluster("lab").output("sinfo -h -o '%D %G'") == shape
