"""Instances: making one or many, and their lives."""

import copy
import hashlib
import uuid
from collections import Counter
from dataclasses import dataclass, field

from .calls import Refusal, invalid, not_found
from .capacity import quota_exceeded, stock_out
from .collection import Collection, Scope, action
from .names import last, link, path_of, region_of
from .operations import Failure
from .plans import Plan, Planner, merge_patch
from .store import Resource, check_name

MOST_AT_ONCE = 5000
HOSTS_PER_SUB_BLOCK = 2


@dataclass
class Life:
    """What Google knows of an instance besides its resource."""

    plan: Plan
    taken: dict
    guest_attributes: dict = field(default_factory=dict)
    console: str = ""
    preempted: bool = False
    # The reasons for which its host was reported.
    reports: list = field(default_factory=list)


def metadata_of(instance):
    return {item["key"]: item.get("value", "") for item in instance.body.get("metadata", {}).get("items", [])}


def opaque(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def addresses_of(instance):
    """The internal and the external address of its first interface."""
    interface = instance.body["networkInterfaces"][0]
    return interface["networkIP"], next((config.get("natIP") for config in interface.get("accessConfigs", [])), None)


class Instances(Collection):
    kind, item_kind, levels = "instances", "instance", ("zones", "regions")

    def __init__(self, cloud):
        super().__init__(cloud)
        self.lives = {}
        self.by_address = {}
        self._placed = Counter()

    def insert(self, call, scope):
        self.permit(call, "create", scope)
        body = call.body
        self.store.check_free(f"{scope}/instances/{body.get('name')}")
        plan = Planner(self.cloud, call, scope, body, by_name=False).plan()
        operation = self.cloud.operations.record(call, str(scope), "insert", f"{scope}/instances/{body.get('name')}")
        try:
            self._strike_quota(scope)
            instance = self.make(plan, scope, body.get("name"))
        except Failure as failure:
            return self.cloud.operations.finish_later(operation, self.cloud.faults.delay("failure"), failure.throw)
        operation["targetId"] = instance.body["id"]
        return self.cloud.operations.finish_later(operation, self.boot_delay(), lambda: self.run(instance))

    @action("POST", "bulkInsert", of_item=False)
    def bulk_insert(self, call, scope):
        self.permit(call, "create", scope)
        body, operations = call.body, self.cloud.operations
        names = list(body.get("perInstanceProperties", {}))
        count = int(body.get("count", len(names)))
        least = int(body.get("minCount", count))
        if not 1 <= least <= count == len(names) <= MOST_AT_ONCE:
            raise invalid("resource.count", count, f"Give that many names: at least minCount, at most {MOST_AT_ONCE}.")
        for name in names:
            check_name(name, "resource.perInstanceProperties")
        plans = self._plans_by_zone(call, scope, body)
        group = {"operationGroupId": str(uuid.uuid4())}
        operation = operations.record(call, str(scope), "bulkInsert", f"projects/{scope.project}", **group)
        zone, made, failures = self._make_many(plans, names, call)
        enough = len(made) >= least
        if not enough:
            for instance in made:
                self.remove(instance)

        def finish():
            for name in names:
                one = operations.record(call, str(zone), "insert", f"{zone}/instances/{name}", **group)
                operations.end(one, failures.get(name))
            status = {"status": "DONE", "targetVmCount": count, "failedToCreateVmCount": len(failures)}
            status["createdVmCount" if enough else "deletedVmCount"] = len(made)
            status = {name: value for name, value in status.items() if value}
            operation["instancesBulkInsertOperationMetadata"] = {"perLocationStatus": {zone.place: status}}
            if not enough:
                cause = next(iter(failures.values()))
                short = Failure(503, "VM_MIN_COUNT_NOT_REACHED", f"Requested minimum count of {least} VMs not reached.")
                raise short if cause.status == 503 else cause
            for instance in made:
                self.run(instance)

        return operations.finish_later(operation, self.boot_delay(), finish)

    def boot_delay(self):
        return self.cloud.faults.delay(self.kind)

    def _plans_by_zone(self, call, scope, body):
        properties = body.get("instanceProperties", {})
        if "sourceInstanceTemplate" in body:
            template = self.referred(scope, body["sourceInstanceTemplate"], "instanceTemplates", "template")
            properties = merge_patch(template.body["properties"], properties)
        policy = body.get("locationPolicy", {})
        if policy and scope.level == "zones":
            raise invalid("resource.locationPolicy", policy, "Only a regional request has one.")
        zones = [last(entry["zone"]) for entry in policy.get("zones", [])] or scope.zones
        if not set(zones) <= set(scope.zones):
            raise invalid("resource.locationPolicy", zones, "The zones must be in the region.")
        denied = [last(zone) for zone, one in policy.get("locations", {}).items() if one.get("preference") == "DENY"]
        scopes = [Scope(scope.project, f"zones/{zone}") for zone in zones if zone not in denied]
        return {one: Planner(self.cloud, call, one, properties, by_name=True).plan() for one in scopes}

    def _make_many(self, plans, names, call):
        """In the first zone that has room for any."""
        short = self.cloud.faults.strike("shorten", call.method)
        for zone, plan in plans.items():
            made, failures = [], {}
            try:
                self._strike_quota(zone)
            except Failure as failure:
                return zone, [], dict.fromkeys(names, failure)
            for index, name in enumerate(names):
                try:
                    if short and index >= len(names) - short.value:
                        raise stock_out(zone.name)
                    made.append(self.make(plan, zone, name))
                except Failure as failure:
                    failures[name] = failure
            if made:
                break
        return zone, made, failures

    def _strike_quota(self, scope):
        if fault := self.cloud.faults.strike("quota", ""):
            raise quota_exceeded(fault.value, 24, region_of(scope.name))

    def make(self, plan, scope, name):
        """An instance that is yet to run. Raises the failure of its operation."""
        check_name(name)
        body = copy.deepcopy(plan.properties)
        disk_names = [self._disk_name(name, index, disk) for index, disk in enumerate(body["disks"])]
        for path in [f"instances/{name}", *(f"disks/{disk}" for disk in disk_names if disk)]:
            if f"{scope}/{path}" in self.store:
                raise Failure(409, "RESOURCE_ALREADY_EXISTS", f"The resource '{scope}/{path}' already exists")
        if (address := body["networkInterfaces"][0].get("networkIP")) in self.by_address:
            raise Failure(400, "IP_IN_USE_BY_ANOTHER_RESOURCE", f"IP '{address}' is already being used.")
        life = Life(plan, self.cloud.capacity.take(plan, scope.name))
        body.update(name=name, status="PROVISIONING", machineType=link(f"{scope}/machineTypes/{plan.type_name}"))
        if plan.policies:
            body["resourcePolicies"] = [link(policy.path) for policy in plan.policies]
        instance = self.new(scope, body, plan.subnets + plan.policies)
        self.lives[instance] = life
        self._connect(instance, plan)
        for index, disk_name in enumerate(disk_names):
            self._attach(instance, index, disk_name, plan.disk_sources[index])
        return instance

    @staticmethod
    def _disk_name(instance_name, index, disk):
        """Of one that is to be made."""
        if "source" in disk or disk.get("type") == "SCRATCH":
            return None
        default = f"{instance_name}-{index}" if index else instance_name
        return disk.get("initializeParams", {}).get("diskName", default)

    def _connect(self, instance, plan):
        reserved = {address.body["address"]: address for address in self.store.all("addresses")}
        for index, (interface, subnet) in enumerate(zip(instance.body["networkInterfaces"], plan.subnets)):
            interface.update(name=f"nic{index}", subnetwork=link(subnet.path), network=subnet.body["network"])
            interface["networkIP"] = interface.get("networkIP") or self.cloud.addresses.inside(subnet)
            for config in interface.get("accessConfigs", []):
                config["natIP"] = config.get("natIP") or self.cloud.addresses.public()
        self.store.use(instance, *(reserved[one] for one in addresses_of(instance) if one in reserved))
        self.by_address[addresses_of(instance)[0]] = instance

    def _attach(self, instance, index, disk_name, source):
        attached, scope = instance.body["disks"][index], Scope.of(instance)
        wanted = attached.pop("initializeParams", {})
        attached.update(index=index, deviceName=attached.get("deviceName", f"persistent-disk-{index}"))
        if disk_name:
            body = {"name": disk_name, "status": "READY", "sizeGb": str(wanted.get("diskSizeGb", 20))}
            body["type"] = link(f"{scope}/diskTypes/{last(wanted.get('diskType', 'pd-standard'))}")
            body.update({key: wanted[key] for key in ("labels", "description") if key in wanted})
            if source:
                body.update(sourceImage=source["selfLink"], architecture=source["architecture"])
            source = self.cloud.compute.collections["disks"].new(scope, body)
            source.ready = True
        if isinstance(source, Resource):
            attached["source"] = link(source.path)
            source.body["users"] = [link(instance.path)]
            self.store.use(instance, source)

    def disks_of(self, instance):
        """Each persistent disk, with how it is attached."""
        attached = [disk for disk in instance.body["disks"] if "source" in disk]
        return [(self.store.get(path_of(disk["source"], "", "disks", "")), disk) for disk in attached]

    def run(self, instance):
        if instance.removed is None:
            instance.ready, instance.body["status"] = True, "RUNNING"
            self._place(instance)
            self.cloud.guests.boot(instance)

    def _place(self, instance):
        """Only reserved instances and those of a placement policy are told where they are. No host is used twice."""
        plan = self.lives[instance].plan
        if group := plan.reservation or next(iter(plan.policies), None):
            number = self._placed[group.path]
            self._placed[group.path] += 1
            block, sub_block = opaque(group.path), opaque(group.path, number // HOSTS_PER_SUB_BLOCK)
            place = {"block": block, "subblock": sub_block, "host": opaque(sub_block, number)}
            instance.body["resourceStatus"] = {"physicalHost": "/".join(place.values()), "physicalHostTopology": place}

    def halt(self, instance):
        life = self.lives[instance]
        instance.body["status"] = "TERMINATED"
        instance.body.pop("resourceStatus", None)
        self.cloud.guests.halt(instance)
        self.cloud.capacity.give_back(life.taken)
        life.taken = {}

    def remove(self, instance):
        if instance.removed is not None:
            return
        self.halt(instance)
        self.cloud.guests.discard(instance)
        for disk, attached in self.disks_of(instance):
            disk.body.pop("users", None)
            if attached.get("autoDelete"):
                self.store.remove(disk)
        del self.by_address[addresses_of(instance)[0]]
        self.store.remove(instance)

    def delete(self, call, scope, name):
        self.permit(call, "delete", scope)
        instance = self.store.get(f"{scope}/instances/{name}")
        if instance.body.get("deletionProtection"):
            raise invalid("resource.deletionProtection", True, "Resource cannot be deleted if it's protected.")
        instance.body["status"] = "STOPPING"
        return self.operate(call, "delete", instance, lambda: self.remove(instance))

    @action("POST")
    def stop(self, call, scope, name):
        instance = self.item(call, "stop", scope, name)
        return self.operate(call, "stop", instance, lambda: self.halt(instance))

    @action("POST")
    def start(self, call, scope, name):
        instance = self.item(call, "start", scope, name)

        def finish():
            if instance.body["status"] == "TERMINATED" and instance.removed is None:
                life = self.lives[instance]
                life.taken, life.preempted = self.cloud.capacity.take(life.plan, scope.name), False
                self.run(instance)

        return self.operate(call, "start", instance, finish, self.boot_delay())

    @action("POST")
    def reset(self, call, scope, name):
        instance = self._running(call, "reset", scope, name)

        def finish():
            if instance.body["status"] == "RUNNING":
                self.cloud.guests.halt(instance)
                self.cloud.guests.boot(instance)

        return self.operate(call, "reset", instance, finish)

    @action("POST", "reportHostAsFaulty")
    def report_host_as_faulty(self, call, scope, name):
        instance = self._running(call, "update", scope, name)
        if call.body.get("disruptionSchedule") != "IMMEDIATE":
            raise invalid("disruptionSchedule", call.body.get("disruptionSchedule"), "Only IMMEDIATE is allowed.")
        if not self.lives[instance].plan.reservation:
            raise Refusal(400, "badRequest", "Only the host of an instance in a reservation can be reported.")
        self.lives[instance].reports += call.body["faultReasons"]
        self.halt(instance)
        instance.body["status"] = "REPAIRING"
        return self.operate(call, "reportHostAsFaulty", instance, lambda: None)

    def _running(self, call, verb, scope, name):
        instance = self.item(call, verb, scope, name)
        if instance.body["status"] != "RUNNING":
            raise Refusal(400, "resourceNotReady", f"The resource '{instance.path}' is not ready")
        return instance

    @action("POST", "setMetadata")
    def set_metadata(self, call, scope, name):
        instance = self.item(call, "setMetadata", scope, name)
        return self.operate(call, "setMetadata", instance, lambda: instance.body.update(metadata=call.body))

    @action("GET", "getGuestAttributes")
    def get_guest_attributes(self, call, scope, name):
        instance = self.item(call, "getGuestAttributes", scope, name)
        if metadata_of(instance).get("enable-guest-attributes", "").upper() != "TRUE":
            raise Refusal(400, "badRequest", "Guest attributes are disabled for this instance.")
        attributes = self.lives[instance].guest_attributes
        if key := call.query.get("variableKey"):
            if key not in attributes:
                raise not_found(key)
            return {"kind": "compute#guestAttributes", "variableKey": key, "variableValue": attributes[key]}
        path = call.query.get("queryPath", "")
        found = [(*key.split("/"), value) for key, value in attributes.items() if key.startswith(path)]
        if not found:
            raise not_found(path)
        items = [dict(zip(("namespace", "key", "value"), entry)) for entry in found]
        return {"kind": "compute#guestAttributes", "queryPath": path, "queryValue": {"items": items}}

    @action("GET", "serialPort")
    def get_serial_port_output(self, call, scope, name):
        console = self.lives[self.item(call, "getSerialPortOutput", scope, name)].console
        contents = console[int(call.query.get("start", 0)):]
        return {"contents": contents, "start": str(len(console) - len(contents)), "next": str(len(console))}
