"""The stand-in cloud refuses what Google would, so that the tests of the gce provider can fail."""

import base64
import json
import time
from urllib.parse import urlencode

import pytest
from cloud import USER, ZONE, open_cloud
from cloud.calls import Call, Refusal
from cloud.listing import parse_filter, partial
from cloud.networks import admits
from harness.waiting import wait_for

IMAGE = "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-debian-12"
ZONAL = f"projects/example-project/zones/{ZONE}"


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.guests.runs = lambda name: name.startswith("real")
        cloud.add_network("net")
        yield cloud


def properties(cloud, machine_type="n2-standard-2", **more):
    return {
        "machineType": machine_type,
        "disks": [{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": IMAGE}}],
        "networkInterfaces": [{"subnetwork": f"projects/{cloud.project}/regions/us-central1/subnetworks/net"}],
        **more,
    }


def send(cloud, email, verb, path, body=None, **query):
    with cloud.changed:
        headers = {"authorization": "Bearer " + cloud.tokens.issue(email)["access_token"]}
    reply = cloud.answer(Call("compute", verb, f"/compute/v1/{path}", query, headers, json.dumps(body).encode()))
    return reply and (reply.status, json.loads(reply.content))


def test_an_instance_has_its_shape_its_name_and_a_disk_that_outlives_it(cloud):
    disk = cloud.insert(f"zones/{ZONE}/disks", name="kept", type=f"zones/{ZONE}/diskTypes/pd-ssd")
    script = """device=/dev/disk/by-id/google-kept; blkid $device >/dev/null || mkfs.ext4 $device
        mount -t ext4 $device /mnt && hostname >>/mnt/seen; getent hosts real-0; slurmd -C; cat /mnt/seen"""
    for name in ("real-0", "real-1"):
        body = properties(cloud, f"zones/{ZONE}/machineTypes/n2-standard-32")
        body["disks"].append({"source": disk, "deviceName": "kept"})
        body["metadata"] = {"items": [{"key": "startup-script", "value": script}]}
        path = cloud.insert(f"zones/{ZONE}/instances", name=name, **body)
        life = cloud.life(cloud.instances()[name])
        console = wait_for("the script to end", lambda: life.console, lambda text: "exit status" in text)
        assert "CPUs=32 Boards=1 SocketsPerBoard=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=127645" in console
        assert (f"real-0.{ZONE}.c.example-project.internal" in console) == (name == "real-0")
        with pytest.raises(Refusal, match="already being used"):
            cloud.do("compute", "DELETE", disk)
        cloud.do("compute", "DELETE", path)
    assert "startup-script: real-0\nstartup-script: real-1\n" in console


def test_a_bulk_insert_is_short_or_nothing_and_is_done_once(cloud):
    def bulk(prefix, **fields):
        names = {f"{prefix}-{index}": {} for index in range(3)}
        spot = properties(cloud, scheduling={"provisioningModel": "SPOT"})
        body = {"count": "3", "perInstanceProperties": names, "instanceProperties": spot, **fields}
        return send(cloud, USER, "POST", f"{ZONAL}/instances/bulkInsert", body, requestId=prefix * 32)

    def outcome(reply):
        return send(cloud, USER, "POST", f"{ZONAL}/operations/{reply[1]['name']}/wait")[1].get("error")

    cloud.capacity.set_stock("SPOT", 2, ZONE)
    assert outcome(bulk("a"))["errors"][0]["code"] == "VM_MIN_COUNT_NOT_REACHED"
    cloud.faults.lose_reply("compute.instances.bulkInsert")
    assert bulk("b", minCount="1") is None
    assert outcome(bulk("b", minCount="1")) is None
    assert sorted(cloud.instances()) == ["b-0", "b-1"]

    inside, other = cloud.instances().values()
    assert admits(cloud.store, inside, other, 6818) and admits(cloud.store, inside, "192.0.2.1", 22)
    assert not admits(cloud.store, inside, "192.0.2.1", 6818)
    with pytest.raises(AssertionError, match="RESOURCE_IN_USE"):
        cloud.do("compute", "DELETE", "projects/example-project/global/networks/net")


def test_a_caller_needs_a_token_a_role_and_a_true_signature(cloud):
    assert send(cloud, "nobody@example.com", "GET", f"{ZONAL}/instances")[0] == 403
    assert cloud.answer(Call("compute", "GET", f"/compute/v1/{ZONAL}/instances")).status == 401

    key = cloud.tokens.key_file("robot@example-project.iam.gserviceaccount.com")
    claims = {"iss": key["client_email"], "aud": cloud.token_url, "scope": "all"}
    claims.update(iat=time.time(), exp=time.time() + 60)
    parts = [json.dumps({"alg": "RS256"}).encode(), json.dumps(claims).encode(), bytes(256)]
    assertion = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    form = urlencode({"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion})
    assert b"Invalid JWT Signature" in cloud.answer(Call("oauth2", "POST", "/token", content=form.encode())).content


def test_filters_and_partial_replies():
    item = {"name": "lab-1", "labels": {"a": "b"}}
    holding = ["", "labels.a=b", '(labels.a = "b") (name != x)', "name eq lab-.*", "name=x OR labels.a:*"]
    assert all(parse_filter(text)(item) for text in holding)
    assert not any(parse_filter(text)(item) for text in ["labels.a=c", "labels.c:*", "labels.a=b AND name=lab"])
    reply = {"items": {"zone": {"list": [item]}}, "nextPageToken": "t"}
    assert partial(reply, "items/*/list(labels/a)") == {"items": {"zone": {"list": [{"labels": {"a": "b"}}]}}}
