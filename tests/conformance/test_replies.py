"""The routes and their replies are Google's: for requests that its clients were seen to send, and for every version."""

import json
import re
import uuid

import pytest
from harness.api import Api
from harness.google import HOME, Location, google_cluster, google_node_set

# The requests that must fail, by their line in the recording: a taken name, an empty body, and deleted clusters.
REFUSED = {"gcloud": {24: 404}, "node": {9: 409, 10: 400, 20: 404, 32: 404, 45: 404}, "opentofu": {}}


class CheckedApi:
    """Fails on any reply that does not fit the schemas."""

    def __init__(self, api, schemas):
        self._api = api
        self._schemas = schemas

    def send(self, method, path, body=None, **query):
        reply = self._api.send(method, path, body, **query)
        assert self._schemas.faults(method, path, reply.status, reply.body) == []
        return reply


@pytest.fixture
def api(workspace, google_schemas):
    return CheckedApi(Api.on_socket(workspace), google_schemas)


def test_v1_has_exactly_the_routes_of_the_discovery_document(workspace, google_schemas):
    def shape(method, path):
        return method, re.sub(r"{\w+}", "*", path)

    routes = Api.on_socket(workspace).get("/hostler/v1/routes")["routes"]

    served = {shape(route["method"], route["path"]) for route in routes if route["path"].startswith("/v1/")}
    assert served == {shape(method["httpMethod"], "/" + method["flatPath"]) for method in google_schemas.methods}


@pytest.mark.parametrize("client", REFUSED)
def test_recorded_requests_are_answered(client, api, shared_data):
    """The recording's own operation ids, page tokens and request ids give way to those of this run."""
    refused = {}
    operation = page_token = ""
    for number, line in enumerate((shared_data / "client-requests" / f"{client}.jsonl").open(), 1):
        request = json.loads(line)
        url = re.sub(r"operation-\d+", operation, request["url"])
        url = re.sub(r"(?<=pageToken=)\w+", page_token, url)
        url = re.sub(r"(?<=requestId=)[-\w]+", str(uuid.uuid4()), url)

        reply = api.send(request["method"], url, request.get("body"))

        page_token = reply.body.get("nextPageToken", "")
        if reply.status != 200:
            refused[number] = reply
        elif request["method"] != "GET" and "/clusters" in url:
            operation = Location(api).finish(reply)["name"].rpartition("/")[2]
    assert {number: reply.status for number, reply in refused.items()} == REFUSED[client], refused


def test_cluster_with_the_fields_of_all_versions_fits_each(api):
    mounts = [*HOME, {"id": "fast", "localMount": "/fast"}, {"id": "aged", "localMount": "/aged"}]
    nodes = google_node_set(storageConfigs=mounts, config={"weight": "3"}, enablePublicIps=False, pricePerHour=2)
    nodes["computeInstance"] = {"startupScript": "true", "startupScriptTimeout": "60s"}
    body = google_cluster(nodes, login={"networkTags": ["web"]}, users=[{"name": "ada"}])
    body["storageResources"] |= {
        "fast": {"config": {"newBucket": {"bucket": "fast", "storageClass": "RAPID"}}},
        "aged": {
            "config": {"newBucket": {"bucket": "aged", "autoclass": {"enabled": True, "terminalStorageClass": 2}}}
        },
    }
    body["healthChecks"] = {"enableStandardChecks": True, "disabledNodeActions": ["REBOOT"]}
    body["maintenancePolicy"] = {"windows": [{"day": "SUNDAY", "startTime": {"hours": 2}, "duration": "14400s"}]}
    body["orchestrator"]["slurm"] |= {
        "taskPrologBashScripts": ["true"],
        "config": {"prologFlags": ["ALLOC"], "requeueExitCodes": [3], "additionalSettings": {"MinJobAge": "600"}},
    }
    alpha = Location(api, version="v1alpha")
    started = alpha.create("lab", body)
    alpha.finish(started)

    for version in ["v1", "v1beta", "v1alpha"]:
        location = alpha.but(version=version)
        assert location.ids("clusters") == ["lab"]
        assert location.operation(started)["response"]["name"] == location.cluster("lab")["name"]
    for version in ["v1beta", "v1alpha"]:
        assert "lab-cpu-0" in alpha.but(version=version).ids("clusters/lab/nodes")


@pytest.mark.parametrize(
    ("version", "cluster", "fault"),
    [
        ("v1", {"uid": "1"}, "v1 has no such field"),
        ("v1beta", {"healthChecks": {}}, "v1beta has no such field"),
        ("v1alpha", {"users": []}, "v1alpha has no such field"),
        ("v1", {"createTime": "today"}, "is no google-datetime"),
        ("v1alpha", google_cluster(google_node_set(staticNodeCount=1)), "is no string"),
        ("v1", {"storageResources": {"a": {"config": {"newBucket": {"storageClass": "RAPID"}}}}}, "no value RAPID"),
    ],
)
def test_the_check_finds_a_fault_within_an_operation(google_schemas, version, cluster, fault):
    packed = {"@type": f"type.googleapis.com/google.cloud.hypercomputecluster.{version}.Cluster", **cluster}
    path = f"/{version}/projects/p/locations/r/operations/o"

    (found,) = google_schemas.faults("GET", path, 200, {"response": packed})

    assert fault in found
