"""The Debian roots that tests start machines from. Each is made once, and kept outside the checkout.

`python3 -m harness.images NAME...` makes them ahead of the tests.
"""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from .paths import CHECKOUT, RIG

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hostler-images"
SCRIPT = CHECKOUT / "scripts" / "make-image"
OFFERED = "slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core mariadb-client-core libpmix2"


def offering(packages):
    return ["--run", f"set -- {packages}\n{(RIG / 'offer-packages.sh').read_text()}"]


RECIPES = {
    # No Slurm, but apt can install it without a network.
    "bare": ["--release", "bookworm", "--bare", *offering(OFFERED)],
    "slurm": ["--release", "bookworm", "--package", "libpmix2", *offering("")],
    "debian13": ["--release", "trixie"],
}


def _image_packages():
    script = f'. {SCRIPT.parent}/lib/packages.sh; echo "${{BARE_IMAGE_PACKAGES[*]}} ${{SLURM_IMAGE_PACKAGES[*]}}"'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout


def image(name, recipe=None):
    """The image's folder. Its name changes with the recipe, which is make-image's flags."""
    recipe = recipe or RECIPES[name]
    digest = hashlib.sha256(repr((recipe, _image_packages())).encode()).hexdigest()
    folder = CACHE / f"{name}-{digest[:8]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            done = subprocess.run([SCRIPT, *recipe, folder], capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"cannot make the image {name}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    return folder


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(image(wanted))
