"""Google's H4D and machine-learning blueprints, as they are published, on the stand-in cloud."""

import shutil

import corpus
import pytest
import yaml
from cloud import open_cloud
from cloud.audits import await_instances, check_no_secret_was_sent, director_stopped, leaving_nothing
from harness.waiting import wait_for, wait_until_equal
from test_blueprint_clusters import ACCELERATED, H4D, H4D_FLAGS

pytestmark = pytest.mark.long

H4D_FORMS = {
    "RESERVATION_BOUND": "h4d_enable_spot_vm=false,h4d_reservation_name=r1/reservationBlocks/block-1",
    "FLEX_START": "h4d_enable_spot_vm=false,h4d_dws_flex_enabled=true",
    "SPOT": "h4d_enable_spot_vm=true",
}
# The A4X blueprint's controller is an arm64 machine, which cannot run here.
RUNNABLE = [stem for stem in ACCELERATED if not stem.startswith("a4x")]


@pytest.fixture
def cloud(check_call):
    with open_cloud(check_call) as cloud:
        yield cloud


def with_dynamic_nodes(workspace):
    """A copy of the H4D blueprint, which has none, with two that go soon after their job."""
    blueprint = yaml.safe_load(H4D.read_text())
    settings = {module["id"]: module.get("settings") for module in blueprint["deployment_groups"][0]["modules"]}
    settings["h4d_nodeset"]["node_count_dynamic_max"] = 2
    settings["h4d_partition"]["suspend_time"] = 2
    return workspace.write("h4d-dynamic.yaml", yaml.safe_dump(blueprint, sort_keys=False))


@pytest.mark.parametrize("model", H4D_FORMS)
def test_h4d_runs_jobs_and_heals_and_scales_without_the_director(model, cloud):
    def deploy(blueprint, size):
        flags = [*H4D_FLAGS[:-1], "--provider", "gce", "--vars", f"{H4D_FORMS[model]},h4d_cluster_size={size}"]
        workspace.hostler("deploy", blueprint, *flags, "--auto-approve", "-w")
        return await_instances(cloud, workspace.cluster("h4ddemo"), "h4dnodeset", size)

    cloud.add_reservation("r1", "h4d-highmem-192-lssd", 3, deploymentType="DENSE")
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        first, second = deploy(H4D, 2)
        cluster = workspace.cluster("h4ddemo")

        assert cluster.output("sinfo -h -o '%P %D %c %t'") == "h4d* 2 192 idle"
        assert sorted(cluster.slurm.submit("srun hostname", "-N2").finish()) == [first, second]
        check_no_secret_was_sent(cloud, cluster.machine("controller"), first)
        assert deploy(with_dynamic_nodes(workspace), 1) == [first]

        with director_stopped(cloud, cluster) as run:
            start, lost = cloud.now(), cloud.instances()[first]
            take = {"SPOT": cloud.preempt, "FLEX_START": cloud.expire}.get(model)
            take(first) if take else cloud.do("compute", "DELETE", lost.path)
            wait_for("its machine to go", lambda: lost.removed)
            names = cluster.machines("h4dnodeset", 3)
            run("touch grown && sbatch -N3 -o grown --wrap 'srun hostname'")
            wait_until_equal("the job's nodes", lambda: run("sort grown").split(), names)

            assert await_instances(cloud, cluster, "h4dnodeset", 1) == [first]
            assert {instance.name for instance in cloud.made("instances", start)} == set(names)

    plans = [cloud.life(instance).plan for instance in cloud.made("instances") if instance.name in names]
    assert {plan.model for plan in plans} == {model}
    assert all([one["nicType"] for one in plan.properties["networkInterfaces"]] == ["GVNIC", "IRDMA"] for plan in plans)


@pytest.mark.parametrize("stem", RUNNABLE)
def test_machine_learning_blueprint_asks_for_its_machines(stem, cloud):
    blueprint = corpus.Blueprint(corpus.BLUEPRINTS / f"examples/machine-learning/{stem}-slurm-blueprint.yaml")
    machine_type = stem.partition("/")[0]
    (reservation,) = [name for name in blueprint.vars if name.endswith("_reservation_name")]
    # A3 Mega's image group uses a variable that the blueprint does not have.
    lacking = {"disk_size_gb": 200} if "mega" in stem else {}
    variables = {**lacking, **blueprint.supplied, "project_id": cloud.project, reservation: "r1"}
    cloud.add_reservation("r1", machine_type, 2, deploymentType="DENSE")
    cloud.guests.runs = lambda name: name[-2:] not in ("-0", "-1")
    # The builder has no network from which to install these, and the published playbooks are placeholders.
    cloud.guests.files |= {f"/usr/bin/{name}": "#!/bin/sh\n" for name in ("ansible-playbook", "dockerd")}

    def nodes():
        return [one for one in cloud.made("instances") if one.body["machineType"].endswith(machine_type)]

    with cloud.workspace() as workspace:
        values = workspace.write("deployment.yaml", yaml.safe_dump({"vars": variables}))
        flags = ["-d", values, "--provider", "gce", "--auto-approve", "--async", "--skip-scripts"]
        # The published copies lack the files that they stage.
        staged = workspace.folder("system_benchmarks")
        for name in ("run-nccl-tests-via-ramble.sh", "README.md"):
            (staged / name).write_text("placeholder\n")
        workspace.hostler("deploy", shutil.copy(blueprint.path, workspace.home), *flags)
        (cluster,) = map(workspace.cluster, workspace.cluster_names())
        try:
            plan = cloud.life(wait_for("the nodes", nodes, lambda found: len(found) == 2)[0]).plan
        finally:
            # Most of them protect their /home.
            cluster.delete("--keep-storage")

    assert [one["nicType"] for one in plan.properties["networkInterfaces"]] == ["GVNIC", *ACCELERATED[stem][3]]
    assert (plan.reservation.name, plan.model) == ("r1", "RESERVATION_BOUND")
    assert plan.disk_sources[0] in [image.body for image in cloud.made("images")]
    assert not any(cloud.store.all(kind) for kind in ("instances", "images", "routers", "resourcePolicies"))
