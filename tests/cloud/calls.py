"""A request to one of Google's services, and the ways to answer it."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime, timezone
from urllib.parse import unquote

STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ALREADY_EXISTS",
    412: "FAILED_PRECONDITION",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
}


@dataclass
class Call:
    service: str
    verb: str
    path: str
    query: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    content: bytes = field(default=b"", repr=False)
    source: str = ""
    # Filled in as it is answered. The method is named as in the discovery documents: compute.instances.insert.
    method: str = ""
    caller: str = ""
    status: int = 0
    refusal: str = ""
    time: float = 0

    @property
    def body(self):
        try:
            return json.loads(self.content or "{}")
        except ValueError:
            raise Refusal(400, "parseError", "Invalid JSON payload received.") from None


@dataclass
class Reply:
    content: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)

    @classmethod
    def of(cls, value, status=200):
        return cls(json.dumps(value).encode(), status, {"Content-Type": "application/json; charset=UTF-8"})


class Refusal(Exception):
    def __init__(self, status, reason, message, status_name=None, details=()):
        super().__init__(message)
        self.status = status
        self.error = {
            "code": status,
            "message": message,
            "errors": [{"message": message, "domain": "global", "reason": reason}],
            "status": status_name or STATUS_NAMES[status],
            **({"details": list(details)} if details else {}),
        }

    def reply(self):
        return Reply.of({"error": self.error}, self.status)


class Unserved(Refusal):
    """A call that the stand-in does not know, which no test may make."""

    def __init__(self, call):
        super().__init__(501, "notImplemented", f"The stand-in does not serve {call.verb} {call.path}")


def invalid(name, value, why):
    return Refusal(400, "invalid", f"Invalid value for field '{name}': '{value}'. {why}")


def not_found(path):
    return Refusal(404, "notFound", f"The resource '{path}' was not found")


def timestamp():
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def route(verb, template, method):
    """Marks a service's handler. Each {name} of the path is passed to it under that name."""

    def mark(handler):
        pattern = re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/:]+)", template))
        handler.routes = [*getattr(handler, "routes", []), (verb, pattern, method)]
        return handler

    return mark


class Service:
    name = ""

    def __init__(self, cloud):
        self.cloud = cloud
        self.store = cloud.store
        handlers = [getattr(self, name) for name in dir(type(self))]
        self._routes = [(*entry, handler) for handler in handlers for entry in getattr(handler, "routes", [])]

    def find(self, call):
        """The name of the call's method, and a function that performs it."""
        for verb, pattern, method, handler in self._routes:
            if verb == call.verb and (match := pattern.fullmatch(call.path)):
                parts = {name: unquote(value) for name, value in match.groupdict().items()}
                return f"{self.name}.{method}", lambda: handler(call, **parts)
        raise Unserved(call)
