"""Drives the hostler program as a user does, and watches from outside what it starts."""

import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{module}" for module in ["api", "cluster", "google", "server", "slurm", "workspace"])
)
