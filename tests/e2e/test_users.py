"""The cluster file's users: their accounts, keys and rights on every machine."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.workspace import Workspace

ADA = {"name": "ada", "groups": ["optics"], "sudo": True}
BOB = {"name": "bob", "groups": ["optics"], "uid": 4242}
MACHINES = ["login-001", "cpu-0", "cpu-1"]


def spec(*users):
    return cluster_spec(node_set(static=2), users=list(users))


@pytest.fixture(scope="module")
def lab(caller):
    with Workspace(caller) as workspace:
        workspace.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "bobs-key")
        yield workspace.deploy(spec(ADA, {**BOB, "sshKeys": [(workspace.home / "bobs-key.pub").read_text()]}))


def test_a_user_is_the_same_on_every_machine_and_in_jobs(lab):
    identity = "uid=4242(bob) gid=4242(bob) groups=4242(bob),1002(optics)"
    assert {lab.output("id bob", node) for node in [*MACHINES, "controller"]} == {identity}
    assert lab.output("srun -N2 id", user="bob").splitlines() == [identity, identity]
    assert lab.output("stat -c '%U %n' $PWD", user="bob") == "bob /home/bob"


def test_only_those_with_sudo_have_it(lab):
    assert lab.output("sudo -n id -un", "cpu-1", user="ada") == "root"
    assert lab.ssh("sudo -n true", user="bob", status=None).returncode != 0


def test_ssh_between_nodes_asks_nothing_and_keeps_no_secret_in_the_home(lab):
    done = lab.ssh("ssh lab-cpu-0 ssh lab-cpu-1 'id -un\\; hostname'", user="bob")
    assert (done.stdout.split(), done.stderr) == (["bob", "lab-cpu-1"], "")
    assert not lab.succeeds("sudo grep -rq 'PRIVATE KEY' /home")
    assert lab.ssh("ssh -o BatchMode=yes ada@lab-cpu-0 true", user="bob", status=None).returncode == 255


def test_a_users_own_key_lets_in_that_user_alone(lab):
    lab.ssh("umask 077; cat >bobs-key", input=(lab.workspace.home / "bobs-key").read_text())
    assert lab.output("ssh -i bobs-key bob@lab-cpu-0 id -un") == "bob"
    assert not lab.succeeds("ssh -o BatchMode=yes -i bobs-key ada@lab-cpu-0 true")


def test_only_the_owner_gets_onto_the_controller_and_not_from_a_node(lab):
    assert lab.ssh("true", "controller", user="ada", status=None).returncode == 255
    assert not lab.succeeds("ssh -o BatchMode=yes lab-controller true")


def test_a_removed_user_keeps_files_and_uid_and_loses_the_rest(workspace):
    cluster = workspace.deploy(spec(ADA))
    uid = cluster.output("srun touch thesis && id -u", user="ada")

    workspace.deploy(spec({"name": "eve"}))

    for node in MACHINES:
        assert not cluster.succeeds("id ada || getent group optics || sudo grep -r ada /etc/sudoers.d", node)
        assert not cluster.succeeds("ls /etc/ssh/*/ada", node)
    assert cluster.output("sudo stat -c %u /home/ada/thesis") == uid
    assert cluster.output("srun id -u", user="eve") != uid

    refused = workspace.deploy(spec({"name": "mallory", "uid": int(uid)}), status=None)
    assert "was given to ada" in refused.deploy_output
    assert not cluster.succeeds("id mallory")

    workspace.deploy(spec(ADA))
    assert cluster.output("stat -c %U thesis", user="ada") == "ada"
