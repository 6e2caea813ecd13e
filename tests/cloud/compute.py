"""Compute Engine, v1 and beta: from a path to a collection's method."""

import re

from .calls import Service, Unserved, invalid, not_found
from .capacity import AcceleratorTypes, FutureReservations, MachineTypes, Reservations, ResourcePolicies
from .collection import Scope, aggregated
from .disks import Disks, Images
from .groups import Groups, ResizeRequests, Templates
from .instances import Instances
from .listing import page
from .names import REGIONS, link
from .networks import Addresses, Firewalls, Networks, Routers, Routes, Subnetworks

COLLECTIONS = [Networks, Subnetworks, Firewalls, Routes, Routers, Addresses, Disks, Images, Instances, Templates]
COLLECTIONS += [Groups, ResizeRequests, Reservations, FutureReservations, ResourcePolicies, MachineTypes]
COLLECTIONS += [AcceleratorTypes]
PLACE = "global|aggregated|(?:regions|zones)/[^/]+"
PATH = re.compile(rf"/compute/(?:v1|beta)/projects/([^/]+)(?:/({PLACE}))?((?:/[^/]+)*)")
PLAIN_METHODS = {
    ("POST", 0): "insert",
    ("GET", 0): "list",
    ("GET", 1): "get",
    ("DELETE", 1): "delete",
    ("PATCH", 1): "patch",
    ("PUT", 1): "update",
}


class Compute(Service):
    name = "compute"

    def __init__(self, cloud):
        super().__init__(cloud)
        self.collections = {collection.kind: collection(cloud) for collection in COLLECTIONS}
        # Those of the project as a whole, by metric.
        self.quotas = {"NETWORKS": 50, "SUBNETWORKS": 275, "FIREWALLS": 500, "ROUTERS": 50, "IMAGES": 100}
        self.project_metadata = {}

    def find(self, call):
        """A method is named after its collection, whatever the scope."""
        if not (match := PATH.fullmatch(call.path)):
            raise Unserved(call)
        scope, parts = Scope(match[1], match[2] or "global"), match[3].split("/")[1:]
        if scope.level in ("regions", "zones") and not scope.zones:
            raise invalid(scope.level.removesuffix("s"), scope.name, "Unknown location.")
        if not parts and call.verb == "GET":
            kind = scope.level if match[2] else "projects"
            return f"compute.{kind}.get", lambda: self._describe(call, kind, scope)
        if not (found := self._in(call, scope, parts)):
            raise Unserved(call)
        return f"compute.{found[0]}", found[1]

    def _in(self, call, scope, parts):
        if parts[:1] == ["operations"]:
            return self._operations(call, scope, parts[1:])
        if not parts or not (collection := self.collections.get(parts[0])):
            return None
        kind, rest = parts[0], parts[1:]
        if scope.place == "aggregated":
            return f"{kind}.aggregatedList", lambda: collection.aggregated_list(call, scope.project)
        if scope.level not in collection.levels:
            return None
        if kind == "images" and rest[:1] == ["family"]:
            return "images.getFromFamily", lambda: collection.get_from_family(call, scope, rest[1])
        if rest[1:2] == ["reservationBlocks"]:
            return "reservationBlocks.get", lambda: collection.read_parts(call, scope, rest[0], rest[1:])
        if rest[1:2] == ["resizeRequests"]:
            group = self.store.usable(f"{scope}/{kind}/{rest[0]}")
            method, perform = self.collections["resizeRequests"].find(call, group, rest[2:])
            return f"resizeRequests.{method}", perform
        if rest and len(rest) <= 2 and (handler := collection.actions.get((call.verb, rest[-1], len(rest) == 2))):
            return f"{kind}.{rest[-1]}", lambda: handler(call, scope, *rest[:-1])
        if method := PLAIN_METHODS.get((call.verb, len(rest))):
            return f"{kind}.{method}", lambda: getattr(collection, method)(call, scope, *rest)
        return None

    def _operations(self, call, scope, rest):
        operations, prefix = self.cloud.operations, f"{scope}/operations/"

        def listed():
            if scope.place == "aggregated":
                everywhere = operations.under(f"projects/{scope.project}/")
                return aggregated(call, "operations", everywhere, self.cloud.page_size)
            items, token = page(call, operations.under(prefix), self.cloud.page_size, "name")
            return {"kind": "compute#operationList", **({"items": items} if items else {}), **token}

        def permitted(perform):
            self.cloud.permit(call, f"compute.{scope.level.removesuffix('s')}Operations.get", scope.project)
            return perform()

        method, perform = {
            ("GET", 0): ("list", listed),
            ("GET", 1): ("get", lambda: operations.get(prefix + rest[0])),
            ("POST", 2): ("wait", lambda: operations.wait(prefix + rest[0])),
        }.get((call.verb, len(rest)), (None, None))
        return method and (f"operations.{method}", lambda: permitted(perform))

    def _describe(self, call, kind, scope):
        project = self.cloud.permit(call, f"compute.{kind}.get", scope.project)
        if kind == "projects":
            used = {metric: len(self.store.all(metric.lower(), f"projects/{project}/")) for metric in self.quotas}
            items = [{"key": key, "value": value} for key, value in self.project_metadata.items()]
            return {
                "name": project,
                "defaultServiceAccount": self.cloud.account_email(project, "default"),
                "commonInstanceMetadata": {"items": items} if items else {},
                "quotas": [{"metric": name, "limit": self.quotas[name], "usage": used[name]} for name in used],
            }
        if (kind == "regions") != (scope.name in REGIONS):
            raise not_found(scope)
        body = {"name": scope.name, "status": "UP", "selfLink": link(scope)}
        if kind == "zones":
            return {**body, "region": link(f"projects/{project}/regions/{scope.region}")}
        zones = [link(f"projects/{project}/zones/{zone}") for zone in scope.zones]
        return {**body, "zones": zones, "quotas": self.cloud.capacity.region_quotas(scope.name)}
