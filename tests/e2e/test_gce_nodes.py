"""The steward's nodes on the stand-in cloud when it is restarted, and when machines end or fail without notice."""

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, await_instances, leaving_nothing
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for

FLEX = {"provisioningModel": "FLEX_START", "maxDuration": "24h"}


def dynamic(id, count=2, **keys):
    return node_set(id, static=0, dynamic=count, suspendTime="2s", **keys)


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.add_reservation("spring-made", "n2-standard-2", 1)
        yield cloud


@pytest.fixture(scope="module")
def cluster(cloud):
    node_sets = [
        node_set("kept", static=2),
        dynamic("taken", 1),
        dynamic("placed", placement={"compact": True, "zones": ["us-central1-b"]}),
        dynamic("later", 1, placement={"futureReservation": "spring"}),
        dynamic("flex", **FLEX, placement={"flexStartForJobDuration": True}),
    ]
    partitions = [{"id": one["id"], "nodeSetIds": [one["id"]]} for one in node_sets]
    spec = cluster_spec(*node_sets, partitions=partitions, defaultPartition="kept", zone=ZONE)
    spec["loginNodes"] = {"enablePublicIps": True}
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        yield workspace.deploy(spec, *GCE)


def kill_steward(cloud, cluster):
    (steward,) = daemons_among(cloud.machine(cluster.machine("controller")).processes(), "steward")
    steward.kill()


def all_gone(cloud, *kinds):
    return all(one.removed for kind in kinds for one in cloud.made(kind))


def test_a_steward_that_dies_during_a_request_makes_and_loses_no_machine(cloud, cluster):
    start = cloud.now()
    cloud.faults.stale_lists["instances"] = 600
    cloud.capacity.set_stock("STANDARD", 0, zone=ZONE)
    try:
        lost = cloud.faults.lose_reply("*.bulkInsert", times=1000)
        job = cluster.slurm.submit("srun hostname", "-p", "placed", "-N2")
        wait_for("the request", lambda: lost.struck)
        kill_steward(cloud, cluster)
        lost.end()
        assert sorted(job.finish()) == cluster.machines("placed", 2)
    finally:
        cloud.faults.stale_lists.clear()
        cloud.capacity.set_stock("STANDARD", None, zone=ZONE)

    made = cloud.made("instances", start)
    assert [one.name for one in made] == cluster.machines("placed", 2)
    assert {one.part("zones") for one in made} == {"us-central1-b"}
    assert len(cloud.made("resourcePolicies")) == 1
    wait_for("the unused policy to go", lambda: all_gone(cloud, "resourcePolicies"))


def test_a_queued_request_outlives_the_steward_and_goes_with_its_job(cloud, cluster):
    cloud.capacity.set_stock("FLEX_START", 0)
    job = cluster.slurm.submit("true", "-p", "flex", "-N2", "--time=60")

    def queued():
        return "waiting in the queue" in cluster.workspace.hostler("why", cluster.name, job.id, status=None).stdout

    wait_for("the request to be queued", queued)
    kill_steward(cloud, cluster)
    wait_for("the next steward to find it", queued)
    job.cancel()

    wait_for("its group and template to go", lambda: all_gone(cloud, "instanceGroupManagers", "instanceTemplates"))
    (request,) = cloud.made("resizeRequests")
    assert request.body["state"] == "CANCELLED"
    assert 3600 < int(request.body["requestedRunDuration"]["seconds"]) < 7200


def test_a_machine_that_is_stopped_is_replaced_and_its_job_runs_again(cloud, cluster):
    job = cluster.slurm.start_waiting_job("-N2")
    stopped = cloud.instances()[cluster.machine("kept-1")]

    cloud.do("compute", "POST", f"{stopped.path}/stop")

    wait_for("the job to run again", lambda: job.queued("RestartCnt") != "0" and job.state() == "RUNNING", timeout=100)
    job.release()
    job.finish()
    await_instances(cloud, cluster, "kept", 2)
    assert stopped.removed


def test_a_strangers_instance_of_a_nodes_name_is_left_alone(cloud, cluster):
    name = cluster.machine("taken-0")
    model = cloud.instances()[cluster.machine("kept-0")].body
    image = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-9"
    cloud.guests.runs = lambda instance: instance != name
    path = cloud.insert(
        f"zones/{ZONE}/instances",
        name=name,
        machineType=model["machineType"],
        networkInterfaces=[{"subnetwork": model["networkInterfaces"][0]["subnetwork"]}],
        disks=[{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}}],
    )
    stranger = cloud.instances()[name]
    try:
        job = cluster.slurm.submit("true", "-p", "taken")
        wait_for("the cause", cluster.events, lambda events: "not this cluster's" in str(events))
        job.cancel()
        cluster.slurm.await_node_state("taken-0", "idle~")
        assert not stranger.removed
    finally:
        cloud.do("compute", "DELETE", path)


def test_a_job_waits_for_a_future_reservation_and_then_runs_in_it(cloud, cluster):
    window = {"startTime": "2040-03-01T00:00:00Z", "endTime": "2040-04-01T00:00:00Z"}
    status = {"procurementStatus": "APPROVED"}
    path = cloud.insert(f"zones/{ZONE}/futureReservations", name="spring", timeWindow=window, status=status)
    try:
        job = cluster.slurm.submit("srun hostname", "-p", "later")
        answer = cluster.await_why(job.id, "future reservation spring begins at 2040-03-01")
        assert "sold out" not in answer and "on demand" not in answer

        made = [f"projects/{cloud.project}/zones/{ZONE}/reservations/spring-made"]
        status = {"procurementStatus": "FULFILLED", "autoCreatedReservations": made}
        cloud.do("compute", "PATCH", path, {"status": status})

        (node,) = job.finish()
        (instance,) = [one for one in cloud.made("instances") if one.name == node]
        assert cloud.life(instance).plan.reservation.name == "spring-made"
    finally:
        cloud.do("compute", "DELETE", path)
