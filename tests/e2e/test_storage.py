"""Storage resources and folders shared from the host."""

from pathlib import Path

from harness.specs import cluster_spec, node_set

NEW_BUCKET = {"newBucket": {"bucket": "lab-data"}}
EXISTING_BUCKET = {"existingBucket": {"bucket": "lab-data"}}


def with_data(config, name="lab"):
    mounting = node_set(storageConfigs=[{"id": "data", "localMount": "/data"}])
    return cluster_spec(mounting, name=name, storageResources={"data": {"config": config}})


def location(cluster, storage_id):
    (view,) = [view for view in cluster.describe()["storage"] if view["id"] == storage_id]
    return Path(view["location"])


def test_new_storage_is_shared_and_goes_with_the_cluster(workspace):
    cluster = workspace.deploy(with_data(NEW_BUCKET))
    cluster.ssh("srun sh -c 'hostname >/data/result'")
    folder = location(cluster, "data")
    assert cluster.output("cat /data/result") == "lab-cpu-0"
    assert (folder / "result").read_text() == "lab-cpu-0\n"

    cluster.delete()

    assert not folder.exists()
    assert list(workspace.state.glob("storage/*")) == []


def test_existing_storage_outlives_the_cluster(each_workspace):
    first = each_workspace.deploy(with_data(EXISTING_BUCKET, "first"))
    first.ssh("echo results >/data/file")
    first.delete()

    second = each_workspace.deploy(with_data(EXISTING_BUCKET, "second"))

    assert second.output("srun cat /data/file") == "results"


def test_keep_storage_leaves_it_for_a_later_cluster(each_workspace):
    first = each_workspace.deploy(with_data(NEW_BUCKET, "first"))
    first.ssh("echo results >/data/file")

    said = first.delete("--keep-storage")

    assert "existingBucket" in said
    assert str(each_workspace.state / "storage") in said
    second = each_workspace.deploy(with_data(EXISTING_BUCKET, "second"))
    assert second.output("srun cat /data/file") == "results"


def test_host_folders_are_shared_writable_or_read_only(each_workspace):
    project, reference = each_workspace.folder("project"), each_workspace.folder("reference")
    each_workspace.write("reference/genome", "ACGT\n")
    mounts = [
        {"hostPath": "project", "localMount": "/project"},
        {"hostPath": "~/reference", "localMount": "/reference", "readOnly": True},
    ]
    cluster = each_workspace.deploy(cluster_spec(local={"mounts": mounts}))

    cluster.ssh("srun cp /reference/genome /project/copy")
    refused = cluster.ssh("touch /reference/new", status=1)
    cluster.delete()

    assert "Read-only file system" in refused.stderr
    assert (project / "copy").read_text() == "ACGT\n"
    assert (project / "copy").stat().st_uid == each_workspace.account.uid
    assert [path.name for path in reference.iterdir()] == ["genome"]


def test_home_kept_without_host_folders_is_refused_by_a_cluster_with_them(workspace):
    workspace.deploy(cluster_spec()).delete("--keep-storage")
    workspace.folder("project")
    spec = cluster_spec(
        node_set(storageConfigs=[{"id": "home", "localMount": "/home"}]),
        storageResources={"home": {"config": {"existingFilestore": {"filestore": "lab-home"}}}},
        local={"mounts": [{"hostPath": "project", "localMount": "/project"}]},
    )

    assert "sudo chown -hR" in workspace.deploy(spec, status=1).deploy_output
