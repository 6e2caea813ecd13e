"""Lists on Google's routes, and clusters that share a name: scopes, pages, filters, order, nodes and locations."""

import pytest
from harness.api import Api
from harness.google import Location, google_cluster, google_node_set
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for
from harness.workspace import Workspace

DYNAMIC_NODES = 1100


@pytest.fixture(scope="module")
def home(caller):
    with Workspace(caller) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def v1(home):
    """Its clusters are, by age, lab, cfd and bio. The name lab is also in another region, and in another project."""
    here = Location(Api.on_socket(home))
    idle = google_node_set(static=0)
    big = [google_node_set(), google_node_set("burst", static=0, maxDynamicNodeCount=str(DYNAMIC_NODES))]
    started = [
        here.create("lab", google_cluster(*big, labels={"env": "prod", "team": "a"}, description="the first")),
        here.create("cfd", google_cluster(idle, labels={"env": "dev"})),
        here.create("bio", google_cluster(idle, labels={"env": "prod"})),
        here.but(region="us-east1").create("lab", google_cluster(idle, region="us-east1")),
    ]
    for operation in started:
        here.finish(operation)
    home.hostler("deploy", home.cluster_file(cluster_spec(node_set(static=0, dynamic=1))), "--project", "local", "-q")
    return here


def pages(location, path, **query):
    """The ids on each page."""
    found = [location.ids(path, **query)]
    while token := location.get(path, **query).get("nextPageToken"):
        query["pageToken"] = token
        found.append(location.ids(path, **query))
    return found


def test_list_is_of_one_project_and_of_one_location_or_all(v1):
    everywhere = v1.but(region="-").get("clusters")["clusters"]

    assert v1.ids("clusters") == ["bio", "cfd", "lab"]
    assert v1.get("clusters")["clusters"][2] == v1.cluster("lab")
    assert [cluster["name"] for cluster in everywhere] == [
        *map(v1.name_of, ["bio", "cfd", "lab"]),
        v1.but(region="us-east1").name_of("lab"),
    ]
    assert v1.but(project="local").ids("clusters") == ["lab"]
    assert v1.but(project="other").ids("clusters") == []
    v1.but(project="-").send("GET", "clusters").refused("INVALID_ARGUMENT")


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("name", [["bio", "cfd"], ["lab"]]),
        ("name desc", [["lab", "cfd"], ["bio"]]),
        ("create_time", [["lab", "cfd"], ["bio"]]),
        ("create_time desc", [["bio", "cfd"], ["lab"]]),
    ],
)
def test_pages_follow_the_order(v1, order, expected):
    assert pages(v1, "clusters", pageSize=2, orderBy=order) == expected


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ('labels.env="prod"', ["bio", "lab"]),
        ("labels.env != prod", ["cfd"]),
        ("labels:team", ["lab"]),
        ("labels.env=prod AND NOT labels.team:*", ["bio"]),
        ("labels.env=dev OR labels.team=a", ["cfd", "lab"]),
        # OR binds more tightly than AND.
        ("labels.env=prod AND labels.team=a OR labels.env=dev", ["lab"]),
        ('name="*/clusters/c*"', ["cfd"]),
        ('create_time > "2020-01-01T00:00:00Z" reconciling=false', ["bio", "cfd", "lab"]),
        ('createTime < "2020-01-01T00:00:00Z"', []),
    ],
)
def test_filter_applies_before_paging(v1, filter, expected):
    assert sum(pages(v1, "clusters", filter=filter, pageSize=1), []) == expected


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({"pageSize": -1}, "pageSize"),
        ({"pageSize": "some"}, "pageSize"),
        ({"pageToken": "2"}, "pageToken"),
        ({"orderBy": "colour"}, "colour"),
        ({"filter": "colour=red"}, "colour"),
        ({"filter": "(labels.env=dev"}, "filter"),
        ({"limit": 1}, "limit"),
    ],
)
def test_bad_parameter_is_named(v1, query, named):
    assert named in v1.send("GET", "clusters", **query).refused("INVALID_ARGUMENT")


def test_page_token_is_tied_to_its_list(v1):
    token = v1.get("clusters", pageSize=1)["nextPageToken"]

    assert v1.ids("clusters", pageToken=token, pageSize=5) == ["cfd", "lab"]
    v1.send("GET", "clusters", pageToken=token, orderBy="name desc").refused("INVALID_ARGUMENT")
    v1.send("GET", "clusters", pageToken=token, filter="labels.env=dev").refused("INVALID_ARGUMENT")
    v1.but(project="local").send("GET", "clusters", pageToken=token).refused("INVALID_ARGUMENT")


def test_page_has_100_by_default_and_1000_at_most(v1):
    beta = v1.but(version="v1beta")

    first, rest = pages(beta, "clusters/lab/nodes", pageSize=5000)

    assert len(beta.ids("clusters/lab/nodes")) == 100
    assert len(first) == 1000
    assert len({id for id in first + rest if "burst" in id}) == DYNAMIC_NODES
    assert beta.ids("clusters/lab/nodes", orderBy="name desc", pageSize=1) == rest[-1:]


def test_node_shows_what_slurm_and_the_provider_know(v1, home):
    alpha = v1.but(version="v1alpha")
    job = home.cluster(v1.name_of("lab")).slurm.start_waiting_job("-w", "lab-cpu-0")

    node = wait_for("the job to show", lambda: alpha.get("clusters/lab/nodes/lab-cpu-0"), lambda n: "runningJobs" in n)

    assert node["name"] == v1.name_of("lab") + "/nodes/lab-cpu-0"
    assert (node["state"], node["zone"], node["provisioningModel"]) == ("ACTIVE", "us-central1-a", "ON_DEMAND")
    assert node["runningJobs"] and node["acceptingJobs"]
    assert (node["slurmDetails"]["nodeset"], node["slurmDetails"]["partitions"]) == ("cpu", ["main"])
    assert node["computeEngineDetails"]["machineType"].endswith("n2-standard-2")
    assert alpha.get("clusters/lab/nodes/lab-burst-7")["state"] == "UNPROVISIONED"
    assert alpha.ids("clusters/lab/nodes", filter="slurmDetails.nodeset=cpu state=ACTIVE") == ["lab-cpu-0"]
    assert "lab-cpu-9" in alpha.send("GET", "clusters/lab/nodes/lab-cpu-9").refused("NOT_FOUND")
    v1.send("GET", "clusters/lab/nodes").refused("NOT_FOUND")
    job.release()


def test_operations_are_listed_by_location(v1):
    operations = v1.get("operations", returnPartialSuccess="true")["operations"]

    assert sorted(each["metadata"]["target"] for each in operations) == list(map(v1.name_of, ["bio", "cfd", "lab"]))
    assert sum(pages(v1, "operations", pageSize=2), []) == v1.ids("operations")
    assert len(v1.but(region="-").ids("operations", filter="done=true")) == 4
    assert v1.ids("operations", filter="done=false") == []
    v1.but(project="local").send("GET", f"operations/{v1.ids('operations')[0]}").refused("NOT_FOUND")


def test_locations_are_listed_and_described(v1):
    listed = v1.api.get("/v1/projects/demo/locations")["locations"]
    first_page = v1.api.get("/v1/projects/demo/locations", pageSize=1)
    one = v1.api.get(f"/v1/{v1.name}")

    assert (one["name"], one["locationId"]) == (v1.name, "us-central1")
    assert one in listed
    assert first_page["locations"] == listed[:1] and first_page["nextPageToken"]
    assert v1.api.get("/v1/projects/demo/locations", filter='locationId="us-central1"')["locations"] == [one]


def test_command_needs_a_scope_only_where_a_name_is_shared(v1, home):
    def scope(*words):
        described = home.query("describe", *words)
        return described["project"], described["location"]

    ambiguous = home.hostler("delete", "lab", "--auto-approve", status=2).stderr

    assert all(word in ambiguous for word in ["--project", "--location", "demo", "local", "us-east1"])
    assert scope("cfd") == ("demo", "us-central1")
    assert scope("lab", "--project", "local") == ("local", "us-central1")
    assert scope("lab", "--location", "us-east1") == ("demo", "us-east1")
    assert scope(v1.name_of("lab")) == ("demo", "us-central1")


def test_clusters_of_one_name_are_apart(v1, home):
    here, there = (home.cluster(place.name_of("lab")) for place in [v1, v1.but(region="us-east1")])

    here.ssh("touch here")

    assert here.succeeds("test -e here") and not there.succeeds("test -e here")


def test_list_command_filters_sorts_and_limits(v1, home):
    def names(*flags):
        return [cluster["name"] for cluster in home.query("list", *flags).get("clusters", [])]

    scope = ["--project", "demo", "--location", "us-central1"]
    assert len(names("--page-size", "2")) == 5
    assert names(*scope, "--filter", "labels.env=prod") == ["bio", "lab"]
    assert names(*scope, "--sort-by", "~name", "--limit", "2") == ["lab", "cfd"]
    assert names(*scope, "--sort-by", "createTime") == ["lab", "cfd", "bio"]
