"""Each check that a host can fail says why, and no host is changed."""

import re

import pytest
from harness.hosts import changes, hosts_file, with_gpus
from harness.machines import ADMIN, Login, Machine, Site
from harness.waiting import wait_for
from harness.workspace import Workspace


def stand_in(program, answers):
    """A program that gives these answers to these arguments, and is otherwise the real one."""
    cases = "".join(f"  '{arguments}') {answer} ;;\n" for arguments, answer in answers.items())
    real = f'PATH=/usr/sbin:/usr/bin exec {program} "$@"'
    return {f"/usr/local/sbin/{program}": f'#!/bin/sh\ncase "$*" in\n{cases}  *) {real} ;;\nesac\n'}


def slurm_release(version):
    return stand_in("slurmd", {"-V": f"echo slurm {version}"})


def failing_driver():
    options = with_gpus("Tesla T4", [0])
    options["files"]["/etc/nvidia-smi.txt"] = "fail Failed to initialize NVML: Driver/library version mismatch\n"
    return options


LATE_CLOCK = {"/usr/local/bin/date": "#!/bin/sh\nexec /usr/bin/date -d '-10 minutes' \"$@\"\n"}
LISTENER = "#!/bin/sh\nsetsid --fork /usr/sbin/sshd -D -p 6818 -o PidFile=none\n"

# By host name: how the machine is made, what the deploy says of it, and the remedy.
FAULTS = {
    "off": ({"start": False}, "admin@off: cannot be reached", "Try `ssh admin@off`"),
    "stranger": ({"logins": [Login("other", 1000)]}, "Permission denied", "ssh-copy-id"),
    "nosudo": ({"logins": [Login("admin", 1000)]}, "admin@nosudo: cannot become root", "--ask-sudo-password"),
    "password": ({"logins": [Login("admin", 1000, sudo=True, password="secret")]}, "a password is required",
                 "--ask-sudo-password"),
    "arm": ({"files": stand_in("uname", {"-m": "echo aarch64"})}, "arm: it is an arm64 machine", "hostler-arm64"),
    "late": ({"files": LATE_CLOCK}, r"late: its clock is (9m5\ds|10m\w*) behind the controller's", "set-ntp"),
    "renumbered": ({"logins": [ADMIN, Login("ada", 1600)]}, "renumbered: ada has the uid 1600 here, and 1500 on head",
                   "usermod -u"),
    "usurped": ({"logins": [ADMIN, Login("bob", 1500)]}, "usurped: the uid 1500 is bob's here, and ada's on head",
                "usermod -u"),
    "newer": ({"files": slurm_release("24.11.5")},
              "newer: it has Slurm 24.11, which cannot work with the controller's 22.05", "one Slurm release"),
    "ancient": ({"files": slurm_release("21.08.5")}, "ancient: it has Slurm 21.08, and hostler needs 22.05",
                "/usr/local"),
    "busy": ({"files": {"/etc/rc.local": LISTENER}}, "busy: the port 6818 is in use", "ss -ltnp"),
    "taken": ({"files": {"/etc/slurm/slurm.conf": "ClusterName=old\n"}},
              r"taken: it has a Slurm set-up that is not hostler's \(/etc/slurm/slurm.conf\)", "--replace-slurm"),
    "driver": (failing_driver(), "driver: its GPUs cannot be listed.*version mismatch", "nvidia-smi"),
    "twin": ({"files": stand_in("uname", {"-n": "echo head.example.org"})}, "it is called head, as is admin@head",
             "hostnamectl"),
}


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        Machine(site, "head", logins=[ADMIN, Login("ada", 1500)])
        Machine(site, "sound")
        yield site


@pytest.fixture(scope="module")
def workspace(site):
    with Workspace(site.account, network=site) as workspace:
        yield workspace


def refusal(site, workspace, host, *flags, status=1, input="", **more):
    machines = [site.machines[name] for name in ("head", "sound", host) if name in site.machines]
    before = [machine.snapshot() for machine in machines]
    spec = hosts_file("lab", "admin@head", {"admin@sound", f"admin@{host}"}, users=[{"name": "ada"}]) | more
    said = workspace.hostler("deploy", workspace.cluster_file(spec), "-q", *flags, status=status, input=input).stderr
    assert [changes(machine, earlier) for machine, earlier in zip(machines, before)] == [{}] * len(machines)
    assert workspace.cluster_names() == []
    return said


@pytest.mark.parametrize("host", FAULTS)
def test_a_failed_check_names_host_cause_and_remedy(site, workspace, host):
    options, cause, remedy = FAULTS[host]
    machine = Machine(site, host, **options)
    if host == "busy":
        wait_for("the listener", lambda: machine.succeeds("exec 3<>/dev/tcp/127.0.0.1/6818"))
    said = refusal(site, workspace, host)
    assert re.search(cause, said) and remedy in said and "none was changed" in said
    assert "sound" not in said


def test_an_unknown_host_key_is_not_accepted(site, workspace):
    site.add_name("unknown", Machine(site, "unknown", known=False).address)
    assert "admin@unknown: its host key is not known" in refusal(site, workspace, "unknown")


def test_a_wrong_password_is_tried_once(site, workspace):
    Machine(site, "guarded", logins=[Login("admin", 1000, sudo=True, password="secret")])
    said = refusal(site, workspace, "guarded", "--ask-sudo-password", input="wrong\n")
    assert "1 incorrect password attempt" in said and "wrong" not in said


def test_slurms_own_uid_must_agree(site, workspace):
    Machine(site, "odd").run("usermod -u 981 slurm")
    assert "odd: slurm has the uid 981 here, and 64030 on head" in refusal(site, workspace, "odd")


def test_a_blocked_port_is_found(site, workspace):
    walled = Machine(site, "walled")
    walled.run(f"ip route add prohibit {site.machines['head'].address}/32")
    assert f"walled: it cannot connect to {site.machines['head'].address}:" in refusal(site, workspace, "walled")


def test_a_controller_must_forward_connections(site, workspace):
    Machine(site, "closed", files={"/etc/ssh/sshd_config.d/closed.conf": "DisableForwarding yes\n"})
    said = refusal(site, workspace, "closed", controller={"host": "admin@closed"})
    assert "closed: its sshd forwards no connections" in said


def test_what_the_file_names_must_be_there(site, workspace):
    said = refusal(site, workspace, "sound", hostNetwork="192.168.9.0/24")
    assert "head,sound: it has no address in hostNetwork, 192.168.9.0/24" in said
    said = refusal(site, workspace, "sound", status=2, partitions=[{"id": "p", "hosts": ["suond"]}])
    assert "the partition p names the host suond, which is in none of its node sets" in said
    limited = {"qos": [{"name": "q", "maxTresPerJob": "gres/gpu:a10=1"}]}
    said = refusal(site, workspace, "sound", status=2, accounting=limited)
    assert "gres/gpu:a10" in said and "no node has" in said


def test_all_faults_come_at_once(site, workspace):
    Machine(site, "both", logins=[ADMIN, Login("ada", 1700)], files=LATE_CLOCK)
    said = refusal(site, workspace, "both", nodeSets=[{"id": "a", "hosts": ["admin@both", "admin@absent"]}])
    assert "its clock" in said and "the uid 1700" in said and "admin@absent: cannot be reached" in said
