"""What a test makes go wrong. Methods are named as in the discovery documents, and may have wildcards."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from .calls import Refusal

# No operation is done by the time that its reply is sent.
LEAST_DELAY = 0.02


@dataclass
class Fault:
    effect: str
    method: str
    left: float
    value: object = None
    # How often it has struck, so that a test can tell that it did.
    struck: int = 0

    def end(self):
        self.left = 0


class Faults:
    def __init__(self):
        # Seconds to make a resource, by its kind: networks, instances, filestores and so on.
        self.delays = {}
        # Seconds by which the lists of a kind lag.
        self.stale_lists = {}
        self._faults = []

    def delay(self, kind):
        return self.delays.get(kind, LEAST_DELAY)

    def refuse(self, method, status, times=1):
        """The call is answered with 429 or a 5xx, and has no effect."""
        if status == 429:
            return self._add("refuse", method, times, Refusal(429, "rateLimitExceeded", "Rate Limit Exceeded"))
        return self._add("refuse", method, times, Refusal(status, "backendError", "Internal error. Please try again."))

    def lose_reply(self, method, times=1):
        """The call has its effect, and the connection closes without a reply."""
        return self._add("lose", method, times)

    def shorten_bulk_insert(self, missing=1, times=1):
        """Fewer machines are made than were asked for."""
        return self._add("shorten", "*.bulkInsert", times, missing)

    def exceed_quota(self, metric="CPUS", times=1):
        """A request for machines fails as if others had used the quota up."""
        return self._add("quota", "*", times, metric)

    def stall(self, kind, until):
        """Making a file system, of the kind filestores or lustres, takes until that function returns true."""
        return self._add("stall", kind, float("inf"), until)

    def fail(self, kind, times=1):
        """Making such a file system fails at its end."""
        return self._add("fail", kind, times)

    def stalls(self, kind):
        fault = self.strike("stall", kind)
        if fault and fault.value():
            fault.end()
        return bool(fault and fault.left)

    def strike(self, effect, method):
        for fault in self._faults:
            if fault.effect == effect and fault.left > 0 and fnmatchcase(method, fault.method):
                fault.left -= 1
                fault.struck += 1
                return fault
        return None

    def _add(self, *fields):
        self._faults.append(Fault(*fields))
        return self._faults[-1]
