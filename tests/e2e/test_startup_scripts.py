"""Start-up scripts run before a machine joins, and one that fails says why."""

from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for

# The output differs from the source, so a message that merely quotes the script does not pass.
FAILING = "echo step $((1 + 1)) of 3\necho no driver for kernel $((40 + 2)) >&2\nexit 7\n"
FAILING_ONCE = f"[ ! -e /home/tried ] || exit 0\ntouch /home/tried\n{FAILING}"


def test_scripts_run_as_root_on_their_own_machines(workspace):
    def script(role):
        return {"startupScript": f"echo {role} $(whoami) $(hostname) >/etc/role; echo prepared {role}"}

    spec = cluster_spec(node_set(**script("compute")), loginNodes=script("login"), controller=script("control"))
    cluster = workspace.deploy(spec)

    assert cluster.output("srun cat /etc/role") == "compute root lab-cpu-0"
    assert cluster.output("cat /etc/role") == "login root lab-login-001"
    assert cluster.output("cat /etc/role", "controller") == "control root lab-controller"
    assert "prepared compute" in cluster.log("cpu-0", "startup")


def test_failing_script_fails_the_deploy_with_the_node_and_its_last_lines(each_workspace):
    cluster = each_workspace.deploy(cluster_spec(node_set(startupScript=FAILING)), status=1)

    for expected in ["lab-cpu-0", "step 2 of 3", "no driver for kernel 42"]:
        assert expected in cluster.deploy_output
    assert cluster.slurm.node_states()["cpu-0"] != "idle"


def test_failing_login_script_fails_the_deploy(workspace):
    cluster = workspace.deploy(cluster_spec(loginNodes={"startupScript": FAILING}), status=1)

    assert "lab-login-001" in cluster.deploy_output
    assert "no driver for kernel 42" in cluster.deploy_output


def test_script_is_ended_at_its_time_limit(workspace):
    spec = cluster_spec(node_set(startupScript="sleep 86400", startupScriptTimeout="1s"))

    cluster = workspace.deploy(spec, status=1)

    assert "lab-cpu-0" in cluster.deploy_output
    assert "startupScriptTimeout" in cluster.deploy_output
    wait_for("the script to end", lambda: all(p.argv != ("sleep", "86400") for p in cluster.processes()))


def test_second_deploy_finishes_what_a_failed_one_left(workspace):
    spec = cluster_spec(node_set(startupScript=FAILING_ONCE))
    failed = workspace.deploy(spec, status=1)

    cluster = workspace.deploy(spec)

    assert cluster.uid == failed.uid
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_failed_dynamic_node_gives_its_cause_and_returns_to_the_pool(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=0, dynamic=1, startupScript=FAILING_ONCE)))
    job = cluster.slurm.submit("hostname")

    wait_for("the cause in sinfo", lambda: cluster.slurm.node_reasons()["cpu-0"], lambda why: "kernel 42" in why)
    job.cancel()

    cluster.slurm.await_node_state("cpu-0", "idle~")
    assert any(event.get("warning") and "kernel 42" in event["message"] for event in cluster.events())
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_doctor_names_a_node_that_failed(workspace):
    workspace.deploy(cluster_spec(node_set(startupScript=FAILING)), status=1)

    def complaints():
        findings = workspace.query("doctor", "lab", status=None)["findings"]
        return str([finding for finding in findings if not finding.get("ok")])

    wait_for("doctor to name the node", complaints, lambda text: "lab-cpu-0" in text)


def test_skip_scripts_leaves_them_out(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(startupScript=FAILING)), "--skip-scripts")

    assert "start-up scripts are skipped" in cluster.deploy_output
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_controllers_script_runs_again_at_the_next_deploy(workspace):
    spec = cluster_spec(controller={"startupScript": "sleep 1; test -e /home/mended"})
    cluster = workspace.deploy(spec, status=1)
    assert "lab-controller failed" in cluster.deploy_output

    cluster.ssh("sudo touch /home/mended", "controller")

    assert workspace.deploy(spec).output("srun hostname") == "lab-cpu-0"
