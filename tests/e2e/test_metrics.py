"""/metrics, samples and goodput of a cluster with stand-in GPUs. The tests follow one cluster through a fault."""

import json
import re
import signal
import subprocess

import pytest
from harness.paths import CHECKOUT
from harness.processes import daemons_among
from harness.prometheus import MONITORING, Scrape, labels_in, prometheus_of
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace) as server:
        yield server


@pytest.fixture(scope="module")
def lab(server):
    gpus = node_set("gpu", static=2, machineType="n1-standard-4", gpus="t4:2", pricePerHour=1)
    accounting = {"accounts": [{"name": "optics", "budget": {"amount": 100, "period": "total"}}]}
    return server.workspace.deploy(cluster_spec(gpus, node_set(static=0, dynamic=1), accounting=accounting))


@pytest.fixture(scope="module")
def viewer(server, lab):
    return server.api(server.token("viewer"))


@pytest.fixture(scope="module")
def prometheus(server, lab):
    with prometheus_of(server) as api:
        yield api


def await_total(api, wanted, name, **labels):
    __tracebackhide__ = True
    wait_until_equal(f"{name} {labels}", lambda: Scrape(api).total(name, **labels), wanted)


def test_metrics_and_samples_follow_nodes_and_jobs(lab, viewer, prometheus):
    job = lab.slurm.start_waiting_job("--gres=gpu:1")
    # Slurm prints only the start of such a list, unless it is told otherwise.
    scattered = ",".join(str(task) for task in range(200) if task % 5 in (0, 2))
    held = lab.slurm.submit("true", "--hold", f"--array={scattered}")

    await_total(viewer, 80, "jobs", state="waiting", partition="main")
    await_total(viewer, 1, "gpus_allocated", node_set="gpu")
    scrape = Scrape(viewer)
    assert scrape.total("jobs", state="running") == 1
    assert scrape.total("gpus") == 4
    assert scrape.total("nodes", state="active", cluster="lab", project="local") == 4
    assert scrape.total("nodes", state="unprovisioned", node_set="cpu") == 1
    assert [scrape.total("nodes_by_activity", activity=activity) for activity in ["busy", "idle"]] == [1, 1]
    assert scrape.total("node_boot_seconds_count", node_set="gpu") == 2
    assert scrape.total("faults_total") == 0

    def samples():
        return viewer.get("/hostler/v1/clusters/lab/samples", seconds=600, points=121)["samples"]

    wait_for("a stored sample of that", samples, lambda all: any(one.get("waitingJobs") for one in all[:-1]))
    present = samples()[-1]
    assert [present[key] for key in ["busyNodes", "runningJobs", "waitingJobs", "allocatedGpus"]] == [1, 1, 80, 1]
    held.cancel()
    job.release()
    job.await_recorded("COMPLETED")
    assert "Goodput 100%" in lab.workspace.hostler("usage", "lab").stdout


def test_a_fault_costs_goodput_and_is_counted_with_its_repair(lab, viewer):
    job = lab.slurm.start_waiting_job("--nodes=2", "--gres=gpu:2")
    wait_for("the job to have used some time", lambda: int(job.recorded("ElapsedRaw") or 0) > 1)

    lab.workspace.hostler("fault", "lab", "crash", "gpu-1")

    await_total(viewer, 1, "faults_total", kind="lost", node_set="gpu")
    await_total(viewer, 3, "node_boot_seconds_count", node_set="gpu")
    job.release()
    job.finish()
    job.await_recorded("COMPLETED")
    runs = [line.split("|") for line in lab.output(f"sacct -nXPD -j {job.id} -o ElapsedRaw,State").splitlines()]
    goodput = lab.workspace.query("usage", "lab")["goodput"]
    assert goodput["interruptedRuns"] == 1
    assert goodput["wastedGpuHours"] * 3600 == pytest.approx(4 * int(runs[0][0]))
    assert goodput["share"] == pytest.approx(1 - goodput["wastedGpuHours"] / goodput["gpuHours"])
    wait_for("the metric to fall too", lambda: Scrape(viewer).total("goodput_ratio"), lambda share: share and share < 1)

    lab.workspace.hostler("fault", "lab", "gpu-ecc", "gpu-0")
    lab.slurm.submit("true", "--nodes=2", "--gres=gpu:1").finish()
    assert Scrape(viewer).total("faults_total", kind="gpu-ecc") == 1
    assert Scrape(viewer).total("repairs_total", action="reboot") == 1


def test_a_stock_out_is_a_providers_error(lab, viewer):
    lab.workspace.hostler("fault", "lab", "stockout", "cpu")
    job = lab.slurm.submit("true", "--nodelist=lab-cpu-0")

    wait_for("the error", lambda: Scrape(viewer).total("provider_errors_total", node_set="cpu", kind="no_capacity"))
    job.cancel()
    lab.workspace.hostler("fault", "lab", "clear", "cpu")


def test_promtool_passes_the_metrics_and_the_docs_and_rules_name_those_that_exist(viewer):
    text = Scrape(viewer).text
    done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True, check=False)

    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    served = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    assert set(re.findall(r"hostler_\w+", (CHECKOUT / "docs/monitoring.md").read_text())) == served
    for name, labels in re.findall(r"(hostler_\w+)(?:{(.*?)})?", (MONITORING / "alerts.yaml").read_text()):
        assert Scrape(viewer).total(name.removeprefix("hostler_"), **labels_in(labels)) is not None, name


def test_every_query_of_the_dashboard_has_data_in_prometheus(prometheus):
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]

    assert len(queries) > len(panels)
    for query in queries:
        filled = query.replace("$project", "local").replace("$cluster", "lab")
        wait_for(filled, lambda filled=filled: prometheus.get("/api/v1/query", query=filled)["data"]["result"])


def test_a_token_of_another_project_gets_no_metrics(server, lab):
    stranger = server.api(server.token("viewer", project="other"))

    assert Scrape(stranger).text == ""
    stranger.send("GET", "/metrics", project="local").refused("PERMISSION_DENIED")


def test_a_hung_steward_is_down_and_its_successor_has_its_counts_and_samples(lab, viewer):
    def oldest_sample():
        return viewer.get("/hostler/v1/clusters/lab/samples", seconds=3600, points=1000)["samples"][0]

    faults, sample = Scrape(viewer).total("faults_total"), oldest_sample()
    (steward,) = daemons_among(lab.processes(), "steward")

    with steward.stopped():
        scrape = Scrape(viewer)
        assert (scrape.total("cluster_up"), scrape.total("nodes")) == (0, None)
    steward.kill(signal.SIGKILL)

    await_total(viewer, 1, "cluster_up")
    assert (Scrape(viewer).total("faults_total"), oldest_sample()) == (faults, sample)
