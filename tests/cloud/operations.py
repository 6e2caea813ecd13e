"""Compute Engine's operations, and the long-running operations of the other services."""

import uuid
from http import HTTPStatus

from .calls import not_found, timestamp
from .names import link

# Google's wait may return early, and this one does.
LONGEST_WAIT = 2
RPC_CODES = {"RESOURCE_EXHAUSTED": 8, "FAILED_PRECONDITION": 9}


class Failure(Exception):
    """How an operation ends that was accepted and cannot be done."""

    def __init__(self, status, code, message):
        super().__init__(message)
        self.status = status
        self.code = code
        self.error = {"errors": [{"code": code, "message": message}]}

    def throw(self):
        raise self


class Operations:
    def __init__(self, cloud):
        self._cloud = cloud
        self._by_path = {}

    def record(self, call, scope, kind, target, **fields):
        """A Compute Engine operation that has begun. The scope is a path such as projects/P/zones/Z."""
        name = f"operation-{uuid.uuid4()}"
        operation = {
            "kind": "compute#operation",
            "id": str(next(self._cloud.store.ids)),
            "name": name,
            "operationType": kind,
            "targetLink": link(target),
            "status": "RUNNING",
            "progress": 0,
            "user": call.caller,
            "insertTime": timestamp(),
            "selfLink": link(f"{scope}/operations/{name}"),
            **fields,
        }
        if "requestId" in call.query:
            operation["clientOperationId"] = call.query["requestId"]
        if not scope.endswith("/global"):
            operation[scope.split("/")[2].removesuffix("s")] = link(scope)
        self._by_path[f"{scope}/operations/{name}"] = operation
        return operation

    def end(self, operation, failure=None):
        operation.update(status="DONE", progress=100, endTime=timestamp())
        if failure:
            phrase = HTTPStatus(failure.status).phrase.upper()
            operation.update(error=failure.error, httpErrorStatusCode=failure.status, httpErrorMessage=phrase)

    def finish_later(self, operation, delay, finish):
        def run():
            try:
                finish()
                self.end(operation)
            except Failure as failure:
                self.end(operation, failure)

        self._cloud.after(delay, run)
        return operation

    def get(self, path):
        if path not in self._by_path:
            raise not_found(path)
        return self._by_path[path]

    def wait(self, path):
        operation = self.get(path)
        self._cloud.changed.wait_for(lambda: operation["status"] == "DONE", LONGEST_WAIT)
        return operation

    def under(self, prefix):
        return [operation for path, operation in self._by_path.items() if path.startswith(prefix)]

    def start_long(self, service, parent, kind, finish, **metadata):
        """`finish` returns the operation's response, and runs after the delay of that kind of resource."""
        name = f"{parent}/operations/operation-{uuid.uuid4()}".lstrip("/")
        operation = {"name": name, "metadata": {"createTime": timestamp(), **metadata}, "done": False}
        self._by_path[f"{service}/{name}"] = operation

        def run():
            if self._cloud.faults.stalls(kind):
                return self._cloud.after(0.1, run)
            try:
                operation["response"] = finish() or {}
            except Failure as failure:
                operation["error"] = {"code": RPC_CODES[failure.code], "message": str(failure)}
            operation["done"] = True

        self._cloud.after(self._cloud.faults.delay(kind), run)
        return operation

    def get_long(self, service, name):
        return self.get(f"{service}/{name}")
