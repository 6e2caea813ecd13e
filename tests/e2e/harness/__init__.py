"""Drives the hostler program as a user does, and watches from outside what it starts."""

import pytest

pytest.register_assert_rewrite(__name__ + ".cluster", __name__ + ".slurm", __name__ + ".workspace")
