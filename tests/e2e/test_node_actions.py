"""What people do to single nodes, and the file's own health checks."""

import pytest
from harness.faults import ANY_LATER_RUN, Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

SCRIPTS = [
    {"name": "scratch", "script": "test ! -e /tmp/broken || { echo 'scratch is \"gone\"' >&2; exit 1; }"},
    {"name": "licence", "script": "test ! -e /tmp/stuck || sleep 600", "when": "PERIODIC"},
    {"name": "fans", "script": "no-such-tool"},
]


@pytest.fixture(scope="module")
def lab(caller):
    checks = {"interval": "1s", "timeout": "5s", "scripts": SCRIPTS, "disabledNodeActions": ["REBOOT", "RECREATE"]}
    with Workspace(caller) as workspace:
        yield Faults(workspace.deploy(cluster_spec(node_set(static=2), healthChecks=checks)))


@pytest.fixture(autouse=True)
def clean_records(lab):
    yield
    lab.cluster.ssh("scancel --me")
    lab.hostler("nodes resume", "cpu-[0-1]")
    lab.await_full_size()


def await_reason(lab, node, reason):
    wait_until_equal(f"the reason of {node}", lambda: lab.cluster.slurm.node_reasons()[node], reason)


def test_a_script_drains_its_node_until_it_passes(lab):
    machine = lab.cluster.first_processes()["cpu-0"]
    lab.cluster.ssh("touch /tmp/broken", "cpu-0")

    await_reason(lab, "cpu-0", "hostler: check scratch failed: scratch is 'gone'")
    assert "A restart did not help" in lab.cluster.await_why("cpu-0", "nothing more can be done to it")
    assert lab.cluster.nodes()["cpu-0"]["health"] == "UNHEALTHY"
    assert lab.cluster.output("srun hostname") == "lab-cpu-1"

    lab.cluster.ssh("rm /tmp/broken", "cpu-0")
    lab.await_full_size()
    assert lab.cluster.first_processes()["cpu-0"] == machine


def test_a_check_that_hangs_fails_and_one_without_its_tool_has_not_run(lab):
    lab.cluster.ssh("touch /tmp/stuck", "cpu-1")

    lab.cluster.await_why("cpu-1", "check licence failed: it did not end")
    lab.cluster.ssh("rm /tmp/stuck", "cpu-1")

    assert "Check fans did not run" in lab.cluster.why("cpu-0")


def test_a_node_that_a_person_drained_is_left_alone(lab):
    job = lab.start_job(2)
    drained = lab.hostler("nodes drain", "cpu-0", "--reason", 'new "fans"; $(id)')
    assert drained.stdout == "lab-cpu-0: takes no new jobs; those that it has go on\n"
    reason = lab.cluster.slurm.node_reasons()["cpu-0"]
    assert reason == f"drained by {lab.cluster.workspace.account.name}: new 'fans'; $(id)"
    earlier = len(lab.messages("cpu-0"))

    lab.cluster.ssh("touch /tmp/broken", "cpu-0")
    lab.cluster.await_why("cpu-0", "an administrator has drained it, so it is left alone")
    lab.cluster.ssh("rm /tmp/broken", "cpu-0")
    lab.cluster.await_why("cpu-0", "hostler nodes resume lab lab-cpu-0")
    wait_for("its checks to pass", lambda: lab.cluster.nodes()["cpu-0"]["health"] != "UNHEALTHY")

    assert lab.cluster.slurm.node_reasons()["cpu-0"] == reason
    assert not [message for message in lab.messages("cpu-0")[earlier:] if "a repair" in message]
    job.release()
    job.finish()
    assert job.queued("RestartCnt") == "0"


def test_replace_waits_for_jobs_unless_it_is_told_not_to(lab):
    job = lab.start_job(2)
    before = lab.cluster.first_processes()

    assert "once its jobs have ended" in lab.hostler("nodes replace", "cpu-0").stdout
    lab.cluster.await_why("cpu-0", "waiting for its jobs to end")
    assert lab.cluster.first_processes() == before
    lab.hostler("nodes replace", "cpu-1", "--no-drain")

    lab.await_run(job, ANY_LATER_RUN, 2)
    after = lab.cluster.first_processes()
    assert {name for name in before if before[name] != after[name]} == {"cpu-0", "cpu-1"}
    job.release()
    job.finish()


def test_a_reported_host_stays_out(lab):
    host = lab.host_of("cpu-1")

    lab.hostler("nodes report-faulty", "cpu-1", "--behavior", "performance", "--reason", "slow")

    lab.await_event("cpu-1", "a repair replaces it", 2)
    lab.await_full_size()
    assert lab.host_of("cpu-1") != host
    assert [entry["name"] for entry in lab.history()["hosts"] if entry.get("keptOut")] == [host]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["drain", "lab", "cpu-0", "cpu-7"], 'lab has no node "cpu-7"'),
        (["drain", "lab", "cpu-0", "login-001"], "lab-login-001 runs no jobs"),
        (["replace", "lab", "controller"], "is never replaced"),
        (["drian", "lab", "cpu-0"], "Did you mean drain?"),
        (["drain", "lab"], "no node is named"),
        (["drain", "lab", "cpu-0", "--no-drain"], "--no-drain is for replace and report-faulty"),
        (["report-faulty", "lab", "cpu-0", "--behavior", "odd"], "is not one of"),
        (["lab", "--reason", "fans"], "need an action"),
    ],
)
def test_a_bad_request_changes_nothing(lab, words, complaint):
    refused = lab.cluster.workspace.hostler("nodes", *words, status=None)

    assert refused.returncode != 0
    assert complaint in refused.stderr
    assert set(lab.cluster.slurm.node_states().values()) == {"idle"}
