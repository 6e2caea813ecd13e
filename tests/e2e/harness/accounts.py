"""The users that hostler is run as."""

import os
import pwd
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .paths import PROGRAM, TESTED_IMAGE

IS_ROOT = os.geteuid() == 0
CALLER = pwd.getpwuid(os.geteuid()).pw_name
# Only root can become another user, and only root needs to.
TESTED_USERS = [CALLER, "hostler-test"] if IS_ROOT and not TESTED_IMAGE else [CALLER]


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    home: Path
    program: Path

    @property
    def login(self):
        """Its name on a cluster."""
        return "admin" if self.uid == 0 else self.name

    def from_root(self):
        """The words that make root run a command as this user."""
        return ["setpriv", f"--reuid={self.uid}", f"--regid={self.gid}", "--init-groups"]

    def from_caller(self):
        return [] if self.name == CALLER else self.from_root()

    def own(self, path):
        os.chown(path, self.uid, self.gid)
        return path


@contextmanager
def open_account(name):
    """Another user gets a copy of the program, as the checkout may be closed to them."""
    assert PROGRAM.is_file(), f"{PROGRAM} is missing; run make"
    try:
        user = pwd.getpwnam(name)
    except KeyError:
        raise AssertionError(f"there is no user {name}; run scripts/setup --test") from None
    home = Path(user.pw_dir)
    if name == CALLER:
        yield Account(name, user.pw_uid, user.pw_gid, home, PROGRAM)
        return
    # The AppArmor profile from scripts/setup expects the copy in a folder of the home.
    with tempfile.TemporaryDirectory(dir=home if home.is_dir() else None) as folder:
        os.chmod(folder, 0o755)
        program = Path(shutil.copy(PROGRAM, Path(folder) / "hostler"))
        program.chmod(0o755)
        yield Account(name, user.pw_uid, user.pw_gid, home, program)
