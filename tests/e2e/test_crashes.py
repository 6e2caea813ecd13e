"""A cluster whose director and steward die at their crash points ends each stage where an undisturbed one does.

HOSTLER_CRASH_SEED chooses another sample of the local points.
"""

import os
import random
from functools import partial

import pytest
from harness.lives import check_crashes, on_the_stand_in, on_this_machine

pytestmark = pytest.mark.long

STAGES = ["create", "update", "scale", "restart", "delete"]
LOCAL_SHARE = 0.2


def test_every_point_on_the_stand_in_cloud():
    killed = check_crashes(on_the_stand_in, STAGES)

    assert killed >= {("create", "director"), ("create", "steward"), ("update", "director"), ("update", "steward"),
                      ("scale", "steward"), ("restart", "director"), ("restart", "steward"), ("delete", "director")}


def test_a_sample_of_the_points_on_a_local_cluster(caller):
    seed = os.environ.get("HOSTLER_CRASH_SEED", "1")

    killed = check_crashes(partial(on_this_machine, caller), STAGES,
                           lambda _, role, name: random.Random(f"{seed} {role} {name}").random() < LOCAL_SHARE)

    assert {role for _, role in killed} == {"director", "steward"}
