"""A sealed network with its own root, for machines and for the programs that talk to them.

There are two user namespaces. The outer one has the caller beside the subordinate ids, and is where programs run as
the caller. The inner one has the subordinate ids alone, so that a machine's root has no right to anything outside.
"""

import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from . import images
from .accounts import Account
from .paths import PROGRAM, RIG
from .processes import Process, all_processes
from .waiting import PATIENCE

ID_COUNT = 65536
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CLEAN_ENVIRONMENT = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "HOME": "/root"}
MAKE_SOCKET = """import socket, sys
made = socket.socket(socket.AF_INET, int(sys.argv[1]))
socket.send_fds(socket.socket(fileno=0), [b"."], [made.fileno()])"""


def execute(words, status=0, input=""):
    """A `status` of None accepts every exit status. Output is text unless the input is bytes."""
    __tracebackhide__ = True
    words = [str(word) for word in words]
    options = {"text": isinstance(input, str), "env": CLEAN_ENVIRONMENT, "cwd": "/", "timeout": PATIENCE}
    done = subprocess.run(words, input=input, capture_output=True, check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{shlex.join(words)}\nexited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


class SiteAccount(Account):
    """The caller, who has another name and id inside."""

    @property
    def login(self):
        return self.name


class Site:
    """Leaving its `with` block ends every process in it and removes its files.

    `Workspace(site.account, network=site)` runs hostler inside. That user's ssh finds every machine by name, knows its
    host key, and has a key that each `Login` accepts; `ssh_folder` is their ~/.ssh.
    """

    ADDRESS = "10.77.0.1"
    USER = "tester"

    def __enter__(self):
        self.lock = threading.RLock()
        self.machines = {}
        self._names = {}
        with ExitStack() as undo:
            self._undo = undo
            # Not in TMPDIR, which may be closed to the subordinate ids or unfit for an overlay.
            self.folder = Path(tempfile.mkdtemp(prefix="hostler-site-", dir="/var/tmp"))
            self._undo.callback(shutil.rmtree, self.folder)
            self._write_files()
            self._open_outer_namespace()
            self._open_inner_namespace()
            self._undo = undo.pop_all()
            return self

    def __exit__(self, *_):
        self._undo.close()

    def entered_as(self, _account=None):
        """The words that run a command inside, as the caller."""
        return [*self._outer(), "--preserve-credentials", f"--net=/proc/{self._inner.pid}/ns/net"]

    def as_root(self):
        """The words that run a command as the machines' root, with this machine's files in view."""
        return ["nsenter", f"--target={self._inner.pid}", "--user", "--mount", "--net", "--pid"]

    def run(self, *words, **options):
        """Runs a program as the machines' root."""
        __tracebackhide__ = True
        return execute([*self.as_root(), *words], **options)

    def socket(self, kind=socket.SOCK_STREAM):
        """A socket of the site's network, for this process to use. It may take any port."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            words = [*self.entered_as(), "/usr/bin/python3", "-Sc", MAKE_SOCKET, str(int(kind))]
            subprocess.run(words, stdin=theirs, check=True, timeout=PATIENCE)
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])

    def add_address(self, address):
        """A further address of the site itself, which every machine reaches."""
        self.run("ip", "address", "add", f"{address}/32", "dev", "lo")

    def add_name(self, name, address, host_key=None):
        """Tells the site's user, and no machine, of a name."""
        with self.lock:
            self._names[name] = address
            # In place, because the file is mounted.
            with open(self.folder / "etc/hosts", "r+") as hosts:
                hosts.write("".join(f"{address} {name}\n" for name, address in self._names.items()))
                hosts.truncate()
            if host_key:
                with open(self.ssh_folder / "known_hosts", "a") as known:
                    known.write(f"{name},{address} {host_key}\n")

    def shared_folder(self, name):
        """A folder of the machines' root, for `binds`. Every machine also has it at /.rig/shared/NAME."""
        self.run("mkdir", "-p", self.folder / "rig/shared" / name)
        return self.folder / "rig/shared" / name

    def mount_small_disk(self, folder, size):
        """An empty one of the user's, for the site's programs alone. Returns the path by which others reach it."""
        options = f"size={size},uid={ID_COUNT},gid={ID_COUNT},mode=700"
        script = 'mount -t tmpfs -o "$1" disk "$2"'
        execute([*self._outer(), "setpriv", "--no-new-privs", "sh", "-c", script, "-", options, folder])
        return Path(f"/proc/{self._outer_pid}/root{folder}")

    def export(self, address, path, clients="*"):
        """Serves a folder over the stand-in NFS, from an address that no machine has. Returns the folder."""
        root = self.shared_folder(f"nfs-{address}")
        script = """mkdir -p "$1$2" "$1/var/lib/nfs" && printf '%s\t%s(rw)\n' "$2" "$3" >>"$1/var/lib/nfs/etab"
            ln -sfn "../shared/${1##*/}" "$4" """
        self.run("sh", "-ec", script, "-", root, path, clients, self.folder / "rig/servers" / address)
        return root / path.lstrip("/")

    def _write_files(self):
        self.folder.chmod(0o755)
        shutil.copytree(RIG, self.folder / "scripts")
        home = self.folder / "home"
        self.ssh_folder = home / ".ssh"
        for folder in [home, self.folder / "etc", self.folder / "images", self.folder / "rig"]:
            folder.mkdir()
        execute(["chmod", "-R", "u=rwX,go=rX", self.folder])
        self.ssh_folder.mkdir(0o700)
        execute(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", self.ssh_folder / "id_ed25519"])
        self.public_key = (self.ssh_folder / "id_ed25519.pub").read_text().strip()
        self.account = SiteAccount(self.USER, os.geteuid(), os.getegid(), home, PROGRAM)
        for name, text in {
            "passwd": f"root:x:0:0::/root:/bin/sh\n{self.USER}:x:{ID_COUNT}:{ID_COUNT}::{home}:/bin/sh\n",
            "group": f"root:x:0:\n{self.USER}:x:{ID_COUNT}:\n",
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
            "hosts": "",
            # The default key exchange takes three times as long.
            "ssh/ssh_config": "KexAlgorithms curve25519-sha256\n",
        }.items():
            (self.folder / "etc" / name).parent.mkdir(exist_ok=True)
            (self.folder / "etc" / name).write_text(text)
        self.add_name("localhost", "127.0.0.1")

    def _outer(self):
        return ["nsenter", f"--target={self._outer_pid}", "--user", "--mount"]

    def _keep(self, words):
        """Starts a process that holds namespaces open. It ends when this one does, however that happens."""
        script = "read -r pid _ </proc/self/stat && echo $pid && exec env --ignore-signal=CHLD cat"
        keeper = subprocess.Popen([*words, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/")
        self._undo.callback(keeper.communicate, timeout=PATIENCE)
        pid = keeper.stdout.readline()
        assert pid, "cannot make a user namespace; `hostler doctor` says why"
        return int(pid)

    def _open_outer_namespace(self):
        self._outer_pid = self._keep(["unshare", "--user", "--mount"])
        library = images.SCRIPT.parent / "lib/images.sh"
        script = '. "$1" && map_ids "$2" uid "$3" && map_ids "$2" gid "$4"'
        execute(["bash", "-c", script, "-", library, self._outer_pid, os.geteuid(), os.getegid()])
        self._undo.callback(execute, [*self._outer(), "rm", "-rf", "--one-file-system", self.folder / "rig"])
        images.CACHE.mkdir(parents=True, exist_ok=True)
        script = """cd "$1" && chown 0:0 rig && mount --bind "$2" images
            for file in passwd group nsswitch.conf hosts ssh/ssh_config; do mount --bind etc/$file /etc/$file; done"""
        # mount is set-user-id, and would otherwise run as the caller if that is root.
        execute([*self._outer(), "setpriv", "--no-new-privs", "sh", "-ec", script, "-", self.folder, images.CACHE])

    def _open_inner_namespace(self):
        unshare = ["unshare", "--user", "--mount", "--net", "--pid", "--fork"]
        self._inner = Process.with_id(self._keep([*self._outer(), "--preserve-credentials", *unshare]))
        self._undo.callback(self._end_programs)
        script = f"for kind in uid gid; do echo 0 0 {ID_COUNT} >/proc/{self._inner.pid}/${{kind}}_map; done"
        execute([*self._outer(), "sh", "-ec", script])
        self.run("sh", self.folder / "scripts/open-site.sh", self.folder / "rig", self.ADDRESS)

    def _end_programs(self):
        """Those that run as the caller are not in the site's process namespace, and would outlive it."""
        namespace = os.readlink(f"/proc/{self._outer_pid}/ns/mnt")
        for process in all_processes():
            if process.pid != self._outer_pid and process.namespace("mnt") == namespace:
                process.kill()
        for machine in list(self.machines.values()):
            machine.stop()
