"""Getting and losing machines on the stand-in cloud. Each fault ends with the job run and no machine too many."""

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, await_instances, check_no_duplicates, leaving_nothing
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long

OTHER_ZONE = "us-central1-b"
SPOT = {"provisioningModel": "SPOT"}
FLEX = {"provisioningModel": "FLEX_START", "maxDuration": "1h"}
WAYS = [{"reservation": "one"}, SPOT, {"provisioningModel": "ON_DEMAND", "zone": OTHER_ZONE}]
FAULTS = {
    "errors": lambda faults: [
        faults.refuse("*.bulkInsert", 429),
        faults.refuse("*.bulkInsert", 503),
        faults.lose_reply("*.bulkInsert"),
        faults.refuse("*.aggregatedList", 502, times=2),
        faults.refuse("*.getGuestAttributes", 503, times=2),
    ],
    "short": lambda faults: [faults.shorten_bulk_insert()],
    "quota": lambda faults: [faults.exceed_quota()],
}


def dynamic(id, count=2, **keys):
    return node_set(id, static=0, dynamic=count, suspendTime="2s", **keys)


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.add_reservation("one", "n2-standard-2", 1)
        yield cloud


@pytest.fixture(scope="module")
def cluster(cloud):
    """Deployed while no Flex-start machine is to be had."""
    node_sets = [dynamic(id) for id in [*FAULTS, "stale", "empty"]]
    node_sets += [dynamic("ways", capacity=WAYS), node_set("flex", **FLEX)]
    node_sets += [dynamic(action.lower(), 1, **SPOT, terminationAction=action) for action in ("STOP", "DELETE")]
    partitions = [{"id": one["id"], "nodeSetIds": [one["id"]]} for one in node_sets]
    spec = cluster_spec(*node_sets, partitions=partitions, defaultPartition="errors", zone=ZONE)
    spec["loginNodes"] = {"enablePublicIps": True}
    cloud.capacity.set_stock("FLEX_START", 0)
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        workspace.hostler("deploy", workspace.cluster_file(spec), *GCE, "--auto-approve", "--async")
        cluster = workspace.cluster(spec["name"])
        wait_for("a login", lambda: cluster.ssh("sinfo", status=None).returncode == 0)
        yield cluster


def check_job_runs(cloud, cluster, job, node_set):
    assert sorted(job.finish()) == cluster.machines(node_set, 2)
    check_no_duplicates(cloud)


def submit(cluster, partition, nodes=2):
    return cluster.slurm.submit("srun hostname", "-p", partition, f"-N{nodes}")


@pytest.mark.parametrize("name", FAULTS)
def test_a_job_runs_in_spite_of(name, cloud, cluster):
    faults = FAULTS[name](cloud.faults)

    check_job_runs(cloud, cluster, submit(cluster, name), name)

    assert [fault for fault in faults if fault.left] == []


def test_stale_lists_and_dead_tokens_cost_no_machine(cloud, cluster):
    start = cloud.now()
    cloud.faults.stale_lists["instances"] = 5
    cloud.tokens.expire()
    try:
        check_job_runs(cloud, cluster, submit(cluster, "stale"), "stale")
    finally:
        cloud.faults.stale_lists.clear()

    assert sorted(one.name for one in cloud.made("instances", start)) == cluster.machines("stale", 2)
    assert any(call.status == 401 for call in cloud.calls)


def test_after_a_stock_out_the_job_waits_visibly_and_the_request_backs_off(cloud, cluster):
    start = cloud.now()
    cloud.capacity.set_stock("STANDARD", 0, machine_type="n2-standard-2")
    try:
        job = submit(cluster, "empty")
        cluster.await_why(job.id, "does not have enough resources")
        job.await_state("PENDING")
        assert len(cloud.calls_of("compute.instances.bulkInsert", start)) <= 2
    finally:
        cloud.capacity.set_stock("STANDARD", None, machine_type="n2-standard-2")

    check_job_runs(cloud, cluster, job, "empty")


def ways_of(cloud, cluster, job):
    """How the job's two machines were got. Then it ends, and they go."""
    instances = [cloud.instances()[name] for name in await_instances(cloud, cluster, "ways", 2)]
    plans = [(cloud.life(instance).plan, instance.part("zones")) for instance in instances]
    job.release()
    job.finish()
    await_instances(cloud, cluster, "ways", 0)
    return sorted((plan.reservation.name if plan.reservation else plan.model, zone) for plan, zone in plans)


def test_with_spot_sold_out_the_job_runs_on_the_fallback_and_why_says_so(cloud, cluster):
    cloud.capacity.set_stock("SPOT", 0)
    try:
        job = cluster.slurm.start_waiting_job("-p", "ways", "-N2")
    finally:
        cloud.capacity.set_stock("SPOT", None)

    answer = cluster.await_why(job.id, f"on demand in {OTHER_ZONE}")
    assert f"Spot in {ZONE}" in answer
    assert ways_of(cloud, cluster, job) == [("STANDARD", OTHER_ZONE), ("one", ZONE)]
    check_no_duplicates(cloud)


def test_preempted_jobs_are_signalled_and_run_again(cloud, cluster):
    """One ends within the notice, and the other is still at it when its machine goes."""
    script = """saved=saved-$SLURM_JOB_ID; if [ -e $saved ]; then echo resumed; exit; fi
        trap 'touch $saved; [ $SLURM_JOB_PARTITION = stop ] || sleep 600; exit 1' TERM; echo begun
        while :; do sleep 600 & wait; done"""
    jobs = {action: cluster.slurm.submit(script, "-p", action, "--exclusive") for action in ("stop", "delete")}

    # One at a time: Debian's slurmctld stalls for ten seconds on the name of a machine that has gone.
    for action, job in jobs.items():
        wait_for("the job to begin", job.lines)
        cloud.preempt(cluster.machine(f"{action}-0"), notice=25)
        # Slurm alone would miss a node only after five minutes, and then rest its job for two more.
        wait_for(f"job {job.id} to run again", job.lines, lambda lines: "resumed" in lines)

    assert [job.finish()[-1] for job in jobs.values()] == ["resumed"] * 2
    assert {cluster.machine(f"{action}-0") for action in jobs} <= {
        event["subject"] for event in cluster.events() if "preempted" in event["message"]
    }


def test_new_nodes_return_to_the_earlier_way_once_it_has_rested(cloud, cluster):
    def ways():
        return ways_of(cloud, cluster, cluster.slurm.start_waiting_job("-p", "ways", "-N2"))

    wait_until_equal("a job's machines", ways, [("SPOT", ZONE), ("one", ZONE)])


def test_flex_start_waits_visibly_and_is_bought_again_only_for_a_job(cloud, cluster):
    node = cluster.machine("flex-0")
    cluster.await_why(node, "Flex-start")
    assert [request.body["state"] for request in cloud.made("resizeRequests")] == ["ACCEPTED"]
    cloud.capacity.set_stock("FLEX_START", None)
    assert submit(cluster, "flex", 1).finish() == [node]

    cloud.expire(node)

    cluster.await_why(node, "time is up")
    wait_for("the empty group to go", lambda: all(group.removed for group in cloud.made("instanceGroupManagers")))
    assert len(cloud.made("resizeRequests")) == 1
    assert submit(cluster, "flex", 1).finish() == [node]
    assert len(cloud.made("resizeRequests")) == 2


def test_nodes_that_returned_to_the_pool_take_jobs_after_slurmctld_restarts(cloud, cluster):
    cloud.faults.shorten_bulk_insert(missing=2)
    job = submit(cluster, "errors")
    wait_for("the stock-out", lambda: cluster.slurm.node_states()["errors-0"] == "down~")
    job.cancel()
    cluster.slurm.await_node_state("errors-0", "idle~")

    (old,) = daemons_among(cloud.machine(cluster.machine("controller")).processes(), "slurmctld")
    cluster.ssh("sudo scontrol shutdown slurmctld")
    wait_for("slurmctld to end", lambda: not old.runs())
    wait_for("slurmctld to answer", lambda: cluster.succeeds("sinfo"))

    check_job_runs(cloud, cluster, submit(cluster, "errors"), "errors")


def test_no_fault_left_a_machine_or_a_disk(cloud, cluster):
    lasting = {cluster.machine(name) for name in ("controller", "login-001", "flex-0")}

    wait_until_equal("the instances", lambda: set(cloud.instances()), lasting)

    assert {disk.name for disk in cloud.made("disks") if not disk.removed} == lasting | {"lab-controller-state"}
