"""Who may do what on a team's director: tokens, roles, projects, privileged clusters and the audit log."""

import re

import pytest
from harness.api import Api
from harness.google import HOME, Location, google_cluster, google_node_set
from harness.paths import CHECKOUT
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.terminal import Terminal
from harness.workspace import Workspace

ALLOWED = ["--allow-project", "cloud", "--allow-service-account", "nodes@cloud.example"]
ADMINS_READ = {"/hostler/v1/tokens", "/hostler/v1/audit", "/hostler/v1/doctor", "/hostler/v1/webhooks"}


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace, *ALLOWED) as server:
        yield server


@pytest.fixture(scope="module")
def lab(server):
    """In the project demo, and made by the director's own user."""
    return server.workspace.deploy(cluster_spec(project="demo"))


@pytest.fixture(scope="module")
def routes(server):
    listed = Api.on_socket(server.workspace).get("/hostler/v1/routes")["routes"]
    return [(route["method"], route["path"]) for route in listed]


@pytest.fixture(scope="module")
def requests(server, lab, routes):
    """One for each route, about things that exist."""
    (operation,) = Location(Api.on_socket(server.workspace)).ids("operations")
    members = {
        "projects": "demo",
        "locations": "us-central1",
        "clusters": "lab",
        "jobs": "1",
        "nodes": "lab-cpu-0",
        "operations": operation,
        "templates": "starter",
        "tokens": server.workspace.query("token", "create", "bystander", "--role", "viewer")["id"],
        "webhooks": "chat",
    }
    return [(method, re.sub(r"(\w+)/{\w+}", lambda m: f"{m[1]}/{members[m[1]]}", path)) for method, path in routes]


def statuses(api, requests):
    return {(method, path): api.send(method, path, None if method == "GET" else {}).status for method, path in requests}


def everything_stored(server):
    api = Api.on_socket(server.workspace)
    return Location(api).get("clusters"), Location(api).get("operations"), api.get("/hostler/v1/tokens")


def test_docs_have_exactly_the_routes_that_are_served(routes):
    def table_rows(page, pattern):
        return re.findall(pattern, (CHECKOUT / "docs" / page).read_text(), re.MULTILINE)

    own = table_rows("api.md", r"^\| `([A-Z]+) (\S+)` \|")
    googles = table_rows("google-api.md", r"^\| `([A-Z]+) (\S+)` \| ([a-z1, ]+) \|")
    documented = [(method, path if path[0] == "/" else f"/hostler/v1/{path}") for method, path in own]
    for method, path, versions in googles:
        path = re.sub("^P", "projects/PROJECT/locations/REGION", path)
        documented += [(method, f"/{version}/{path}") for version in versions.split(", ")]

    served = {(method, re.sub(r"{\w+}", "*", path)) for method, path in routes}
    assert served == {(method, re.sub("[A-Z]+", "*", path)) for method, path in documented}


def test_no_route_answers_without_a_valid_token(server, requests):
    revoked = server.token("admin", "gone")
    server.workspace.hostler("token", "revoke", "gone")
    cut_short = server.token("admin")[:-1]
    before = everything_stored(server)

    for token in [None, "made-up", cut_short, revoked]:
        for method, path in [*requests, ("GET", "/no/such/route")]:
            server.api(token).send(method, path, None if method == "GET" else {}).refused("UNAUTHENTICATED")

    assert everything_stored(server) == before


def test_viewer_changes_nothing_and_opens_no_shell_on_any_route(server, requests):
    viewer = server.api(server.token("viewer"))
    before = everything_stored(server)

    answers = statuses(viewer, requests)

    shells = {(method, path) for method, path in requests if "ssh" in path or "terminal" in path}
    closed = shells | {(method, path) for method, path in requests if method != "GET" or path in ADMINS_READ}
    assert {request for request, status in answers.items() if status == 403} == closed
    # `why` needs a subject.
    assert {path for (_, path), status in answers.items() if status not in (200, 403)} == {
        "/hostler/v1/clusters/lab/why"
    }
    assert everything_stored(server) == before


def test_editor_is_refused_the_admins_routes(server, requests):
    admins = [(method, path) for method, path in requests if path in ADMINS_READ or re.search("tokens|webhooks", path)]

    assert set(statuses(server.api(server.token("editor")), admins).values()) == {403}


def test_no_token_backs_up_restores_or_imports(server, requests):
    own_users = [(method, path) for method, path in requests if re.search("backups|restores|import", path)]

    assert list(statuses(server.api(server.token("admin")), own_users).values()) == [403] * 3


def test_token_of_another_project_reaches_the_cluster_by_no_route(server, requests):
    stranger = server.api(server.token("admin", project="other"))
    about_lab = [(method, path) for method, path in requests if re.search("/(demo|lab|operations|tokens/)", path)]
    before = everything_stored(server)

    answers = statuses(stranger, about_lab)

    assert {request: status for request, status in answers.items() if status not in (403, 404)} == {}
    assert stranger.get("/hostler/v1/clusters") == {}
    assert "lab" not in str(stranger.send("GET", "/hostler/v1/clusters/lap").body)
    assert {entry["project"] for entry in stranger.get("/hostler/v1/audit").get("entries", [])} <= {"other"}
    assert everything_stored(server) == before


def test_token_of_one_project_works_there_and_nowhere_else(server, lab):
    editor = server.token("editor", project="demo")
    remote = server.remote(editor)
    elsewhere = Location(server.api(editor), project="other")

    assert remote.cluster_names() == ["lab"]
    assert remote.cluster("lab").output("srun hostname") == "lab-cpu-0"
    elsewhere.create("new", google_cluster(project="other")).refused("PERMISSION_DENIED")
    file = remote.cluster_file(cluster_spec(name="new", project="other"))
    assert "other" in remote.hostler("deploy", file, "--auto-approve", status=1).stderr
    assert server.workspace.cluster_names() == ["lab"]


def test_token_of_one_project_names_no_storage_of_another(server):
    demo = Location(server.api(server.token("editor", project="demo")))
    body = google_cluster(google_node_set(storageConfigs=[*HOME, {"id": "theirs", "localMount": "/data"}]))
    theirs = "projects/other/locations/us-central1-a/instances/results"
    body["storageResources"]["theirs"] = {"config": {"existingFilestore": {"filestore": theirs}}}

    assert theirs in demo.create("new", body).refused("PERMISSION_DENIED")
    assert "projects/other/" in demo.create("new", google_cluster(project="other")).refused("PERMISSION_DENIED")
    assert "new" not in demo.ids("clusters")


def test_admin_of_one_project_manages_only_its_tokens(server):
    remote = server.remote(server.token("admin", "head", project="physics"))
    server.token("viewer", "outsider")

    remote.hostler("token", "create", "student", "--role", "editor", "--project", "physics")
    remote.hostler("token", "create", "spy", "--role", "viewer", "--project", "demo", status=1)
    remote.hostler("token", "create", "unbound", "--role", "admin", status=None)
    remote.hostler("token", "revoke", "outsider", status=1)

    projects = {token.get("name"): token.get("project") for token in server.workspace.query("token", "list")["tokens"]}
    assert projects.get("unbound", "physics") == "physics" and "spy" not in projects and "outsider" in projects
    assert {token["name"] for token in remote.query("token", "list")["tokens"]} - {"unbound"} == {"head", "student"}


def test_secret_is_shown_once_and_not_stored(server):
    workspace = server.workspace
    made = workspace.query("token", "create", "ci", "--role", "editor", "--project", "demo")

    assert (made["name"], made["role"], made["project"]) == ("ci", "EDITOR", "demo")
    assert server.api(made["secret"]).get("/hostler/v1/health") == {}
    shown = workspace.hostler("token", "list").stdout + workspace.hostler("audit").stdout
    assert made["id"] in shown and made["secret"] not in shown
    files = [path for path in workspace.state.iterdir() if path.is_file()]
    assert [path for path in files if made["secret"][-20:].encode() in path.read_bytes()] == []
    workspace.hostler("token", "revoke", made["id"])
    server.api(made["secret"]).send("GET", "/hostler/v1/health").refused("UNAUTHENTICATED")


def test_cluster_that_reaches_the_network_is_for_admins_of_all_projects(server):
    sealed = cluster_spec(node_set(static=0, dynamic=1), name="open", project="web")
    spec = {**sealed, "local": {"internet": True}}
    tokens = [server.token("editor"), server.token("admin", project="web")]
    admin = server.remote(server.token("admin"))

    def refusal(token, *words):
        return server.remote(token).hostler(*words, status=1).stderr

    for token in tokens:
        assert "local.internet" in refusal(token, "deploy", admin.cluster_file(spec), "-q")
        body = google_cluster(project="web", local={"internet": True})
        Location(server.api(token), "web").create("open", body).refused("PERMISSION_DENIED")
    cluster = admin.deploy(spec)

    assert cluster.output("hostname") == "open-login-001"
    for token in tokens:
        web = Location(server.api(token), "web")
        assert web.ids("clusters") == ["open"]
        assert "local.internet" in web.patch("open", "description", {}).refused("PERMISSION_DENIED")
        web.patch("open", "local", {}).refused("PERMISSION_DENIED")
        web.delete("open").refused("PERMISSION_DENIED")
        web.send("POST", f"operations/{web.ids('operations')[0]}:cancel", {}).refused("PERMISSION_DENIED")
        assert "admin" in refusal(token, "deploy", admin.cluster_file(sealed), "-q")
        assert "admin" in refusal(token, "delete", "open", "-q")
        assert "admin" in refusal(token, "ssh", "open", "--", "true")
    admin.hostler("delete", "open", "-q")


def test_other_providers_are_for_admins_unless_on_the_allow_lists(server):
    editor = server.api(server.token("editor"))

    def create(provider, project, account):
        nodes = google_node_set(serviceAccount={"email": f"{account}@cloud.example"})
        # The label is a fault, so that a request which the policy lets pass ends before any cloud is asked.
        cluster = google_cluster(nodes, project=project, provider=provider, labels={"hostler-uid": "mine"})
        return Location(editor, project).create("far", cluster)

    assert "SSH" in create("hosts", "cloud", "nodes").refused("PERMISSION_DENIED")
    assert "--allow-project" in create("gce", "demo", "nodes").refused("PERMISSION_DENIED")
    assert "owner@cloud.example" in create("gce", "cloud", "owner").refused("PERMISSION_DENIED")
    assert "mark what a cluster owns" in create("gce", "cloud", "nodes").refused("INVALID_ARGUMENT")


def test_editor_cannot_patch_the_network_in(server, lab):
    demo = Location(server.api(server.token("editor")))

    demo.patch("lab", "local", {"local": {"internet": True}}).refused("PERMISSION_DENIED")

    assert "local" not in lab.describe()["spec"]


def test_host_folders_are_refused_to_everyone(server):
    workspace = server.workspace
    mounts = [{"hostPath": str(workspace.folder("private")), "localMount": "/host"}]
    file = workspace.cluster_file(cluster_spec(name="nosy", local={"mounts": mounts}))

    for user in [server.remote(server.token("editor")), server.remote(server.token("admin")), workspace]:
        done = user.hostler("deploy", file, "--auto-approve", status=None)
        assert done.returncode != 0 and "local.mounts" in done.stderr
    assert "nosy" not in workspace.cluster_names()


def test_revoking_a_token_ends_its_shell_and_no_other(server, lab):
    leaver, stayer = (server.remote(server.token("editor", name)) for name in ["leaver", "stayer"])
    with Terminal(leaver, "ssh", "lab") as ended, Terminal(stayer, "ssh", "lab") as kept:
        ended.await_text("$ ")
        kept.await_text("$ ")

        server.workspace.hostler("token", "revoke", "leaver")

        assert ended.exit_status() == 255
        kept.type("exit 5\n")
        assert kept.exit_status() == 5
    assert "token" in leaver.hostler("ssh", "lab", "--", "true", status=1).stderr


def test_audit_log_has_changes_shells_and_refusals_but_no_reads(server, lab):
    token = server.workspace.query("token", "create", "ada", "--role", "editor")
    demo = Location(server.api(token["secret"]))

    operation = demo.finish(demo.patch("lab", "description", {"description": "audited"}))
    server.remote(token["secret"]).hostler("ssh", "lab", "--", "true")
    demo.api.send("GET", "/hostler/v1/audit").refused("PERMISSION_DENIED")
    Location(server.api()).delete("lab").refused("UNAUTHENTICATED")

    entries = server.workspace.query("audit")["entries"]
    change, shell, refusal = [entry for entry in entries if entry.get("tokenId") == token["id"]]
    assert (change["caller"], change["action"], change["project"]) == ("ada", "clusters.update", "demo")
    assert change["target"].endswith("lab") and change["address"].startswith("127.0.0.1")
    assert change["status"] == 200 and change["detail"] == "update " + operation["name"].rpartition("/")[2]
    assert (shell["action"], shell["target"], shell["detail"]) == ("shells.open", "lab", "lab-login-001")
    assert refusal["status"] == 403 and "admin" in refusal["detail"]
    assert entries[-1]["status"] == 401 and "tokenId" not in entries[-1]
    assert any(entry.get("action") == "tokens.create" and "ada" in entry.get("target", "") for entry in entries)
    assert server.workspace.query("audit", "--limit", "2")["entries"] == entries[-2:]
