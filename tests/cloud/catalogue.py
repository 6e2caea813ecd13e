"""Compute Engine's machine types and public images."""

import re
from dataclasses import dataclass

PERSISTENT = ("pd-standard", "pd-balanced", "pd-ssd", "pd-extreme")
FAST = ("pd-balanced", "pd-ssd", "hyperdisk-balanced")
HYPERDISK = ("hyperdisk-balanced", "hyperdisk-extreme", "hyperdisk-ml")


@dataclass(frozen=True)
class MachineType:
    cpus: int
    memory_gib: float
    disk_types: tuple = PERSISTENT
    threads_per_core: int = 2
    sockets: int = 1
    gpu: str = ""
    gpus: int = 0
    # The kind of its RDMA interfaces, and how many it has.
    rdma: tuple = ("", 0)
    architecture: str = "X86_64"
    migrates: bool = True


def accelerated(cpus, memory_gib, disk_types, gpu, gpus, **more):
    return MachineType(cpus, memory_gib, disk_types, sockets=2, gpu=gpu, gpus=gpus, migrates=False, **more)


SPECIAL = {
    "h4d-highmem-192-lssd": accelerated(192, 1488, HYPERDISK, "", 0, rdma=("IRDMA", 1), threads_per_core=1),
    "h4d-highmem-192": accelerated(192, 1488, HYPERDISK, "", 0, rdma=("IRDMA", 1), threads_per_core=1),
    "a3-highgpu-8g": accelerated(208, 1872, FAST, "nvidia-h100-80gb", 8),
    "a3-megagpu-8g": accelerated(208, 1872, FAST, "nvidia-h100-mega-80gb", 8),
    "a3-ultragpu-8g": accelerated(224, 2952, HYPERDISK, "nvidia-h200-141gb", 8, rdma=("MRDMA", 8)),
    "a4-highgpu-8g": accelerated(224, 3968, HYPERDISK, "nvidia-b200", 8, rdma=("MRDMA", 8)),
    "a4x-highgpu-4g": accelerated(
        140, 884, HYPERDISK, "nvidia-gb200", 4, rdma=("MRDMA", 4), threads_per_core=1, architecture="ARM64"
    ),
    "c4a-standard-4": MachineType(4, 16, HYPERDISK, threads_per_core=1, architecture="ARM64"),
    "a2-highgpu-1g": MachineType(12, 85, PERSISTENT, gpu="nvidia-tesla-a100", gpus=1, migrates=False),
    "g2-standard-4": MachineType(4, 16, FAST, gpu="nvidia-l4", gpus=1, migrates=False),
}
ATTACHABLE_GPUS = [f"nvidia-tesla-{name}" for name in ("t4", "p4", "p100", "v100")]
GIB_PER_CPU = {"standard": 4, "highmem": 8, "highcpu": 1}
FAMILY_DISKS = {"n1": PERSISTENT, "n2": PERSISTENT, "n2d": PERSISTENT, "e2": PERSISTENT, "c2": PERSISTENT}
FAMILY_DISKS |= {"c2d": PERSISTENT, "c3": FAST, "c3d": FAST, "c4": HYPERDISK, "c4d": HYPERDISK, "n4": HYPERDISK}

SLURM_SYSTEMS = ["hpc-rocky-linux-8", "hpc-rocky-linux-9", "debian-12", "ubuntu-2204-lts-nvidia-570"]
OLDER_SYSTEMS = [*SLURM_SYSTEMS, "ubuntu-2404-lts-nvidia-570", "ubuntu-2204-lts-arm64", "ubuntu-2404-lts-arm64"]
IMAGE_FAMILIES = {
    "schedmd-slurm-public": [f"slurm-gcp-6-12-{system}" for system in SLURM_SYSTEMS]
    + [f"slurm-gcp-6-11-{system}" for system in OLDER_SYSTEMS],
    "ubuntu-os-accelerator-images": [f"ubuntu-accelerator-2404-{kind}-with-nvidia-580" for kind in ("amd64", "arm64")],
    "ubuntu-os-cloud": ["ubuntu-2204-lts", "ubuntu-2404-lts-amd64", "ubuntu-2404-lts-arm64"],
    "debian-cloud": ["debian-12"],
}
# The interfaces that a network with each profile takes.
NETWORK_PROFILES = {"vpc-falcon": "IRDMA", "vpc-roce": "MRDMA"}


def machine_type(name):
    """None if there is no such type."""
    match = re.fullmatch(r"(\w+)-(standard|highmem|highcpu)-(\d+)", name)
    if name in SPECIAL or not match or match[1] not in FAMILY_DISKS:
        return SPECIAL.get(name)
    family, cpus = match[1], int(match[3])
    gib_per_cpu = 3.75 if (family, match[2]) == ("n1", "standard") else GIB_PER_CPU[match[2]]
    return MachineType(cpus, cpus * gib_per_cpu, FAMILY_DISKS[family], min(2, cpus), sockets=2 if cpus > 30 else 1)
