"""End-to-end tests: the built program, real Slurm, and no mocks. HOSTLER_PROGRAM names another build to test."""

import pytest
from harness.accounts import TESTED_USERS, open_account
from harness.workspace import Workspace


@pytest.fixture(scope="module", params=TESTED_USERS)
def each_user(request):
    """The caller and, if that is root, an ordinary user too."""
    with open_account(request.param) as account:
        yield account


@pytest.fixture
def each_workspace(each_user):
    with Workspace(each_user) as workspace:
        yield workspace
