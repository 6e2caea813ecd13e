"""The requests that tests sent, kept so that Google's documents can judge them without a second run."""

import json
import os
import uuid
from pathlib import Path

from .calls import Call


def save(folder, calls):
    """Under the name of the test file that is running."""
    test_file = Path(os.environ["PYTEST_CURRENT_TEST"].partition("::")[0])
    rows = [
        # An upload is the program itself, and the documents say nothing of its content.
        [call.service, call.verb, call.path, call.query, "" if is_upload(call) else call.content.decode()]
        for call in list(calls)
    ]
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{test_file.stem}.{uuid.uuid4().hex}.json").write_text(json.dumps(rows))


def is_upload(call):
    return call.query.get("uploadType") == "media"


def load(folder, test_file):
    return [
        Call(service, verb, path, query, content=content.encode())
        for record in folder.glob(f"{test_file.stem}.*.json")
        for service, verb, path, query, content in json.loads(record.read_text())
    ]
