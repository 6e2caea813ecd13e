"""Events on their way to a receiver on this machine."""

import hmac
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness.manual import examples_of
from harness.server import Server, make_certificate
from harness.specs import cluster_spec
from harness.waiting import wait_for


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        if status < 300:
            self.server.taken.append((self.path, self.headers, body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.status, server.taken = 204, []
        server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def bodies(receiver, path):
    return [json.loads(body) for to, _, body in receiver.taken if to == path]


def is_genuine(key, headers, body):
    """As the manual tells a receiver to judge it."""
    (example,) = examples_of("docs/monitoring.md", "python")
    names = {"hmac": hmac, "key": key, "headers": headers, "body": body}
    exec(example.text, names)
    return names["genuine"]


def state(workspace, name):
    return next(webhook for webhook in workspace.query("webhook", "list")["webhooks"] if webhook["name"] == name)


def test_every_event_arrives_though_the_receiver_and_the_director_were_away(workspace, receiver):
    workspace.hostler("webhook", "add", "all", f"{receiver.url}/all")
    workspace.hostler("webhook", "add", "alarms", f"{receiver.url}/alarms", "--warnings-only", "--text-only")
    workspace.hostler("webhook", "add", "other", f"{receiver.url}/other", "--project", "other")
    receiver.status = 503
    cluster = workspace.deploy(cluster_spec())
    wait_for("the failure to show", lambda: "status 503" in state(workspace, "all").get("problem", ""))
    workspace.director().kill()
    receiver.status = 200
    workspace.hostler("fault", "lab", "crash", "cpu-0")

    alarm = wait_for("a warning", lambda: bodies(receiver, "/alarms"))[0]
    assert list(alarm) == ["text"] and alarm["text"].startswith("Warning: [lab] lab-cpu-0: ")
    events = [(event["time"], event["subject"], event["message"]) for event in cluster.events()]

    def sent():
        return [(body["time"], body["subject"], body["message"]) for body in bodies(receiver, "/all")]

    assert wait_for("all events", sent, lambda sent: len(sent) >= len(events))[:len(events)] == events
    assert "problem" not in state(workspace, "all")
    cluster.delete()
    wait_for("the delete", sent, lambda sent: sent[-1][2] == "delete done")
    assert bodies(receiver, "/other") == []


def test_a_message_is_signed_and_the_urls_path_stays_secret(workspace, receiver):
    path = "/hooks/s3cret?token=a%2Fb"
    added = workspace.hostler("webhook", "add", "chat", "-", input=f"\ufeff{receiver.url}{path}\r\n")

    workspace.hostler("webhook", "test", "chat")

    ((to, headers, body),) = receiver.taken
    key = added.stdout.strip()
    assert to == path
    assert is_genuine(key, headers, body) and not is_genuine(key, headers, body + b" ")
    receiver.status = 404
    refused = workspace.hostler("webhook", "test", "chat", status=1).stderr
    assert "status 404" in refused
    shown = [added.stderr, refused, (workspace.state / "director.log").read_text()]
    shown += [str(workspace.query(*words)) for words in [["webhook", "list"], ["webhook", "remove", "chat"], ["audit"]]]
    assert [text for text in shown if "s3cret" in text or key in text] == []
    assert workspace.query("webhook", "list") == {}


def test_an_event_that_the_receiver_finds_fault_with_is_dropped(workspace, receiver):
    workspace.hostler("webhook", "add", "picky", receiver.url)
    receiver.status = 400
    workspace.deploy(cluster_spec())

    wait_for("a second event to be dropped", lambda: state(workspace, "picky").get("dropped", 0) > 1)


def test_a_receivers_certificate_is_checked(workspace):
    make_certificate(workspace, "receiver", "127.0.0.1")
    with receiving(workspace.home / "receiver.crt") as receiver:
        workspace.hostler("webhook", "add", "secure", receiver.url)
        assert "certificate" in workspace.hostler("webhook", "test", "secure", status=1).stderr
        assert receiver.taken == []

        with Server(workspace.with_environment(SSL_CERT_FILE=workspace.home / "receiver.crt")):
            workspace.hostler("webhook", "test", "secure")
        assert len(receiver.taken) == 1


def test_bad_webhooks_and_lesser_admins_are_refused(workspace, receiver):
    workspace.hostler("webhook", "add", "chat", receiver.url)

    for words, status, cause in [
        (["chat", receiver.url], 1, "already"),
        ([receiver.url, "swapped"], 2, "The name comes first"),
        (["bare", receiver.url.removeprefix("http://")], 2, "must start with"),
        (["lost", receiver.url, "--cluster", "nonesuch"], 1, "nonesuch"),
    ]:
        assert cause in workspace.hostler("webhook", "add", *words, status=status).stderr
    with Server(workspace) as server:
        lesser = server.remote(server.token("admin", project="physics"))
        for words in [["add", "mine", receiver.url], ["list"], ["test", "chat"], ["remove", "chat"]]:
            assert "admin of all projects" in lesser.hostler("webhook", *words, status=1).stderr
    assert [webhook["name"] for webhook in workspace.query("webhook", "list")["webhooks"]] == ["chat"]
