"""Service Networking: private service access."""

import re

from .calls import Refusal, Service, route
from .names import link
from .operations import Failure
from .store import Resource

PEERING = "servicenetworking-googleapis-com"


class Peerings(Service):
    name = "servicenetworking"
    CONNECTIONS = "/v1/services/{service}/connections"

    def of(self, network):
        return next(iter(self.store.users(network, "connections")), None)

    def remove(self, connection):
        for network in [used for used in connection.uses if used.kind == "networks"]:
            del network.body["peerings"]
        self.store.remove(connection)

    def _network(self, call, reference, permission):
        if not (match := re.fullmatch(r"projects/(\d+)/global/networks/([^/]+)", reference or "")):
            raise Refusal(400, "badRequest", f"The network must be named with its project's number: {reference}")
        project = self.cloud.permit(call, f"servicenetworking.services.{permission}", match[1])
        return self.store.usable(f"projects/{project}/global/networks/{match[2]}")

    def _start(self, finish):
        return self.cloud.operations.start_long(self.name, "", "connections", finish)

    def _check_ranges(self, network, names):
        known = {address.name for address in self.store.users(network, "addresses") if address.ready}
        if not names or not set(names) <= known:
            raise Refusal(400, "badRequest", f"Allocated IP range {names} not found in network.")

    @route("GET", CONNECTIONS, "services.connections.list")
    def list(self, call, service):
        connection = self.of(self._network(call, call.query.get("network"), "get"))
        return {"connections": [connection.body]} if connection else {}

    @route("POST", CONNECTIONS, "services.connections.create")
    @route("PATCH", CONNECTIONS + "/{peering}", "services.connections.patch")
    def connect(self, call, service, peering=None):
        body = {**call.body, "peering": PEERING, "service": f"services/{service}"}
        network = self._network(call, body.get("network"), "addPeering")
        self._check_ranges(network, body.get("reservedPeeringRanges"))

        def finish():
            if not (connection := self.of(network)):
                self.store.add(Resource("connections", f"{self.name}/{network.path}", body, ready=True), [network])
                other = link("projects/producer-tp/global/networks/servicenetworking")
                network.body["peerings"] = [{"name": PEERING, "network": other, "state": "ACTIVE"}]
                return body
            before, after = (set(one["reservedPeeringRanges"]) for one in (connection.body, body))
            if before != after and not (peering and (before < after or call.query.get("force") == "true")):
                raise Failure(400, "FAILED_PRECONDITION", "Cannot modify allocated ranges in CreateConnection.")
            connection.body = body
            return body

        return self._start(finish)

    @route("POST", CONNECTIONS + "/{peering}", "services.connections.deleteConnection")
    def disconnect(self, call, service, peering):
        network = self._network(call, call.body.get("consumerNetwork"), "deleteConnection")

        def finish():
            if connection := self.of(network):
                if self.store.users(connection):
                    raise Failure(400, "FAILED_PRECONDITION", "Producer services are still using this connection.")
                self.remove(connection)

        return self._start(finish)

    @route("GET", "/v1/operations/{name}", "operations.get")
    def operation(self, call, name):
        return self.cloud.operations.get_long(self.name, f"operations/{name}")
