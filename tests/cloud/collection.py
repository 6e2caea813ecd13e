"""What all of Compute Engine's collections have in common."""

from dataclasses import dataclass
from inspect import getmembers

from .calls import Refusal, timestamp
from .listing import page
from .names import ZONES, link, path_of, region_of
from .store import Resource, check_labels, check_name


@dataclass(frozen=True)
class Scope:
    project: str
    # global, regions/R or zones/Z.
    place: str

    @classmethod
    def of(cls, resource):
        parts = resource.path.split("/")
        return cls(parts[1], "global" if parts[2] == "global" else "/".join(parts[2:4]))

    def __str__(self):
        return f"projects/{self.project}/{self.place}"

    @property
    def level(self):
        return self.place.partition("/")[0]

    @property
    def name(self):
        return self.place.rpartition("/")[2]

    @property
    def region(self):
        return region_of(self.name) if self.level == "zones" else self.name

    @property
    def zones(self):
        return [zone for zone in ZONES if self.name in (zone, region_of(zone))]


def action(verb, name=None, of_item=True):
    """Marks a method of an item, or of the collection, whose path ends in its name."""

    def mark(handler):
        handler.action = (verb, name or handler.__name__, of_item)
        return handler

    return mark


def in_use(resource, user):
    kind = resource.kind.removesuffix("s")
    return f"The {kind} resource '{resource.path}' is already being used by '{user.path}'"


def aggregated(call, kind, bodies, page_size):
    """One page of a list of all scopes."""
    items, token = page(call, bodies, page_size, "selfLink")
    warning = {"code": "NO_RESULTS_ON_PAGE", "message": "There are no results for this scope on this page."}
    scopes = {}
    for item in items:
        place = item["selfLink"].partition("/projects/")[2].partition("/")[2].rpartition(f"/{kind}/")[0]
        scopes.setdefault(place, {kind: []})[kind].append(item)
    return {"items": {f"zones/{zone}": {"warning": warning} for zone in ZONES} | scopes, **token}


class Collection:
    kind = ""
    item_kind = ""
    levels = ("global",)

    def __init__(self, cloud):
        self.cloud = cloud
        self.store = cloud.store
        handlers = [getattr(self, name) for name, member in getmembers(type(self)) if hasattr(member, "action")]
        self.actions = {handler.action: handler for handler in handlers}

    def check(self, call, scope, body):
        """Refuses or completes a new resource's body, and returns the resources that it uses."""
        return []

    def made(self, resource):
        """Its operation is about to end."""

    def check_unused(self, resource):
        if user := self.store.first_user(resource):
            raise Refusal(400, "resourceInUseByAnotherResource", in_use(resource, user))

    def remove(self, resource):
        self.store.remove(resource)

    def permit(self, call, verb, scope, path=""):
        self.cloud.permit(call, f"compute.{self.kind}.{verb}", scope.project, path)

    def referred(self, scope, reference, kind, where):
        return self.store.usable(path_of(reference, scope.project, kind, where))

    def new(self, scope, body, uses=(), parent=None):
        check_name(body.get("name"))
        check_labels(body)
        path = f"{parent or scope}/{self.kind}/{body['name']}"
        body.update(kind=f"compute#{self.item_kind}", id=str(next(self.store.ids)), selfLink=link(path))
        body["creationTimestamp"] = timestamp()
        if scope.level != "global":
            body[scope.level.removesuffix("s")] = link(scope)
        return self.store.add(Resource(self.kind, path, body), uses)

    def operate(self, call, kind, resource, finish, delay=None):
        operations = self.cloud.operations
        operation = operations.record(call, str(Scope.of(resource)), kind, resource.path, targetId=resource.body["id"])
        return operations.finish_later(operation, delay or self.cloud.faults.delay(kind), finish)

    def insert(self, call, scope):
        self.permit(call, "create", scope)
        body = call.body
        self.store.check_free(f"{scope}/{self.kind}/{body.get('name')}")
        resource = self.new(scope, body, self.check(call, scope, body))

        def finish():
            resource.ready = True
            self.made(resource)

        return self.operate(call, "insert", resource, finish, self.cloud.faults.delay(self.kind))

    def get(self, call, scope, name):
        path = f"{scope}/{self.kind}/{name}"
        self.permit(call, "get", scope, path)
        return self.store.get(path).body

    def item(self, call, verb, scope, name):
        path = f"{scope}/{self.kind}/{name}"
        self.permit(call, verb, scope, path)
        return self.store.usable(path)

    def patch(self, call, scope, name):
        resource = self.item(call, "update", scope, name)
        return self.operate(call, "patch", resource, lambda: resource.body.update(call.body))

    def update(self, call, scope, name):
        resource, body = self.item(call, "update", scope, name), call.body
        self.check(call, scope, body)
        body.update({key: resource.body[key] for key in ("kind", "id", "selfLink", "creationTimestamp")})
        return self.operate(call, "update", resource, lambda: setattr(resource, "body", body))

    def delete(self, call, scope, name):
        resource = self.item(call, "delete", scope, name)
        self.check_unused(resource)
        return self.operate(call, "delete", resource, lambda: self.remove(resource))

    def listed(self, prefix):
        return self.cloud.listed(self.kind, prefix)

    def list(self, call, scope, parent=None):
        self.permit(call, "list", scope)
        items, token = page(call, self.listed(f"{parent or scope}/"), self.cloud.page_size, "name")
        return {"kind": f"compute#{self.item_kind}List", **({"items": items} if items else {}), **token}

    def aggregated_list(self, call, project):
        self.permit(call, "list", Scope(project, "global"))
        return aggregated(call, self.kind, self.listed(f"projects/{project}/"), self.cloud.page_size)

    @action("POST", "setLabels")
    def set_labels(self, call, scope, name):
        resource = self.item(call, "setLabels", scope, name)
        check_labels(call.body)
        return self.operate(call, "setLabels", resource, lambda: resource.body.update(labels=call.body["labels"]))
