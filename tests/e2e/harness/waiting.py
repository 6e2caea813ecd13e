"""Polling with a deadline."""

import os
import time

# Far beyond what any step takes, so that only a real fault reaches it.
PATIENCE = int(os.environ.get("HOSTLER_TEST_PATIENCE", 120))


def wait_for(what, observe, holds=bool, timeout=PATIENCE):
    """Calls `observe` until its result satisfies `holds`, and returns that result."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not holds(seen := observe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; last saw {seen!r}")
        time.sleep(pause)
        pause = min(pause * 2, 0.3)
    return seen


def wait_until_equal(what, observe, wanted, timeout=PATIENCE):
    __tracebackhide__ = True
    wait_for(f"{what} to be {wanted!r}", observe, lambda seen: seen == wanted, timeout)
