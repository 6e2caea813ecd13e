"""The services together: their shared state, their clock, and what happens to every call."""

import copy
import heapq
import itertools
import threading
import time
import traceback
import uuid
from contextlib import contextmanager

from .access import ADMINISTRATOR, Access
from .calls import Refusal, Reply, Unserved
from .capacity import Capacity
from .compute import Compute
from .faults import Faults
from .file_systems import Filestore, Lustre
from .iap import Iap
from .listing import partial
from .metadata import Metadata
from .networks import AddressPool
from .operations import Operations
from .os_login import OsLogin
from .peerings import Peerings
from .projects import Iam, ResourceManager, ServiceUsage
from .storage import Storage
from .store import Store
from .tokens import ALL_SCOPES, Tokens

PROJECT = "example-project"
# For a Shared VPC.
HOST_PROJECT = "host-project"
UNAUTHENTICATED = ("oauth2", "metadata", "iap")
NARROW_SCOPES = {"compute": "/auth/compute", "storage": "/auth/devstorage."}


class Google:
    """All state is guarded by `changed`, which is notified after each change."""

    def __init__(self, guests):
        self.project = PROJECT
        self.projects = {PROJECT: "314159265358", HOST_PROJECT: "271828182845"}
        self.token_url = ""
        self.page_size = 3
        self.changed = threading.Condition()
        self.calls = []
        # Calls that the stand-in does not serve or `check` refuses, and its own failures. A test expects none.
        self.complaints = []
        # Returns all that is wrong with a call.
        self.check = lambda call: []
        self.guests = guests
        self.store = Store()
        self.faults = Faults()
        self.access = Access(self.store)
        self.addresses = AddressPool()
        self.capacity = Capacity(self)
        self.operations = Operations(self)
        self.tokens, self.compute, self.peerings = Tokens(self), Compute(self), Peerings(self)
        self.storage, self.os_login, self.iam = Storage(self), OsLogin(self), Iam(self)
        self.resource_manager, self.service_usage = ResourceManager(self), ServiceUsage(self)
        services = [self.tokens, self.compute, self.peerings, self.storage, self.os_login, self.iam]
        services += [self.resource_manager, self.service_usage]
        services += [Filestore(self), Lustre(self), Metadata(self), Iap(self)]
        self.services = {service.name: service for service in services}
        for project in self.projects:
            self.iam.add(project, self.account_email(project, "default"))
        self._replies = {}
        self._timers = []
        self._order = itertools.count()
        self._open = True
        threading.Thread(target=self._keep_time, daemon=True).start()

    def close(self):
        with self.changing():
            self._open = False

    @contextmanager
    def changing(self):
        with self.changed:
            try:
                yield
            finally:
                self.compute.collections["instanceGroupManagers"].serve_waiting()
                self.changed.notify_all()

    def after(self, seconds, act):
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), act))
        self.changed.notify_all()

    def _keep_time(self):
        with self.changed:
            while self._open:
                wait = self._timers[0][0] - time.monotonic() if self._timers else None
                if wait is None or wait > 0:
                    self.changed.wait(wait)
                    continue
                with self.changing():
                    try:
                        heapq.heappop(self._timers)[2]()
                    except Exception:
                        self.complaints.append(traceback.format_exc())

    def project_id(self, id_or_number):
        for project, number in self.projects.items():
            if id_or_number in (project, number):
                return project
        raise Refusal(403, "forbidden", f"Permission denied on resource project {id_or_number}.")

    def account_email(self, project, email):
        return f"{self.projects[project]}-compute@developer.gserviceaccount.com" if email == "default" else email

    def permit(self, call, permission, project, resource=""):
        """Refuses the call unless its API is on and its caller has the permission. Returns the project's id."""
        project = self.project_id(project)
        self.service_usage.check_enabled(call.service, project)
        self.access.require(call, permission, project, resource)
        return project

    def life(self, instance):
        return self.compute.collections["instances"].lives[instance]

    def listed(self, kind, prefix):
        lag = self.faults.stale_lists.get(kind)
        resources = self.store.as_of(time.monotonic() - lag, kind, prefix) if lag else self.store.all(kind, prefix)
        return [resource.body for resource in resources]

    def answer(self, call):
        """Returns None where the reply is lost."""
        with self.changed:
            call.time = time.monotonic()
            self.calls.append(call)
            try:
                reply = self._answer(call)
            except Refusal as refusal:
                if isinstance(refusal, Unserved):
                    self.complaints.append(str(refusal))
                reply = refusal.reply()
                call.refusal = str(refusal)
            except Exception:
                self.complaints.append(f"{call.verb} {call.path}\n{traceback.format_exc()}")
                reply = Refusal(501, "notImplemented", "The stand-in failed.").reply()
            call.status = reply.status
            if call.verb != "GET" and not call.method.endswith(".wait"):
                self.changed.notify_all()
            return None if reply.status < 300 and self.faults.strike("lose", call.method) else reply

    def _answer(self, call):
        if faults := self.check(call):
            self.complaints += faults
            raise Refusal(400, "invalid", "; ".join(faults))
        call.method, perform = self.services[call.service].find(call)
        if fault := self.faults.strike("refuse", call.method):
            raise fault.value
        if call.service not in UNAUTHENTICATED:
            self._authenticate(call)
        result = self._once(call, perform) if "requestId" in call.query else perform()
        if isinstance(result, Reply):
            return result
        return Reply.of(partial(result, call.query["fields"]) if "fields" in call.query else result)

    def _authenticate(self, call):
        token = self.tokens.bearer_of(call)
        call.caller = token.email
        narrow = NARROW_SCOPES.get(call.service, ALL_SCOPES)
        if not any(scope == ALL_SCOPES or narrow in scope for scope in token.scopes):
            raise Refusal(403, "insufficientPermissions", "Request had insufficient authentication scopes.")

    def _once(self, call, perform):
        try:
            key = (uuid.UUID(call.query["requestId"]), call.verb, call.path)
        except ValueError:
            raise Refusal(400, "invalid", "The requestId must be a UUID.") from None
        if key not in self._replies:
            self._replies[key] = perform()
        return self._replies[key]

    def administer(self, call):
        """Performs a call as someone else would, unrecorded, and waits for its operation."""
        with self.changing():
            call.caller = ADMINISTRATOR
            result = self.services[call.service].find(call)[1]()
            if isinstance(result, dict) and ("done" in result or result.get("kind") == "compute#operation"):
                self.changed.wait_for(lambda: result.get("done") or result.get("status") == "DONE")
                assert "error" not in result, result["error"]
            return copy.deepcopy(result)
