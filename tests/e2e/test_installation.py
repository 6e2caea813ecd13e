"""Putting hostler on a real machine and taking it off, as the providers do, and a cluster of that one machine."""

import json

import pytest
from harness.api import Api
from harness.hosts import changes, hosts_file
from harness.machines import Machine, Site
from harness.paths import PROGRAM
from harness.processes import daemons_among
from harness.prometheus import Scrape
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

SETTINGS = {"provider": "hosts", "cluster": "lab", "clusterUid": "1", "name": "solo", "controller": True,
            "linkUser": "admin", "stewardAddress": "127.0.0.1"}
OWN_MARIADB = """#!/bin/sh
mkdir -p /run/mysqld && chown mysql: /run/mysqld
exec mariadbd --user=mysql --datadir=/srv/db --skip-networking --innodb-log-file-size=4M --innodb-buffer-pool-size=16M
"""


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


def internal(machine, role, text="", **options):
    __tracebackhide__ = True
    return machine.run(f"/root/hostler internal {role}", input=text, **options)


def stewards(machine):
    return daemons_among(machine.processes(), "steward")


def test_installing_can_be_repeated_refused_and_undone(site):
    machine = Machine(site, "plain", files={"/root/hostler": PROGRAM.read_bytes()})
    before = machine.snapshot()
    assert "cannot be read" in internal(machine, "install", "{", status=2).stderr
    assert "not installed" in internal(machine, "credentials", "{}", status=1).stderr
    assert changes(machine, before) == {}

    assert "starting the agent" in internal(machine, "install", json.dumps(SETTINGS)).stdout
    (steward,) = stewards(machine)
    assert machine.output("stat -c '%U %a' /run/hostler/link/steward.sock") == "admin 600"
    assert internal(machine, "install", json.dumps(SETTINGS)).stdout == "installed\n"
    assert stewards(machine) == {steward}
    other = json.dumps(SETTINGS | {"clusterUid": "2"})
    assert 'belongs to the cluster "lab"' in internal(machine, "install", other, status=1).stderr
    assert "hunter2" not in internal(machine, "credentials", '{"privateKey": hunter2', status=2).stderr

    machine.run("cp /root/hostler /root/newer && echo >>/root/newer")
    assert "copied" in machine.run("/root/newer internal install && rm /root/newer", input=json.dumps(SETTINGS)).stdout
    assert stewards(machine) not in (set(), {steward})

    internal(machine, "uninstall")
    assert internal(machine, "uninstall").stdout == "hostler is not installed\n"
    wait_until_equal("the machine to be as it was", lambda: changes(machine, before), {})
    machine.remove()


def test_one_machine_with_its_own_database_and_a_late_file_server(site):
    machine = Machine(site, "solo", files={"/root/own-mariadb": OWN_MARIADB})
    # An sshd_config without a folder of further files, as Rocky 8 has, that keeps keys in a place of its own.
    machine.run("""sed -i 's|^Include .*|AuthorizedKeysFile .ssh/keys|' /etc/ssh/sshd_config
        mv ~admin/.ssh/authorized_keys ~admin/.ssh/keys && kill -HUP $(cat /run/sshd.pid)
        useradd --system mysql && mariadb-install-db --user=mysql --datadir=/srv/db --innodb-log-file-size=4M
        setsid --fork /root/own-mariadb >/dev/null 2>&1""")
    wait_for("the machine's own MariaDB", lambda: machine.succeeds("mariadb -e 'CREATE DATABASE shop'"))
    sshd_config = machine.read("/etc/ssh/sshd_config")
    data = site.export("10.77.5.5", "/data")
    site.run("touch", data / "marker")
    spec = hosts_file("solo", "admin@solo", ["admin@solo"], users=[{"name": "ada"}], storageResources={
        "data": {"config": {"existingNfs": {"serverIpAddress": "10.77.5.5", "remoteMount": "/data"}}}})
    spec["nodeSets"][0] |= {"storageConfigs": [{"id": "data", "localMount": "/data"}],
                            "startupScript": "ls /data >>/var/tmp/seen"}

    with Workspace(site.account, network=site) as workspace:
        cluster = workspace.deploy(spec)
        assert cluster.output("srun ssh -o BatchMode=yes solo id -un", user="ada") == "ada"
        (job,) = wait_for("the job to be listed", lambda: workspace.query("jobs", "solo").get("jobs"))
        assert job["user"] == "ada"
        wait_for("metrics through SSH", lambda: Scrape(Api.on_socket(workspace)).total("cpus", node_set="all"))
        assert "slurm" not in machine.output("mariadb -e 'SHOW DATABASES'")

        server = site.folder / "rig/servers/10.77.5.5"
        site.run("mv", server, f"{server}.away")
        machine.reboot()
        machine.run("/opt/hostler/hostler internal start")
        wait_for("the mount to be reported", lambda: workspace.hostler("nodes", "solo", status=None).stdout,
                 lambda table: "cannot mount 10.77.5.5:/data at /data" in table)
        assert "slurmd" not in [process.name for process in machine.processes()]
        site.run("mv", f"{server}.away", server)
        cluster.await_healthy()
        assert cluster.output("srun cat /var/tmp/seen") == "marker\nmarker"
    assert machine.read("/etc/ssh/sshd_config") == sshd_config
    assert not machine.succeeds("test -e /data")
