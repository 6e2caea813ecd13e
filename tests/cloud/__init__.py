"""A stand-in for Google Cloud, in a sealed network, whose instances are sandboxes.

    with open_cloud() as cloud, cloud.workspace() as workspace:
        cloud.capacity.set_stock("SPOT", 0)
        cluster = workspace.deploy(spec, "--provider", "gce", "--project", cloud.project)
"""

import pytest

from .stand_in import USER, ZONE, Cloud, open_cloud

pytest.register_assert_rewrite(f"{__name__}.audits")

__all__ = ["USER", "ZONE", "Cloud", "open_cloud"]
