"""Google's v1 Cluster is read whole: every field of its schema, and the bodies that its clients send."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

ZONAL = {"zone": "us-east1-b", "machineType": "n2-standard-8"}
MOUNTS = [{"id": "files", "localMount": "/home"}]
MACHINE = {"startupScript": "echo up\n", "labels": {"team": "a"}, "bootDisk": {"type": "pd-ssd", "sizeGb": "60"}}
FILESTORE = {
    "filestore": "projects/p/locations/us-east1-b/instances/files",
    "description": "homes",
    "fileShares": [{"capacityGb": "1024", "fileShare": "share"}],
    "tier": "REGIONAL",
    "protocol": "NFSV41",
}
AUTOCLASS = {"enabled": False, "terminalStorageClass": "TERMINAL_STORAGE_CLASS_UNSPECIFIED"}

# The test below checks that no field of the schema is missing here.
EVERYTHING = {
    "name": "whole",
    "description": " all of v1 ",
    "labels": {"env": "test"},
    "createTime": "2026-01-31T14:05:09Z",
    "updateTime": "2026-02-01T00:00:00.250Z",
    "reconciling": True,
    "networkResources": {
        "new": {
            "network": {"network": "n", "subnetwork": "s"},
            "config": {"newNetwork": {"network": "projects/p/global/networks/n", "description": "ours"}},
        },
        "old": {"config": {"existingNetwork": {"network": "m", "subnetwork": "t"}}},
    },
    "storageResources": {
        "files": {"filestore": {"filestore": "f"}, "config": {"newFilestore": FILESTORE}},
        "cold": {"bucket": {"bucket": "b"}, "config": {"newBucket": {"bucket": "b", "storageClass": "COLDLINE"}}},
        "auto": {
            "config": {"newBucket": {"bucket": "c", "autoclass": AUTOCLASS, "hierarchicalNamespace": {"enabled": True}}}
        },
        "fast": {
            "lustre": {"lustre": "l"},
            "config": {"newLustre": {"lustre": "l", "description": "d", "filesystem": "fs", "capacityGb": "18000"}},
        },
        "old-files": {"config": {"existingFilestore": {"filestore": "g"}}},
        "old-bucket": {"config": {"existingBucket": {"bucket": "d"}}},
        "old-lustre": {"config": {"existingLustre": {"lustre": "k"}}},
    },
    "computeResources": {
        "plain": {"config": {"newOnDemandInstances": ZONAL}},
        "spot": {"config": {"newSpotInstances": {**ZONAL, "terminationAction": "STOP"}}},
        "flex": {"config": {"newFlexStartInstances": {**ZONAL, "maxDuration": "600s"}}},
        "held": {"config": {"newReservedInstances": {"reservation": "projects/p/zones/us-east1-b/reservations/r"}}},
    },
    "orchestrator": {
        "slurm": {
            "loginNodes": {
                **ZONAL,
                **MACHINE,
                "count": "2",
                "enableOsLogin": False,
                "enablePublicIps": True,
                "storageConfigs": MOUNTS,
                "instances": [{"instance": "whole-login-001"}],
            },
            "nodeSets": [
                {
                    "id": "a",
                    "computeId": "spot",
                    "staticNodeCount": "1",
                    "maxDynamicNodeCount": "3",
                    "storageConfigs": MOUNTS,
                    "computeInstance": MACHINE,
                }
            ],
            "partitions": [{"id": "p", "nodeSetIds": ["a"]}],
            "defaultPartition": "p",
            "prologBashScripts": ["echo before"],
            "epilogBashScripts": ["echo after"],
        }
    },
}

# The discovery document has names only, and the Node client sends numbers.
ENUM_NAMES = {
    "tier": {4: "ZONAL", 6: "REGIONAL"},
    "protocol": {1: "NFSV3", 2: "NFSV41"},
    "terminationAction": {1: "STOP", 2: "DELETE"},
}


@pytest.fixture(scope="module")
def schemas(shared_data):
    with gzip.open(shared_data / "discovery" / "hypercomputecluster.v1.json.gz") as file:
        return json.load(file)["schemas"]


def inner_schema(field):
    return field.get("items") or field.get("additionalProperties") or field


def declared_fields(schemas, message):
    fields = set()
    for name, field in schemas[message]["properties"].items():
        fields.add((message, name))
        if "$ref" in inner_schema(field):
            fields |= declared_fields(schemas, inner_schema(field)["$ref"])
    return fields


def canonical(schemas, schema, value, seen):
    """The value as protobuf's JSON gives it, less output-only fields. Adds the fields that it meets to `seen`."""
    if "items" in schema:
        return [canonical(schemas, schema["items"], item, seen) for item in value]
    if "additionalProperties" in schema:
        return {key: canonical(schemas, schema["additionalProperties"], item, seen) for key, item in value.items()}
    if "$ref" not in schema:
        return value
    kept = {}
    for name, given in value.items():
        seen.add((schema["$ref"], name))
        field = schemas[schema["$ref"]]["properties"][name]
        item = canonical(schemas, field, given, seen)
        if "enum" in field and isinstance(item, int):
            item = ENUM_NAMES[name][item]
        is_default = item == field["enum"][0] if "enum" in field else inner_schema(field) is not field and not item
        if not field.get("readOnly") and not is_default:
            kept[name] = item
    return kept


def test_every_field_is_accepted_and_preserved(schemas, expand):
    seen = set()
    expected = canonical(schemas, {"$ref": "Cluster"}, EVERYTHING, seen)
    assert seen == declared_fields(schemas, "Cluster")
    assert expand(EVERYTHING) == expected


@pytest.mark.parametrize("client", ["gcloud", "node", "opentofu"])
def test_clients_create_bodies_are_preserved(client, shared_data, schemas, expand):
    created = 0
    for line in (shared_data / "client-requests" / f"{client}.jsonl").read_text().splitlines():
        request = json.loads(line)
        url = urlsplit(request["url"])
        is_create = request["method"] == "POST" and url.path.startswith("/v1/") and url.path.endswith("/clusters")
        # One recorded body is empty, to provoke the server's error.
        if not is_create or "orchestrator" not in request["body"]:
            continue
        (name,) = parse_qs(url.query)["clusterId"]
        expected = {**canonical(schemas, {"$ref": "Cluster"}, request["body"], set()), "name": name}
        assert expand(request["body"], "--name", name) == expected
        assert expand(request["body"], "--name", name, "--resolved")["nodeSets"]
        created += 1
    assert created > 0
