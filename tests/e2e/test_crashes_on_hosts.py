"""Hosts end each stage as they do undisturbed, whoever dies at the crash points."""

import pytest
from harness.lives import check_crashes, on_hosts

pytestmark = pytest.mark.long


def test_every_point_on_hosts():
    killed = check_crashes(on_hosts, ["create", "update", "restart", "delete"])

    assert killed >= {("create", "director"), ("create", "steward"), ("update", "director"), ("update", "steward"),
                      ("restart", "director"), ("restart", "steward"), ("delete", "director")}
