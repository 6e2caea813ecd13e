"""The .deb on a Debian guest that has nothing of Slurm: for a user, and as a team's server under systemd."""

import shlex

import pytest
from guests import Guest
from harness.packages import Packages
from harness.sites import Site
from harness.waiting import wait_for
from harness.workspace import Workspace

HELLO = "/usr/share/doc/hostler/examples/hello.yaml"


@pytest.fixture(scope="module")
def guest():
    with Site() as site, Workspace(site.account, network=site) as workspace:
        deb = Packages.made_in(workspace.folder("packages")).deb
        guest = Guest(site, workspace, "desk", 1)
        guest.start()
        try:
            guest.await_login()
            workspace.run("scp", deb, "admin@desk:/tmp/hostler.deb")
            # The image leaves out manuals, and with them the examples.
            guest.run("""grep -rl path-exclude /etc/dpkg/dpkg.cfg.d | xargs -r rm && apt-get update &&
                DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /tmp/hostler.deb""")
            yield guest
        finally:
            guest.cut_power()


def as_admin(guest, command):
    return guest.output(f"sudo -u admin -i sh -ec {shlex.quote(command)}")


def test_an_ordinary_user_deploys_the_example_and_runs_a_job(guest):
    as_admin(guest, f"hostler doctor; hostler deploy {HELLO} --auto-approve")

    assert sorted(as_admin(guest, "hostler ssh hello -- srun -N2 hostname").split()) == ["hello-cpu-0", "hello-cpu-1"]
    as_admin(guest, "hostler delete hello --auto-approve")


def test_the_server_runs_once_it_is_enabled_and_its_cluster_outlasts_an_upgrade(guest):
    assert guest.output("systemctl show --value -p ActiveState -p UnitFileState hostler-server") == "inactive\ndisabled"
    guest.run("echo 'SERVE_FLAGS=--listen 127.0.0.1:8081' >/etc/default/hostler-server")
    token = guest.output("sudo -u hostler-server hostler token create ops --role admin")
    remote = f"HOSTLER_URL=http://127.0.0.1:8081 HOSTLER_TOKEN={token} hostler"

    def await_server():
        wait_for("the server", lambda: guest.run(f"{remote} list", status=None), lambda done: done.returncode == 0)
        return guest.output("systemctl show --value -p MainPID hostler-server")

    guest.run("systemctl enable --now hostler-server")
    server = await_server()
    as_admin(guest, f"{remote} deploy {HELLO} --auto-approve")
    slurmctld = guest.output("pgrep -x slurmctld")

    guest.run("dpkg --install /tmp/hostler.deb")

    assert await_server() != server
    assert guest.output("pgrep -x slurmctld") == slurmctld
    assert as_admin(guest, f"{remote} ssh hello -- srun -w hello-cpu-1 hostname") == "hello-cpu-1"
    as_admin(guest, f"{remote} delete hello --auto-approve")
    guest.run("dpkg --purge hostler")
    assert guest.output("find /etc/systemd -name 'hostler*'; pgrep -u hostler-server -x hostler || true") == ""
