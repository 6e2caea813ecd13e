"""The end-to-end tests of storage, networks and images again, with every request checked against Google's documents."""

from test_gce_resources import *  # noqa: F401, F403
