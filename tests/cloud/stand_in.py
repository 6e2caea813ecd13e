"""The stand-in in a sealed site: its sockets, what a user's environment needs, and what a test does behind hostler."""

import copy
import json
import os
import socket
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from harness.sites import Site
from harness.workspace import Workspace

from . import records
from .calls import Call
from .dns import Dns
from .google import Google
from .guests import GUEST, Guests
from .names import region_of
from .server import Server

USER = "ada@example.com"
ZONE = "us-central1-a"
FIRST_PORT = 8100
VERSIONED = {"compute": "compute/v1/", "storage": "storage/v1/"}


class Cloud(Google):
    """Leaving its `with` block fails if any call drew a complaint."""

    def __init__(self, site):
        self.site = site
        super().__init__(Guests(self))
        self._ports = dict(zip(self.services, range(FIRST_PORT, FIRST_PORT + len(self.services))))
        self.urls = {service: f"http://{Site.ADDRESS}:{port}/" for service, port in self._ports.items()}
        self.token_url = self.urls["oauth2"] + "token"
        for project in self.projects:
            self.access.grant(f"projects/{project}", "roles/owner", USER)

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            undo.callback(self.guests.close)
            for service, port in self._ports.items():
                listener = self._bound(socket.SOCK_STREAM, port)
                listener.listen(1024)
                undo.callback(Server(listener, service, self.answer).close)
            undo.callback(Dns(self._bound(socket.SOCK_DGRAM, 53), self).close)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_):
        self._undo.close()
        if log := os.environ.get("HOSTLER_CLOUD_LOG"):
            with open(log, "a") as file:
                file.write(self.transcript())
        if folder := os.environ.get("HOSTLER_CLOUD_CALLS"):
            records.save(folder, self.calls)
        assert not self.complaints, "\n".join(dict.fromkeys(self.complaints))

    def _bound(self, kind, port):
        made = self.site.socket(kind)
        made.bind((Site.ADDRESS, port))
        return made

    def equip(self, workspace, credentials=None):
        """The workspace of a user who has logged in with gcloud, and whose every endpoint is the stand-in's."""
        folder = workspace.home / ".config/gcloud"
        folder.mkdir(parents=True)
        with self.changed:
            credentials = credentials or self.tokens.user_credentials(USER)
        (folder / "application_default_credentials.json").write_text(json.dumps(credentials))
        workspace.folder("bin")
        workspace.write("bin/gcloud", (GUEST / "gcloud.py").read_text()).chmod(0o755)
        overrides = {
            f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service.upper()}": url + VERSIONED.get(service, "")
            for service, url in self.urls.items()
            if service not in ("oauth2", "metadata")
        }
        return workspace.with_environment(
            **overrides,
            CLOUDSDK_AUTH_TOKEN_HOST=self.token_url,
            GCE_METADATA_HOST=f"{Site.ADDRESS}:{self._ports['metadata']}",
            PATH=f"{workspace.home}/bin:/usr/local/bin:/usr/bin:/bin",
        )

    @contextmanager
    def workspace(self, credentials=None, program=None):
        """A new computer, which knows nothing of any cluster."""
        account = replace(self.site.account, program=program) if program else self.site.account
        with self.equip(Workspace(account, network=self.site), credentials) as workspace:
            yield workspace

    def do(self, service, verb, path, body=None, **query):
        """A call by someone other than hostler. Compute Engine's paths start after the version."""
        path = f"/compute/beta/{path}" if service == "compute" else path
        content = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        return self.administer(Call(service, verb, path, query, content=content))

    def insert(self, collection, project=None, **body):
        """Makes a Compute Engine resource in a collection such as global/networks. Returns its path."""
        self.do("compute", "POST", f"projects/{project or self.project}/{collection}", body)
        return f"projects/{project or self.project}/{collection}/{body['name']}"

    def add_network(self, name, span="10.90.0.0/20", project=None):
        """With a subnetwork of the same name, and rules that let in SSH and its own traffic."""
        network = self.insert("global/networks", project, name=name, autoCreateSubnetworks=False)
        subnet = self.insert(f"regions/{region_of(ZONE)}/subnetworks", project, name=name, network=network,
                             ipCidrRange=span, privateIpGoogleAccess=True)
        for rule, source, allowed in [("ssh", "0.0.0.0/0", {"ports": ["22"]}), ("inside", span, {})]:
            self.insert("global/firewalls", project, name=f"{name}-{rule}", network=network, sourceRanges=[source],
                        allowed=[{"IPProtocol": "tcp", **allowed}])
        return network, subnet

    def add_reservation(self, name, machine_type, count, zone=ZONE, **fields):
        held = {"count": str(count), "instanceProperties": {"machineType": machine_type}}
        body = {"specificReservationRequired": True, "specificReservation": held, **fields}
        return self.insert(f"zones/{zone}/reservations", name=name, **body)

    def instances(self):
        """By name."""
        with self.changed:
            return {instance.name: instance for instance in self.store.all("instances")}

    def machine(self, name):
        """The sandbox of an instance."""
        with self.changed:
            return self.guests.machine(self.instances()[name])

    def preempt(self, name, notice=2):
        """Gives the notice, and takes the instance that many seconds later."""
        with self.changing():
            instance = self.instances()[name]
            assert self.life(instance).plan.model == "SPOT", f"{name} is no Spot instance"
            self.life(instance).preempted = True
            self.after(notice, lambda: self._terminate(instance))

    def expire(self, name):
        """Ends the time of a Flex-start instance."""
        with self.changing():
            instance = self.instances()[name]
            assert self.life(instance).plan.model == "FLEX_START", f"{name} is no Flex-start instance"
            for group in [used for used in instance.uses if used.kind == "instanceGroupManagers"]:
                group.body["targetSize"] -= 1
            self.compute.collections["instances"].remove(instance)

    def announce_maintenance(self, name, seconds):
        """Of a window that opens in so many seconds. Nothing stops the instance."""
        start, end = (time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds + more))
                      for more in (0, 4 * 3600))
        window = {"type": "SCHEDULED", "maintenanceStatus": "PENDING", "windowStartTime": start, "windowEndTime": end}
        with self.changing():
            self.instances()[name].body.setdefault("resourceStatus", {})["upcomingMaintenance"] = window

    def _terminate(self, instance):
        instances = self.compute.collections["instances"]
        if instance.body["scheduling"].get("instanceTerminationAction") == "DELETE":
            instances.remove(instance)
        elif instance.removed is None:
            instances.halt(instance)

    def snapshot(self):
        """All that the projects hold: resources, objects and grants."""
        with self.changed:
            held = {resource.path: copy.deepcopy(resource.body) for resource in self.store}
            for bucket in self.store.all("buckets"):
                held |= {f"{bucket.path}/{name}": body for name, (body, _) in self.storage.objects[bucket].items()}
            return held | {" ".join(grant): "granted" for grant in self.access.grants()}

    def calls_of(self, method, since=0):
        with self.changed:
            return [call for call in self.calls if call.method == method and call.time >= since]

    def made(self, kind, since=0):
        """Those that are gone again too."""
        with self.changed:
            return [resource for resource in self.store.history if resource.kind == kind and resource.made >= since]

    def transcript(self):
        """Every call, and each instance's console."""
        lines = [
            f"{call.time - self.calls[0].time:7.2f} {call.status} {call.caller} {call.verb} {call.service}{call.path} "
            f"{call.query or ''} {call.refusal} {call.content[:4000] or ''}"
            for call in list(self.calls)
        ]
        lines += [f"--- {one.name}\n{self.life(one).console}" for one in self.made("instances")]
        return "\n".join(lines) + "\n"

    @staticmethod
    def now():
        return time.monotonic()


@contextmanager
def open_cloud(check=None):
    """`check` returns all that is wrong with a call, which is then refused."""
    with Site() as site, Cloud(site) as cloud:
        cloud.check = check or cloud.check
        yield cloud
