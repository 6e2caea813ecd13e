"""What runs in an instance: a sandbox that does what Google's guest agent does, or nothing at all."""

import subprocess
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.machines import Machine, Site
from harness.sites import CLEAN_ENVIRONMENT

from .dns import full_name, search_domains
from .instances import addresses_of, metadata_of
from .names import path_of

GUEST = Path(__file__).parent / "guest"
TOOLS = {
    "/usr/local/sbin/slurmd": "slurmd.sh",
    **{f"/usr/local/sbin/{tool}": "disk.sh" for tool in ("blkid", "mkfs.ext4", "mount")},
    **{f"/usr/sbin/mount.{kind}": "mount-remote.sh" for kind in ("lustre", "gcsfuse")},
}
SCRIPT = "/var/lib/google/startup-script"
# What the kernel keeps of a machine's memory.
KERNELS_SHARE = 0.025
NOT_IN_IMAGES = ("/etc/ssh/ssh_host_", "/etc/machine-id", "/dev", "/var/lib/google", "/var/lib/nfs")


@cache
def memory_library():
    with TemporaryDirectory() as folder:
        subprocess.run(["cc", "-shared", "-fPIC", "-o", f"{folder}/library", GUEST / "memory.c"], check=True)
        return Path(folder, "library").read_bytes()


class Guests:
    """Its methods are called under the cloud's lock, and leave the slow work to one thread for each boot disk."""

    def __init__(self, cloud):
        self._cloud = cloud
        self._site = cloud.site
        # Whether the instance of that name is a sandbox. The others are mere records.
        self.runs = lambda name: True
        # What every image has besides Debian's Slurm, by path.
        self.files = {}
        # Gets each new machine before its start-up script runs.
        self.prepare = lambda machine: None
        self._machines = {}
        self._workers = {}
        self._images = {}
        self.folders = {}

    def close(self):
        with self._cloud.changed:
            self.runs = lambda name: False
            workers, self._workers = self._workers, {}
        for worker in workers.values():
            worker.shutdown(cancel_futures=True)

    def machine(self, instance):
        return self._machines[self._disks(instance)[0][0]]

    def export(self, source, resource):
        if resource.kind == "filestores":
            self.folders[resource] = self._site.export(*source.split(":"))
        else:
            self.folders[resource] = self._site.shared_folder("export-" + source.translate(str.maketrans("/:@", "___")))

    def boot(self, instance):
        if self.runs(instance.name):
            disks = self._disks(instance)
            self._workers.setdefault(disks[0][0], ThreadPoolExecutor(1))
            self._later(disks[0][0], self._boot, instance, disks)

    def halt(self, instance):
        disk = self._disks(instance)[0][0]
        self._later(disk, lambda: self._machines[disk].stop())

    def discard(self, instance):
        disk, attached = self._disks(instance)[0]
        if attached.get("autoDelete"):
            self._later(disk, lambda: self._machines.pop(disk).remove())

    def capture(self, disk, image):
        def archive():
            machine = self._machines[disk]
            changed = [path for path, state in machine.snapshot().items() if path[0] == "/" and state != "absent"]
            paths = "\0".join(path[1:] for path in changed if not path.startswith(NOT_IN_IMAGES))
            return machine.run("tar -c -C / --no-recursion --null -T -", input=paths.encode()).stdout

        self._images[image.path] = self._later(disk, archive)

    def _disks(self, instance):
        return self._cloud.compute.collections["instances"].disks_of(instance)

    def _later(self, disk, work, *arguments):
        def run():
            try:
                return work(*arguments)
            except Exception:
                self._cloud.complaints.append(traceback.format_exc())

        return self._workers[disk].submit(run) if disk in self._workers else None

    def _files(self, instance):
        known, address = self._cloud.life(instance).plan.type, addresses_of(instance)[0]
        cores = known.cpus // known.threads_per_core // known.sockets
        features = instance.body.get("advancedMachineFeatures", {})
        if "visibleCoreCount" in features:
            cores = features["visibleCoreCount"] // known.sockets
        threads = features.get("threadsPerCore", known.threads_per_core)
        settings = {
            "TOPOLOGY": f"pack:{known.sockets} core:{cores} pu:{threads}",
            "MEMORY_MIB": int(known.memory_gib * 1024 * (1 - KERNELS_SHARE)) - 150,
            "METADATA_URL": self._cloud.urls["metadata"] + "computeMetadata/v1/",
            "STORAGE_URL": self._cloud.urls["storage"] + "storage/v1/",
        }
        script = metadata_of(instance).get("startup-script", "")
        return {
            **self.files,
            **{path: (GUEST / name).read_text() for path, name in TOOLS.items()},
            "/usr/local/lib/instance-memory.so": memory_library(),
            "/etc/default/instance": "".join(f"{name}='{value}'\n" for name, value in settings.items()),
            "/etc/hostname": f"{instance.name}\n",
            "/etc/hosts": f"127.0.0.1 localhost\n{address} {full_name(instance)} {instance.name}  # Added by Google\n",
            "/etc/resolv.conf": f"search {' '.join(search_domains(instance))}\nnameserver {Site.ADDRESS}\n",
            SCRIPT: script if script.startswith("#!") else f"#!/bin/bash\n{script}",
        }

    def _make_machine(self, instance, disks):
        address, public_address = addresses_of(instance)
        attached = sum(one["acceleratorCount"] for one in instance.body.get("guestAccelerators", []))
        gpus = range(self._cloud.life(instance).plan.type.gpus or attached)
        files = self._files(instance)
        machine = Machine(self._site, instance.name, address=address, public_address=public_address, logins=(),
                          files=files, gpus=gpus, known=False, start=False)
        if built := self._images.get(path_of(disks[0][0].body["sourceImage"], "", "images", "")):
            machine.run("tar -x -C /", input=built.result())
            for path, content in files.items():
                machine.write(path, content)
        self.prepare(machine)
        return machine

    def _boot(self, instance, disks):
        is_first = disks[0][0] not in self._machines
        if is_first:
            self._machines[disks[0][0]] = self._make_machine(instance, disks)
        machine, life = self._machines[disks[0][0]], self._cloud.life(instance)
        machine.start()
        if not is_first:
            # The metadata may have changed since.
            machine.write(SCRIPT, self._files(instance)[SCRIPT])
        devices = "mkdir -p /dev/disk/by-id"
        for disk, attached in disks[1:]:
            folder = f"/.rig/shared/disk-{disk.body['id']}"
            devices += f" && mkdir -p {folder} && echo {folder} >/dev/disk/by-id/google-{attached['deviceName']}"
        if metadata_of(instance).get("enable-guest-attributes", "").upper() == "TRUE":
            with self._cloud.changing():
                life.guest_attributes["hostkeys/ssh-ed25519"] = machine.host_key.split()[1]
        script = subprocess.Popen([*machine.as_root(), "sh", "-c", f"{devices} && cd / && exec {SCRIPT}"],
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                  text=True, errors="replace", env=CLEAN_ENVIRONMENT, cwd="/")
        threading.Thread(target=self._log, args=(script, life), daemon=True).start()

    @staticmethod
    def _log(script, life):
        with script:
            for line in script.stdout:
                life.console += f"startup-script: {line}"
        life.console += f"startup-script exit status {script.returncode}\n"
