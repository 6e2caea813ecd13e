"""The manual's image is made and used as it is shown. That fetches packages from Debian's archive."""

import pytest
from harness import images
from harness.manual import Reader, examples_of
from harness.workspace import Workspace

pytestmark = pytest.mark.long


def test_a_start_up_script_installs_a_package_on_it(caller):
    page = "docs/images.md"
    with Workspace(caller) as workspace:
        with Reader(workspace, page, {"scripts/make-image": str(images.SCRIPT)}) as reader:
            reader.follow()
        workspace.hostler("deploy", workspace.write("lab.yaml", examples_of(page, "yaml")[0].text), "--auto-approve")

        assert workspace.cluster("lab").output("srun jq -n 1+1") == "2"

        workspace.cluster("lab").delete()
        workspace.run(images.SCRIPT, "--remove", "images/debian13")
