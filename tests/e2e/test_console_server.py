"""The director's side of the web console, without a browser: its files, its sign-in, its terminal and its form."""

import hashlib
import re
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, suppress

import pytest
import websocket
from harness.accounts import IS_ROOT
from harness.api import Api
from harness.console_client import Page
from harness.paths import EXAMPLES
from harness.server import Server, make_certificate
from harness.specs import cluster_spec, node_set
from harness.waiting import PATIENCE, wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

PROXY = "https://clusters.example"
DRY_RUN = {"cluster": {"name": "other"}, "dryRun": True}
AS_SUBORDINATE_ID = ["unshare", "--map-auto", "--map-root-user", "setpriv", "--reuid=1"]
AS_ANOTHER_USER = ["setpriv", "--reuid=hostler-test"] if IS_ROOT else AS_SUBORDINATE_ID
ASK_FOR_PAGE = """
import contextlib, socket, sys
with socket.create_connection((sys.argv[1], sys.argv[2])) as connection, contextlib.suppress(ConnectionError):
    connection.sendall(b"GET /console/ HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n")
    print(connection.recv(12).decode())
"""


@pytest.fixture(scope="module", autouse=True)
def left_alone(caller):
    """Two directors without clusters. The first has a console, and was last used before the second."""
    with Workspace(caller) as with_console, Workspace(caller) as without:
        page = Page.of_owner(with_console)
        without.hostler("list")
        yield page, without.director()


@pytest.fixture(scope="module")
def server(caller):
    # OpenSSH would expand this name.
    with Workspace(caller, "state 100%d") as workspace, Server(workspace, "--public-url", PROXY.upper()) as server:
        yield server


@pytest.fixture(scope="module")
def lab(server):
    cluster = server.workspace.deploy(cluster_spec(node_set(dynamic=1), project="demo"))
    cluster.await_healthy()
    return cluster


@pytest.fixture
def owner(server):
    return Page.of_owner(server.workspace)


def refusal_of_terminal(page, **options):
    with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
        page.terminal("lab", **options)
    return refusal.value.status_code


def listens(page):
    with socket.socket() as probe:
        return probe.connect_ex((page.address.hostname, page.address.port)) == 0


def await_no_terminal(server):
    def clients():
        return [one for one in server.workspace.director().descendants() if one.name == "ssh"]

    wait_until_equal("the terminals' processes", clients, [])


def test_the_page_and_its_files_need_no_sign_in(server):
    page = Page(server.url)

    index = page.fetch("/console/")

    assert page.fetch("/").getheader("Location") == "/console/"
    assert page.fetch("/console/clusters/lab/nodes?project=demo").data == index.data
    assert index.getheader("Content-Type") == "text/html; charset=utf-8"
    assert index.getheader("Cache-Control") == "no-cache"
    assert index.getheader("Referrer-Policy") == "no-referrer"
    policy = set(index.getheader("Content-Security-Policy").split("; "))
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= policy
    for ending, kind in [("js", "text/javascript"), ("css", "text/css")]:
        asset = page.fetch(re.search(rf'"(/console/assets/[^"]+\.{ending})"', index.data.decode())[1])
        assert asset.getheader("Content-Type").startswith(kind) and "immutable" in asset.getheader("Cache-Control")
        assert asset.getheader("X-Content-Type-Options") == "nosniff"
    assert page.fetch("/console/assets/gone.js").status == 404
    assert page.fetch("/console/", Host="rebound.example").status == 403


def test_a_link_signs_in_once_and_the_port_closes_with_the_last_session(workspace):
    page = Page.linked(workspace)
    assert page.get("session") == {"method": "CODE"}
    page.send("GET", "clusters").refused("UNAUTHENTICATED")
    page.sign_in(code=page.code[:-1]).refused("UNAUTHENTICATED")

    assert page.sign_in(code=page.code).accepted()["caller"]["role"] == "ADMIN"

    assert {"HttpOnly", "SameSite=Strict"} <= set(page.set_cookie.split("; ")) and "Secure" not in page.set_cookie
    assert page.get("clusters") == {}
    assert "hostler console" in Page(page.origin).sign_in(code=page.code).body["error"]["hint"]
    # A server on another port of this host is sent the cookie too.
    page.send("GET", "clusters", Hostler_Key=None).refused("UNAUTHENTICATED")
    page.send("GET", "clusters", Cookie=None).refused("UNAUTHENTICATED")
    page.send("POST", "console", {}).refused("PERMISSION_DENIED")
    assert page.code not in workspace.hostler("audit").stdout + (workspace.state / "director.log").read_text()

    page.send("DELETE", "session").accepted()

    wait_for("the port to close", lambda: not listens(page))
    again = Page.of_owner(workspace)
    assert again.origin == page.origin
    page.send("GET", "clusters").refused("UNAUTHENTICATED")
    workspace.hostler("console", "--stop")
    assert not listens(again)


def test_a_link_expires(server, owner):
    link = Api.on_socket(server.workspace).send("POST", "/hostler/v1/console", {"validSeconds": 1}).accepted()
    made = time.time()

    wait_for("its second to pass", lambda: time.time() > made + 1)

    assert "expired" in Page(link["origin"]).sign_in(code=link["code"]).refused("UNAUTHENTICATED")


def test_the_command_opens_a_browser_at_a_cluster_and_takes_a_port(server, lab):
    workspace = server.workspace
    browser = workspace.write("browser", '#!/bin/sh\necho "$1" >opened\n')
    browser.chmod(0o755)

    link = workspace.with_environment(BROWSER=browser).hostler("console", "lab").stdout

    assert re.fullmatch(r"http://[\d.:]+/console/clusters/lab\?project=demo&location=us-central1#code=\w+\n", link)
    wait_for("the browser", lambda: (workspace.home / "opened").exists() and (workspace.home / "opened").read_text(),
             link.__eq__)
    assert "Did you mean lab" in workspace.hostler("console", "lap", status=1).stderr
    workspace.hostler("console", "--port", "70000", status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in workspace.hostler("console", "--port", port, status=1).stderr
    assert Page.linked(workspace, "--port", port).fetch("/console/").status == 200
    assert not listens(Page(link))

    remote = server.remote(server.token("viewer"))
    assert remote.hostler("console").stdout == f"{server.url}/console/\n"


def test_another_user_of_this_machine_gets_no_answer(owner):
    def answer(*launcher):
        words = [*launcher, "/usr/bin/python3", "-Sc", ASK_FOR_PAGE, "127.0.0.1", str(owner.address.port)]
        return subprocess.run(words, capture_output=True, text=True, check=True, timeout=PATIENCE, cwd="/").stdout

    assert answer() == "HTTP/1.1 200\n"
    assert answer(*AS_ANOTHER_USER).strip() == ""


def test_the_first_connections_of_a_burst_are_answered_and_the_rest_closed(each_workspace):
    def is_answered(connection):
        with suppress(ConnectionResetError):
            return connection.recv(12) == b"HTTP/1.1 200"
        return False

    page = Page.linked(each_workspace)
    with ExitStack() as connections:
        with each_workspace.director().stopped():
            burst = [connections.enter_context(page.connect()) for _ in range(150)]
            for connection in burst:
                connection.sendall(b"GET /console/ HTTP/1.1\r\nHost: localhost\r\n\r\n")

        assert [is_answered(connection) for connection in burst] == [True] * 96 + [False] * 54


@pytest.mark.parametrize("way", ["link", "token"])
def test_a_foreign_page_changes_nothing_and_opens_no_terminal(server, lab, way):
    page = Page.of_owner(server.workspace) if way == "link" else Page.with_token(server, server.token("admin"))
    rebound = f"rebound.example:{page.address.port}"
    foreign = [{"Origin": origin} for origin in ["http://other.example", "http://127.0.0.1:1", "null", None]]

    for headers in [*foreign, {"Host": rebound, "Origin": f"http://{rebound}"}]:
        page.send("DELETE", "clusters/lab", **headers).refused("PERMISSION_DENIED")
        page.send("DELETE", "session", **headers).refused("PERMISSION_DENIED")
        page.send("POST", "session", {"token": "any"}, **headers).refused("PERMISSION_DENIED")
        assert refusal_of_terminal(page, headers=headers) == 403

    assert refusal_of_terminal(page, headers={"Hostler_Key": "guessed"}) == 401
    assert page.send("GET", "clusters/lab", Origin=None).accepted()["state"] == "READY"


def test_a_token_signs_in_with_its_role_and_project(server, lab, owner):
    page = Page(server.url)
    assert page.get("session") == {"method": "TOKEN"}
    page.sign_in(token="made-up").refused("UNAUTHENTICATED")
    page.sign_in(code=Page.linked(server.workspace).code).refused("UNAUTHENTICATED")
    page.sign_in(token="x" * 5000).refused("INVALID_ARGUMENT")
    token = server.token("viewer", "vera")

    page.sign_in(token=f" {token}\n").accepted()

    assert token not in page.set_cookie
    assert page.get("caller")["role"] == "VIEWER" and page.get("clusters/lab")["name"] == "lab"
    page.send("DELETE", "clusters/lab").refused("PERMISSION_DENIED")
    page.send("POST", "deployments", DRY_RUN).refused("PERMISSION_DENIED")
    assert refusal_of_terminal(page) == 403
    assert refusal_of_terminal(Page.with_token(server, server.token("editor", project="other"))) == 404
    audited = [(one["action"], one["status"]) for one in owner.get("audit")["entries"] if one.get("caller") == "vera"]
    assert audited == [
        ("sessions.create", 200), ("clusters.delete", 403), ("clusters.deploy", 403), ("terminals.open", 403)
    ]
    # A program's token needs no origin, and goes by any name.
    assert server.api(token).send("GET", "/hostler/v1/caller", headers={"Host": "any.example"}).status == 200


def test_behind_a_proxy_its_address_is_the_consoles(server):
    for host in ["clusters.example", "127.0.0.1"]:
        page = Page(server.url)
        page.headers = {"Host": host, "Origin": PROXY}
        page.sign_in(token=server.token("viewer")).accepted()
        assert page.set_cookie.endswith("; Secure") and page.get("caller")["role"] == "VIEWER"
    refused = server.workspace.hostler("serve", "--listen", "127.0.0.1:0", "--public-url", PROXY + "/a", status=2)
    assert "--public-url" in refused.stderr


def test_the_terminal_is_a_real_one_on_the_login_node(server, lab, owner):
    with owner.terminal("lab", cols=100, rows=30) as shell:
        assert shell.output("hostname; stty size; echo $TERM") == "lab-login-001\n30 100\nxterm-256color"
        assert shell.output("srun hostname") == "lab-cpu-0"
        shell.control(cols=132, rows=43)
        wait_until_equal("the size", lambda: shell.output("stty size"), "43 132")

        shell.type("sh -c 'echo SLEE''PING; exec sleep 1000'\r")
        shell.expect("SLEEPING")
        shell.type("\x03")
        shell.expect(r"\$ $")
        # OpenSSH's escapes, and then far more than any buffer on the way holds.
        pasted = "\r~.\r~C\r~\x1a\r" + "0123456789é\r" * 50_000
        data = pasted.encode()
        shell.type(f"stty raw -echo; echo REA''DY; head -c {len(data)} | sha256sum; stty sane\r")
        shell.expect("READY")
        for start in range(0, len(pasted), 30_000):
            shell.type(pasted[start:start + 30_000])
        shell.expect(hashlib.sha256(data).hexdigest())

        shell.control(paused=True)
        shell.control(paused=False)
        assert shell.output("seq 30000").split() == [str(number) for number in range(1, 30_001)]
        shell.type("exit\r")
        assert shell.await_close() == (1000, "The shell has ended.")

    assert ("terminals.open", "lab-login-001") in [(one.get("action"), one.get("detail")) for one in
                                                   owner.get("audit")["entries"]]
    await_no_terminal(server)
    assert not list(server.workspace.state.glob("ssh/terminal-*"))


def test_a_terminal_on_a_named_node_ends_with_its_connection(server, lab, owner):
    with owner.terminal("lab", node="cpu-0") as shell:
        assert shell.output("hostname") == "lab-cpu-0"
        # Its output is never read.
        shell.type("exec yes unread\r")
        wait_for("it to run", lambda: lab.succeeds("pgrep -x yes", "cpu-0"))

    await_no_terminal(server)
    wait_for("the node's process to end", lambda: not lab.succeeds("pgrep -x yes", "cpu-0"))
    assert refusal_of_terminal(owner, node="nowhere") == 404
    assert refusal_of_terminal(owner, cols=0) == 400


def test_bad_messages_close_the_terminal(server, lab, owner):
    with owner.terminal("lab") as shell:
        shell.control(colour="red")
        assert shell.await_close()[0] == 1007
    with owner.terminal("lab") as shell:
        shell.type("x" * 65_537)
        assert shell.await_close()[0] == 1009
    await_no_terminal(server)


def test_revoking_a_token_or_signing_out_ends_sessions_and_terminals(server, lab):
    revoked, leaving = (Page.with_token(server, server.token("editor", name)) for name in ["rita", "leo"])
    with ExitStack() as stack:
        shells = [stack.enter_context(page.terminal("lab")) for page in [revoked, revoked, leaving]]
        assert {shell.output("hostname") for shell in shells} == {"lab-login-001"}

        server.workspace.hostler("token", "revoke", "rita")
        assert [shell.await_close()[0] for shell in shells[:2]] == [1008, 1008]
        assert shells[2].output("echo still") == "still"
        leaving.send("DELETE", "session").accepted()
        assert shells[2].await_close()[0] == 1008

    for page in [revoked, leaving]:
        page.send("GET", "clusters").refused("UNAUTHENTICATED")
    await_no_terminal(server)


def test_under_tls_the_cookie_is_secure_and_the_terminal_ends_with_the_server(each_workspace):
    workspace = each_workspace
    flags = make_certificate(workspace, "director", "127.0.0.1")
    cluster = workspace.deploy(cluster_spec(node_set(static=0, dynamic=1)))
    with Server(workspace, *flags) as server:
        tls = ssl.create_default_context(cafile=workspace.home / "director.crt")
        page = Page.with_token(server, server.token("editor"), tls=tls)
        assert page.set_cookie.endswith("; Secure")
        page.send("POST", "deployments", DRY_RUN, Origin=page.origin.replace("https", "http")).refused(
            "PERMISSION_DENIED"
        )
        with page.terminal("lab") as shell:
            assert len(shell.output("seq 30000").split()) == 30_000
            shell.type("exec sleep 1000\r")
            wait_for("it to run", lambda: cluster.succeeds("pgrep -x sleep"))
            server.stop()
            wait_for("it to end", lambda: not cluster.succeeds("pgrep -x sleep"))


def test_every_template_is_a_file_that_can_be_deployed(server, owner):
    names = [template["name"] for template in owner.get("templates")["templates"]]
    assert names[1:] == [template["name"] for template in server.workspace.query("templates")["templates"]]

    drafts = [owner.get(f"templates/{name}") for name in names]

    assert [draft.get("faults") for draft in drafts] == [None] * len(names)
    starter = drafts[0]
    server.workspace.write(starter["fileName"], starter["file"])
    assert server.workspace.query(*starter["command"].split()[1:], "--dry-run")
    plan = owner.send("POST", "deployments", {"cluster": starter["cluster"], "dryRun": True}).accepted()["plan"]
    assert (plan["cluster"], plan["action"]) == ("starter", "CREATE")
    shapes = {one["name"]: one["shape"] for one in owner.get("machine-types")["machineTypes"]}
    assert (shapes["n2-standard-2"]["cpus"], shapes["a3-ultragpu-8g"]["gpuCount"]) == (2, 8)


@pytest.mark.parametrize("example", ["campus.yaml", "two-partitions.json", "blueprint.yaml"])
def test_pasted_text_is_read_as_its_file_is_and_survives_the_form(server, owner, example):
    expanded = server.workspace.query("expand", server.workspace.write(example, (EXAMPLES / example).read_text()))

    pasted = owner.send("POST", "drafts", {"text": (EXAMPLES / example).read_text()}).accepted()

    assert pasted["cluster"] == expanded and "faults" not in pasted
    assert owner.send("POST", "drafts", {"cluster": expanded}).accepted()["file"] == pasted["file"]


def test_a_director_does_not_exit_under_an_open_console(left_alone):
    page, idle_director = left_alone

    wait_for("the director without one to exit", lambda: not idle_director.runs())

    assert page.get("caller")["role"] == "ADMIN"
