"""Prices, budgets and `hostler usage`."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

# One unit of money a second.
PRICE = 3600


def spec(amount, *node_sets):
    accounting = {
        "accounts": [
            {"name": "physics", "budget": {"amount": amount, "period": "total"}},
            {"name": "optics", "parent": "physics"},
        ],
        # This limit replaces the account's limit on jobs, and must not get round the budget.
        "qos": [{"name": "wide", "grpJobs": 100}],
    }
    users = [{"name": "ada", "accounts": ["optics"], "qos": ["normal", "wide"]}]
    return cluster_spec(*node_sets, accounting=accounting, users=users)


def usage(cluster, *flags):
    return cluster.workspace.query("usage", cluster.name, *flags)


def test_a_spent_account_starts_no_job_until_its_budget_is_raised(workspace):
    nodes = node_set(static=2, pricePerHour=PRICE)
    cluster = workspace.deploy(spec(2, nodes))
    running = cluster.slurm.submit("sleep 1000", user="ada")
    wait_for("the budget to be spent", lambda: usage(cluster)["budgets"][0].get("exhausted"))

    waiting = [cluster.slurm.submit("true", f"--qos={qos}", user="ada") for qos in ["normal", "wide"]]
    for job in waiting:
        wait_for("a limit to hold the job", lambda job=job: job.queued("Reason").startswith("AssocGrp"))
        cluster.await_why(job.id, "account physics has spent its budget")
    assert running.state() == "RUNNING"
    assert cluster.output("srun echo others run") == "others run"

    workspace.deploy(spec(10**6, nodes))
    wait_until_equal("the jobs", lambda: [job.state() for job in waiting], ["COMPLETED"] * 2, timeout=15)
    messages = [event["message"] for event in cluster.events() if event["subject"] == "budget"]
    assert len(messages) == 2 and "has spent" in messages[0] and "no longer over" in messages[1]


def test_what_was_spent_outlasts_the_price_and_the_node_set(workspace):
    gpus = node_set("gpu", machineType="n1-standard-8", gpus="t4:2", pricePerHour=PRICE)
    cluster = workspace.deploy(spec(10**6, gpus))
    job = cluster.slurm.submit("sleep 2", "--gres=gpu:1", user="ada")
    job.await_recorded("COMPLETED")
    seconds = int(job.recorded("ElapsedRaw"))
    # One of two GPUs is a larger share than two of eight CPUs.
    row = {"jobs": 1, "cpuHours": 2 * seconds / 3600, "gpuHours": seconds / 3600, "cost": seconds / 2}

    report = usage(cluster)
    assert report["users"] == [pytest.approx({"account": "optics", "user": "ada", **row})]
    assert report["accounts"][1] == pytest.approx({"account": "physics", **row})
    (nodes,) = report["nodeSets"]
    assert nodes["idleCost"] == pytest.approx(nodes["cost"] - row["cost"]) and nodes["cost"] >= seconds
    assert "users" not in usage(cluster, "--until", "2001-01-01")
    assert f"{row['cost']:.2f}" in workspace.hostler("usage", "lab", "--since", "1h").stdout

    for later in [{**gpus, "pricePerHour": 1}, node_set()]:
        workspace.deploy(spec(10**6, later))
        assert usage(cluster)["users"] == report["users"]
    cluster.reboot()
    cluster.await_healthy()
    spent = wait_for("the budget", lambda: usage(cluster).get("budgets"))[0]["spent"]
    assert spent == pytest.approx(row["cost"])
