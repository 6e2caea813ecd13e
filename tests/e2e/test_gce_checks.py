"""What hostler finds out before it spends, and the credentials with which it does."""

import json

import pytest
from cloud import USER, ZONE, open_cloud
from cloud.audits import GCE, leaving_nothing
from harness.sites import Site
from harness.specs import cluster_spec, node_set

SPEC = cluster_spec(node_set(static=4), node_set("held", reservation="res1"), zone=ZONE)
FILESTORE = {"filestore": "home", "tier": "ZONAL", "fileShares": [{"fileShare": "home", "capacityGb": 1024}]}
SPEC["storageResources"] = {"home": {"config": {"newFilestore": FILESTORE}}}
SPEC["nodeSets"][0]["storageConfigs"] = [{"id": "home", "localMount": "/home"}]
RESERVATION = f"projects/example-project/zones/{ZONE}/reservations/res1"
# What is wrong with the project, and what the refusal must say: the cause, and the remedy.
OBSTACLES = {
    "api": (
        lambda cloud: cloud.service_usage.disabled[cloud.project].add("file.googleapis.com"),
        ["file.googleapis.com", "gcloud services enable"],
    ),
    "permission": (
        lambda cloud: cloud.access.withheld.add("compute.firewalls.create"),
        ["compute.firewalls.create", "roles/"],
    ),
    "machine type": (
        lambda cloud: cloud.capacity.unoffered.add((ZONE, "n2-standard-2")),
        ["n2-standard-2", ZONE, "gcloud compute machine-types list"],
    ),
    "reservation": (
        lambda cloud: cloud.do("compute", "DELETE", RESERVATION),
        ["res1", "gcloud compute reservations list"],
    ),
    "untargeted reservation": (
        lambda cloud: cloud.store.get(RESERVATION).body.update(specificReservationRequired=False),
        ["res1", "is used automatically", "Leave the reservation out"],
    ),
    "quota": (lambda cloud: cloud.capacity.quotas.update(N2_CPUS=8), ["N2_CPUS", "us-central1", "quota"]),
    "trusted images": (
        lambda cloud: setattr(cloud.resource_manager, "trusted_image_projects", ["debian-cloud"]),
        ["schedmd-slurm-public", "compute.trustedImageProjects"],
    ),
    "name taken": (
        lambda cloud: cloud.add_network("lab-net"),
        ["network lab-net", "exist already", "Choose other names"],
    ),
}


@pytest.fixture
def cloud():
    with open_cloud() as cloud:
        cloud.add_reservation("res1", "n2-standard-2", 2)
        yield cloud


def plan(workspace, status=0):
    done = workspace.hostler("deploy", workspace.cluster_file(SPEC), *GCE, "--dry-run", status=status)
    return done.stdout + done.stderr


def callers(cloud):
    return {call.caller for call in cloud.calls if call.service == "compute"}


@pytest.mark.parametrize("name", OBSTACLES)
def test_nothing_is_made_in_the_face_of(name, cloud):
    arrange, words = OBSTACLES[name]
    arrange(cloud)
    start = cloud.now()

    with cloud.workspace() as workspace:
        done = workspace.hostler("deploy", workspace.cluster_file(SPEC), *GCE, "--auto-approve", status=1)
        assert workspace.cluster_names() == []

    assert [word for word in words if word not in done.stderr] == [], done.stderr
    assert [resource.path for resource in cloud.store.history if resource.made > start] == []


def test_a_missing_program_for_arm_is_reported_in_the_plan(cloud, tmp_path):
    program = tmp_path / "hostler"
    program.write_bytes(cloud.site.account.program.read_bytes())
    program.chmod(0o755)
    spec = cluster_spec(node_set(machineType="c4a-standard-4"), zone=ZONE)

    with leaving_nothing(cloud), cloud.workspace(program=program) as workspace:
        done = workspace.hostler("deploy", workspace.cluster_file(spec), *GCE, "--dry-run", status=None)

    assert "hostler-arm64" in done.stdout + done.stderr and "make arm64" in done.stdout + done.stderr


def test_a_users_credentials_are_refreshed_until_they_are_revoked(cloud):
    credentials = cloud.tokens.user_credentials(USER)
    with cloud.workspace(credentials) as workspace:
        plan(workspace)
        cloud.tokens.expire()
        plan(workspace)
        cloud.tokens.revoke(credentials)

        assert "gcloud auth application-default login" in plan(workspace, status=1)
    assert callers(cloud) - {""} == {USER}


def test_a_service_accounts_key_signs_for_it(cloud):
    robot = cloud.iam.add(cloud.project, f"robot@{cloud.project}.iam.gserviceaccount.com").name
    cloud.access.grant(f"projects/{cloud.project}", "roles/owner", robot)

    with cloud.workspace() as workspace:
        key = workspace.write("key.json", json.dumps(cloud.tokens.key_file(robot), indent=1).replace("\n", "\r\n"))
        plan(workspace.with_environment(GOOGLE_APPLICATION_CREDENTIALS=key))

    assert callers(cloud) == {robot}


@pytest.mark.parametrize("on_an_instance", [True, False])
def test_without_a_file_the_metadata_server_is_asked(on_an_instance, cloud):
    account = cloud.account_email(cloud.project, "default")
    if on_an_instance:
        cloud.guests.runs = lambda name: False
        cloud.access.grant(f"projects/{cloud.project}", "roles/owner", account)
        _, subnet = cloud.add_network("office", span=f"{Site.ADDRESS.rpartition('.')[0]}.0/24")
        image = "projects/debian-cloud/global/images/family/debian-12"
        cloud.insert(
            f"zones/{ZONE}/instances",
            name="desk",
            machineType=f"zones/{ZONE}/machineTypes/e2-standard-2",
            disks=[{"boot": True, "initializeParams": {"sourceImage": image}}],
            networkInterfaces=[{"subnetwork": subnet, "networkIP": Site.ADDRESS}],
            serviceAccounts=[{"email": "default", "scopes": ["https://www.googleapis.com/auth/cloud-platform"]}],
        )

    with cloud.workspace() as workspace:
        (workspace.home / ".config/gcloud/application_default_credentials.json").unlink()
        output = plan(workspace, status=0 if on_an_instance else 1)

    assert callers(cloud) == ({account} if on_an_instance else set())
    assert ("gcloud auth application-default login" in output) != on_an_instance
