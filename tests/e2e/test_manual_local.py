"""The manual's commands for local clusters run as they are shown, page by page."""

import re

import pytest
import yaml
from harness.accounts import TESTED_USERS, open_account
from harness.faults import Faults
from harness.manual import VARYING, Reader, examples_of
from harness.network import OutsideNetwork
from harness.specs import cluster_spec, maintenance_window, node_set
from harness.waiting import wait_for
from harness.workspace import Workspace

pytestmark = pytest.mark.long

LICENCE = "echo fetching the licence\ncp /home/licence.dat /tmp"
CHAT = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

HTTPServer(("127.0.0.1", 8000), Chat).serve_forever()
"""


def gpu_nodes(static, dynamic=0, **keys):
    return cluster_spec(node_set("gpu", static, dynamic, machineType="a2-highgpu-2g"),
                        local={"topology": {"hostsPerSubBlock": 2}}, **keys)


@pytest.fixture
def sealed(caller):
    """For the pages that name ports."""
    with OutsideNetwork() as network, Workspace(caller, network=network) as workspace:
        yield workspace


def test_readme(workspace):
    with Reader(workspace, "README.md") as reader:
        reader.leave("make demo", because="it builds the program")
        reader.leave("make test", because="it runs this test")
        assert "hello-cpu-4" in reader.follow("srun")
        reader.follow()
    assert workspace.cluster_names() == []


def test_tutorial(workspace):
    page = "docs/tutorial.md"
    first, more, last = (example.text for example in examples_of(page, "yaml"))
    with Reader(workspace, page, {"/root/.local/state/hostler": str(workspace.state)}) as reader:
        for words in ("scripts/setup", "PATH="):
            reader.leave(words, because="it builds the program")
        workspace.write("lab.yaml", first)
        reader.follow("sacct")
        workspace.write("lab.yaml", first + more)
        reader.follow()

    workspace.hostler("deploy", workspace.write("lab.yaml", last), "--auto-approve")

    assert workspace.cluster("lab").output("cat four.out") + "\n" == (workspace.home / "four.out").read_text()


def test_api(workspace):
    workspace.deploy("hello.yaml")
    with Reader(workspace, "docs/api.md", {'"admin"': f'"{workspace.account.login}"'}) as reader:
        reader.follow()


def test_blueprints(workspace):
    with Reader(workspace, "docs/blueprints.md") as reader:
        reader.follow("node_count=3")
        assert workspace.cluster("workshop-2026").output("sinfo -h -t idle -o %D")
        reader.follow()
    assert workspace.cluster_names() == []


def test_google_flags(workspace):
    with Reader(workspace, "docs/google-flags.md") as reader:
        reader.follow()
    assert len(workspace.cluster_names()) == 2


def test_commands(workspace):
    with Reader(workspace, "docs/commands.md") as reader:
        workspace.deploy("hello.yaml")
        reader.follow("hostler list")
        cluster = workspace.deploy(cluster_spec(node_set(static=3)))
        for _ in range(4):
            cluster.ssh("srun hostname >four.out")
        workspace.deploy(cluster_spec(node_set(static=3, startupScript=LICENCE)), status=1)
        cluster.slurm.submit("true", "-N3")
        assert "fetching the licence" in reader.follow("hostler logs")
        reader.follow()
    assert (workspace.home / "four.out").read_text().startswith("lab-cpu-")


def test_changing_a_cluster(workspace):
    def write(*node_sets, **keys):
        return workspace.cluster_file(cluster_spec(*node_sets, **keys))

    def deploy(*flags, status=0):
        workspace.hostler("deploy", "lab.yaml", "--auto-approve", *flags, status=status)

    cluster = workspace.deploy(cluster_spec(node_set(static=3)))
    running = cluster.slurm.start_waiting_job("-w", "lab-cpu-1", "--exclusive")
    cluster.slurm.submit("true", "-w", "lab-cpu-1")
    with Reader(workspace, "docs/changing-a-cluster.md", varying=VARYING + r"|down\S*") as reader:
        write(node_set(static=1))
        reader.follow("--dry-run")
        deploy("--async")
        reader.follow("hostler nodes")

        write(node_set(static=3))
        deploy()
        write(node_set(static=3, startupScript=LICENCE))
        deploy(status=1)
        reader.follow("hostler nodes")

        running.release()
        scratch = {"scratch": {"config": {"newBucket": {"bucket": "scratch"}}}}
        write(node_set(storageConfigs=[{"id": "scratch", "localMount": "/scratch"}]), storageResources=scratch)
        deploy()
        write(node_set())
        reader.follow("--auto-approve", status=2)

        mounted = node_set(storageConfigs=[{"id": "scratch", "localMount": "/scratch"}], config={"Wieght": 1})
        write(mounted, storageResources=scratch, config={"MaxArraySize": "lots"})
        reader.follow(status=2)


def test_topology(workspace):
    faults = Faults(workspace.deploy(gpu_nodes(4, 2)))
    job = faults.cluster.slurm.start_waiting_job("-w", "lab-gpu-[0-1]", "--gpus-per-node=2")
    faults.hostler("fault", "maintenance", "gpu-3", "--in", "2h")
    with Reader(workspace, "docs/topology.md") as reader:
        reader.follow("hostler topology")
        wait_for("the reservation", lambda: "lab-gpu-3" in faults.cluster.output("scontrol show reservation"))
        faults.cluster.slurm.submit("true", "-w", "lab-gpu-3", "--time=3:00:00")
        reader.follow("hostler why")
        job.release()
        workspace.cluster_file(gpu_nodes(3, 2, maintenancePolicy=maintenance_window(days=2)))
        reader.follow()


def test_health_and_drills(workspace):
    cluster = workspace.deploy(gpu_nodes(4, healthChecks={"interval": "10s"}))
    with Reader(workspace, "docs/drills.md") as reader:
        reader.follow(interrupt_at="is well again after")
    with Reader(workspace, "docs/health.md") as reader:
        reader.follow()
    cluster.slurm.await_node_state("gpu-0", "idle")
    assert cluster.slurm.node_reasons()["gpu-1"].endswith("new fans")


def test_accounting(workspace):
    (file,) = examples_of("docs/accounting.md", "yaml")
    cluster = workspace.deploy(yaml.load(file.text, yaml.BaseLoader))
    for user in ("ada", "bob"):
        cluster.ssh("srun -t 1 --gpus=1 sleep 1", user=user)
    with Reader(workspace, "docs/accounting.md", varying=VARYING + r"|\d+") as reader:
        reader.follow()


def test_recovery_and_console(workspace):
    workspace.deploy(cluster_spec())
    with Reader(workspace, "docs/recovery.md") as reader:
        reader.follow()
    with Reader(workspace, "docs/console.md") as reader:
        assert "/console/clusters/lab" in reader.follow()


def test_security():
    with open_account(TESTED_USERS[-1]) as ordinary_user, Workspace(ordinary_user) as workspace:
        workspace.hostler("delete", workspace.deploy(cluster_spec()).name, "--auto-approve", "--keep-storage")
        assert list(workspace.state.glob("storage/*"))
        with Reader(workspace, "docs/security.md", {"~/.local/state/hostler": "$HOSTLER_HOME"}) as reader:
            reader.follow()
        assert list(workspace.state.glob("storage/*")) == []


def test_monitoring(sealed):
    page = "docs/monitoring.md"
    sealed.deploy(cluster_spec())
    with Reader(sealed, page, {"~/.local/state/hostler": "$HOSTLER_HOME"}) as reader:
        reader.run(f"python3 {sealed.write('chat.py', CHAT)} &")
        reader.follow("prometheus --config", interrupt_at="ready to receive")
        reader.run("until curl -s 127.0.0.1:8080 && curl -s 127.0.0.1:8000; do sleep 0.1; done")
        assert "hostler_nodes{" in reader.follow("curl")
        reader.run("echo http://127.0.0.1:8000/hook >url.txt")
        reader.follow()


def test_team_server(sealed):
    sealed.cluster_file(cluster_spec())
    instead = {"DNS:director.example": "IP:192.0.2.1", "director.example": "192.0.2.1", "hostler_...": "$token"}
    with Reader(sealed, "docs/team-server.md", instead) as reader:
        token = re.search(r"hostler_\S+", reader.follow("token create ops"))[0]
        reader.follow("openssl")
        reader.start("0.0.0.0:8443", until="Serving on")
        reader.run(f"token={token}")
        assert "@lab-login-001" in reader.follow("hostler ssh")
        reader.run("hostler delete lab --auto-approve; unset HOSTLER_URL HOSTLER_TOKEN; kill %%; wait")
        reader.start("--public-url", until="Serving on")
        ada = re.search(r"hostler_\S+", reader.follow("token create ada"))[0]
        as_ada = f"HOSTLER_URL=http://127.0.0.1:8080 HOSTLER_TOKEN={ada} hostler"
        reader.run(f"{as_ada} deploy lab.yaml --project physics --auto-approve")
        reader.follow("revoke")
        reader.run(f"{as_ada} list", status=1)
        reader.follow()
