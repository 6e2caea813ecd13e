"""What a user can count on from every provider, tried in the same words on all three. The tests run in order."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Callable

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, check_no_duplicates
from harness.api import Api
from harness.hosts import hosts_file, start_machines
from harness.machines import Site
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long


@dataclass
class Provider:
    workspace: Workspace
    # The file of a cluster with so many compute nodes, and those nodes' names.
    spec: Callable
    nodes: list
    # These two look behind hostler: the names of the machines that run it, and all that the provider holds.
    running: Callable
    holdings: Callable
    # Those of all its machines.
    processes: Callable
    # Destroys all that the controller knows.
    lose_controller: Callable
    # Tells `import` where the controller is.
    whereabouts: tuple = ()
    keeps_machines: bool = False


def runs_hostler(machine):
    return any(process.name == "hostler" for process in machine.processes())


def processes_of(machines):
    return [process for machine in machines for process in machine.processes()]


@contextmanager
def local(caller):
    with Workspace(caller) as workspace:
        def running():
            return {f"lab-{name}" for name in workspace.cluster("lab").first_processes()}

        def lose_controller():
            workspace.cluster("lab").reboot()
            workspace.hostler("internal", "erase", workspace.cluster_folders()[0] / "controller")

        yield Provider(workspace, lambda count: cluster_spec(node_set(static=count)), ["lab-cpu-0", "lab-cpu-1"],
                       running, lambda: dict.fromkeys(workspace.cluster_folders(), "there"),
                       lambda: [one for one in workspace.cluster("lab").processes() if not one.plays("holder")],
                       lose_controller)


@contextmanager
def hosts(caller):
    with Site() as site, Workspace(site.account, network=site) as workspace:
        machines = start_machines(site, head={}, node0={}, node1={})
        nodes = ["node0", "node1"]

        def holdings():
            # The homes are the users' own.
            return {f"{name}:{what}": how for name, machine in machines.items()
                    for what, how in machine.snapshot().items() if not what.startswith("/home/")}

        def spec(count):
            return hosts_file("lab", "admin@head", [f"admin@{name}" for name in nodes[:count]])

        yield Provider(workspace, spec, nodes, lambda: {name for name in machines if runs_hostler(machines[name])},
                       holdings, lambda: processes_of(machines.values()),
                       lambda: machines["head"].run("/opt/hostler/hostler internal uninstall"),
                       ("--host", "admin@head"), keeps_machines=True)


@contextmanager
def gce(caller):
    with open_cloud() as cloud, cloud.workspace() as workspace:
        def spec(count):
            return cluster_spec(node_set(static=count), provider="gce", project=cloud.project, zone=ZONE)

        def running():
            return {name for name, instance in cloud.instances().items() if instance.body["status"] != "TERMINATED"}

        def lose_controller():
            cloud.do("compute", "DELETE", cloud.instances()["lab-controller"].path)
            (state,) = [disk for disk in cloud.made("disks") if disk.name.endswith("-state")]
            cloud.do("compute", "DELETE", state.path)

        yield Provider(workspace, spec, ["lab-cpu-0", "lab-cpu-1"], running, cloud.snapshot,
                       lambda: processes_of(map(cloud.machine, running())),
                       lose_controller, GCE)
        check_no_duplicates(cloud)


@pytest.fixture(scope="module", params=[local, hosts, gce])
def provider(request, caller):
    with request.param(caller) as provider:
        provider.empty = provider.holdings()
        yield provider


def differences(provider):
    now = provider.holdings()
    return {key: now.get(key) for key in {*now, *provider.empty} if now.get(key) != provider.empty.get(key)}


def set_up_times(cluster, nodes):
    return [cluster.output("stat -c %y /run/hostler/started", node) for node in nodes]


def test_a_plan_makes_nothing(provider):
    provider.workspace.hostler("deploy", provider.workspace.cluster_file(provider.spec(2)), "--dry-run")

    assert differences(provider) == {}


def test_a_create_that_is_cut_off_is_finished_by_the_next_director(provider):
    workspace = provider.workspace
    workspace.hostler("deploy", workspace.cluster_file(provider.spec(2)), "--auto-approve", "--async")
    wait_for("the provider to hold something", lambda: differences(provider))
    workspace.director().kill()

    cluster = workspace.cluster("lab")
    cluster.await_healthy()

    assert provider.running() == {node["name"] for node in cluster.nodes().values()}
    assert sorted(cluster.output("srun -N2 sh -c 'hostname >ran-$SLURM_NODEID' && cat ran-*").split()) == provider.nodes


def test_every_machine_takes_logins_and_tells_its_log(provider):
    cluster = provider.workspace.cluster("lab")

    for name in provider.nodes:
        assert cluster.output("hostname", name) == name
        assert "slurmd" in cluster.log(name, "slurmd")


def test_a_deploy_is_safe_to_repeat(provider):
    before = set_up_times(provider.workspace.cluster("lab"), provider.nodes)

    cluster = provider.workspace.deploy(provider.spec(2))

    assert "no changes" in cluster.deploy_output.lower()
    assert set_up_times(cluster, provider.nodes) == before


def test_a_stopped_cluster_comes_back_with_its_queue_history_and_homes(provider):
    workspace, cluster = provider.workspace, provider.workspace.cluster("lab")
    running = provider.running()
    interrupted = cluster.slurm.start_waiting_job("-N2", "--exclusive")
    waiting = cluster.slurm.submit("cat ran-*")

    workspace.hostler("stop", "lab", "--auto-approve")

    assert cluster.describe()["state"] == "STOPPED"
    assert provider.running() == (running if provider.keeps_machines else set())

    workspace.hostler("start", "lab")

    assert provider.running() == running
    interrupted.release()
    assert sorted(waiting.finish()) == provider.nodes
    interrupted.finish()
    runs = f"sacct -nXP --duplicates -j 1,{interrupted.id} -o State"
    wait_until_equal("the history", lambda: cluster.output(runs).split(), ["COMPLETED", "REQUEUED", "COMPLETED"])


def test_a_director_that_has_lost_its_state_and_keys_takes_the_cluster_back(provider):
    workspace, before = provider.workspace, provider.workspace.cluster("lab")
    job = before.slurm.start_waiting_job("-N2")
    # The stand-in stops an instance as a power cut would.
    before.slurm.await_saved()
    workspace.director().kill()
    for file in [*workspace.state.glob("director.db*"), *workspace.state.glob("ssh/id_*")]:
        file.unlink()
    for control in workspace.state.glob("gce/*/*.control"):
        workspace.run("env", "-C", control.parent, "ssh", "-S", control.name, "-O", "exit", "host")
    shutil.rmtree(workspace.state / "gce", ignore_errors=True)
    assert workspace.cluster_names() == []

    workspace.hostler("import", "lab", *provider.whereabouts, "--auto-approve")

    cluster = workspace.deploy(provider.spec(2))
    assert "no changes" in cluster.deploy_output.lower()
    assert cluster.uid == before.uid
    job.release()
    job.finish()
    assert job.queued("RestartCnt") == "0"


def test_a_lost_controller_is_rebuilt_with_its_queue_and_history(provider):
    workspace, cluster = provider.workspace, provider.workspace.cluster("lab")
    held = cluster.slurm.submit_held("srun hostname", "-N2")
    history = "sacct -nXP -S now-1day --duplicates -o JobID,State,NodeList -s CD,RQ -E now"
    ended = cluster.output("squeue -h -t CD -o %i").split()
    before = wait_for("the jobs' records", lambda: cluster.output(history),
                      lambda records: all(f"{job}|COMPLETED" in records for job in ended))
    workspace.hostler("backup", "lab", "lab.tar.gz")
    provider.lose_controller()

    workspace.hostler("restore", "lab.tar.gz", "--auto-approve")

    assert "COMPLETED" in before and cluster.output(history) == before
    cluster.ssh(f"scontrol release {held.id}")
    assert sorted(held.finish()) == provider.nodes
    assert cluster.slurm.submit("true").id == str(int(held.id) + 1)


def test_a_newer_hostler_replaces_the_steward_and_the_agents_under_a_running_job(provider):
    workspace, cluster = provider.workspace, provider.workspace.cluster("lab")
    newer = workspace.write("hostler", "")
    newer.write_bytes(workspace.account.program.read_bytes() + b"newer")
    newer.chmod(0o755)
    job = cluster.slurm.start_waiting_job("-N2")

    def running(*names):
        return daemons_among(provider.processes(), *names)

    def program_sizes():
        with suppress(FileNotFoundError, ProcessLookupError):
            return {os.stat(f"/proc/{one.pid}/exe").st_size for one in provider.processes() if one.name == "hostler"}

    daemons = running("slurmctld", "slurmd", "mariadbd")
    workspace.director().kill()
    workspace.account = replace(workspace.account, program=newer)

    workspace.deploy(provider.spec(2))

    wait_until_equal("the sizes of the programs that run", program_sizes, {newer.stat().st_size})
    cluster.await_healthy()
    assert len(daemons) == 4 and running("slurmctld", "slurmd", "mariadbd") == daemons
    job.release()
    job.finish()
    assert job.queued("RestartCnt") == "0"


def test_a_node_that_the_file_drops_goes_and_the_other_stays(provider):
    kept, dropped = provider.nodes
    before, running = set_up_times(provider.workspace.cluster("lab"), [kept]), provider.running()

    cluster = provider.workspace.deploy(provider.spec(1))

    wait_until_equal("the machines", provider.running, running - {dropped})
    assert set_up_times(cluster, [kept]) == before
    assert cluster.output("srun hostname") == kept


def test_delete_leaves_the_provider_as_it_was_while_others_look_on(provider):
    api, deleted = Api.on_socket(provider.workspace), threading.Event()

    def look_on():
        while not deleted.is_set():
            api.get("/hostler/v1/clusters")

    with ThreadPoolExecutor() as pool:
        onlookers = [pool.submit(look_on) for _ in range(3)]
        try:
            provider.workspace.cluster("lab").delete()
        finally:
            deleted.set()
    for onlooker in onlookers:
        onlooker.result()

    wait_until_equal("what differs", lambda: differences(provider), {})
