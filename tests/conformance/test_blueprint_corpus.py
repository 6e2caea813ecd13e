"""Each of Cluster Toolkit's Slurm blueprints expands, or is refused by a module's name. Each prints a line."""

import corpus
import pytest
import yaml

# hostler keeps Slurm's state on the controller, and mounts nothing over it.
REFUSED_MOUNT = "/var/spool/slurm"
UNUSED_VARIABLES = {"a4x-custom-image-blueprint.yaml": "test_name"}


def deployment_flags(workspace, blueprint):
    return ["-d", workspace.write("deployment.yaml", yaml.safe_dump({"vars": blueprint.supplied}))]


def without_refused_mount(facts):
    for *_, points in [facts["controller"], *facts["node sets"].values()]:
        if REFUSED_MOUNT in points:
            points.remove(REFUSED_MOUNT)
    return facts


def describe(facts):
    sets = [f"{name} {static}+{dynamic} {type}" for name, (type, static, dynamic, _) in facts["node sets"].items()]
    return f"{', '.join(sets) or 'no nodes'}; partitions {', '.join(facts['partitions']) or 'none'}"


@pytest.mark.parametrize("path", corpus.blueprint_paths(), ids=lambda path: str(path.relative_to(corpus.BLUEPRINTS)))
def test_blueprint(path, workspace, capsys):
    blueprint = corpus.Blueprint(path)
    command = ["expand", path, *deployment_flags(workspace, blueprint)]
    expected = blueprint.expected()
    verdict = "expands"
    if variable := UNUSED_VARIABLES.get(path.name):
        assert variable in workspace.hostler(*command, "-l", "ERROR", status=2).stderr
        assert f"vars.{variable}: nothing uses" in workspace.hostler(*command).stderr
        verdict = f"expands, with a warning that nothing uses {variable}"
    if unsupported := sorted(blueprint.unsupported_kinds()):
        refusal = workspace.hostler(*command, status=2).stderr
        for kind in unsupported:
            assert any(kind in line and "unsupported" in line for line in refusal.splitlines()), refusal
        command.append("--ignore-unsupported")
        expected = without_refused_mount(expected)
        verdict = f"expands without {', '.join(unsupported)}"

    resolved = workspace.query(*command, "--resolved")

    assert corpus.summary(resolved) == expected
    printed = workspace.hostler(*command).stdout
    expanded = workspace.write("expanded.yaml", printed)
    assert workspace.hostler("expand", expanded).stdout == printed
    assert workspace.query("expand", expanded, "--resolved") == resolved
    with capsys.disabled():
        print(f"\n{path.relative_to(corpus.BLUEPRINTS)}: {verdict}: {describe(expected)} ", end="")
