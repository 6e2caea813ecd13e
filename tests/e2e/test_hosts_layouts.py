"""Other ways in which hosts are reached and arranged."""

import subprocess

import pytest
from harness.hosts import changes, hosts_file, start_machines
from harness.machines import ADMIN, Login, Machine, Site
from harness.terminal import Terminal
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

PASSWORD = "it's a $ecret"


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def workspace(site):
    with Workspace(site.account, network=site) as workspace:
        yield workspace


def outside_homes(machine, before):
    return {what: how for what, how in changes(machine, before).items() if not what.startswith("/home/")}


def test_one_machine_with_a_sudo_password_and_a_slurm_of_its_own(site, workspace):
    old = {"/etc/slurm/slurm.conf": "ClusterName=old\n", "/etc/slurm/gres.conf": "# ours\n"}
    solo = Machine(site, "Solo", logins=[Login("tester", 1000, sudo=True, password=PASSWORD)], files=old)
    before = solo.snapshot()
    file = workspace.cluster_file(hosts_file("one", "Solo", ["Solo"]))
    with Terminal(workspace, "deploy", file, "--ask-sudo-password", "--replace-slurm") as terminal:
        terminal.await_text("Password for sudo")
        terminal.type(PASSWORD + "\n")
        terminal.await_text("Go ahead?")
        terminal.type("y\n")
        assert terminal.exit_status() == 0, terminal.shown()
        assert "set aside" in terminal.shown() and PASSWORD not in terminal.shown()

    # Looking at the cluster needs no password, and the account has gained no sudo without one.
    cluster = workspace.cluster("one")
    assert cluster.output("srun hostname") == "Solo"
    assert not cluster.succeeds("sudo -n true")
    assert not any(PASSWORD.encode() in path.read_bytes() for path in workspace.state.rglob("*") if path.is_file())

    assert "none was changed" in workspace.hostler("delete", "one", "-q", status=1).stderr
    assert solo.succeeds("sinfo")
    workspace.hostler("delete", "one", "-q", "--ask-sudo-password", input=PASSWORD + "\r\n")
    wait_until_equal("the host to be as it was", lambda: outside_homes(solo, before), {})


def test_the_users_own_config_jump_host_and_agent(site, workspace):
    root = [Login("root", 0)]
    machines = start_machines(site, gate={}, head={"logins": root}, front={"logins": root},
                              worker={"logins": root, "image": "bare"})
    machines["gate"].write("/etc/hosts", "".join(f"{machines[name].address} {name}\n" for name in ("head", "front")))
    server = site.export("10.9.0.2", "/export/home")
    (site.ssh_folder / "config").write_text(
        f"Host gate\n  User {ADMIN.name}\n"
        f"Host lab-worker\n  HostName {machines['worker'].address}\n"
        "Host * !gate\n  User root\n  ProxyJump gate\n  RequestTTY force\n  RemoteCommand false\n"
    )
    # The director starts before the agent does, and the key is then in the agent alone.
    workspace.hostler("list")
    socket = workspace.home / "agent.sock"
    with subprocess.Popen(workspace.command_line("ssh-agent", "-D", "-a", socket), stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for("the SSH agent", socket.exists)
            shell = workspace.with_environment(SSH_AUTH_SOCK=socket)
            key = site.ssh_folder / "id_ed25519"
            shell.run("ssh-add", key)
            key.unlink()
            home = {"config": {"existingNfs": {"serverIpAddress": "10.9.0.2", "remoteMount": "/export/home"}}}
            login = {"hosts": ["front"], "storageConfigs": [{"id": "homes", "localMount": "/home"}]}
            spec = hosts_file("lab", "head", ["lab-worker", "head"], storageResources={"homes": home}, loginNodes=login)
            refusal = workspace.hostler("deploy", workspace.cluster_file(spec), status=1).stderr
            assert "admin@gate: Permission denied" in refusal

            assert not machines["worker"].succeeds("command -v slurmd")
            cluster = shell.deploy(spec)
            assert cluster.output("hostname") == "front"
            assert sorted(cluster.slurm.submit("srun hostname", "-N2").finish()) == ["head", "worker"]
            assert site.run("ls", server / "tester").stdout.startswith("slurm-")

            machines["worker"].stop()
            said = shell.hostler("delete", "lab", "-q", "--forget-unreachable").stdout
            assert "hostler is still on worker" in said and "internal uninstall" in said
        finally:
            agent.terminate()


def test_a_home_that_is_shared_already_is_left_alone_and_a_host_is_in_one_cluster(site, workspace):
    shared = {"binds": {"/home": site.shared_folder("homes")}, "logins": [Login("root", 0)]}
    machines = start_machines(site, head=shared, node=shared)
    for machine in machines.values():
        # As containers of one kernel, which is how hostler can tell that the folder is the same.
        machine.run("umount /proc/sys/kernel/random/boot_id")
    cluster = workspace.deploy(hosts_file("first", "root@head", ["root@node"]))
    assert "the hosts share /home already" in cluster.deploy_output
    assert cluster.slurm.submit("hostname").finish() == ["node"]
    assert machines["head"].read("/var/lib/nfs/etab") == ""

    second = workspace.cluster_file(hosts_file("second", "root@node", ["root@node"]))
    assert 'node: it is in another hostler cluster, "first"' in workspace.hostler("deploy", second, status=1).stderr
    moved = workspace.cluster_file(hosts_file("first", "root@node", ["root@node"]))
    assert "the controller is head, and cannot move to node" in workspace.hostler("deploy", moved, status=2).stderr
