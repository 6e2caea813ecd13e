"""Under `make sanitize`, a report fails the test, even if the process that made it was started again."""

import os
import subprocess

from .accounts import IS_ROOT

REPORT = "(Address|Leak|Thread)Sanitizer:|runtime error:"


def check_no_report(folder):
    if not os.environ.get("HOSTLER_SANITIZED"):
        return
    as_owner = [] if IS_ROOT else ["unshare", "--map-auto", "--map-root-user"]
    logs = ["--include=*.log", "--include=*.out", "--include=console"]
    search = [*as_owner, "grep", "-rsE", "--devices=skip", "--after-context=60", *logs, REPORT, folder]
    assert not (found := subprocess.run(search, capture_output=True, text=True, check=False).stdout), found
