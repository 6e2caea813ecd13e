"""A cluster's life on each provider, lived once undisturbed and once with kills at its crash points.

HOSTLER_CRASH_LOG names a file for the list of kills.
"""

import json
import os
import re
from collections import Counter
from contextlib import contextmanager

from cloud import ZONE, open_cloud
from cloud.audits import GCE, check_no_duplicates

from .crashes import SOCKET, CrashPoints
from .hosts import hosts_file, start_machines
from .machines import Site
from .processes import daemons_among
from .specs import cluster_spec, node_set
from .waiting import PATIENCE, wait_for
from .workspace import Workspace

# What Google or chance gives a resource.
GIVEN = re.compile(r"id|uniqueId|oauth2ClientId|etag|\w*[fF]ingerprint|\w+Timestamp|\w+Time|timeCreated|updated"
                   r"|\w*[gG]eneration|natIP|networkIP|resourceStatus|hostler-revision|hostler-(identity|request)")
# Their names change as daemons run.
BUSY_FOLDERS = ("/var/", "/run/", "/tmp/")
BACKUP = "lab.tar.gz"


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

    def __init__(self, workspace, points, holdings, spec, whereabouts=()):
        self.workspace, self.points, self.holdings, self.spec = workspace, points, holdings, spec
        self.whereabouts = whereabouts
        workspace.folder("state").chmod(0o700)
        points.listen("director", workspace.state)

    def insist(self, *words, if_done=None):
        """`if_done` is the refusal that a repeat gets when the director died between the deed and its answer."""
        def was_taken(done):
            return done.returncode == 0 or (if_done and if_done in done.stderr)

        return wait_for(f"a director to outlive {words[0]}", lambda: self.workspace.hostler(*words, status=None),
                        was_taken).stdout

    def clusters(self):
        return json.loads(self.insist("list", "--format", "json")).get("clusters", [])

    def await_state(self, wanted):
        def state():
            return [(cluster["state"], cluster.get("stateMessage")) for cluster in self.clusters()]

        wait_for(f"the cluster to be {wanted}", state, lambda seen: seen == wanted, timeout=4 * PATIENCE)

    def deploy(self, spec):
        self.insist("deploy", self.workspace.cluster_file(spec), "--auto-approve", "--async")
        self.await_state([("READY", None)])

    def create(self):
        self.deploy(self.spec(2, 0))
        self.cluster = self.workspace.cluster("lab")

    def update(self):
        self.deploy({**self.spec(1, 1), "accounting": {"accounts": [{"name": "physics"}]},
                     "users": [{"name": "ada", "accounts": ["physics"]}]})

    def log_in(self):
        # The director notes each login, and may die there.
        self.insist("ssh", "lab", "--", "true")

    def scale(self):
        self.log_in()
        job = self.cluster.slurm.submit("srun hostname | sort >>ran", "-N2")
        job.finish()
        self.cluster.slurm.await_node_state("cpu-1", "idle~")
        self.await_state([("READY", None)])

    def restart(self):
        self.insist("stop", "lab", "--auto-approve", "--async")
        self.await_state([("STOPPED", None)])
        self.insist("start", "lab", "--async")
        self.await_state([("READY", None)])

    def back_up(self):
        self.log_in()
        self.cluster.slurm.submit("true").await_recorded("COMPLETED")
        self.cluster.slurm.submit("true", "--hold")
        self.insist("backup", "lab", BACKUP, if_done="exists already")

    def restore(self):
        self.log_in()
        self.cluster.slurm.submit("true", "--hold", "--job-name=later")
        self.insist("restore", BACKUP, "--auto-approve", "--async")
        self.await_state([("READY", None)])

    def take_back(self):
        self.workspace.director().kill()
        for file in self.workspace.state.glob("director.db*"):
            file.unlink()
        self.insist("import", "lab", *self.whereabouts, "--auto-approve", if_done="has lab already")
        self.await_state([("READY", None)])

    def delete(self):
        self.insist("delete", "lab", "--auto-approve", "--async", if_done="there is no cluster")
        self.await_state([])

    def state(self):
        held = json.loads(re.sub(self.cluster.uid[:6] + "[0-9a-f]*", "UID", json.dumps(self.holdings())))
        if not self.clusters():
            return held
        inside = """sinfo -hN -o '%N %t %E'; sacctmgr -nP show associations format=account,user | sort
            sacct -nXP --duplicates -o jobid,state,nodelist; squeue -h -o '%i %j'; getent passwd ada; cat ran"""
        ends = [event["message"] for event in self.cluster.events("--limit", "1000") if event["subject"] == "director"]
        return {**held, "nodes": self.cluster.node_states(), "Slurm": self.cluster.output(inside, status=None),
                "failures": [message for message in ends if "failed" in message]}

    def stages(self, names):
        for name in names:
            self.points.stage = name
            getattr(self, name)()
            yield name

    def record(self, stages):
        """The state after each stage, once the nodes are at rest and the history has caught up with Slurm."""
        def is_settled(state):
            return not re.search(r"RUNNING|^lab-cpu-\d+ (?!idle~? none$)", state.get("Slurm", ""), re.MULTILINE)

        def spare_machines():
            nodes = self.cluster.nodes().values() if self.clusters() else []
            return [node for node in nodes if node.get("dynamic") and node["state"] != "UNPROVISIONED"]

        def settled_state():
            wait_for("idle dynamic nodes to go", spare_machines, lambda nodes: not nodes)
            # One look can catch a passing process or file, which the other run would then wait for.
            state, _ = wait_for("the same settled state twice", lambda: (self.state(), self.state()),
                                lambda looks: looks[0] == looks[1] and is_settled(looks[0]))
            return state

        return {stage: settled_state() for stage in self.stages(stages)}

    def compare(self, undisturbed):
        for stage in self.stages(undisturbed):
            wanted = undisturbed[stage]

            def differences():
                try:
                    now = self.state()
                except AssertionError as cut_off:
                    return str(cut_off)
                return dict(differing(now, wanted))

            wait_for(f"the state after {stage} to be the undisturbed one", differences, lambda found: not found)


def spec_of(static, dynamic):
    return cluster_spec(node_set(static=static, dynamic=dynamic, suspendTime="2s"))


def listen_on_machines(points, site):
    """Returns what leads a machine's steward to the test."""
    shared = site.shared_folder("crashes")
    site.run("chmod", "777", shared)
    points.listen("steward", shared)
    script = f"mkdir -p /opt/hostler/private/link; ln -s /.rig/shared/crashes/{SOCKET} /opt/hostler/private/link"
    return lambda machine: machine.run(script)


@contextmanager
def on_the_stand_in(points):
    with open_cloud() as cloud, cloud.workspace() as workspace:
        cloud.guests.prepare = listen_on_machines(points, cloud.site)

        def holdings():
            # A machine that was made twice, one after the other, was paid for twice.
            made = Counter(resource.path for resource in cloud.made("instances"))
            return {**without_given(cloud.snapshot()), "machines made": made}

        def spec(static, dynamic):
            return {**spec_of(static, dynamic), "provider": "gce", "project": cloud.project, "zone": ZONE}

        yield Life(workspace, points, holdings, spec, GCE)
        check_no_duplicates(cloud)


def lasting_programs(machine):
    """Without logins, and the commands that the steward is running."""
    processes = machine.processes()
    commands = set()
    stewards = {one.pid for one in daemons_among(processes, "steward")}
    for one in processes:
        if one.parent in stewards or one.parent in commands:
            commands.add(one.pid)
    return sorted(one.name for one in processes if one.pid not in commands and one.name != "sshd")


@contextmanager
def on_hosts(points):
    with Site() as site, Workspace(site.account, network=site) as workspace:
        machines = start_machines(site, **{f"lab-{name}": {} for name in ("head", "cpu-0", "cpu-1")})
        listen_on_machines(points, site)(machines["lab-head"])

        def holdings():
            # Most files hold keys or addresses, so only their names are compared.
            return {name: {**{what: "there" for what in machine.snapshot() if not what.startswith(BUSY_FOLDERS)},
                           "processes": lasting_programs(machine)} for name, machine in machines.items()}

        def spec(static, _dynamic):
            return hosts_file("lab", "admin@lab-head", [f"admin@lab-cpu-{index}" for index in range(static)])

        yield Life(workspace, points, holdings, spec, ("--host", "admin@lab-head"))


def listen_to_local_steward(points, workspace):
    """It needs the director's points too, at one of which it prepares the cluster's folder."""
    def listen(name):
        if name == "before launch the holder" and not (link := workspace.cluster_folders()[0] / "link").exists():
            link.mkdir()
            link.chmod(0o777)
            points.listen("steward", link)

    points.meanwhile = listen


@contextmanager
def on_this_machine(caller, points):
    with Workspace(caller) as workspace:
        def holdings():
            return {"machines": sorted(life.cluster.first_processes()), "holder": life.cluster.holder() is not None,
                    "folders": len(workspace.cluster_folders())}

        listen_to_local_steward(points, workspace)
        life = Life(workspace, points, holdings, spec_of)
        yield life


def check_crashes(place, stages, kills=lambda stage, role, name: True):
    """Returns the stages and roles of the kills."""
    with CrashPoints(lambda *_: False) as points, place(points) as life:
        undisturbed = life.record(stages)
    with CrashPoints(kills) as points, place(points) as life:
        try:
            life.compare(undisturbed)
        finally:
            # So that cleaning up after a failure is not killed too.
            points.stage = None
            if log := os.environ.get("HOSTLER_CRASH_LOG"):
                with open(log, "a") as file:
                    file.writelines(" ".join(point) + "\n" for point in points.killed)
    return {(stage, role) for stage, role, _ in points.killed}
