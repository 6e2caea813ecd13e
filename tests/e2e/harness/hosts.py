"""Machines and files for the hosts provider."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .machines import Machine

NVIDIA_SMI = (Path(__file__).parents[1] / "inputs/nvidia-smi").read_text()


def gpu_listing(model, minors):
    return "".join(f"{minor} {model}\n" for minor in minors)


def with_gpus(model, minors):
    """The options of a machine whose stand-in nvidia-smi lists these minor numbers, in this order."""
    files = {"/usr/bin/nvidia-smi": NVIDIA_SMI, "/etc/nvidia-smi.txt": gpu_listing(model, minors)}
    return {"files": files, "gpus": minors}


def start_machines(site, **options_by_name):
    with ThreadPoolExecutor() as pool:
        started = pool.map(lambda name: Machine(site, name, **options_by_name[name]), options_by_name)
        return {machine.name: machine for machine in started}


def hosts_file(name, controller, nodes, **more):
    return {"name": name, "provider": "hosts", "controller": {"host": controller},
            "nodeSets": [{"id": "all", "hosts": list(nodes)}], **more}


def changes(machine, before):
    """What differs from an earlier snapshot."""
    now = machine.snapshot()
    return {what: (before.get(what), now.get(what)) for what in {*before, *now} if before.get(what) != now.get(what)}
