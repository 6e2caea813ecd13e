"""The manual's image is made and used as it is shown. That fetches packages from Debian's archive."""

import pytest
from harness import images
from harness.manual import Reader, examples_of
from harness.workspace import Workspace

pytestmark = pytest.mark.long


def test_a_start_up_script_installs_a_package_on_it(caller):
    page = "docs/images.md"
    (file,) = examples_of(page, "yaml")
    # The image outlives the cluster, so it is kept out of the home that is searched for leaks.
    with Workspace(caller) as maker:
        with Reader(maker, page, {"scripts/make-image": str(images.SCRIPT)}) as reader:
            # It installs a whole Debian.
            reader.patience *= 10
            reader.follow()
        with Workspace(caller) as user:
            user.hostler("deploy", user.write("lab.yaml", file.text.replace("~", str(maker.home))), "--auto-approve")

            assert user.cluster("lab").output("srun jq -n 1+1") == "2"

        maker.run(images.SCRIPT, "--remove", "images/debian13")
