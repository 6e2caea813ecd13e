"""Each module has upstream's inputs and outputs, and no input goes unaccounted for."""

import re

import corpus
import pytest
import yaml

INTERFACES = corpus.interfaces()
ALL_INPUTS = {name for interface in INTERFACES.values() for name in interface["inputs"]}
SLURM = "community/modules/{}/schedmd-slurm-gcp-v6-{}"
# Faults beyond this many are not shown.
MOST_FAULTS = 50
UNACCOUNTED = re.compile("no such setting|does not read|does not know|unknown key|does not declare")

MODULES = [
    ("net", "modules/network/vpc", [], {}),
    ("old", "modules/network/pre-existing-vpc", [], {}),
    ("many", "modules/network/multivpc", [], {}),
    ("rdma", "modules/network/gpu-rdma-vpc", [], {"network_profile": "roce", "network_name": "rdma"}),
    ("rules", "modules/network/firewall-rules", ["net"], {}),
    ("access", "modules/network/private-service-access", ["net"], {}),
    ("store", "modules/file-system/filestore", ["net"], {}),
    ("lustre", "modules/file-system/managed-lustre", ["net", "access"], {"name": "l", "remote_mount": "fs"}),
    ("bucket", "modules/file-system/cloud-storage-bucket", [], {}),
    ("server", "community/modules/file-system/nfs-server", ["net"], {}),
    ("share", "modules/file-system/pre-existing-network-storage", [], {"remote_mount": "/x"}),
    ("script", "modules/scripts/startup-script", [], {}),
    ("account", "modules/project/service-account", [], {"name": "sa", "project_roles": ["viewer"]}),
    ("apis", "community/modules/project/service-enablement", [], {"gcp_service_list": ["a.googleapis.com"]}),
    ("nodes", SLURM.format("compute", "nodeset"), ["net", "script"], {}),
    ("part", SLURM.format("compute", "partition"), ["nodes"], {"partition_name": "p", "exclusive": False}),
    ("login", SLURM.format("scheduler", "login"), ["net"], {}),
    ("head", SLURM.format("scheduler", "controller"), ["net", "part", "login", "store"], {}),
    ("image", "modules/packer/custom-image", ["net"], {}),
]

each_module = pytest.mark.parametrize("source", INTERFACES, ids=corpus.kind_of)


def expand(workspace, source, settings, *flags, **keys):
    """A blueprint with every module, of which one gets these settings and keys."""
    modules = [
        {"id": id, "source": path, "use": use, "settings": own}
        | ({"settings": own | settings, **keys} if path == source else {})
        for id, path, use, own in MODULES
    ]
    blueprint = {
        "blueprint_name": "all",
        "vars": {"deployment_name": "all", "project_id": "p", "region": "r1", "zone": "r1-a"},
        "deployment_groups": [
            {"group": "one", "modules": modules[:-1]},
            {"group": "two", "modules": [modules[-1] | {"kind": "packer"}]},
        ],
    }
    file = workspace.write("all.yaml", yaml.safe_dump(blueprint))
    return workspace.hostler("expand", file, "-l", "IGNORE", *flags, status=None)


def sample(type):
    """A value of a Terraform type, with every optional part."""
    tokens = re.findall(r'"[^"]*"|\w+|[][(){}]', type or "any")

    def skip_to_close():
        depth = 0
        while (token := tokens.pop(0)) != ")" or depth:
            depth += (token in "([{") - (token in ")]}")

    def parse():
        word = tokens.pop(0)
        if word not in ("optional", "list", "set", "map", "object"):
            return {"number": 1, "bool": True, "string": "1"}.get(word, [])
        tokens.pop(0)
        if word == "object":
            tokens.pop(0)
            value = {}
            while (key := tokens.pop(0)) != "}":
                value[key] = parse()
        else:
            inner = parse()
            value = inner if word == "optional" else {} if word == "map" else [inner]
        skip_to_close()
        return value

    return parse()


def test_every_module_is_there(workspace):
    assert {path for _, path, _, _ in MODULES} == set(INTERFACES)
    done = expand(workspace, None, {})
    assert done.returncode == 0, done.stderr


@each_module
def test_outputs(source, workspace):
    outputs = INTERFACES[source]["outputs"]
    if outputs:
        done = expand(workspace, source, {}, outputs=outputs)
        assert done.returncode == 0, done.stderr
    foreign = sorted({name for other in INTERFACES.values() for name in other["outputs"]} - set(outputs))
    for start in range(0, len(foreign), MOST_FAULTS):
        names = foreign[start:][:MOST_FAULTS]
        refusal = expand(workspace, source, {}, outputs=names).stderr
        assert [name for name in names if f'no output "{name}"' not in refusal] == [], refusal


@each_module
def test_takes_no_other_modules_input(source, workspace):
    """A variable reaches every input of its name, so one too many would change a cluster."""
    foreign = sorted(ALL_INPUTS - set(INTERFACES[source]["inputs"]))
    for start in range(0, len(foreign), MOST_FAULTS):
        names = foreign[start:][:MOST_FAULTS]
        refusal = expand(workspace, source, dict.fromkeys(names, 1)).stderr
        assert [name for name in names if not re.search(rf"\.{name}: .*no such setting", refusal)] == [], refusal


@each_module
def test_every_input_is_accounted_for(source, workspace):
    """Each is applied, has no effect, is unsupported for a stated reason, or refuses the made-up value."""
    for name, declared in INTERFACES[source]["inputs"].items():
        done = expand(workspace, source, {name: sample(declared["type"])}, "--verbose")
        assert done.returncode in (0, 2), f"{name}: {done.stderr}"
        assert not UNACCOUNTED.search(done.stderr), f"{name}: {done.stderr}"
        assert done.returncode == 2 or name in done.stderr, f"{name}: {done.stderr}"
