"""A deploy that is interrupted or doubled, and a database that is damaged."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.hosts import hosts_file, start_machines
from harness.machines import Site
from harness.specs import cluster_spec, node_set
from harness.waiting import PATIENCE, wait_for
from harness.workspace import Workspace

GATED_SSH = """#!/bin/sh
case "$*" in *ControlMaster=yes*) echo login >>~/logins; until [ -e ~/gate ]; do sleep 0.1; done ;; esac
exec /usr/bin/ssh "$@"
"""


def test_a_deploy_goes_on_after_ctrl_c(workspace):
    spec = cluster_spec(node_set(static=2, startupScript="until [ -e /home/go ]; do sleep 0.1; done"))
    words = workspace.command_line(workspace.account.program, "deploy", workspace.cluster_file(spec), "--auto-approve")
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, start_new_session=True) as deploy:
        wait_for("the cluster to be stored", workspace.cluster_names)
        deploy.send_signal(signal.SIGINT)
        assert deploy.wait(PATIENCE) != 0

    cluster = workspace.cluster("lab")
    wait_for("the controller", lambda: cluster.describe()["state"] == "READY")
    cluster.ssh("sudo touch /home/go")
    assert workspace.deploy(spec).uid == cluster.uid
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)


def test_two_deploys_at_once_make_one_cluster(workspace):
    file = workspace.cluster_file(cluster_spec(node_set(static=2)))

    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: workspace.hostler("deploy", file, "--auto-approve", status=None), range(2)))

    assert any(done.returncode == 0 for done in outcomes)
    assert all("since the plan" in done.stderr for done in outcomes if done.returncode != 0), outcomes
    assert len(workspace.listed_clusters()) == len(workspace.cluster_folders()) == 1
    cluster = workspace.cluster("lab")
    assert [event["message"] for event in cluster.events()].count("making its machine") == 3


@pytest.mark.parametrize("damage", [b"", b"j" * 4096], ids=["emptied", "overwritten"])
def test_a_damaged_database_is_reported_and_kept(workspace, damage):
    workspace.hostler("list")
    workspace.director().kill()
    database, log = workspace.state / "director.db", workspace.state / "director.db-wal"
    whole = {file: file.read_bytes() for file in (database, log)}
    database.write_bytes(damage)
    log.write_bytes(b"")

    refused = workspace.hostler("list", status=1)

    assert f"the database {database} is damaged" in refused.stderr
    assert database.read_bytes() == damage
    for file, content in whole.items():
        file.write_bytes(content)


def test_a_login_that_outlives_its_director_is_not_doubled_by_the_next():
    with Site() as site, Workspace(site.account, network=site) as plain:
        start_machines(site, head={})
        workspace = plain.with_environment(PATH=f"{plain.folder('bin')}:/usr/bin:/bin")
        workspace.write("bin/ssh", GATED_SSH).chmod(0o755)
        logins = workspace.write("logins", "")
        file = workspace.cluster_file(hosts_file("lab", "admin@head", ["admin@head"]))

        def awaits_connection():
            director = workspace.director()
            return director and any("/connections/" in path for path in director.open_files())

        with ThreadPoolExecutor() as pool:
            try:
                plan = pool.submit(workspace.hostler, "deploy", file, "--dry-run")
                wait_for("the first login", logins.read_text)
                workspace.director().kill()
                wait_for("the next director to want the connection", awaits_connection)
            finally:
                workspace.write("gate", "")
            plan.result()

        assert logins.read_text() == "login\n"
