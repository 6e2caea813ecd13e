"""Cluster Toolkit's blueprints, and what each should come to by upstream's own rules and defaults."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import yaml
from harness.paths import CHECKOUT

DATA = CHECKOUT.parent / "shared" / "data"
BLUEPRINTS = DATA / "blueprints"
SLURM = "schedmd-slurm-gcp-v6-"
SUPPORTED = {SLURM + name for name in ["controller", "login", "nodeset", "partition"]} | set(
    "vpc pre-existing-vpc multivpc gpu-rdma-vpc firewall-rules private-service-access filestore managed-lustre "
    "cloud-storage-bucket pre-existing-network-storage nfs-server startup-script custom-image service-account "
    "service-enablement".split()
)
WHOLE_VARIABLE = re.compile(r"\$\(vars\.([\w.]+)\)")
MOUNT_RUNNER = re.compile(r"\$\(([\w-]+)\.mount_runner\)")


def kind_of(source):
    return source.partition("?")[0].rstrip("/").rpartition("/")[2]


def interfaces():
    """Upstream's inputs and outputs, by the module's path."""
    published = json.loads((DATA / "module-interfaces.json").read_text())
    return {path: entry for path, entry in published.items() if kind_of(path) in SUPPORTED and entry["inputs"]}


def blueprint_paths():
    paths = [path for path in sorted(BLUEPRINTS.rglob("*.yaml")) if "\ndeployment_groups:" in path.read_text()]
    assert paths, f"the conformance tests need {BLUEPRINTS}"
    return paths


def filler(name):
    """What a user would write for a variable that is left blank."""
    known = {"region": "us-central1", "zone": "us-central1-a", "deployment_name": "trial"}
    return 2 if name.endswith("size") else known.get(name, name.replace("_", "")[:12])


@dataclass
class Module:
    id: str
    kind: str
    use: list
    settings: dict


class Blueprint:
    def __init__(self, path: Path):
        self.path = path
        document = yaml.safe_load(path.read_text())
        self.vars = document["vars"]
        # What the deployment file beside it sets, and values for what both leave blank.
        self.supplied = {}
        for sample in path.parent.glob("*-deployment.yaml"):
            given = yaml.safe_load(sample.read_text())["vars"]
            self.supplied = {name: value for name, value in given.items() if value is not None or name not in self.vars}
        for name, value in {**self.vars, **self.supplied}.items():
            if value is None:
                self.supplied[name] = filler(name)
        self.vars.update(self.supplied)
        self.modules = {
            one["id"]: Module(one["id"], kind_of(one["source"]), one.get("use", []), one.get("settings") or {})
            for group in document["deployment_groups"]
            for one in group["modules"]
        }
        self._defaults = {kind_of(path): entry["inputs"] for path, entry in interfaces().items()}

    def unsupported_kinds(self):
        return {module.kind for module in self.modules.values()} - SUPPORTED

    def evaluate(self, value):
        match = isinstance(value, str) and WHOLE_VARIABLE.fullmatch(value)
        if not match:
            return value
        value = self.vars
        for key in match[1].split("."):
            value = self.evaluate(value[key])
        return value

    def setting(self, module, name):
        if name in module.settings or name in self.vars:
            return self.evaluate(module.settings.get(name, self.vars.get(name)))
        return json.loads(self._defaults[module.kind][name]["default"] or "null")

    def used(self, module, kind):
        return [self.modules[id] for id in module.use if self.modules[id].kind.endswith(kind)]

    def controller(self):
        (controller,) = [module for module in self.modules.values() if module.kind == SLURM + "controller"]
        return controller

    def node_set_name(self, module):
        return re.sub("[^a-z0-9]", "", self.setting(module, "name") or module.id)[:14]

    def mount_points(self, module):
        """Of the storage that a controller or a node set uses, lists, or mounts by its script."""
        sources = [self.modules[id] for id in module.use]
        named = re.findall(r"\$\(([\w-]+)\.\w*startup_script\)", json.dumps(module.settings.get("startup_script")))
        for script in self.used(module, "startup-script") + [self.modules[id] for id in named]:
            sources += [self.modules[id] for id in MOUNT_RUNNER.findall(json.dumps(script.settings))]
        points = {entry["local_mount"] for entry in module.settings.get("network_storage", [])}
        for source in sources:
            inputs = self._defaults.get(source.kind, {})
            if "local_mount" in inputs:
                points.add(self.setting(source, "local_mount"))
            if "local_mounts" in inputs:
                points.update(self.setting(source, "local_mounts"))
        return points

    def expected(self):
        controller = self.controller()
        everywhere = {"/home", "/opt/apps"} | self.mount_points(controller)
        partitions, node_sets = {}, {}
        for partition in self.used(controller, SLURM + "partition"):
            members = self.used(partition, SLURM + "nodeset")
            if members:
                names = sorted(map(self.node_set_name, members))
                partitions[self.setting(partition, "partition_name")] = (names, self.setting(partition, "exclusive"))
            for module in members:
                node_sets[self.node_set_name(module)] = (
                    self.setting(module, "machine_type"),
                    self.setting(module, "node_count_static"),
                    self.setting(module, "node_count_dynamic_max"),
                    sorted(everywhere | self.mount_points(module)),
                )
        return {
            "controller": (self.setting(controller, "machine_type"), sorted(everywhere)),
            "partitions": partitions,
            "node sets": node_sets,
        }


def summary(resolved):
    """The same facts, from what `hostler expand --resolved` prints."""

    def points(group):
        return sorted(mount["path"] for mount in group["mounts"])

    return {
        "controller": (resolved["controller"]["machineType"], points(resolved["controller"])),
        "partitions": {
            partition["id"]: (sorted(partition["nodeSetIds"]), partition.get("exclusive", False))
            for partition in resolved.get("partitions", [])
        },
        "node sets": {
            one["id"]: (one["machineType"], one.get("staticCount", 0), one.get("dynamicCount", 0), points(one))
            for one in resolved.get("nodeSets", [])
        },
    }
