"""How a team's director listens: starting and stopping, TLS, a remote command line, and limits on its clients."""

import http.client
import json
import signal
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from harness.google import Location, google_cluster
from harness.network import OutsideNetwork
from harness.server import Server, make_certificate
from harness.specs import cluster_spec, node_set
from harness.waiting import PATIENCE, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

HEALTH = "/hostler/v1/health"
CLUSTERS = "/v1/projects/demo/locations/us-central1/clusters"
MB = 1 << 20


def connect(server):
    address = urlsplit(server.url)
    return socket.create_connection((address.hostname, address.port), PATIENCE)


def head_of_create(length, token=None):
    authorization = f"Authorization: Bearer {token}\r\n" if token else ""
    headers = f"Host: localhost\r\n{authorization}Content-Length: {length}\r\n"
    return f"POST {CLUSTERS}?clusterId=lab HTTP/1.1\r\n{headers}\r\n".encode()


def ask_health(connection, token):
    connection.sendall(f"GET {HEALTH} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n".encode())


def response_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response


def error_code_on(connection):
    response = response_on(connection)
    assert json.load(response)["error"]["code"] == response.status
    return response.status


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace) as server:
        yield server


@pytest.fixture(scope="module")
def editor(server):
    return server.token("editor")


@pytest.fixture(scope="module", autouse=True)
def stalled(server, editor):
    """Opened before the first test and looked at by the last, so that their minute passes meanwhile."""
    with connect(server) as silent, connect(server) as in_head, connect(server) as in_body:
        in_head.sendall(f"GET {HEALTH} HTTP/1.1\r\nHost".encode())
        in_body.sendall(head_of_create(100, editor) + b"{")
        yield silent, in_head, in_body


@pytest.fixture
def networked(caller):
    """A workspace on a host that has an address beside loopback."""
    with OutsideNetwork() as network, Workspace(caller, network=network) as workspace:
        yield workspace


def test_serve_takes_over_from_a_director_on_demand_and_leaves_clusters_running(each_workspace):
    workspace = each_workspace
    cluster = workspace.deploy(cluster_spec())
    on_demand, holder = workspace.director(), cluster.holder()
    token = workspace.hostler("token", "create", "--role", "viewer").stdout.strip()

    for how in [signal.SIGINT, signal.SIGTERM]:
        with Server(workspace) as server:
            assert not on_demand.runs()
            assert Location(server.api(token), "local").ids("clusters") == ["lab"]
            assert "another" in workspace.hostler("serve", "--listen", "127.0.0.1:0", status=1).stderr
            assert server.stop(how) == 0

    assert holder.runs()
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_remote_command_line_over_tls(networked):
    address = OutsideNetwork.ADDRESS
    with Server(networked, *make_certificate(networked, "ours", address), listen=f"{address}:0") as server:
        assert server.url.startswith(f"https://{address}:")
        remote = server.remote(server.token("editor"), HOSTLER_CA_FILE=networked.home / "ours.crt")
        colleague = server.remote(server.token("editor"), HOSTLER_CA_FILE=networked.home / "ours.crt")

        cluster = remote.deploy(cluster_spec())
        assert cluster.ssh("srun tr a-z A-Z; exit 3", input="relayed\n", status=3).stdout == "RELAYED\n"
        assert colleague.cluster("lab").output("hostname", "cpu-0") == "lab-cpu-0"

        config = remote.write("ssh_config", remote.hostler("ssh-config").stdout)
        sent = remote.write("sent", "".join(f"{number}\n" for number in range(MB)))
        remote.run("scp", "-F", config, sent, "lab:copied")
        remote.run("scp", "-F", config, "lab-cpu-0:copied", "returned")
        assert (remote.home / "returned").read_bytes() == sent.read_bytes()

        remote.deploy(cluster_spec(node_set(static=2)))
        assert cluster.node_states()["cpu-1"] == "ACTIVE"
        with networked.cluster("lab").being_deleted():
            remote.hostler("delete", "lab", "--auto-approve")
        assert list(remote.home.glob("remote-*/director.*")) == []


def test_token_is_sent_only_where_it_is_safe(networked):
    address = OutsideNetwork.ADDRESS
    make_certificate(networked, "unrelated", address)
    for unsafe in [f"{address}:0", "0.0.0.0:0"]:
        assert "--tls-cert" in networked.hostler("serve", "--listen", unsafe, status=2).stderr

    with Server(networked, *make_certificate(networked, "ours", address), listen="0.0.0.0:0") as server:
        port = urlsplit(server.url).port
        token = server.token("viewer")

        def listing(url, authority, status):
            remote = server.remote(token, HOSTLER_URL=f"{url}:{port}", HOSTLER_CA_FILE=authority)
            return remote.hostler("list", status=status).stderr

        listing(f"https://{address}", "ours.crt", 0)
        assert "certificate" in listing(f"https://{address}", "unrelated.crt", 1)
        assert "certificate" in listing(f"https://{address}", "", 1)
        assert "certificate" in listing("https://127.0.0.1", "ours.crt", 1)
        assert "https" in listing(f"http://{address}", "", 2)


def test_bad_flags_are_named(workspace):
    ours, theirs = (make_certificate(workspace, name, "127.0.0.1") for name in ["ours", "theirs"])
    listen = ["--listen", "127.0.0.1:0"]

    for flags, named in [
        (["--listen", "127.0.0.1:http"], "HOST:PORT"),
        ([*listen, "--provider", "moon"], "moon"),
        ([*listen, *ours[:2]], "--tls-key"),
        ([*listen, *ours[:2], *theirs[2:]], "theirs.key"),
        ([*listen, "--tls-cert", "absent.crt", *ours[2:]], "absent.crt"),
    ]:
        assert named in workspace.hostler("serve", *flags, status=2).stderr


def test_connections_past_the_limit_are_turned_away_until_one_ends(workspace):
    with Server(workspace, "--max-connections", "3") as server, ExitStack() as connections:
        api = server.api(server.token("viewer"))
        held = [connections.enter_context(connect(server)) for _ in range(3)]

        assert api.send("GET", HEALTH).status == 503
        assert workspace.cluster_names() == []
        held[0].close()
        wait_until_equal("health", lambda: api.send("GET", HEALTH).status, 200)


def test_first_of_a_burst_are_admitted_and_the_rest_take_no_place(workspace):
    with Server(workspace, "--max-connections", "20") as server, ExitStack() as connections:
        token = server.token("viewer")
        with workspace.director().stopped():
            *burst, silent = [connections.enter_context(connect(server)) for _ in range(41)]
            for connection in burst:
                ask_health(connection, token)

        assert [response_on(connection).status for connection in burst] == [200] * 20 + [503] * 20
        burst[0].close()
        wait_until_equal("health", lambda: server.api(token).send("GET", HEALTH).status, 200)
        ask_health(silent, token)
        assert error_code_on(silent) == 503


def test_head_has_a_limit(server, editor):
    assert server.api(editor).send("GET", HEALTH, headers={"X-Padding": "x" * 15_000}).status == 200
    assert server.api(editor).send("GET", HEALTH, headers={"X-Padding": "x" * 17_000}).status == 431


def test_body_has_a_limit_and_is_not_awaited_without_a_token(server, editor):
    padded = json.dumps(google_cluster(descripton="")).encode().ljust(9 * MB)
    assert "descripton" in server.api(editor).send("POST", CLUSTERS, padded, clusterId="a").refused("INVALID_ARGUMENT")
    assert "10 MB" in server.api(editor).send("POST", CLUSTERS, padded * 2, clusterId="a").refused("INVALID_ARGUMENT")

    for head, expected in [(head_of_create(25 * MB, editor), 413), (head_of_create(MB), 401)]:
        with connect(server) as connection:
            connection.sendall(head)
            assert error_code_on(connection) == expected


def test_grpc_client_is_turned_away(server, editor):
    with connect(server) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        assert error_code_on(connection) == 400
    assert server.api(editor).get(HEALTH) == {}


def test_stalled_clients_are_dropped(stalled):
    for connection in stalled:
        last_words = connection.makefile("rb").read()
        assert last_words == b"" or last_words.startswith(b"HTTP/1.1 408")
