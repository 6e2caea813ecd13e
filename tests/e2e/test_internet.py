"""A cluster is sealed unless its file sets local.internet."""

import pytest
from harness.network import PORT, OutsideNetwork, reaches_greeter
from harness.specs import cluster_spec
from harness.workspace import Workspace

# Where slirp4netns would offer the host's loopback device.
SLIRP_HOST = "10.0.2.2"


@pytest.fixture
def workspace(caller):
    with OutsideNetwork() as network, Workspace(caller, network=network) as workspace:
        yield workspace


def test_cluster_is_sealed_by_default(workspace):
    cluster = workspace.deploy(cluster_spec())

    assert "greetings" in workspace.run("bash", "-c", f"cat </dev/tcp/{OutsideNetwork.ADDRESS}/{PORT}").stdout
    for node in ["login-001", "cpu-0", "controller"]:
        assert not reaches_greeter(cluster, OutsideNetwork.ADDRESS, node)


def test_internet_reaches_the_outside_but_not_the_hosts_loopback(workspace):
    cluster = workspace.deploy(cluster_spec(local={"internet": True}))

    for node in ["login-001", "cpu-0", "controller"]:
        assert reaches_greeter(cluster, OutsideNetwork.ADDRESS, node)
    assert not reaches_greeter(cluster, SLIRP_HOST, "cpu-0")


def test_internet_is_there_again_after_a_reboot(workspace):
    cluster = workspace.deploy(cluster_spec(local={"internet": True}))

    cluster.reboot()
    cluster.await_healthy()

    assert reaches_greeter(cluster, OutsideNetwork.ADDRESS, "cpu-0")
