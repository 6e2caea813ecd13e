"""A director's metrics, read directly or through a real Prometheus."""

import re
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import yaml

from .api import Api
from .paths import EXAMPLES
from .waiting import PATIENCE, wait_for

MONITORING = EXAMPLES / "monitoring"


def labels_in(text):
    return dict(re.findall(r'(\w+)="(.*?)"', text))


class Scrape:
    def __init__(self, api):
        self.text = api.get("/metrics")
        lines = re.findall(r"^(\w+){(.*)} (\S+)$", self.text, re.MULTILINE)
        self._series = [(name, labels_in(labels), float(value)) for name, labels, value in lines]

    def total(self, name, **labels):
        """Of the series that have these labels, or None if there are none."""
        values = [value for found, its, value in self._series
                  if found == f"hostler_{name}" and labels.items() <= its.items()]
        return sum(values) if values else None


@contextmanager
def prometheus_of(server):
    """With the example's configuration, but for the address and the pace. Yields its API."""
    folder = server.workspace.folder("prometheus")
    settings = yaml.safe_load((MONITORING / "prometheus.yaml").read_text())
    (job,) = settings["scrape_configs"]
    job |= {"scrape_interval": "1s", "static_configs": [{"targets": [urlsplit(server.url).netloc]}]}
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    (folder / "alerts.yaml").write_text((MONITORING / "alerts.yaml").read_text())
    (folder / "hostler.token").write_text(server.token("viewer", "prometheus") + "\n")
    log = folder / "log"
    with log.open("w") as output:
        words = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
        process = subprocess.Popen(["prometheus", *words], cwd=folder, stderr=output)
    try:
        wait_for("Prometheus to be ready", log.read_text, lambda text: "ready to receive" in text)
        yield Api.at("http://" + re.search(r'"Listening on".* address=(\S+)', log.read_text())[1])
    finally:
        process.terminate()
        process.wait(PATIENCE)
