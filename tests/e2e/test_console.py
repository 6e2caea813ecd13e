"""The web console in Chromium. This gives the Playwright steps of console/tests a director, and tidies up."""

import json
import os
import subprocess

import pytest
from harness.paths import CHECKOUT
from harness.server import Server
from harness.specs import cluster_spec, node_set
from harness.workspace import Workspace

pytestmark = pytest.mark.long

LAB = cluster_spec(
    node_set("gpu", dynamic=300, gpus="t4:2", pricePerHour=2, startupScript="exit 1",
             storageConfigs=[{"id": "data", "localMount": "/data"}]),
    labels={"note": "<img src=x onerror=alert(1)>"},
    storageResources={"data": {"config": {"newBucket": {"bucket": "lab-data"}}}},
    accounting={
        "accounts": [{"name": "physics", "budget": {"amount": 500, "period": "month"}}],
        "qos": [{"name": "short", "maxWall": "1h"}],
    },
    users=[{"name": "ada", "accounts": ["physics"], "groups": ["lasers"], "maxJobs": 5}],
    config={"MinJobAge": "600"},
)


def run_in_browser(name, workspace, **variables):
    __tracebackhide__ = True
    command = json.dumps(workspace.command_line(workspace.account.program))
    done = subprocess.run(
        ["node_modules/.bin/vitest", "run", "--config", "tests/vitest.config.ts", "--bail", "1", name],
        cwd=CHECKOUT / "console", env={**os.environ, "HOSTLER_COMMAND": command, "NO_COLOR": "1", **variables},
        stdin=subprocess.DEVNULL, check=False,
    )
    assert done.returncode == 0, "the browser's test failed; its output follows"


@pytest.fixture(scope="module")
def server(caller):
    with Workspace(caller) as workspace, Server(workspace) as server:
        workspace.deploy(LAB, "--skip-scripts").await_healthy()
        yield server


def test_a_clusters_life_from_template_to_deletion(workspace):
    run_in_browser("journey", workspace)


@pytest.mark.parametrize("name", ["pages", "form"])
def test_on_a_teams_cluster(server, name):
    run_in_browser(name, server.workspace, HOSTLER_TEST_SERVER=server.url)
