"""The end-to-end tests of physical hosts again, with every request checked against Google's documents."""

from test_gce_places import *  # noqa: F401, F403
