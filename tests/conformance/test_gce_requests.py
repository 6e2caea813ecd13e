"""The end-to-end tests of the machine families again, with every request checked against Google's documents."""

import json

from cloud.calls import Call
from test_gce_families import *  # noqa: F401, F403

INSTANCES = "/compute/v1/projects/p/zones/z/instances"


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
