"""Checks the properties of a new instance, by the rules that Google publishes."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from .calls import Refusal, invalid
from .catalogue import HYPERDISK, PERSISTENT, MachineType
from .collection import in_use
from .names import last, path_of, region_of
from .networks import rdma_kind
from .store import Resource, check_labels, check_name

RESERVATION_KEY = "compute.googleapis.com/reservation-name"
MOST_METADATA = 512 * 1024
UNPLACED_FAMILIES = ("e2", "n1", "t2d", "t2a", "m1", "m2", "m3")
RUN_SECONDS = range(10 * 60, 7 * 24 * 3600 + 1)


@dataclass
class Plan:
    """Properties that are valid in one zone, with what they refer to."""

    properties: dict
    type_name: str
    type: MachineType
    model: str = "STANDARD"
    reservation: Resource | None = None
    policies: list = field(default_factory=list)
    subnets: list = field(default_factory=list)
    # For each disk: an existing one, the body of its image, or None.
    disk_sources: list = field(default_factory=list)


def merge_patch(base, patch):
    if not isinstance(patch, dict):
        return patch
    merged = dict(base) if isinstance(base, dict) else {}
    merged.update({name: merge_patch(merged.get(name), value) for name, value in patch.items()})
    return {name: value for name, value in merged.items() if value is not None}


class Planner:
    def __init__(self, cloud, call, scope, properties, by_name):
        """Templates and bulk inserts give types and policies `by_name`, and an instance gives URLs."""
        self._cloud, self._store, self._call = cloud, cloud.store, call
        self._scope, self._properties, self._by_name = scope, properties, by_name
        self._region = f"projects/{scope.project}/regions/{region_of(scope.name)}"

    def plan(self):
        name = last(self._path(self._properties.get("machineType"), self._scope, "machineTypes"))
        if not (known := self._cloud.capacity.machine_type(self._scope.name, name)):
            raise invalid("resource.machineType", name, f"It does not exist in zone '{self._scope.name}'.")
        plan = Plan(self._properties, name, known)
        check_labels(self._properties)
        for step in (self._scheduling, self._reservation, self._policies, self._interfaces, self._disks, self._guest):
            step(plan)
        return plan

    def _path(self, reference, scope, collection):
        if not self._by_name:
            path = path_of(reference, self._scope.project, collection, f"resource.{collection}")
            if not path.startswith(f"{scope}/"):
                raise invalid(f"resource.{collection}", reference, f"It must be in {scope}.")
            return path
        if not reference or "/" in reference:
            raise invalid(f"resource.properties.{collection}", reference, "It must be a name, and not a URL.")
        return f"{scope}/{collection}/{reference}"

    def _scheduling(self, plan):
        given = self._properties.get("scheduling", {})
        plan.model = given.get("provisioningModel", "SPOT" if given.get("preemptible") else "STANDARD")
        spot = plan.model == "SPOT"
        limited = "maxRunDuration" in given or "terminationTime" in given
        stays = not plan.type.migrates or self._properties.get("guestAccelerators") or plan.model != "STANDARD"
        migrates = given.get("onHostMaintenance", "TERMINATE" if spot else "MIGRATE") == "MIGRATE"
        rules = {
            "This instance cannot be migrated: set onHostMaintenance to TERMINATE.": stays and migrates,
            "Spot instances cannot be restarted automatically.": spot and given.get("automaticRestart"),
            "preemptible and provisioningModel disagree.": given.get("preemptible", spot) != spot,
            "A run limit needs an instanceTerminationAction.": limited and "instanceTerminationAction" not in given,
            "A termination action needs Spot, a reservation or a run limit.": "instanceTerminationAction" in given
            and plan.model == "STANDARD"
            and not limited,
            "E2 instances must migrate, unless they are Spot.": plan.type_name[:3] == "e2-" and not (migrates or spot),
        }
        for why, broken in rules.items():
            if broken:
                raise invalid("resource.scheduling", given, why)

    def _reservation(self, plan):
        affinity = self._properties.get("reservationAffinity", {})

        def refuse(why):
            raise invalid("resource.reservationAffinity", affinity, why)

        if affinity.get("consumeReservationType") != "SPECIFIC_RESERVATION":
            if plan.model == "RESERVATION_BOUND":
                refuse("RESERVATION_BOUND needs a specific reservation.")
            return
        if affinity.get("key") != RESERVATION_KEY or len(affinity.get("values", [])) != 1:
            refuse(f"The key must be {RESERVATION_KEY}, with one value.")
        parts = affinity["values"][0].split("/")
        if parts[0] != "projects":
            parts = ["projects", self._scope.project, "reservations", *parts]
        path = "/".join([*parts[:2], self._scope.place, *parts[2:4]])
        if path not in self._store:
            refuse(f"Specified reservations do not exist in {self._scope.name}.")
        plan.reservation = self._store.get(path)
        body, reservations = plan.reservation.body, self._cloud.compute.collections["reservations"]
        if parts[4:] and not reservations.has_part(plan.reservation, "/".join([path, *parts[4:]])):
            refuse("The reservation has no such block.")
        if not body.get("specificReservationRequired"):
            refuse("The reservation cannot be targeted by name.")
        if body["specificReservation"]["instanceProperties"]["machineType"] != plan.type_name:
            refuse("The reservation is for another machine type.")
        bound = body.get("deploymentType") == "DENSE" or body.get("reservationMode") == "CALENDAR"
        if plan.model != (model := "RESERVATION_BOUND" if bound else "STANDARD"):
            refuse(f"The reservation needs the provisioning model {model}.")

    def _policies(self, plan):
        given = plan.properties.get("resourcePolicies", [])
        paths = [self._path(reference, self._region, "resourcePolicies") for reference in given]
        plan.policies = [self._store.usable(path) for path in paths]
        reserved = plan.reservation.body if plan.reservation else {"deploymentType": "DENSE"}
        own = {last(url) for url in reserved.get("resourcePolicies", {}).values()}
        if (own or reserved.get("deploymentType") != "DENSE") and own != set(map(last, paths)):
            raise invalid("resource.resourcePolicies", paths, "They must be those of the reservation.")
        for policy in plan.policies:
            placement, family = policy.body.get("groupPlacementPolicy"), plan.type_name.partition("-")[0]
            if not placement or family in UNPLACED_FAMILIES or (family, placement.get("maxDistance")) == ("a3", 1):
                raise invalid("resource.resourcePolicies", policy.name, f"{plan.type_name} does not support it.")
            if plan.properties.get("scheduling", {}).get("onHostMaintenance") != "TERMINATE":
                raise invalid("resource.scheduling", "MIGRATE", "A compact placement policy needs TERMINATE.")

    def _interfaces(self, plan):
        interfaces, networks = self._properties.get("networkInterfaces", []), []
        if not 1 <= len(interfaces) <= max(2, min(10, plan.type.cpus)):
            raise invalid("resource.networkInterfaces", len(interfaces), "Too few or too many interfaces.")
        for index, interface in enumerate(interfaces):
            where = f"resource.networkInterfaces[{index}]"
            automatic = f"{self._region}/subnetworks/{last(interface.get('network', 'default'))}"
            path = path_of(interface.get("subnetwork", automatic), self._scope.project, "subnetworks", where)
            subnet = self._store.usable(path)
            (network,) = subnet.uses
            self._cloud.permit(self._call, "compute.subnetworks.use", subnet.part("projects"), path)
            kind = interface.get("nicType", "") if "RDMA" in interface.get("nicType", "") else ""
            span = ip_network(subnet.body["ipCidrRange"])
            rules = {
                "The subnetwork is in another region.": subnet.part("regions") != last(self._region),
                "The subnetwork is not of that network.": last(interface.get("network", network.name)) != network.name,
                "The interface's type and the network's profile do not match.": kind != rdma_kind(network),
                "This machine type has no such interface.": kind not in ("", plan.type.rdma[0]),
                "An RDMA interface is not the first, and has no external address.": kind
                and (index == 0 or interface.get("accessConfigs")),
                "Networks must be distinct for NICs attached to a VM.": network in networks and kind != "MRDMA",
                "Subnetworks must be distinct for NICs attached to a VM.": subnet in plan.subnets,
                "The subnetworks overlap.": any(span.overlaps(ip_network(o.body["ipCidrRange"])) for o in plan.subnets),
                "The address is outside the subnetwork.": ip_address(interface.get("networkIP", span[2])) not in span,
                "This machine type needs gVNIC.": plan.type.disk_types != PERSISTENT
                and interface.get("nicType") == "VIRTIO_NET",
            }
            for why, broken in rules.items():
                if broken:
                    raise invalid(where, interface, why)
            plan.subnets.append(subnet)
            networks.append(network)
        if sum("RDMA" in one.get("nicType", "") for one in interfaces) not in (0, plan.type.rdma[1]):
            raise invalid("resource.networkInterfaces", "", f"It takes {plan.type.rdma[1]} RDMA interfaces, or none.")

    def _disks(self, plan):
        disks = self._properties.get("disks", [])
        if not disks or [bool(disk.get("boot")) for disk in disks] != [True] + [False] * (len(disks) - 1):
            raise invalid("resource.disks", "", "The first disk, and no other, must be the boot disk.")
        for index, disk in enumerate(disks):
            plan.disk_sources.append(self._disk_source(plan, disk, f"resource.disks[{index}]"))

    def _disk_source(self, plan, disk, where):
        wanted, source = disk.get("initializeParams", {}), None
        if "source" in disk:
            source = self._store.usable(self._path(disk["source"], self._scope, "disks"))
            if (user := self._store.first_user(source)) and disk.get("mode") != "READ_ONLY":
                raise Refusal(400, "resourceInUseByAnotherResource", in_use(source, user))
            kind = last(source.body["type"])
        elif "diskType" in wanted:
            kind = last(self._path(wanted["diskType"], self._scope, "diskTypes"))
        else:
            kind = "hyperdisk-balanced" if plan.type.disk_types == HYPERDISK else plan.type.disk_types[0]
        if kind not in (("local-ssd",) if disk.get("type") == "SCRATCH" else plan.type.disk_types):
            raise invalid(where, kind, f"{kind} disk type cannot be used by {plan.type_name} machine type.")
        if disk.get("boot") and not source:
            source = self._cloud.compute.collections["images"].for_disk(self._scope, wanted.get("sourceImage"))
            if source["architecture"] != plan.type.architecture:
                raise invalid(where, source["name"], f"Its architecture is not that of {plan.type_name}.")
            if int(wanted.get("diskSizeGb", source["diskSizeGb"])) < int(source["diskSizeGb"]):
                raise invalid(where, wanted["diskSizeGb"], "The disk is smaller than its image.")
        return source

    def _guest(self, plan):
        items = self._properties.get("metadata", {}).get("items", [])
        sizes = [len(item.get("value", "")) for item in items]
        if len({item["key"] for item in items}) < len(items):
            raise invalid("resource.metadata", "", "Metadata has duplicate keys.")
        if sum(sizes) > MOST_METADATA or max(sizes, default=0) > MOST_METADATA / 2:
            raise invalid("resource.metadata", sum(sizes), "Metadata is too large.")
        for tag in self._properties.get("tags", {}).get("items", []):
            check_name(tag, "resource.tags.items")
        for account in self._properties.get("serviceAccounts", []):
            path = f"iam/{self._cloud.account_email(self._scope.project, account['email'])}"
            if path not in self._store or not self._store.get(path).ready:
                raise invalid("resource.serviceAccounts", account["email"], "The service account was not found.")
            self._cloud.permit(self._call, "iam.serviceAccounts.actAs", self._scope.project, path)
