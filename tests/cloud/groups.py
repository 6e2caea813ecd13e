"""Instance templates, managed groups, and the resize requests through which Flex-start machines are had."""

from functools import partial

from .access import ADMINISTRATOR
from .calls import Call, Refusal, invalid
from .collection import Collection, Scope, action
from .names import last, link, path_of
from .operations import Failure
from .plans import RUN_SECONDS, Planner

MOST_IN_GROUP = 1000


class Templates(Collection):
    kind, item_kind, levels = "instanceTemplates", "instanceTemplate", ("global", "regions")

    def check(self, call, scope, body):
        if "/" in body.get("properties", {}).get("machineType", "/"):
            raise invalid("resource.properties.machineType", "", "It must be a name, and not a URL.")
        return []


class ResizeRequests(Collection):
    kind, item_kind = "resizeRequests", "instanceGroupManagerResizeRequest"

    def permit(self, call, verb, scope, path=""):
        verb = "get" if verb in ("get", "list") else "update"
        self.cloud.permit(call, f"compute.instanceGroupManagers.{verb}", scope.project)

    def find(self, call, group, rest):
        """As Service.find() does, for a path below a group's."""
        scope = Scope.of(group)

        def item(verb):
            self.permit(call, verb, scope)
            return self.store.get(f"{group.path}/resizeRequests/{rest[0]}")

        return {
            ("GET", 0): ("list", lambda: self.list(call, scope, group.path)),
            ("POST", 0): ("insert", lambda: self._accept(call, scope, group)),
            ("GET", 1): ("get", lambda: item("get").body),
            ("DELETE", 1): ("delete", lambda: self._delete(call, item("delete"))),
            ("POST", 2): ("cancel", lambda: self._cancel(call, item("cancel"))),
        }[call.verb, len(rest)]

    def _accept(self, call, scope, group):
        self.permit(call, "insert", scope)
        body, settings = call.body, group.body
        affinity = self.cloud.compute.collections[group.kind].properties(group).get("reservationAffinity", {})
        spread = settings.get("distributionPolicy", {}).get("targetShape") != "ANY_SINGLE_ZONE"
        moves = settings.get("updatePolicy", {}).get("instanceRedistributionType") != "NONE"
        seconds = int(body.get("requestedRunDuration", {}).get("seconds", RUN_SECONDS[0]))
        rules = {
            "Give either instances or resizeBy.": ("instances" in body) == ("resizeBy" in body),
            "The group must not repair.": settings.get("instanceLifecyclePolicy", {}).get("defaultActionOnFailure")
            != "DO_NOTHING",
            "A regional group must be ANY_SINGLE_ZONE, without redistribution.": scope.level == "regions"
            and (spread or moves),
            "The template must have NO_RESERVATION.": affinity.get("consumeReservationType") != "NO_RESERVATION",
            "The run duration is 10 minutes to 7 days.": seconds not in RUN_SECONDS,
            "The group would be too large.": settings["targetSize"] + len(self.names(body, group)) > MOST_IN_GROUP,
        }
        for why, broken in rules.items():
            if broken:
                raise invalid("resource", body.get("name"), why)
        request = self.new(scope, {**body, "state": "CREATING"}, [group], parent=group.path)

        def finish():
            request.ready, request.body["state"] = True, "ACCEPTED"
            settings["targetSize"] += len(self.names(body, group))

        return self.operate(call, "insert", request, finish)

    @staticmethod
    def names(body, group):
        numbered = [f"{group.body['baseInstanceName']}-{body['name']}-{n}" for n in range(body.get("resizeBy", 0))]
        return numbered or [instance["name"] for instance in body.get("instances", [])]

    def _cancel(self, call, request):
        if request.body["state"] != "ACCEPTED":
            raise Refusal(412, "conditionNotMet", f"The request is {request.body['state']}, and cannot be cancelled.")
        (group,) = request.uses
        request.body["state"] = "CANCELLED"
        group.body["targetSize"] -= len(self.names(request.body, group))
        return self.operate(call, "cancel", request, lambda: None)

    def _delete(self, call, request):
        if request.body["state"] == "ACCEPTED":
            raise Refusal(412, "conditionNotMet", "A request that is ACCEPTED must be cancelled first.")
        return self.operate(call, "delete", request, lambda: self.remove(request))


class Groups(Collection):
    kind, item_kind, levels = "instanceGroupManagers", "instanceGroupManager", ("zones", "regions")

    @property
    def _instances(self):
        return self.cloud.compute.collections["instances"]

    def check(self, call, scope, body):
        uses = [self.referred(scope, body.get("instanceTemplate"), "instanceTemplates", "resource.instanceTemplate")]
        if body.get("targetSize") != 0:
            raise invalid("resource.targetSize", body.get("targetSize"), "The stand-in makes only empty groups.")
        body.setdefault("baseInstanceName", body.get("name"))
        plan = Planner(self.cloud, call, self._zone(scope, body), uses[0].body["properties"], by_name=True).plan()
        if reference := body.get("resourcePolicies", {}).get("workloadPolicy"):
            uses.append(self.referred(scope, reference, "resourcePolicies", "resource.resourcePolicies"))
            if "workloadPolicy" not in uses[1].body or not plan.type.rdma[1]:
                raise invalid("resource.resourcePolicies", reference, f"It is no workload policy for {plan.type_name}.")
        return uses

    @staticmethod
    def _zone(scope, body):
        zones = [last(entry["zone"]) for entry in body.get("distributionPolicy", {}).get("zones", [])]
        return Scope(scope.project, f"zones/{(zones or scope.zones)[0]}")

    def properties(self, group):
        return next(used for used in group.uses if used.kind == "instanceTemplates").body["properties"]

    def serve_waiting(self):
        """A request is met whole, or waits."""
        for request in self.store.all("resizeRequests"):
            if request.body["state"] == "ACCEPTED":
                self._serve(request)

    def _serve(self, request):
        (group,) = request.uses
        zone, made = self._zone(Scope.of(group), group.body), []
        names = ResizeRequests.names(request.body, group)
        google = Call("compute", "POST", group.path, caller=ADMINISTRATOR)
        try:
            plan = Planner(self.cloud, google, zone, self.properties(group), by_name=True).plan()
            plan.model = "FLEX_START"
            self.cloud.capacity.check_room(plan, zone.name, len(names))
            for name in names:
                made.append(self._instances.make(plan, zone, name))
        except (Failure, Refusal) as failure:
            for instance in made:
                self._instances.remove(instance)
            error = failure.error if isinstance(failure, Failure) else Failure(400, "INVALID", str(failure)).error
            if failure.status in (403, 503):
                request.body["status"] = {"lastAttempt": {"error": error}}
            else:
                request.body.update(state="FAILED", status={"error": error})
                group.body["targetSize"] -= len(names)
            return
        request.body.update(state="SUCCEEDED", status={})
        for instance in made:
            self.store.use(instance, group)
            self.cloud.after(self._instances.boot_delay(), partial(self._instances.run, instance))

    def check_unused(self, group):
        """Its instances and requests go with it."""

    def remove(self, group):
        for user in self.store.users(group):
            self.cloud.compute.collections[user.kind].remove(user)
        super().remove(group)

    @action("POST", "listManagedInstances")
    def list_managed_instances(self, call, scope, name):
        group = self.item(call, "list", scope, name)
        members = [
            {"name": one.name, "instance": link(one.path), "id": one.body["id"], "instanceStatus": one.body["status"]}
            for one in self.store.users(group, "instances")
        ]
        return {"managedInstances": [{**one, "currentAction": "NONE"} for one in members]} if members else {}

    @action("POST", "deleteInstances")
    def delete_instances(self, call, scope, name):
        group = self.item(call, "update", scope, name)
        paths = {path_of(one, scope.project, "instances", "instances") for one in call.body["instances"]}
        members = [member for member in self.store.users(group, "instances") if member.path in paths]
        if len(members) < len(paths) and not call.body.get("skipInstancesOnValidationError"):
            raise invalid("instances", sorted(paths), "Not all are members of the group.")
        # The operation ends before the instances do.
        for member in members:
            member.body["status"] = "STOPPING"
            self.cloud.after(5 * self.cloud.faults.delay("delete"), partial(self._instances.remove, member))
        group.body["targetSize"] -= len(members)
        return self.operate(call, "deleteInstances", group, lambda: None)
