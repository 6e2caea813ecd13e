"""The Debian roots that tests start machines from. Each is made once, and kept outside the checkout.

`python3 -m harness.images NAME...` makes them ahead of the tests.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .accounts import CALLER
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
    "debian13": ["--release", "trixie", "--package", "gcc,libc6-dev,libopenmpi-dev"],
}


def _image_packages():
    script = f'. {SCRIPT.parent}/lib/packages.sh; echo "${{BARE_IMAGE_PACKAGES[*]}} ${{SLURM_IMAGE_PACKAGES[*]}}"'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout


def make_image(*words, account=None):
    """Runs the script as a user, who gets a copy of it as the checkout may be closed to them."""
    options = {"capture_output": True, "text": True, "check": False, "cwd": "/"}
    if not account or account.name == CALLER:
        return subprocess.run([SCRIPT, *words], **options)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SCRIPT.parent, folder, dirs_exist_ok=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        return subprocess.run([*account.from_root(), Path(folder, SCRIPT.name), *words], **options)


def image(name, recipe=None, account=None):
    """The folder of the caller's image, or of another user's. Its name changes with the recipe: make-image's flags."""
    recipe = recipe or RECIPES[name]
    digest = hashlib.sha256(repr((recipe, _image_packages())).encode()).hexdigest()
    cache = account.home / ".cache" / CACHE.name if account and account.name != CALLER else CACHE
    folder = cache / f"{name}-{digest[:8]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            done = make_image(*recipe, folder, account=account)
            assert done.returncode == 0, f"cannot make the image {name}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    return folder


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(image(wanted))
