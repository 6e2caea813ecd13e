"""`hostler jobs`, and the routes for jobs and accounts."""

from urllib.parse import quote

import pytest
from harness.paths import TESTED_IMAGE
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

JOBS = "/hostler/v1/clusters/lab/jobs"


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace) as server:
        yield server


@pytest.fixture(scope="module")
def lab(server):
    accounts = [{"name": "physics", "budget": {"amount": 1000, "period": "total"}},
                {"name": "optics", "parent": "physics", "maxJobs": 5}]
    nodes = node_set(static=2, machineType="n1-standard-2", gpus="t4:1", pricePerHour=36)
    users = [{"name": "ada", "accounts": ["optics"]}]
    return server.workspace.deploy(cluster_spec(nodes, accounting={"accounts": accounts}, users=users))


@pytest.fixture(scope="module")
def editor(server, lab):
    # A cluster on an image is for admins alone.
    return server.api(server.token("admin" if TESTED_IMAGE else "editor", "eve"))


def listed(api, **query):
    return {job["id"]: job for job in api.get(JOBS, **query).get("jobs", [])}


def await_row(api, job_id, state):
    __tracebackhide__ = True
    return wait_for(f"job {job_id} to be {state}", lambda: listed(api).get(job_id, {}),
                    lambda row: row.get("state") == state)


def test_jobs_of_each_phase_are_listed_as_slurm_has_them(lab, editor):
    failed = lab.slurm.submit("sleep 1; exit 3", "--gres=gpu:1", user="ada")
    failed.await_recorded("FAILED")
    running = lab.slurm.start_waiting_job("--nodes=2", "--time=90")
    name = "<b>|~\n9|x é"
    waiting = lab.slurm.submit("true", "--hold", f"--job-name={name}")

    row = await_row(editor, waiting.id, "PENDING")
    assert (row["name"], row["reason"]) == (name.replace("\n", " "), "JobHeldUser")
    rows = listed(editor)
    assert list(rows) == [running.id, waiting.id, failed.id]
    assert [rows[running.id][key] for key in ["nodes", "nodeCount", "timeLimitSeconds"]] == ["lab-cpu-[0-1]", 2, 5400]
    assert [rows[failed.id][key] for key in ["user", "account", "gpus", "exitCode"]] == ["ada", "optics", 1, "3:0"]
    assert list(listed(editor, phase="Waiting, past", account="OPTICS")) == [failed.id]
    assert editor.get(JOBS, known=editor.get(JOBS)["version"])["unchanged"]

    done = lab.workspace.hostler("jobs", "lab", "--limit", "2")
    assert [line.split()[4] for line in done.stdout.splitlines()] == ["STATE", "RUNNING", "PENDING"]
    assert "There are more" in done.stderr
    assert lab.workspace.query("jobs", "lab", "--user", "ada", "--since", "7d")["jobs"][0]["id"] == failed.id
    running.release()
    waiting.cancel()


@pytest.mark.parametrize("flags", ["--phase done", "--since 91d", "--since 2100-01-01", "--limit 0"])
def test_a_bad_filter_exits_2(lab, flags):
    assert not lab.workspace.hostler("jobs", "lab", *flags.split(), status=2).stdout


def test_an_editor_cancels_a_task_the_waiting_tasks_and_the_whole_array(server, lab, editor):
    array = lab.slurm.submit("sleep 1000", "--array=1-9%2", user="ada").id
    await_row(editor, f"{array}_2", "RUNNING")

    def cancel(job_id, api=editor):
        return api.send("DELETE", f"{JOBS}/{quote(job_id)}")

    def queue():
        return lab.output("squeue -hr -u ada -t running,pending -o %K").split()

    cancel(array, server.api(server.token("viewer"))).refused("PERMISSION_DENIED")
    cancel("--user=ada").refused("INVALID_ARGUMENT")
    cancel("9999").refused("NOT_FOUND")
    assert len(queue()) == 9

    cancel(f"{array}_5").accepted()
    assert len(queue()) == 8
    (rest,) = listed(editor, phase="waiting", user="ada")
    cancel(rest).accepted()
    wait_until_equal("the tasks", lambda: sorted(queue()), ["1", "2"])
    cancel(array).accepted()
    await_row(editor, f"{array}_1", "CANCELLED")
    await_row(editor, f"{array}_2", "CANCELLED")
    assert "has ended already" in cancel(array).refused("FAILED_PRECONDITION")

    assert f"eve cancelled job {array} of ada" in [event["message"] for event in lab.events()]
    entries = lab.workspace.query("audit")["entries"]
    assert ("eve", f"job {array}") in [(entry.get("caller"), entry.get("detail")) for entry in entries]


def test_accounts_have_their_limits_members_and_usage(lab, editor):
    lab.slurm.submit("sleep 1", user="ada").await_recorded("COMPLETED")

    root, physics, optics = editor.get("/hostler/v1/clusters/lab/accounts")["accounts"]

    assert (root["name"], physics["name"], optics["parent"]) == ("root", "physics", "physics")
    assert {"key": "maxJobs", "value": "5"} in optics["limits"]
    (ada,) = optics["members"]
    assert (ada["user"], ada["isDefault"], physics["budget"]["amount"]) == ("ada", True, 1000)
    assert physics["usage"]["cost"] == ada["usage"]["cost"] > 0
    later = editor.get("/hostler/v1/clusters/lab/accounts", since="2100-01-01T00:00:00Z")["accounts"]
    assert not any(account.get("usage", {}).get("cost") for account in later)


def test_jobs_that_the_queue_has_forgotten_come_from_the_records(server):
    cluster = server.workspace.deploy(cluster_spec(name="brief", config={"minJobAge": 2}))
    failed = cluster.slurm.submit("exit 3", "--job-name=a|b")
    failed.await_recorded("FAILED")
    wait_for("the queue to forget it", lambda: cluster.output("squeue -h -t all"), lambda rows: not rows)

    (row,) = server.workspace.query("jobs", "brief")["jobs"]

    assert [row[key] for key in ["id", "name", "phase", "exitCode", "nodes"]] == [
        failed.id, "a|b", "PAST", "3:0", "brief-cpu-0"]
    cluster.delete()
