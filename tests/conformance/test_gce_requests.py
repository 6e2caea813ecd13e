"""Every request that the end-to-end tests sent to the stand-in cloud is one that Google's documents allow."""

import json

import pytest
from cloud import records
from cloud.calls import Call
from harness.paths import CHECKOUT

INSTANCES = "/compute/v1/projects/p/zones/z/instances"
# `make conformance` brings it up to date.
RECORDS = CHECKOUT / "build" / "cloud-calls"
# The stand-in's own tests send bad requests on purpose.
TEST_FILES = [
    path
    for path in sorted(CHECKOUT.glob("tests/e2e/test_*.py"))
    if "open_cloud" in path.read_text() and path.stem != "test_cloud_stand_in"
]


@pytest.mark.parametrize("test_file", TEST_FILES, ids=lambda path: path.stem)
def test_the_documents_allow_the_requests_of(test_file, check_call):
    calls = records.load(RECORDS, test_file)

    assert any(call.service == "compute" for call in calls), f"{RECORDS} has none of them; run make conformance"
    assert sorted({fault for call in calls for fault in check_call(call)}) == []


def test_the_documents_refuse_what_they_do_not_allow(check_call):
    def fault(verb, path, body=None, **query):
        (only,) = check_call(Call("compute", verb, path, query, content=json.dumps(body or {}).encode()))
        return only

    beta_only = {"instanceProperties": {"scheduling": {"maintenanceInterval": "PERIODIC"}}}
    assert "no such method" in fault("PUT", INSTANCES)
    assert "no parameter pageSize" in fault("GET", INSTANCES, pageSize="3")
    assert "needs the parameter requestId" in fault("POST", INSTANCES)
    assert "v1 has no such field" in fault("POST", f"{INSTANCES}/bulkInsert", beta_only, requestId="1")
    assert "no value CHEAP" in fault("POST", INSTANCES, {"scheduling": {"provisioningModel": "CHEAP"}}, requestId="1")
    assert "is no boolean" in fault("POST", INSTANCES, {"canIpForward": "yes"}, requestId="1")
