"""Two guests without Slurm become a cluster, are rebooted, and are given back. The tests go in this order."""

import re
import shlex
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from guests import NETWORK, Guest
from harness.paths import INPUTS
from harness.sites import Site
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

# As the real one does, it makes the devices when root first runs it. No driver is behind them.
NVIDIA_SMI = """#!/bin/sh
for minor in 0 1; do
  [ -e /dev/nvidia$minor ] || [ "$(id -u)" != 0 ] || mknod -m 666 /dev/nvidia$minor c 195 $minor
done
exec nvidia-smi-listing "$@"
"""
GPU_FILES = {
    "/usr/bin/nvidia-smi": NVIDIA_SMI,
    "/usr/bin/nvidia-smi-listing": (INPUTS / "nvidia-smi").read_text(),
    "/etc/nvidia-smi.txt": "1 Tesla P100-PCIE-16GB\n0 Tesla P100-PCIE-16GB\n",
}
# The head's home of admin so has no key, and the node's own is hidden by it.
SITE_SSH = {"/etc/ssh/sshd_config.d/site.conf": "AuthorizedKeysFile /etc/ssh/%u.keys\n"}
CLUSTER = {
    "name": "lab",
    "provider": "hosts",
    "hostNetwork": NETWORK,
    "controller": {"host": "admin@head"},
    "nodeSets": [{"id": "all", "hosts": ["admin@head", "admin@node"]}],
    "users": [{"name": "ada"}],
}
SLURM_UNITS = "slurmctld slurmd slurmdbd munge"
ACCOUNT_FILES = ("/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow")


def settings_of(guest):
    """Each line of the account files, and the mode and hash of each other file of /etc."""
    # Installing packages rewrites the backups of the account files, and the list of libraries.
    listing = r"find /etc -type f ! -name '*-' ! -name ld.so.cache -printf '%p %m %U:%G\n' -exec md5sum {} +"
    lines = guest.output(f"{listing}; cat {' '.join(ACCOUNT_FILES)}").splitlines()
    return {line for line in lines if not line.endswith(ACCOUNT_FILES)}


def shown(title, text):
    print(f"\n--- {title}\n{text.rstrip()}", flush=True)
    return text


@pytest.fixture(scope="module")
def lab():
    with Site() as site, ExitStack() as stack:
        workspace = stack.enter_context(Workspace(site.account, network=site))
        head = Guest(site, workspace, "head", 1, SITE_SSH, keys_file="/etc/ssh/admin.keys")
        node = Guest(site, workspace, "node", 2, GPU_FILES)
        for guest in head, node:
            stack.callback(guest.cut_power)
            guest.start()
        # While the guests still run.
        stack.callback(workspace.hostler, "delete", "lab", "--auto-approve", status=None)
        for guest in head, node:
            guest.await_login()
            assert guest.run("command -v slurmd slurmctld munged mariadbd exportfs dbus-daemon", status=1).stdout == ""
        node.run("echo mine >~admin/local-file")
        before = {guest: settings_of(guest) for guest in (head, node)}
        cluster = workspace.deploy(CLUSTER)
        shown("hostler deploy", cluster.deploy_output)
        yield SimpleNamespace(head=head, node=node, before=before, cluster=cluster, workspace=workspace)


def test_systemd_runs_the_agent_and_not_the_packages_units(lab):
    shown("hostler nodes", lab.workspace.hostler("nodes", "lab").stdout)
    for guest in lab.head, lab.node:
        assert guest.output("systemctl is-enabled hostler && systemctl is-active hostler") == "enabled\nactive"
        assert guest.run(f"systemctl is-enabled {SLURM_UNITS}", status=1).stdout.split() == ["masked"] * 4
        assert guest.output("systemctl --failed --no-legend") == ""
    shown("systemctl status hostler, on head", lab.head.output("systemctl status hostler --lines=0"))


def test_home_is_shared_by_nfs_with_the_node_alone(lab):
    assert shown("/home on node", lab.node.output("findmnt -no SOURCE,FSTYPE /home")) == "10.9.0.1:/home nfs4"
    (export,) = shown("exports of head", lab.head.output("exportfs -s")).splitlines()
    assert export.split()[1].startswith("10.9.0.2(")
    job = lab.cluster.slurm.submit("srun sh -c 'hostname | tee ran-on-$(hostname)'", "-N2")
    assert sorted(job.finish()) == ["head", "node"]
    assert lab.head.output("stat -c %U ~tester/ran-on-node") == "tester"


def test_users_reach_the_node_and_the_login_in_use_still_does(lab):
    assert lab.cluster.output("ssh -o BatchMode=yes node 'id -un; hostname'", user="ada") == "ada\nnode"
    assert lab.node.output("ls ~admin ~admin/.ssh") == "/home/admin:\n\n/home/admin/.ssh:"


def test_a_job_that_passes_its_memory_limit_is_killed(lab):
    hog = shlex.join(["python3", "-c", "print(len(b'x' * (300 << 20)))"])
    assert lab.cluster.slurm.submit(hog, "-w", "node", "--mem=500M").finish() == [str(300 << 20)]
    job = lab.cluster.slurm.submit(hog, "-w", "node", "--mem=100M")
    job.await_recorded("OUT_OF_MEMORY")
    assert "oom-kill" in shown("a job with --mem=100M that takes 300 MB", "\n".join(job.lines()))


def test_a_job_has_its_own_cores_and_gpus_alone(lab):
    cores = "srun -w node -c1 sh -c 'taskset -pc 0,1 $$ >/dev/null; nproc'"
    assert shown("cores of a job with -c1 that asks for both", lab.cluster.output(cores)) == "1"
    opening = "srun -w node --gres=gpu:1 sh -c 'cat /dev/nvidia0 /dev/nvidia1 2>&1; true'"
    answers = shown("devices of a job with one GPU", lab.cluster.output(opening)).splitlines()
    assert [line.split(": ")[-1] for line in answers] == ["No such device or address", "Operation not permitted"]


def test_daemons_and_jobs_outlive_the_agent(lab):
    job = lab.cluster.slurm.start_waiting_job("-N2")
    for guest in lab.head, lab.node:
        daemons = guest.output("pgrep -x 'slurmd|slurmctld|slurmdbd|munged|mariadbd'")
        guest.run("systemctl restart hostler")
        assert guest.output("pgrep -x 'slurmd|slurmctld|slurmdbd|munged|mariadbd'") == daemons
    job.release()
    assert sorted(job.finish()) == ["head", "node"]


def test_all_returns_after_a_reboot_with_the_controller_last(lab):
    held = lab.cluster.slurm.submit_held("srun hostname", "-N2")
    lab.head.shut_down()
    # A login hangs in a home whose server has gone, until the agent has brought back the node's own.
    lab.node.await_login()
    shown("the node's agent, with head down", lab.node.output("grep 'does not answer' /var/log/hostler/agent.log"))
    assert not lab.node.output("pgrep -x slurmd || true")
    lab.node.shut_down()
    lab.node.start()
    lab.node.await_login()
    assert lab.node.output("cat ~admin/local-file") == "mine"
    lab.head.start()
    lab.head.await_login()
    wait_for("both nodes to be idle in Slurm", lambda: lab.workspace.hostler("nodes", "lab", status=None).stdout,
             lambda table: len(re.findall(r" active +idle *\n", table)) == 2)

    lab.cluster.ssh(f"scontrol release {held.id}")
    assert sorted(held.finish()) == ["head", "node"]
    assert shown("the next job", lab.cluster.output("srun -w node --gres=gpu:2 cat ran-on-head")) == "head"
    shown("sacct", lab.cluster.output("sacct -X -o JobID,NodeList,State%14"))


def test_delete_gives_the_guests_back(lab):
    job = lab.cluster.slurm.submit("srun sh -c 'hostname; exec sleep infinity'", "-N2")
    wait_for("the job to run on both", job.lines, lambda lines: len(lines) == 2)
    done = lab.workspace.hostler("delete", "lab", "--auto-approve")
    shown("hostler delete", done.stdout + done.stderr)
    for guest in lab.head, lab.node:
        assert lab.before[guest] - settings_of(guest) == set()
        assert guest.output("find / /run -xdev -iname '*hostler*' ! -name hostler-image") == ""
        assert guest.output("grep -rliE 'hostler|tester' /etc || true") == ""
        programs = "pgrep -l 'hostler|slurm|munged|mariadbd|srun|sleep|rpc' || true"
        wait_for(f"the programs of {guest.name} to end", lambda: guest.output(programs),
                 lambda names: all("rpciod" in name or "sunrpc" in name for name in names.splitlines()))
        units = guest.output("systemctl list-unit-files --no-legend 'slurm*.service' munge.service nfs-server.service")
        assert {line.split()[1] for line in units.splitlines()} == {"disabled"}
    wait_until_equal("the node's own /home", lambda: lab.node.output("ls /home /home/admin"),
                     "/home:\nadmin\n\n/home/admin:\nlocal-file")
    assert lab.head.output("cat /home/tester/ran-on-node") == "node"
