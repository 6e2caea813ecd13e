"""The `config` maps: Slurm's settings that hostler has no key for."""

from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set


def configured(cluster=None, partition=None, nodes=None):
    main = {"id": "main", "nodeSetIds": ["cpu"], "config": partition or {}}
    return cluster_spec(node_set(config=nodes or {}), partitions=[main], config=cluster or {})


def test_settings_reach_slurm_and_leave_it_again(workspace):
    spec = configured(
        {"maxArraySize": 5000, "SchedulerParameters": "bf_interval=7"}, {"MaxTime": "1:00:00"}, {"Features": "fast,big"}
    )

    cluster = workspace.deploy(spec)

    assert cluster.slurm.setting("MaxArraySize") == "5000"
    assert {"bf_interval=7", "bf_continue"} <= set(cluster.slurm.setting("SchedulerParameters").split(","))
    assert cluster.output("sinfo -h -o '%l %f'") == "1:00:00 fast,big"
    workspace.deploy(configured())
    assert cluster.slurm.setting("MaxArraySize") == "1001"
    assert cluster.output("sinfo -h -o '%l %f'") == "infinite (null)"


def test_rejected_settings_are_all_named_and_nothing_is_touched(workspace):
    cluster = workspace.deploy(configured())
    controller = daemons_among(cluster.processes(), "slurmctld")
    bad = configured({"MaxArraySiz": 5, "MinJobAge": 600}, {"MaxTime": "forever"}, {"Wieght": 1})

    for flags in ([], ["--dry-run"]):
        output = workspace.deploy(bad, *flags, status=2).deploy_output
        for place in ("config.MaxArraySiz", "partition main: config.MaxTime", "node set cpu: config.Wieght"):
            assert place in output
        assert "MinJobAge" not in output
    assert "lab.yaml:" in workspace.deploy(configured({"SlurmUser": "root"}), status=2).deploy_output

    assert cluster.describe()["generation"] == "1"
    assert daemons_among(cluster.processes(), "slurmctld") == controller


def test_new_cluster_with_a_rejected_setting_is_mended_by_the_next_deploy(workspace):
    assert "config.MaxArraySiz" in workspace.deploy(configured({"MaxArraySiz": 5}), status=2).deploy_output

    assert workspace.deploy(configured({"MaxArraySize": 5})).output("srun hostname") == "lab-cpu-0"


def test_generation_that_slurm_does_not_start_on_is_undone(workspace):
    cluster = workspace.deploy(configured())
    job = cluster.slurm.start_waiting_job("--no-requeue")
    # The trial has no accounting, so only the real slurmctld finds that this resource does not exist.
    doomed = configured({"AccountingStorageTRES": "nonsense"})

    assert "was undone" in workspace.deploy(doomed, status=1).deploy_output

    assert "+ setting" in workspace.deploy(doomed, "--dry-run").deploy_output
    job.release()
    assert job.finish() == ["lab-cpu-0"]
    workspace.deploy(configured({"MaxArraySize": 5}))
    assert cluster.slurm.setting("MaxArraySize") == "5"


def test_plan_warns_where_one_setting_cancels_another(workspace):
    file = workspace.cluster_file(configured({"SelectTypeParameters": "CR_Core"}))

    assert "Warning: SelectTypeParameters without Memory" in workspace.hostler("deploy", file, "--dry-run").stdout
