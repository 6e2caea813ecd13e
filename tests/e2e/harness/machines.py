"""Debian machines with a real sshd and nothing of hostler, in a Site.

    with Site() as site, Workspace(site.account, network=site) as workspace:
        head = Machine(site, "head")
        before = head.snapshot()
        workspace.run("ssh", "admin@head", "sudo", "true")
        assert head.snapshot() == before

A machine has no systemd. It starts sshd, and then /etc/rc.local if there is one. Its mount.nfs and exportfs are
stand-ins, since a namespace cannot have the kernel's NFS: a mount is a bind of the server's folder.
"""

import io
import itertools
import json
import shlex
import subprocess
import tarfile
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from . import images
from .paths import RIG
from .processes import Process
from .sites import CLEAN_ENVIRONMENT, Site, execute
from .waiting import PATIENCE

__all__ = ["Login", "Machine", "Site"]

NFS_STAND_INS = {"/usr/sbin/mount.nfs": "mount-nfs.py", "/usr/sbin/exportfs": "exportfs.py"}
_serial_numbers = itertools.count(1)


@dataclass(frozen=True)
class Login:
    """An account that the site's user can log in to. With a password, sudo asks for it."""

    name: str
    uid: int
    sudo: bool = False
    password: str = ""
    home: str = ""

    def commands(self, key):
        if self.uid != 0:
            home = self.home or f"/home/{self.name}"
            yield f"mkdir -p {Path(home).parent} && groupadd -g {self.uid} {self.name}"
            yield f"useradd -l -m -d {home} -s /bin/bash -p '*' -u {self.uid} -g {self.uid} {self.name}"
        yield f"install -d -m 700 -o {self.uid} -g {self.uid} ~{self.name}/.ssh"
        yield f"keys=~{self.name}/.ssh/authorized_keys && echo {key} >$keys && chown {self.name}: $keys"
        if self.password:
            yield f"echo {shlex.quote(f'{self.name}:{self.password}')} | chpasswd -c SHA256"
        if self.sudo:
            rule = f"{self.name} ALL=(ALL:ALL) {'' if self.password else 'NOPASSWD: '}ALL"
            yield f"echo '{rule}' >/etc/sudoers.d/{self.name} && chmod 440 /etc/sudoers.d/{self.name}"


ADMIN = Login("admin", 1000, sudo=True)


class Machine:
    """Runs from when it is made, unless `start` is false. Machines may be made and used from several threads.

    image           "slurm" has Debian 12's Slurm, MUNGE and MariaDB; on "bare", apt can install them
    address         any IPv4 address; `public_address` is a second one, which is on no outward interface
    files           text or bytes by path; one that starts with #! is executable. /etc/hosts has only localhost and,
                    as Debian writes it, the machine's own name at 127.0.1.1; /etc/resolv.conf is empty
    binds           folders of `Site.shared_folder`, or files that all can reach, by their path on the machine
    gpus            the minor numbers of /dev/nvidiaN
    known           whether the site's user knows its name and host key
    """

    def __init__(self, site, name, *, image="slurm", address=None, public_address=None, logins=(ADMIN,), files=None,
                 binds=None, gpus=(), known=True, start=True):
        serial = next(_serial_numbers)
        self.site = site
        self.name = name
        self.address = address or str(ip_address(Site.ADDRESS) + 255 + serial)
        self.public_address = public_address
        self.binds = {**(binds or {}), **{f"/dev/nvidia{minor}": "/dev/null" for minor in gpus}}
        self._image = site.folder / "images" / images.image(image).name
        self._disk = site.folder / "rig/disks" / str(serial)
        self._init = None
        self._make_disk(logins, files or {})
        self.host_key = " ".join(self.read("/etc/ssh/ssh_host_ed25519_key.pub").split()[:2])
        site.machines[name] = self
        if known:
            site.add_name(name, self.address, self.host_key)
        if start:
            self.start()

    def __repr__(self):
        return f"Machine({self.name})"

    @property
    def running(self):
        return bool(self._init and self._init.runs())

    def start(self):
        assert not self.running, f"{self.name} runs already"
        self._link = f"link{next(_serial_numbers)}"
        binds = [word for target, source in sorted(self.binds.items()) for word in (source, target)]
        words = [*self.site.as_root(), "sh", self.site.folder / "scripts/boot.sh", self._disk, self.name,
                 self._link, Site.ADDRESS, self.address, self.public_address or "", *binds]
        self._launcher = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                          stderr=subprocess.STDOUT, text=True, env=CLEAN_ENVIRONMENT, cwd="/")
        said = ""
        with self._launcher.stdout as lines:
            for line in lines:
                if line.startswith("booted "):
                    self._init = Process.with_id(int(line.split()[1]))
                    return
                said += line
        raise AssertionError(f"{self.name} did not boot, and exited {self._launcher.wait()}:\n{said}")

    def stop(self):
        """As a power cut does. The disk stays."""
        if self._init:
            self.site.run("rm", "-f", self.site.folder / "rig/servers" / self.address)
            self._init.kill()
            self._launcher.wait(PATIENCE)
            self._init = None

    def reboot(self):
        self.stop()
        self.start()

    def remove(self):
        self.stop()
        self.site.run("sh", "-ec", 'umount --lazy "$1/root" && rm -rf "$1"', "-", self._disk)
        if self.site.machines.get(self.name) is self:
            del self.site.machines[self.name]

    def unplug(self):
        """Packets for it vanish, until `plug`."""
        self.site.run("ip", "neighbour", "replace", self.address, "lladdr", "02:00:00:00:00:01", "dev", self._link)

    def plug(self):
        self.site.run("ip", "neighbour", "delete", self.address, "dev", self._link)

    def as_root(self):
        """The words that run a command on it; on its disk alone while it is stopped."""
        if not self.running:
            return [*self.site.as_root(), "chroot", str(self._disk / "root")]
        return ["nsenter", f"--target={self._init.pid}", "--user", "--mount", "--uts", "--ipc", "--net", "--pid", "-T"]

    def run(self, command, **options):
        """Runs a shell command as root. Takes `status` and `input`, as Workspace.run does."""
        __tracebackhide__ = True
        return execute([*self.as_root(), "bash", "-c", command], **options)

    def output(self, command):
        __tracebackhide__ = True
        return self.run(command).stdout.strip()

    def succeeds(self, command):
        return self.run(command, status=None).returncode == 0

    def read(self, path):
        return self.run(f"cat {shlex.quote(path)}").stdout

    def write(self, path, content):
        self.run("tar -x -C /", input=_archive({path: content}))

    def processes(self):
        return self._init.descendants() if self.running else []

    def snapshot(self):
        """Each file that differs from the image's, each mount, and each program that runs. Logins leave no trace."""
        view = f"/proc/{self._init.pid}" if self.running else ""
        found = self.site.run("/usr/bin/python3", "-S", self.site.folder / "scripts/snapshot.py", self._image,
                              self._disk, view)
        # sshd takes a moment to end after a connection does.
        programs = sorted(process.name for process in self.processes() if process.name != "sshd")
        return {**json.loads(found.stdout), "processes": programs}

    def _make_disk(self, logins, files):
        files = {
            "/etc/hostname": f"{self.name}\n",
            "/etc/hosts": f"127.0.0.1\tlocalhost\n127.0.1.1\t{self.name}\n",
            "/etc/resolv.conf": "",
            "/var/lib/nfs/etab": "",
            **{path: (RIG / name).read_text() for path, name in NFS_STAND_INS.items()},
            **files,
        }
        accounts = "\n".join(command for login in logins for command in login.commands(self.site.public_key))
        script = self.site.folder / "scripts/make-disk.sh"
        self.site.run("sh", script, self._image, self._disk, accounts, input=_archive(files))


def _archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size = len(data)
            entry.mode = 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()
