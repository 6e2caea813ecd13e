"""Filestore and Managed Lustre."""

import re

from .calls import Refusal, Service, route, timestamp
from .listing import page
from .names import REGIONS, ZONES
from .operations import Failure
from .store import Resource, check_labels, check_name

LOCATION = "/v1/projects/{project}/locations/{location}"
INSTANCE = LOCATION + "/instances/{name}"
SERVERS = "10.250.0.0/16"
LEAST_GIB = {"BASIC_HDD": 1024, "BASIC_SSD": 2560, "HIGH_SCALE_SSD": 10240, "ZONAL": 1024}
LEAST_GIB |= {"STANDARD": 1024, "PREMIUM": 2560, "ENTERPRISE": 1024, "REGIONAL": 1024}


def bad(message):
    return Refusal(400, "badRequest", message)


class FileSystems(Service):
    kind = ""
    ready_state = ""

    def check(self, project, location, body):
        """Refuses or completes the body. Returns what it uses, and the source by which a client mounts it."""
        raise NotImplementedError

    def _network(self, project, reference, private_access):
        path = reference if "/" in reference else f"projects/{project}/global/networks/{reference}"
        if not re.fullmatch("projects/[^/]+/global/networks/[^/]+", path) or path not in self.store:
            raise bad(f"network {reference} does not exist")
        network = self.store.usable(path)
        if not private_access:
            if network.part("projects") != project:
                raise bad("a Shared VPC network needs the connect mode PRIVATE_SERVICE_ACCESS")
            return [network]
        if not (connection := self.cloud.peerings.of(network)):
            raise Refusal(400, "badRequest", f"{path} has no private service access", "FAILED_PRECONDITION")
        return [network, connection]

    def _instance(self, call, verb, project, location, name):
        self.cloud.permit(call, f"{self.name}.instances.{verb}", project)
        return self.store.get(f"{self.name}/projects/{project}/locations/{location}/instances/{name}")

    def _start(self, verb, resource, finish):
        target = resource.body["name"]
        kind = self.kind if verb == "create" else verb
        return self.cloud.operations.start_long(self.name, target.rsplit("/", 2)[0], kind, finish, target=target)

    @route("POST", LOCATION + "/instances", "instances.create")
    def create(self, call, project, location):
        self.cloud.permit(call, f"{self.name}.instances.create", project)
        body = call.body
        check_name(call.query.get("instanceId"), "instanceId")
        check_labels(body)
        body["name"] = f"projects/{project}/locations/{location}/instances/{call.query['instanceId']}"
        body.update(state="CREATING", createTime=timestamp())
        uses, source = self.check(project, location, body)
        resource = self.store.add(Resource(self.kind, f"{self.name}/{body['name']}", body), uses)

        def finish():
            if self.cloud.faults.strike("fail", self.kind):
                self.store.remove(resource)
                raise Failure(429, "RESOURCE_EXHAUSTED", "The zone does not have enough resources available.")
            resource.ready, body["state"] = True, self.ready_state
            body.update(self.published(body, source))
            self.cloud.guests.export(source, resource)
            return body

        return self._start("create", resource, finish)

    def published(self, body, source):
        """The fields that tell where it is, once it is ready."""
        raise NotImplementedError

    @route("GET", LOCATION + "/instances", "instances.list")
    def list(self, call, project, location):
        self.cloud.permit(call, f"{self.name}.instances.list", project)
        prefix = f"{self.name}/projects/{project}/locations/" + ("" if location == "-" else f"{location}/")
        items, token = page(call, self.cloud.listed(self.kind, prefix), self.cloud.page_size, "name")
        return {"instances": items, **token} if items else {}

    @route("GET", INSTANCE, "instances.get")
    def get(self, call, **where):
        return self._instance(call, "get", **where).body

    @route("PATCH", INSTANCE, "instances.patch")
    def patch(self, call, **where):
        resource = self._instance(call, "update", **where)
        names = re.sub("_(.)", lambda match: match[1].upper(), call.query.get("updateMask", "")).split(",")
        return self._start("update", resource, lambda: resource.body.update({one: call.body.get(one) for one in names}))

    @route("DELETE", INSTANCE, "instances.delete")
    def delete(self, call, **where):
        resource = self._instance(call, "delete", **where)
        if resource.body.get("deletionProtectionEnabled") or not resource.ready:
            why = "is protected from deletion" if resource.ready else "has an operation in progress"
            raise Refusal(400, "badRequest", f"instance {resource.name} {why}", "FAILED_PRECONDITION")
        resource.body["state"] = "DELETING"
        return self._start("delete", resource, lambda: self.store.remove(resource))

    @route("GET", LOCATION + "/operations/{name}", "operations.get")
    def operation(self, call, project, location, name):
        self.cloud.permit(call, f"{self.name}.operations.get", project)
        return self.cloud.operations.get_long(self.name, f"projects/{project}/locations/{location}/operations/{name}")


class Filestore(FileSystems):
    name, kind, ready_state = "file", "filestores", "READY"

    def check(self, project, location, body):
        tier, shares, networks = body.get("tier"), body.get("fileShares", []), body.get("networks", [])
        if tier not in LEAST_GIB or len(shares) != 1 or len(networks) != 1:
            raise bad("an instance has a tier, one file share and one network")
        if location not in (REGIONS if tier in ("ENTERPRISE", "REGIONAL") else ZONES):
            raise bad(f"{location} is no location for the tier {tier}")
        if int(shares[0].get("capacityGb", 0)) < LEAST_GIB[tier]:
            raise bad(f"the tier {tier} needs at least {LEAST_GIB[tier]} GiB")
        private_access = networks[0].get("connectMode") == "PRIVATE_SERVICE_ACCESS"
        uses = self._network(project, networks[0].get("network", ""), private_access)
        return uses, f"{self.cloud.addresses.within(SERVERS)}:/{shares[0]['name']}"

    def published(self, body, source):
        return {"networks": [{**body["networks"][0], "ipAddresses": [source.partition(":")[0]]}]}


class Lustre(FileSystems):
    name, kind, ready_state = "lustre", "lustres", "ACTIVE"
    FIELDS = {"filesystem", "capacityGib", "network", "perUnitStorageThroughput", "description", "labels"}

    def check(self, project, location, body):
        if unknown := body.keys() - self.FIELDS - {"name", "state", "createTime", "gkeSupportEnabled"}:
            raise bad(f"Invalid JSON payload received. Unknown name {sorted(unknown)}")
        if location not in ZONES or not re.fullmatch("[a-zA-Z][a-zA-Z0-9]{0,7}", body.get("filesystem", "")):
            raise bad("an instance is in a zone, and its file system's name has at most 8 letters and digits")
        if "/" not in body.get("network", "") or not int(body.get("capacityGib", 0)):
            raise bad("an instance needs a capacity, and its network's full name")
        uses = self._network(project, body["network"], private_access=True)
        return uses, f"{self.cloud.addresses.within(SERVERS)}@tcp:/{body['filesystem']}"

    def published(self, body, source):
        return {"mountPoint": source}

    @route("POST", INSTANCE + ":importData", "instances.importData")
    def import_data(self, call, **where):
        resource = self._instance(call, "importData", **where)
        self.store.get("storage/" + call.body["gcsPath"]["uri"].removeprefix("gs://").partition("/")[0])
        return self._start("import", resource, lambda: None)
