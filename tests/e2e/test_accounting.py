"""Accounts, QOS and limits from the cluster file, on real Slurm."""

import pytest
import yaml
from harness.paths import EXAMPLES, TESTED_IMAGE
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

CAMPUS = (EXAMPLES / "campus.yaml").read_text()


def campus_spec():
    # Without types, or this parser would take 12:00:00 for a number.
    return yaml.load(CAMPUS, yaml.BaseLoader)


@pytest.fixture(scope="module")
def deployed(caller):
    with Workspace(caller) as workspace:
        yield workspace.deploy("campus.yaml")


@pytest.fixture
def campus(deployed):
    yield deployed
    deployed.ssh("squeue -ho %i | xargs -r scancel")
    deployed.workspace.deploy("campus.yaml")


def shown(cluster, query):
    return sorted(cluster.output(f"sacctmgr -nP show {query}").splitlines())


def await_event(cluster, text):
    wait_for(f"an event about {text}", cluster.events, lambda events: any(text in e["message"] for e in events))


def test_slurm_agrees_with_the_file(campus):
    gpus = {"p100": "gpu:p100:2", "v100": "gpu:v100:1", "a100": "gpu:a100:4"}
    members = {"gpu*": gpus, "cpu": gpus, "gpu-p100": ["p100"], "gpu-v100": ["v100"], "Test_partition1": ["a100"]}
    assert set(campus.output("sinfo -hN -o '%P %n %G'").splitlines()) == {
        f"{partition} campus-{name}-0 {gpus[name]}" for partition, names in members.items() for name in names
    }
    columns = "Account,ParentName,User,Partition,Share,QOS,DefaultQOS"
    assert shown(campus, f"assoc account=account1,account2 format={columns}") == [
        "account1|root|||10|normal|",
        "account1||test_user|gpu|1|example1|example1",
        "account1||test_user|test_partition1|1|example1|example1",
        "account2|account1|||1|normal|",
        "account2||gpu_user||1|example1,example2|example2",
    ]
    assert shown(campus, "qos example1,example2 format=Name,Priority,MaxTRESPU,MaxWall,MaxJobsPA") == [
        "example1|0|cpu=2,gres/gpu=1|12:00:00|10",
        "example2|100|||",
    ]
    assert campus.slurm.setting("AccountingStorageEnforce") == "associations,limits,qos,safe"
    assert campus.slurm.setting("PriorityType") == "priority/multifactor"
    assert campus.output("srun id -un") == campus.workspace.account.login
    assert campus.output("srun -p Test_partition1 hostname", user="test_user") == "campus-a100-0"
    assert "Invalid account" in campus.ssh("srun -p cpu true", user="test_user", status=1).stderr


def test_a_job_over_a_limit_waits_until_the_file_raises_it(campus):
    campus.slurm.submit("true", "--gres=gpu:1", user="test_user").await_state("COMPLETED")
    job = campus.slurm.submit("true", "--gres=gpu:2", user="test_user")
    wait_until_equal("the reason", lambda: job.queued("Reason"), "QOSMaxGRESPerUser")
    answer = campus.why(job.id)
    assert "QOS example1 has maxTresPerUser gres/gpu=1, with 0 in use; the job asks for gres/gpu=2" in answer

    spec = campus_spec()
    spec["accounting"]["qos"][0]["maxTresPerUser"] = "cpu=2,gres/gpu=2"
    plan = campus.workspace.deploy(spec).deploy_output
    assert "~ qos  example1" in plan and "Restarts" not in plan

    # Slurm's own next pass may be a minute away.
    wait_until_equal("the job", job.state, "COMPLETED", timeout=15)


def test_an_unchanged_file_writes_nothing(campus):
    before = shown(campus, "transactions format=ID")
    campus.workspace.deploy("campus.yaml")
    assert before and shown(campus, "transactions format=ID") == before


def test_hand_changes_are_undone_and_additions_reported(campus):
    def declared():
        return shown(campus, "qos") + shown(campus, "assoc user=gpu_user,test_user")

    before = declared()
    # Later releases let nobody delete a part of a user's default account.
    part = "" if TESTED_IMAGE else "partition=test_partition1"
    campus.ssh(
        f"sacctmgr -i add account guests && sacctmgr -i delete user test_user {part} && "
        "sacctmgr -i modify qos example1 set MaxWall=1 GrpTRES=node=1 && sacctmgr -i modify user gpu_user set MaxJobs=1"
    )

    wait_until_equal("accounting", declared, before, timeout=60)
    await_event(campus, "maxWall 00:01:00 -> 12:00:00")
    await_event(campus, "left alone: account guests")
    wait_for("doctor", lambda: "account guests" in campus.workspace.hostler("doctor", "campus").stdout)
    campus.ssh("sacctmgr -i delete account guests")


def test_every_limit_is_set_and_is_cleared_when_deleted(campus):
    tres = "cpu=64,mem=1536M,gres/gpu:a100=3"
    shared = {"priority": 5, "grpJobs": 6, "grpSubmitJobs": 7, "grpWall": "9d", "maxWall": "90m"}
    shared |= dict.fromkeys(["grpTres", "grpTresMins", "grpTresRunMins", "maxTresPerJob", "maxTresPerNode"], tres)
    shared |= {"maxTresMinsPerJob": tres}
    of_associations = {**shared, "fairshare": "parent", "maxJobs": 2, "maxSubmitJobs": 3}
    of_qos = {**shared, **dict.fromkeys(["minTresPerJob", "maxTresPerUser", "maxTresPerAccount"], tres)}
    of_qos |= {f"max{kind}Per{who}": 4 for kind in ["Jobs", "SubmitJobs"] for who in ["User", "Account"]}
    of_qos |= {"flags": ["NoDecay", "DenyOnLimit"], "preemptMode": "cancel", "graceTime": "2m", "usageFactor": 0.5}
    spec = campus_spec()
    spec["accounting"]["qos"][1] |= of_qos
    spec["accounting"]["qos"].append({"name": "normal", "maxWall": "1h"})
    spec["accounting"]["accounts"][1] |= of_associations
    spec["users"][0] |= {**of_associations, "adminLevel": "operator"}
    before = [shown(campus, query) for query in ["qos", "assoc", "user"]]

    campus.workspace.deploy(spec)
    assert shown(campus, "qos example2 format=Flags,GraceTime,MaxTRESPA") == [
        "DenyOnLimit,NoDecay|00:02:00|cpu=64,gres/gpu:a100=3,mem=1.50G"
    ]
    assert shown(campus, "assoc user=test_user format=MaxWall,Share") == ["01:30:00|parent"] * 2

    campus.workspace.deploy("campus.yaml")
    assert [shown(campus, query) for query in ["qos", "assoc", "user"]] == before


def test_removal_waits_for_jobs_and_keeps_their_history(campus):
    job = campus.slurm.submit("sleep 1000", user="gpu_user")
    job.await_recorded("RUNNING")
    spec = campus_spec()
    spec["accounting"]["accounts"][1] = {"name": "account3"}
    del spec["accounting"]["qos"][1]
    spec["users"][1] = {"name": "gpu_user", "accounts": ["account3"]}
    spec["users"][0]["partitions"] = ["cpu"]

    campus.workspace.deploy(spec)

    await_event(campus, "go once their jobs have ended")
    assert job.state() == "RUNNING"
    assert campus.output("srun printenv SLURM_JOB_ACCOUNT", user="gpu_user") == "account3"
    assert campus.output("srun -p cpu printenv SLURM_JOB_ACCOUNT", user="test_user") == "account1"
    campus.ssh("sbatch -A account2 --wrap true", user="gpu_user", status=1)
    job.cancel()
    wait_until_equal("what is left", lambda: shown(campus, "account account2") + shown(campus, "qos example2"), [])
    assert shown(campus, "assoc user=test_user format=Partition") == ["cpu"]
    assert job.recorded("User,Account") == "gpu_user|account2"


def test_partition_rules_and_preemption_arrive_by_a_live_update(campus):
    spec = campus_spec()
    spec["accounting"]["qos"] += [{"name": "urgent", "preempt": ["example2"]}, {"name": "brief", "maxWall": "5"}]
    spec["users"][1]["qos"].append("urgent")
    spec["partitions"][2] |= {"allowAccounts": ["account1"], "allowQos": ["example2", "urgent"], "qos": "brief"}

    campus.workspace.deploy(spec)

    outsider = campus.slurm.submit("true", "-p", "gpu-v100")
    wait_for("the partition to refuse", lambda: "not permitted" in outsider.queued("Reason"))
    whole_node = ["-p", "gpu-v100", "--exclusive"]
    low = campus.slurm.submit("sleep 1000", *whole_node, user="gpu_user")
    low.await_state("RUNNING")
    assert low.queued("TimeLimit") == "5:00"
    campus.slurm.submit("true", *whole_node, "--qos=urgent", user="gpu_user").await_state("COMPLETED")
    assert low.queued("RestartCnt") == "1"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("accounts: [account2]", "accounts: [acount2]", 'users[1].accounts[0]: there is no account "acount2"'),
        ("qos: [example1, example2]", "qos: [example1]", 'users[1].defaultQos: "gpu_user" may not use'),
        ("name: gpu_user", 'name: "gpu\\nuser"', "users[1].name: "),
        ("name: gpu_user", "name: gpu'user", "users[1].name: "),
        ("maxWall: 12:00:00", "maxWall: noon", "accounting.qos[0].maxWall: "),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(workspace, old, new, message):
    line = CAMPUS[: CAMPUS.index(old)].count("\n") + 1
    file = workspace.write("campus.yaml", CAMPUS.replace(old, new))
    assert f"campus.yaml:{line}: {message}" in workspace.hostler("deploy", file, "--auto-approve", status=2).stderr
