"""The slurm-cluster.yaml files that SchedMD published from 2018 to 2022."""

import json

import yaml

TUTORIAL = "2019-07-24-e013cead-slurm-cluster.yaml"


def stated_partitions(properties):
    """Each one's name, machine type, static nodes and nodes in all, as the file has them."""
    if "partitions" in properties:
        return [
            (one["name"], one["machine_type"], one.get("static_node_count", 0), one["max_node_count"])
            for one in properties["partitions"]
        ]
    machine_type = properties["compute_machine_type"]
    if "compute_partition_name" in properties:
        return [(properties["compute_partition_name"], machine_type, 0, properties["compute_max_node_count"])]
    return [("debug", machine_type, properties["static_node_count"], properties["max_node_count"])]


def made_partitions(cluster):
    node_sets = {nodes["id"]: nodes for nodes in cluster["nodeSets"]}
    for partition in cluster["partitions"]:
        (nodes,) = (node_sets[name] for name in partition["nodeSetIds"])
        static = nodes.get("staticCount", 0)
        yield partition["id"], nodes["machineType"], static, static + nodes.get("dynamicCount", 0)


def test_every_file_expands_to_what_it_states(shared_data, workspace):
    files = sorted((shared_data / "deployment-manager").glob("*.yaml"))
    assert TUTORIAL in [file.name for file in files]
    for file in files:
        properties = yaml.safe_load(file.read_text())["resources"][0]["properties"]
        done = workspace.hostler("expand", file, "--resolved", "--format", "json")
        cluster = json.loads(done.stdout)

        assert cluster["name"] == properties["cluster_name"], file
        assert list(made_partitions(cluster)) == stated_partitions(properties), file
        for role in ("controller", "login"):
            assert cluster[role]["machineType"] == properties[f"{role}_machine_type"], file
        assert cluster["nodeSets"][0]["shape"].get("gpuCount") == properties.get("gpu_count"), file

        placeholders = [key for key, value in properties.items() if str(value).startswith("<")]
        assert done.stderr.count("is a placeholder") == len(placeholders), file
        users = [properties["default_users"]] if "default_users" in properties.keys() - placeholders else []
        assert [user["name"] for user in cluster["users"] if user["name"] != cluster["owner"]["login"]] == users, file
        old = "controller_image" in properties or "slurm_version" in properties.keys() - placeholders
        assert ("replaced by" in done.stderr) == old, file


def test_every_key_of_the_published_schemas_is_accounted_for(shared_data, workspace):
    schemas = json.loads((shared_data / "deployment-manager" / "schemas.json").read_text())
    for name, schema in schemas.items():
        keys = schema["properties"]
        properties = {key: value.get("default") for key, value in keys.items()}
        properties.update(cluster_name="lab", max_node_count=1 if "max_node_count" in keys else None)
        if "partitions" in keys:
            properties["partitions"] = [{"name": "debug", "max_node_count": 1}]
        # A key without a default gets text, which may be refused, but not as an unknown key.
        filled = {key: "x" if value is None and key in keys else value for key, value in properties.items()}
        for given in (properties, filled):
            file = workspace.write("old.yaml", yaml.safe_dump({"resources": [{"name": "old", "properties": given}]}))
            done = workspace.hostler("expand", file, status=0 if given is properties else None)
            assert "unknown key" not in done.stderr and "does not know" not in done.stderr, name


def test_tutorial_runs_two_nodes_at_once_and_makes_three_more(shared_data, workspace):
    workspace.hostler("deploy", shared_data / "deployment-manager" / TUTORIAL, "--auto-approve")
    cluster = workspace.cluster("g1")
    at_first = set(cluster.first_processes())
    assert at_first == {"controller", "login-001", "compute-0", "compute-1"}

    assert sorted(cluster.slurm.submit("srun hostname", "-N2").finish()) == cluster.machines("compute", 2)
    assert set(cluster.first_processes()) == at_first

    assert sorted(cluster.slurm.submit("srun hostname", "-N5").finish()) == cluster.machines("compute", 5)
    assert set(cluster.first_processes()) - at_first == {"compute-2", "compute-3", "compute-4"}


def test_default_users_log_in_and_charge_the_default_account(shared_data, workspace):
    text = (shared_data / "deployment-manager" / TUTORIAL).read_text()
    file = workspace.write("old.yaml", text.replace("< GCP user email addr, comma separated >", "ada@example.com"))
    workspace.hostler("deploy", file, "--auto-approve")

    job = "srun sh -c 'echo $USER $SLURM_JOB_ACCOUNT; ls -d /apps'"
    lines = workspace.cluster("g1").output(job, user="ada_example_com").splitlines()
    assert lines == ["ada_example_com default", "/apps"]
