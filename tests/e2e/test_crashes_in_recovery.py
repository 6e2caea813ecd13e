"""A backup, a restore and an import end as undisturbed ones do, whoever dies at their crash points."""

from functools import partial

import pytest
from harness.lives import check_crashes, on_hosts, on_the_stand_in, on_this_machine

pytestmark = pytest.mark.long

RECOVERY = ["back_up", "restore", "take_back"]


@pytest.mark.parametrize("provider", ["local", "hosts", "gce"])
def test_every_point_of_recovery(provider, caller):
    place = {"local": partial(on_this_machine, caller), "hosts": on_hosts, "gce": on_the_stand_in}[provider]

    killed = check_crashes(place, ["create", *RECOVERY, "delete"], lambda stage, *_: stage in RECOVERY)

    assert killed >= {("back_up", "steward"), ("restore", "director"), ("restore", "steward"),
                      ("take_back", "director")}
