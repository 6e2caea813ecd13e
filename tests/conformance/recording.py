"""What a client and the director said to each other."""

import http.client
import io
import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from harness.waiting import PATIENCE

RECORDER = Path(__file__).parent / "clients" / "recorder.py"
# The bodies are JSON, whose strings have no raw line ends, so this matches in none of them.
REQUEST_LINE = re.compile(r"(GET|POST|PATCH|DELETE) (\S+) HTTP/1\.1\r\n")


class Recording:
    """A port in front of the server's, within the server's network namespace."""

    def __init__(self, server, folder):
        self._folder = folder
        command = server.workspace.command_line("/usr/bin/python3", RECORDER, urlsplit(server.url).port, folder)
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.port = int(self._process.stdout.readline())
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=PATIENCE)

    def exchanges(self):
        """The method, the target, the status and the reply's body of each request."""
        for sent in sorted(self._folder.glob("*.sent")):
            replies = io.BytesIO(sent.with_suffix(".received").read_bytes())
            for method, target in REQUEST_LINE.findall(sent.read_bytes().decode()):
                status = int(replies.readline().split()[1])
                headers = http.client.parse_headers(replies)
                assert headers.get_content_type() == "application/json"
                yield method, target, status, json.loads(replies.read(int(headers["Content-Length"])))
