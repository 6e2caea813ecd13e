"""The rig of bare machines is as real as the tests that stand on it need."""

import socket

import pytest
from harness.machines import ADMIN, Login, Machine, Site
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


def test_a_login_leaves_no_trace_and_a_change_does(site):
    machine = Machine(site, "plain", logins=[ADMIN, Login("asked", 1500, sudo=True, password="secret")], gpus=[3])
    before = machine.snapshot()
    with Workspace(site.account, network=site) as workspace:
        said = workspace.run("ssh", "admin@plain", "hostname && sudo id -u && test -c /dev/nvidia3")
        assert (said.stdout, said.stderr) == ("plain\n0\n", "")
        workspace.run("ssh", "asked@plain", "sudo -n true", status=1)
        workspace.run("ssh", "asked@plain", "sudo -S true", input="secret\n")
    machine.run("cp -a /etc/services /tmp && echo >>/etc/services && mv /tmp/services /etc")
    assert machine.snapshot() == before

    machine.run("rm /etc/issue && chmod 600 /etc/motd && touch /run/new && mount --bind /srv /mnt")
    machine.run("setsid --fork sleep 600 &>/dev/null")
    changed = {what for what, state in machine.snapshot().items() if before.get(what) != state}
    assert changed == {"/etc/issue", "/etc/motd", "/run/new", "mount /mnt", "processes"}
    machine.reboot()
    assert {what for what, state in machine.snapshot().items() if before.get(what) != state} == {
        "/etc/issue", "/etc/motd"
    }


def test_nfs_serves_only_those_it_exports_to(site):
    server, client, stranger = (Machine(site, name) for name in ["server", "client", "stranger"])
    server.write("/etc/exports.d/test.exports", f"/srv {client.address}(rw,no_root_squash)\n")
    mount = f"mount -t nfs -o vers=4 {server.address}:/srv /mnt"
    assert "access denied" in client.run(mount, status=32).stderr
    server.run("exportfs -ra")
    client.run(f"{mount} && echo shared >/mnt/file")
    assert server.read("/srv/file") == "shared\n"
    assert "access denied" in stranger.run(mount, status=32).stderr
    server.remove()
    assert "timed out" in stranger.run(mount, status=32).stderr

    site.export("10.9.0.2", "/share")
    stranger.run("mount -t nfs 10.9.0.2:/share /mnt && touch /mnt/file")


def test_a_site_is_sealed_and_ends_whole():
    with Site() as site:
        machine = Machine(site, "lone", address="192.168.4.4", public_address="203.0.113.4")
        assert site.run("ip", "route", "show", "default").stdout == ""
        with site.socket() as listener:
            listener.bind((Site.ADDRESS, 80))
            listener.listen()
            machine.run(f"echo hello >/dev/tcp/{Site.ADDRESS}/80")
            assert listener.accept()[1][0] == "192.168.4.4"
        with site.socket(socket.SOCK_STREAM) as client:
            client.connect(("203.0.113.4", 22))
            assert client.recv(4) == b"SSH-"
        processes = machine.processes()
        assert processes and all(0 not in process.user_ids() for process in processes)
    assert not site.folder.exists()
    assert not any(process.runs() for process in processes)
