"""Debian guests under QEMU, with systemd, cgroup v2 and the kernel's NFS, and nothing of Slurm.

They run in a Site, and so have no way out. Each has two networks: one that brings the site's SSH to it, and a
cable to the other guest. apt finds Debian's packages in a folder of the disk.
"""

import fcntl
import shlex
import subprocess
from pathlib import Path

from harness import images
from harness.sites import execute
from harness.waiting import PATIENCE, wait_for

NETWORK = "10.9.0.0/24"
FOR_THE_PACKAGE = "runc uidmap slirp4netns python3 libpmix-dev"
RECIPE = [
    "--release", "bookworm", "--bare",
    "--package", "linux-image-cloud-amd64,systemd-sysv,udev,kmod",
    "--run", (Path(__file__).parent / "prepare-guest.sh").read_text(),
    *images.offering(f"{images.OFFERED} dbus nfs-kernel-server nfs-common {FOR_THE_PACKAGE}"),
]
# With addresses that are not random, QEMU translates each program once and not at each start.
KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 quiet mitigations=off norandmaps systemd.default_timeout_start_sec=600"
INTERFACE = "[Match]\nMACAddress={mac}\n[Network]\nAddress={address}/24\nLinkLocalAddressing=no\n"
GATEWAY = "Gateway=10.0.2.2\n"


def base_disk():
    """The image's folder, and a disk with its files. Both are made once."""
    root = images.image("guest", RECIPE)
    disk = root.with_suffix(".ext4")
    with open(root.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not disk.exists():
            draft = root.with_suffix(".draft")
            draft.write_bytes(b"")
            script = '. "$1" && as_image_root_and_caller /sbin/mke2fs -q -F -t ext4 -d "$2" "$3" 4G'
            library = images.SCRIPT.parent / "lib/images.sh"
            subprocess.run(["bash", "-c", script, "-", library, root.name, draft.name], cwd=root.parent, check=True)
            draft.rename(disk)
    return root, disk


class Guest:
    """`number` is 1 or 2, the two ends of the cable. `files` are texts by path, in folders that exist."""

    def __init__(self, site, workspace, name, number, files=None, keys_file="/home/admin/.ssh/authorized_keys"):
        self.site = site
        self.workspace = workspace
        self.name = name
        self.number = number
        self.address = f"10.9.0.{number}"
        self._ssh_address = f"10.77.9.{number}"
        self._folder = workspace.folder(name)
        self._qemu = None
        self._root, base = base_disk()
        self._disk = self._folder / "disk"
        execute(["cp", "--sparse=always", base, self._disk])

        key = self._folder / "key"
        execute(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key])
        public_key = key.with_suffix(".pub").read_text()
        self._put("/etc/ssh/ssh_host_ed25519_key", key.read_text(), 0o600)
        self._put(keys_file, site.public_key + "\n", 0o600, owner=1000)
        for path, text in {
            "/etc/ssh/ssh_host_ed25519_key.pub": public_key,
            "/etc/hostname": name + "\n",
            "/etc/hosts": f"127.0.0.1\tlocalhost\n127.0.1.1\t{name}\n",
            "/etc/systemd/network/ssh.network": INTERFACE.format(mac=self._mac(0), address="10.0.2.15") + GATEWAY,
            "/etc/systemd/network/cable.network": INTERFACE.format(mac=self._mac(1), address=self.address),
            **(files or {}),
        }.items():
            self._put(path, text, 0o755 if text.startswith("#!") else 0o644)
        site.add_address(self._ssh_address)
        site.add_name(name, self._ssh_address, public_key.strip())

    def _mac(self, interface):
        return f"52:54:00:00:{interface:02}:{self.number:02}"

    def _put(self, path, text, mode, owner=0):
        source = self._folder / "content"
        source.write_text(text)
        fields = {"mode": 0o100000 | mode, "uid": owner, "gid": owner}
        requests = [f"cd {Path(path).parent}", f"rm {Path(path).name}", f"write {source} {Path(path).name}",
                    *(f"set_inode_field {path} {field} {value}" for field, value in fields.items())]
        execute(["debugfs", "-w", "-f", "-", self._disk], input="\n".join(requests))
        assert execute(["debugfs", "-R", f"cat {path}", self._disk]).stdout == text, f"cannot write {path}"

    def start(self):
        boot = self.site.folder / "images" / self._root.name
        words = [
            "qemu-system-x86_64", "-accel", "tcg,thread=single", "-smp", "2", "-m", "1536",
            "-nodefaults", "-display", "none",
            "-no-reboot", "-serial", f"file:{self._folder / 'console'}", "-device", "virtio-rng-pci",
            "-kernel", boot / "vmlinuz", "-initrd", boot / "initrd.img",
            "-append", KERNEL_OPTIONS,
            "-drive", f"file={self._disk},format=raw,if=virtio,cache=unsafe",
            "-netdev", f"user,id=ssh,restrict=on,hostfwd=tcp:{self._ssh_address}:22-:22",
            "-netdev", f"socket,id=cable,localaddr=127.0.0.1:900{self.number},udp=127.0.0.1:900{3 - self.number}",
            "-device", f"virtio-net-pci,netdev=ssh,mac={self._mac(0)},romfile=",
            "-device", f"virtio-net-pci,netdev=cable,mac={self._mac(1)},romfile=",
        ]
        self._qemu = subprocess.Popen(self.workspace.command_line(*words), stdin=subprocess.DEVNULL)

    def await_login(self):
        def answers():
            assert self._qemu.poll() is None, f"{self.name} has ended:\n{self.console()}"
            return self.run("true", limit=40, status=None)

        wait_for(f"{self.name} to take logins", answers, lambda done: done.returncode == 0)

    def shut_down(self):
        self.run("systemctl poweroff", status=None)
        self._qemu.wait(PATIENCE)

    def cut_power(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait(PATIENCE)

    def console(self):
        return (self._folder / "console").read_text(errors="replace")[-3000:]

    def run(self, command, limit=PATIENCE, **options):
        """Runs a shell command as root, over the SSH login that the machine had before hostler."""
        __tracebackhide__ = True
        return self.workspace.run("timeout", limit, "ssh", "-o", "BatchMode=yes", f"admin@{self.name}",
                                  f"sudo bash -c {shlex.quote(command)}", **options)

    def output(self, command):
        __tracebackhide__ = True
        return self.run(command).stdout.strip()
