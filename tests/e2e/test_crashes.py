"""A cluster whose director and steward die at their crash points ends each stage where an undisturbed one does.

HOSTLER_CRASH_SEED chooses another sample of the local points. HOSTLER_CRASH_LOG names a file for the list of kills.
"""

import json
import os
import random
import re
from collections import Counter

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import check_no_duplicates
from harness.crashes import SOCKET, CrashPoints
from harness.specs import cluster_spec, node_set
from harness.waiting import PATIENCE, wait_for
from harness.workspace import Workspace

pytestmark = pytest.mark.long

LOCAL_SHARE = 0.2
# What Google or chance gives a resource.
GIVEN = re.compile(r"id|uniqueId|oauth2ClientId|etag|\w*[fF]ingerprint|\w+Timestamp|\w+Time|timeCreated|updated"
                   r"|\w*[gG]eneration|natIP|networkIP|resourceStatus|hostler-revision|hostler-(identity|request)")


def spec_of(static, dynamic, **keys):
    return cluster_spec(node_set(static=static, dynamic=dynamic, suspendTime="2s"), **keys)


def without_given(value):
    if isinstance(value, dict):
        return {key: without_given(inner) for key, inner in value.items() if not GIVEN.fullmatch(key)}
    if isinstance(value, list):
        return [without_given(inner) for inner in value]
    return re.sub(r"ssh-ed25519 \S+", "KEY", value) if isinstance(value, str) else value


def differing(now, wanted, path=""):
    if isinstance(now, list) and isinstance(wanted, list):
        now, wanted = dict(enumerate(now)), dict(enumerate(wanted))
    if isinstance(now, dict) and isinstance(wanted, dict):
        for key in {*now, *wanted}:
            yield from differing(now.get(key), wanted.get(key), f"{path}/{key}")
    elif now != wanted:
        yield path, (now, wanted)


class Life:
    """A cluster's stages, as a user goes through them. A request is repeated only until a director has taken it."""

    def __init__(self, workspace, points, holdings, **file_keys):
        self.workspace, self.points, self.holdings, self.file_keys = workspace, points, holdings, file_keys
        workspace.folder("state").chmod(0o700)
        points.listen("director", workspace.state)

    def insist(self, *words):
        def was_taken(done):
            return done.returncode == 0 or (words[0] == "delete" and "there is no cluster" in done.stderr)

        return wait_for(f"a director to outlive {words[0]}", lambda: self.workspace.hostler(*words, status=None),
                        was_taken).stdout

    def clusters(self):
        return json.loads(self.insist("list", "--format", "json")).get("clusters", [])

    def await_state(self, wanted):
        def state():
            return [(cluster["state"], cluster.get("stateMessage")) for cluster in self.clusters()]

        wait_for(f"the cluster to be {wanted}", state, lambda seen: seen == wanted, timeout=4 * PATIENCE)

    def deploy(self, spec):
        self.insist("deploy", self.workspace.cluster_file({**spec, **self.file_keys}), "--auto-approve", "--async")
        self.await_state([("READY", None)])

    def create(self):
        self.deploy(spec_of(2, 0))
        self.cluster = self.workspace.cluster("lab")

    def update(self):
        self.deploy(spec_of(1, 1, accounting={"accounts": [{"name": "physics"}]},
                            users=[{"name": "ada", "accounts": ["physics"]}]))

    def scale(self):
        # The director notes each login, and may die there.
        self.insist("ssh", "lab", "--", "true")
        job = self.cluster.slurm.submit("srun hostname | sort >>ran", "-N2")
        job.finish()
        self.cluster.slurm.await_node_state("cpu-1", "idle~")
        self.await_state([("READY", None)])

    def restart(self):
        self.insist("stop", "lab", "--auto-approve", "--async")
        self.await_state([("STOPPED", None)])
        self.insist("start", "lab", "--async")
        self.await_state([("READY", None)])

    def delete(self):
        self.insist("delete", "lab", "--auto-approve", "--async")
        self.await_state([])

    def state(self):
        held = json.loads(re.sub(self.cluster.uid[:6] + "[0-9a-f]*", "UID", json.dumps(self.holdings())))
        if not self.clusters():
            return held
        inside = """sinfo -hN -o '%N %t %E'; sacctmgr -nP show associations format=account,user | sort
            sacct -nXP --duplicates -o jobid,state,nodelist; getent passwd ada; cat ran"""
        ends = [event["message"] for event in self.cluster.events("--limit", "1000") if event["subject"] == "director"]
        return {**held, "nodes": self.cluster.node_states(), "Slurm": self.cluster.output(inside, status=None),
                "failures": [message for message in ends if "failed" in message]}

    def stages(self):
        for stage in (self.create, self.update, self.scale, self.restart, self.delete):
            self.points.stage = stage.__name__
            stage()
            yield stage.__name__

    def record(self):
        """The state after each stage, once the nodes are at rest and the history has caught up with Slurm."""
        def is_settled(state):
            return not re.search(r"RUNNING|^lab-cpu-\d+ (?!idle~? none$)", state.get("Slurm", ""), re.MULTILINE)

        return {stage: wait_for("a settled state", self.state, is_settled) for stage in self.stages()}

    def compare(self, undisturbed):
        try:
            self._compare(undisturbed)
        finally:
            # So that cleaning up after a failure is not killed too.
            self.points.stage = None

    def _compare(self, undisturbed):
        for stage in self.stages():
            wanted = undisturbed[stage]

            def differences():
                try:
                    now = self.state()
                except AssertionError as cut_off:
                    return str(cut_off)
                return dict(differing(now, wanted))

            wait_for(f"the state after {stage} to be the undisturbed one", differences, lambda found: not found)


def on_the_stand_in(points, use):
    with open_cloud() as cloud, cloud.workspace() as workspace:
        shared = cloud.site.shared_folder("crashes")
        cloud.site.run("chmod", "777", shared)
        points.listen("steward", shared)
        script = f"mkdir -p /opt/hostler/private/link; ln -s /.rig/shared/crashes/{SOCKET} /opt/hostler/private/link"
        cloud.guests.prepare = lambda machine: machine.run(script)

        def holdings():
            # A machine that was made twice, one after the other, was paid for twice.
            made = Counter(resource.path for resource in cloud.made("instances"))
            return {**without_given(cloud.snapshot()), "machines made": made}

        result = use(Life(workspace, points, holdings, provider="gce", project=cloud.project, zone=ZONE))
        check_no_duplicates(cloud)
        return result


def on_this_machine(caller, points, use):
    with Workspace(caller) as workspace:
        def listen_to_the_steward(name):
            if name == "before launch the holder" and not (link := workspace.cluster_folders()[0] / "link").exists():
                link.mkdir()
                link.chmod(0o777)
                points.listen("steward", link)

        def holdings():
            return {"machines": sorted(life.cluster.first_processes()), "holder": life.cluster.holder() is not None,
                    "folders": len(workspace.cluster_folders())}

        points.meanwhile = listen_to_the_steward
        life = Life(workspace, points, holdings)
        return use(life)


def check_crashes(run, kills):
    with CrashPoints(lambda role, name: False) as points:
        undisturbed = run(points, Life.record)
    with CrashPoints(kills) as points:
        try:
            run(points, lambda life: life.compare(undisturbed))
        finally:
            if log := os.environ.get("HOSTLER_CRASH_LOG"):
                with open(log, "a") as file:
                    file.writelines(" ".join(point) + "\n" for point in points.killed)
    return {(stage, role) for stage, role, _ in points.killed}


def test_every_point_on_the_stand_in_cloud():
    killed = check_crashes(on_the_stand_in, lambda role, name: True)

    assert killed >= {("create", "director"), ("create", "steward"), ("update", "director"), ("update", "steward"),
                      ("scale", "steward"), ("restart", "director"), ("restart", "steward"), ("delete", "director")}


def test_a_sample_of_the_points_on_a_local_cluster(caller):
    seed = os.environ.get("HOSTLER_CRASH_SEED", "1")

    killed = check_crashes(lambda points, use: on_this_machine(caller, points, use),
                           lambda role, name: random.Random(f"{seed} {role} {name}").random() < LOCAL_SHARE)

    assert {role for _, role in killed} == {"director", "steward"}
