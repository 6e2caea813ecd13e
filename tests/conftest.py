"""What all suites share."""

import signal

import pytest
from harness.accounts import CALLER, open_account
from harness.workspace import Workspace


def pytest_configure():
    """Clusters outlive the process that made them, so a run that is told to end must still tear its fixtures down."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Files run side by side, each in one process, so the longest must not be left for last."""
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.fixture(scope="session")
def caller():
    with open_account(CALLER) as account:
        yield account


@pytest.fixture
def workspace(caller):
    with Workspace(caller) as workspace:
        yield workspace
