"""What limits the machines that can be had: stock, quotas, reservations and placement policies."""

import math
from collections import Counter

from . import catalogue
from .calls import invalid, not_found
from .collection import Collection, Scope
from .listing import page
from .names import ZONES, link, region_of
from .operations import Failure

PLENTY = 1_000_000
METRICS = "CPUS N2_CPUS N2D_CPUS C2_CPUS C3_CPUS E2_CPUS PREEMPTIBLE_CPUS INSTANCES IN_USE_ADDRESSES".split()
METRICS += ["DISKS_TOTAL_GB", "SSD_TOTAL_GB"]
MACHINES_AT_DISTANCE = {1: 22, 2: 150}


def quota_exceeded(metric, limit, region):
    return Failure(403, "QUOTA_EXCEEDED", f"Quota '{metric}' exceeded.  Limit: {float(limit)} in region {region}.")


def stock_out(zone):
    message = f"The zone '{zone}' does not have enough resources available to fulfill the request."
    return Failure(503, "ZONE_RESOURCE_POOL_EXHAUSTED", message + "  Try a different zone, or try again later.")


def policy_size(policy):
    placement = policy.body.get("groupPlacementPolicy", {})
    if topology := placement.get("gpuTopology"):
        return math.prod(map(int, topology.split("x"))) // 4
    return placement.get("vmCount") or MACHINES_AT_DISTANCE.get(placement.get("maxDistance"), 1500)


class Capacity:
    def __init__(self, cloud):
        self._cloud = cloud
        # A region's limits by metric, where they are less than plenty.
        self.quotas = {}
        # Pairs of a zone and a machine type that it does not offer.
        self.unoffered = set()
        self._stock = {}
        self._used = Counter()

    def set_stock(self, model, count, zone=None, machine_type=None):
        """How many machines of a provisioning model can run at once. A count of None lifts the limit."""
        with self._cloud.changing():
            self._stock[model, zone, machine_type] = math.inf if count is None else count

    def machine_type(self, zone, name):
        return None if (zone, name) in self.unoffered else catalogue.machine_type(name)

    def region_quotas(self, region):
        limits = dict.fromkeys(METRICS, PLENTY) | self.quotas
        return [{"metric": name, "limit": limit, "usage": self._used[region, name]} for name, limit in limits.items()]

    def take(self, plan, zone):
        """Returns what the machine has taken, for give_back(). Raises the failure of its operation."""
        region = region_of(zone)
        family_metric = plan.type_name.partition("-")[0].upper() + "_CPUS"
        metric = "PREEMPTIBLE_CPUS" if plan.model == "SPOT" else family_metric if family_metric in METRICS else "CPUS"
        wanted = {(region, metric): plan.type.cpus, (region, "INSTANCES"): 1}
        for (_, name), amount in wanted.items():
            if self._used[region, name] + amount > self.quotas.get(name, PLENTY):
                raise quota_exceeded(name, self.quotas.get(name, PLENTY), region)
        if plan.reservation:
            if self._used[plan.reservation] >= int(plan.reservation.body["specificReservation"]["count"]):
                message = f"Specified reservation {plan.reservation.name} does not have available resources."
                raise Failure(503, "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", message)
            wanted[plan.reservation] = 1
        else:
            pools = [(plan.model, where, what) for where in (zone, None) for what in (plan.type_name, None)]
            if any(self._used[pool] >= self._stock.get(pool, math.inf) for pool in pools):
                raise stock_out(zone)
            wanted |= dict.fromkeys(pools, 1)
        for policy in plan.policies:
            if self._used[policy] >= policy_size(policy):
                raise Failure(400, "INVALID_USAGE", f"The placement policy '{policy.path}' is full.")
            wanted[policy] = 1
        self._count(wanted, 1)
        return wanted

    def check_room(self, plan, zone, count):
        taken = []
        try:
            for _ in range(count):
                taken.append(self.take(plan, zone))
        finally:
            for one in taken:
                self.give_back(one)

    def give_back(self, taken):
        self._count(taken, -1)

    def _count(self, amounts, sign):
        for key, amount in amounts.items():
            self._used[key] += sign * amount
            if getattr(key, "kind", "") == "reservations":
                key.body["specificReservation"]["inUseCount"] = str(self._used[key])


class Reservations(Collection):
    kind, item_kind, levels = "reservations", "reservation", ("zones",)
    BLOCKS = ["block-1", "block-2"]
    SUB_BLOCKS = ["sub-1", "sub-2"]

    def check(self, call, scope, body):
        body["status"] = "READY"
        body["specificReservation"]["inUseCount"] = "0"
        return []

    def parts(self, reservation, below):
        """The paths of the blocks, or of the sub-blocks of a block. Only a dense reservation has any."""
        if reservation.body.get("deploymentType") != "DENSE":
            return []
        if below == reservation.path:
            return [f"{below}/reservationBlocks/{name}" for name in self.BLOCKS]
        is_block = below in self.parts(reservation, reservation.path)
        return [f"{below}/reservationSubBlocks/{name}" for name in self.SUB_BLOCKS if is_block]

    def has_part(self, reservation, path):
        return path in self.parts(reservation, path.rsplit("/", 2)[0])

    def read_parts(self, call, scope, name, rest):
        reservation = self.item(call, "get", scope, name)
        path = "/".join([reservation.path, *rest])
        count = int(reservation.body["specificReservation"]["count"])

        def body(part):
            return {"name": part.rpartition("/")[2], "selfLink": link(part), "count": count, "status": "READY"}

        if len(rest) % 2:
            items, token = page(call, map(body, self.parts(reservation, path.rpartition("/")[0])), 1, "name")
            return {"items": items, **token}
        if not self.has_part(reservation, path):
            raise not_found(path)
        return {"resource": body(path)}


class FutureReservations(Collection):
    kind, item_kind, levels = "futureReservations", "futureReservation", ("zones",)


class ResourcePolicies(Collection):
    kind, item_kind, levels = "resourcePolicies", "resourcePolicy", ("regions",)

    def check(self, call, scope, body):
        if ("groupPlacementPolicy" in body) == ("workloadPolicy" in body):
            raise invalid("resource", body.get("name"), "Exactly one kind of policy must be given.")
        body["status"] = "READY"
        return []


class AcceleratorTypes(Collection):
    kind, levels = "acceleratorTypes", ("zones",)

    def get(self, call, scope, name):
        self.permit(call, "get", scope)
        if name not in catalogue.ATTACHABLE_GPUS or (scope.name, name) in self.cloud.capacity.unoffered:
            raise not_found(f"{scope}/acceleratorTypes/{name}")
        return {"kind": "compute#acceleratorType", "name": name, "maximumCardsPerInstance": 4}


class MachineTypes(Collection):
    kind, item_kind, levels = "machineTypes", "machineType", ("zones",)

    def get(self, call, scope, name):
        self.permit(call, "get", scope)
        if not (body := self._body(scope, name)):
            raise not_found(f"{scope}/machineTypes/{name}")
        return body

    def listed(self, prefix):
        project = prefix.split("/")[1]
        zones = [Scope(project, f"zones/{zone}") for zone in ZONES]
        names = [*catalogue.SPECIAL, *(f"n2-standard-{cpus}" for cpus in (2, 4, 8))]
        bodies = (self._body(zone, name) for zone in zones if f"{zone}/".startswith(prefix) for name in names)
        return [body for body in bodies if body]

    def _body(self, scope, name):
        if not (known := self.cloud.capacity.machine_type(scope.name, name)):
            return None
        body = {"kind": "compute#machineType", "name": name, "zone": scope.name, "architecture": known.architecture}
        body.update(guestCpus=known.cpus, memoryMb=int(known.memory_gib * 1024))
        if known.gpus:
            body["accelerators"] = [{"guestAcceleratorType": known.gpu, "guestAcceleratorCount": known.gpus}]
        return {**body, "selfLink": link(f"{scope}/machineTypes/{name}")}
