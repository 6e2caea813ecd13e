"""Storage, networks and images on the stand-in cloud: those that a cluster makes, and those that it only uses."""

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE, leaving_nothing
from cloud.google import HOST_PROJECT
from cloud.instances import metadata_of
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long

LOCATION = f"projects/example-project/locations/{ZONE}"
BLUEPRINT = """
blueprint_name: baked
vars: {deployment_name: baked, project_id: example-project, region: us-central1, zone: us-central1-a, nodes: 1}
deployment_groups:
- group: base
  modules:
  - {id: network, source: modules/network/vpc}
  - {id: access, source: modules/network/private-service-access, use: [network]}
  - id: recipe
    source: modules/scripts/startup-script
    settings:
      runners: [{type: shell, destination: bake.sh, content: "#!/bin/sh\\nhostname >>/etc/baked-on\\n"}]
- group: image
  modules:
  - id: image
    source: modules/packer/custom-image
    kind: packer
    use: [network, recipe]
    settings:
      source_image_project_id: [schedmd-slurm-public]
      source_image_family: slurm-gcp-6-12-debian-12
      image_family: baked
- group: cluster
  modules:
  - id: scratch
    source: modules/file-system/managed-lustre
    use: [network, access]
    settings: {name: scratch, local_mount: /scratch, remote_mount: scratch, size_gib: 18000}
  - id: results
    source: modules/file-system/cloud-storage-bucket
    settings: {local_mount: /results, random_suffix: true, force_destroy: true}
  - id: cpu
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [network]
    settings:
      node_count_static: $(vars.nodes)
      node_count_dynamic_max: 0
      instance_image: {family: baked, project: $(vars.project_id)}
      instance_image_custom: true
  - id: batch
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [cpu]
    settings: {partition_name: batch, exclusive: false}
  - id: login
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
    use: [network]
    settings: {enable_login_public_ips: true}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [network, scratch, results, batch, login]
    settings: {enable_controller_public_ips: true}
"""


@pytest.fixture
def cloud():
    with open_cloud() as cloud:
        yield cloud


def test_a_blueprints_image_is_built_once_and_its_storage_is_mounted(cloud):
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        flags = [workspace.write("baked.yaml", BLUEPRINT), *GCE, "--auto-approve"]
        workspace.hostler("deploy", *flags)
        workspace.hostler("deploy", *flags, "-w", "--vars", "nodes=2")
        cluster = workspace.cluster("baked")

        (builder,) = [one for one in cloud.made("instances") if one.body["labels"]["hostler-role"] == "builder"]
        assert builder.removed and len(cloud.made("images")) == 1
        assert cluster.output("srun -N2 cat /etc/baked-on").split() == [builder.name] * 2
        cluster.ssh("sudo touch /scratch/in-lustre /results/in-bucket")
        assert cluster.output("srun ls /scratch/in-lustre /results/in-bucket").count("\n") == 1
        (lustre,) = cloud.made("lustres")
        assert cloud.site.run("ls", cloud.guests.folders[lustre]).stdout == "in-lustre\n"
        assert not cloud.calls_of("iap.tunnel")
        assert metadata_of(cloud.instances()["baked-login-001"])["enable-oslogin"] == "TRUE"


def test_a_shared_network_and_existing_storage_are_used_and_left_as_they_were(cloud):
    network, subnet = cloud.add_network("shared", project=HOST_PROJECT)
    peered = {"purpose": "VPC_PEERING", "addressType": "INTERNAL", "prefixLength": 20, "network": network}
    cloud.insert("global/addresses", HOST_PROJECT, name="services", **peered)
    connection = {"network": network.replace(HOST_PROJECT, cloud.projects[HOST_PROJECT])}
    connection["reservedPeeringRanges"] = ["services"]
    cloud.do("servicenetworking", "POST", "/v1/services/servicenetworking.googleapis.com/connections", connection)
    filestore = {"tier": "ZONAL", "fileShares": [{"name": "homes", "capacityGb": "1024"}]}
    filestore["networks"] = [{"network": network, "connectMode": "PRIVATE_SERVICE_ACCESS"}]
    cloud.do("file", "POST", f"/v1/{LOCATION}/instances", filestore, instanceId="homes")
    lustre = {"filesystem": "fast", "capacityGib": "18000", "network": network}
    cloud.do("lustre", "POST", f"/v1/{LOCATION}/instances", lustre, instanceId="fast")
    cloud.do("storage", "POST", "/storage/v1/b", {"name": "lab-data"}, project=cloud.project)
    cloud.do("storage", "POST", "/upload/storage/v1/b/lab-data/o", b"precious", uploadType="media", name="notes")
    storage = {
        "home": {"existingFilestore": {"filestore": f"{LOCATION}/instances/homes"}},
        "fast": {"existingLustre": {"lustre": f"{LOCATION}/instances/fast"}},
        "data": {"existingBucket": {"bucket": "lab-data"}},
    }
    spec = cluster_spec(
        node_set(storageConfigs=[{"id": id, "localMount": f"/{id}"} for id in storage]),
        storageResources={id: {"config": config} for id, config in storage.items()},
        networkResources={"shared": {"config": {"existingNetwork": {"network": network, "subnetwork": subnet}}}},
        zone=ZONE,
        users=[{"name": "grace"}],
    )

    with leaving_nothing(cloud), cloud.workspace() as workspace:
        cluster = workspace.deploy(spec, *GCE)

        job = cluster.slurm.submit("sudo touch /fast/kept /data/kept && touch kept && hostname")
        assert job.finish() == ["lab-cpu-0"]
        assert cluster.output("srun whoami", user="grace") == "grace"
        assert len(cloud.made("networks")) == 1
        assert metadata_of(cloud.instances()["lab-login-001"])["enable-oslogin"] == "FALSE"

    kept = [cloud.guests.folders[one] for kind in ("filestores", "lustres", "buckets") for one in cloud.made(kind)[:1]]
    assert len(cloud.site.run("find", *kept, "-name", "kept").stdout.split()) == 3


def test_nodes_that_boot_while_filestore_is_made_go_if_it_fails(cloud):
    filestore = {"filestore": "home", "tier": "ZONAL", "fileShares": [{"fileShare": "home", "capacityGb": 1024}]}
    spec = cluster_spec(
        node_set(storageConfigs=[{"id": "home", "localMount": "/home"}]),
        storageResources={"home": {"config": {"newFilestore": filestore}}},
        zone=ZONE,
    )
    stall = cloud.faults.stall("filestores", until=lambda: False)
    cloud.faults.fail("filestores")

    with leaving_nothing(cloud), cloud.workspace() as workspace:
        cluster = workspace.deploy(spec, *GCE, "--async")
        wait_for("the node's machine", lambda: "lab-cpu-0" in cloud.instances())
        wait_until_equal("the node's word", lambda: cluster.nodes()["cpu-0"].get("stateMessage"),
                         "waiting for the cluster's storage")
        stall.end()
        wait_until_equal("the instances", lambda: list(cloud.instances()), ["lab-controller"])
        wait_until_equal("the cluster's state", lambda: cluster.describe()["state"], "FAILED")

        workspace.deploy(spec, *GCE)

        assert cluster.slurm.submit("touch kept && hostname").finish() == ["lab-cpu-0"]
        assert cloud.site.run("find", cloud.guests.folders[cloud.made("filestores")[-1]], "-name", "kept").stdout
