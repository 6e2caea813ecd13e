"""What the stand-in gcloud asks before it opens a tunnel."""

from .calls import Refusal, Reply, Service, route
from .instances import addresses_of
from .networks import admits

# An address of the range from which the proxy connects.
PROXY = "35.235.241.7"


class Iap(Service):
    name = "iap"

    @route("GET", "/projects/{project}/zones/{zone}/instances/{name}/ports/{port}", "tunnel")
    def tunnel(self, call, project, zone, name, port):
        instance = self.store.usable(f"projects/{project}/zones/{zone}/instances/{name}")
        if not admits(self.store, instance, PROXY, int(port)):
            raise Refusal(403, "forbidden", "Error while connecting [4003: 'failed to connect to backend'].")
        return Reply(addresses_of(instance)[0].encode())
