"""End-to-end tests: the built program, real Slurm, and no mocks. HOSTLER_PROGRAM names another build to test."""

import pytest
from harness.accounts import CALLER, TESTED_USERS, open_account
from harness.workspace import Workspace


@pytest.fixture(scope="session")
def caller():
    with open_account(CALLER) as account:
        yield account


@pytest.fixture(scope="module", params=TESTED_USERS)
def each_user(request):
    """The caller and, if that is root, an ordinary user too."""
    with open_account(request.param) as account:
        yield account


@pytest.fixture
def workspace(caller):
    with Workspace(caller) as workspace:
        yield workspace


@pytest.fixture
def each_workspace(each_user):
    with Workspace(each_user) as workspace:
        yield workspace
