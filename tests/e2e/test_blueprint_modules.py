"""What a blueprint's modules do to a running cluster: runners, job hooks, exclusive partitions and protection."""

import re

import pytest
import yaml
from harness.paths import EXAMPLES
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

SOURCE = EXAMPLES / "blueprint"


def copy_example(workspace):
    """The tested user may not be able to read the checkout."""
    for path in sorted(SOURCE.rglob("*")):
        name = path.relative_to(SOURCE)
        workspace.folder(name) if path.is_dir() else workspace.write(name, path.read_text())
    return workspace.home / "workshop.yaml"


def edited(workspace, edit):
    """A copy of the blueprint, after `edit` has changed its modules, which it gets by id."""
    blueprint = yaml.safe_load((workspace.home / "workshop.yaml").read_text())
    (group,) = blueprint["deployment_groups"]
    modules = {module["id"]: module for module in group["modules"]}
    edit(modules)
    group["modules"] = list(modules.values())
    return workspace.write("edited.yaml", yaml.safe_dump(blueprint, width=1000))


def deploy(workspace, file, *flags, status=0):
    done = workspace.hostler("deploy", file, "--auto-approve", "-w", *flags, status=status)
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def workshop(each_user):
    with Workspace(each_user) as workspace:
        deploy(workspace, copy_example(workspace))
        yield workspace.cluster("workshop")


def test_runners_of_all_three_kinds_run_in_order_after_the_controllers(workshop):
    steps = workshop.output("cat /etc/workshop/steps", "steady-0").splitlines()

    assert steps == ["data", "shell after the controller workshop-controller", "ansible workshop"]


def test_runners_run_only_on_their_own_machines(workshop):
    assert workshop.output("ls -1d /etc/workshop /etc/motd.d /etc/workshop/* /etc/motd.d/*").split() == [
        "/etc/motd.d",
        "/etc/motd.d/10-welcome",
        "/etc/motd.d/20-storage",
        "/etc/workshop",
        "/etc/workshop/storage",
    ]
    assert not workshop.succeeds("ls /etc/motd.d || ls /etc/workshop/storage", "steady-0")
    assert not workshop.succeeds("ls /etc/motd.d || ls /etc/workshop", "controller")


def test_references_are_filled_in_after_creation(workshop):
    file = workshop.workspace.home / "workshop.yaml"
    assert "${hostler:storage.results.serverIp}" in workshop.workspace.hostler("expand", file).stdout

    results, datasets = workshop.output("cat /etc/workshop/storage").splitlines()

    assert results == f"results {workshop.nodes()['controller']['address']}:/results"
    assert re.fullmatch(r"datasets gs://datasets-workshop-[0-9a-f]{8}", datasets)


def test_mounts_and_the_local_ssd(workshop):
    workshop.ssh("srun touch /mnt/scratch/mine /gcs/object /results/shared")

    assert workshop.succeeds("test -e /results/shared", "controller")
    assert not workshop.succeeds("ls /gcs || ls /mnt/scratch")
    assert not workshop.succeeds("touch /opt/apps/intruder")


def test_slurm_sees_one_thread_a_core(workshop):
    assert workshop.output("sinfo -hN -p steady -o '%c %Z'") == "4 1"


def test_external_hooks_and_an_exclusive_partition(workshop):
    steady = workshop.slurm.submit("true")
    burst = workshop.slurm.submit("echo $SLURM_CPUS_ON_NODE; ls /etc/workshop 2>/dev/null; true", "-pburst", "-n1")

    assert steady.finish() == []
    assert burst.finish() == ["2"]
    wanted = {
        f"prolog_slurmd {steady.id} workshop-steady-0",
        f"prolog_slurmd {burst.id} workshop-burst-0",
        f"epilog_slurmd {burst.id} workshop-burst-0",
    }
    log = wait_for("the hooks", lambda: set(workshop.output("cat /results/jobs.log").splitlines()), wanted.issubset)
    assert f"epilog_slurmd {steady.id} workshop-steady-0" not in log
    wait_until_equal("the job's node", lambda: workshop.node_states()["burst-0"], "UNPROVISIONED")


def test_expanded_blueprint_is_the_same_cluster(workshop):
    workspace = workshop.workspace
    expanded = workspace.write("expanded.yaml", workspace.hostler("expand", workspace.home / "workshop.yaml").stdout)

    assert workspace.query("deploy", expanded, "--dry-run")["action"] == "KEEP"


def test_deletion_protection_holds_until_it_is_lifted(workshop):
    workspace = workshop.workspace
    file = workspace.home / "workshop.yaml"

    def drop_results(modules):
        del modules["results"], modules["login_setup"]["settings"]["runners"][1]
        modules["controller"]["use"].remove("results")

    assert "protected from deletion" in deploy(workspace, file, "--vars", "protect_results=true")
    try:
        refusal = workspace.hostler("delete", "workshop", "--auto-approve", status=1).stderr
        assert "results" in refusal and "deletion_protection" in refusal
        refusal = deploy(workspace, edited(workspace, drop_results), "--delete-data", "-l", "IGNORE", status=1)
        assert "protected from deletion" in refusal
        assert workshop.succeeds("test -d /results")
    finally:
        assert "no longer protected" in deploy(workspace, file)


def test_the_controller_gains_a_mount_while_it_runs(workshop):
    workspace = workshop.workspace
    workshop.ssh("sudo touch /etc/same-machine", "controller")
    workshop.ssh("srun touch /gcs/object")

    deploy(workspace, edited(workspace, lambda modules: modules["controller"]["use"].append("datasets")))

    assert workshop.succeeds("ls /etc/same-machine /gcs/object /opt/apps/share/prepared-by", "controller")


@pytest.mark.parametrize("setup, machine", [("node_setup", "steady-0"), ("controller_setup", "controller")])
def test_a_download_fails_with_the_hint_and_is_skipped_on_request(workspace, setup, machine):
    def download(modules):
        # The cluster has no name service and no route out, so this reaches nothing.
        fetch = "python3 -c 'import urllib.request as u; u.urlopen(\"http://downloads.invalid/tool.tar.gz\")'"
        modules[setup]["settings"]["runners"].insert(1, {"type": "shell", "destination": "fetch.sh", "content": fetch})

    copy_example(workspace)
    file = edited(workspace, download)

    failure = deploy(workspace, file, status=1)

    for expected in [f"workshop-{machine} failed", "fetch.sh", "URLError", "--skip-scripts"]:
        assert expected in failure
    assert "skipped" in deploy(workspace, file, "--skip-scripts")
    cluster = workspace.cluster("workshop")
    assert cluster.output("srun ls -d /gcs /mnt/scratch").split() == ["/gcs", "/mnt/scratch"]
    assert not cluster.succeeds("ls /etc/workshop", "steady-0")
