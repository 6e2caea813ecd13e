"""Every resource of every service, and which uses which."""

import itertools
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from .calls import Refusal, invalid, not_found

NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")
LABEL_KEY = re.compile(r"[a-z][-_a-z0-9]{0,62}")
LABEL_VALUE = re.compile(r"[-_a-z0-9]{0,63}")


@dataclass(eq=False)
class Resource:
    kind: str
    # Compute Engine's are its own paths. Those of the other services start with the service's name.
    path: str
    body: dict
    ready: bool = False
    uses: set = field(default_factory=set)
    made: float = field(default_factory=time.monotonic)
    removed: float | None = None

    @property
    def name(self):
        return self.path.rpartition("/")[2]

    def part(self, collection):
        """The name that follows `collection` in its path."""
        parts = self.path.split("/")
        return parts[parts.index(collection) + 1]


def check_name(name, where="resource.name"):
    if not NAME.fullmatch(name or ""):
        raise invalid(where, name, f"Must be a match of regex '{NAME.pattern}'")


def check_labels(body):
    for key, value in body.get("labels", {}).items():
        if not (LABEL_KEY.fullmatch(key) and LABEL_VALUE.fullmatch(value)):
            raise invalid("resource.labels", f"{key}={value}", "Use at most 63 lowercase letters, digits, - and _.")


class Store:
    def __init__(self):
        self._by_path = {}
        self._by_kind = defaultdict(dict)
        self._users = defaultdict(set)
        # All that were ever made, in order.
        self.history = []
        self.ids = itertools.count(7_000_000_000_000_000_001)

    def __contains__(self, path):
        return path in self._by_path

    def __iter__(self):
        return iter(list(self._by_path.values()))

    def check_free(self, path):
        if path in self._by_path:
            raise Refusal(409, "alreadyExists", f"The resource '{path}' already exists")

    def add(self, resource, uses=()):
        self.check_free(resource.path)
        self._by_path[resource.path] = self._by_kind[resource.kind][resource.path] = resource
        self.history.append(resource)
        self.use(resource, *uses)
        return resource

    def use(self, resource, *used):
        for other in used:
            resource.uses.add(other)
            self._users[other].add(resource)

    def release(self, resource, *used):
        for other in used:
            resource.uses.discard(other)
            self._users[other].discard(resource)

    def remove(self, resource):
        if resource.removed is None:
            self.release(resource, *resource.uses)
            del self._by_path[resource.path], self._by_kind[resource.kind][resource.path]
            resource.removed = time.monotonic()

    def get(self, path):
        if path not in self._by_path:
            raise not_found(path)
        return self._by_path[path]

    def usable(self, path):
        resource = self.get(path)
        if not resource.ready:
            raise Refusal(400, "resourceNotReady", f"The resource '{path}' is not ready")
        return resource

    def users(self, resource, kind=None):
        return [user for user in self._users[resource] if kind in (None, user.kind)]

    def first_user(self, resource):
        return min(self._users[resource], key=lambda user: user.path, default=None)

    def all(self, kind, prefix=""):
        return [resource for path, resource in self._by_kind[kind].items() if path.startswith(prefix)]

    def as_of(self, moment, kind, prefix):
        """What a list that was taken at that moment shows."""
        existed = (one for one in self.history if one.made <= moment and (one.removed or float("inf")) > moment)
        return [one for one in existed if one.kind == kind and one.path.startswith(prefix)]
