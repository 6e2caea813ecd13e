"""A deployed cluster: its commands, and its processes as the host sees them."""

import json
from contextlib import contextmanager

from . import leaks
from .processes import all_processes
from .slurm import Slurm
from .waiting import wait_for


class Cluster:
    def __init__(self, workspace, reference, deploy_output=""):
        """The reference is the cluster's name or, where that is not unique, its full resource name."""
        self.workspace = workspace
        self.reference = reference
        self.name = reference.rpartition("/")[2]
        self.deploy_output = deploy_output
        self.uid = self.describe()["uid"]
        self.slurm = Slurm(self)

    def machine(self, short_name):
        return f"{self.name}-{short_name}"

    def machines(self, node_set, count):
        return [self.machine(f"{node_set}-{index}") for index in range(count)]

    def ssh(self, command, node=None, user=None, **options):
        __tracebackhide__ = True
        flags = (["--node", node] if node else []) + (["--user", user] if user else [])
        return self.workspace.hostler("ssh", self.reference, *flags, "--", command, **options)

    def output(self, command, node=None, **options):
        __tracebackhide__ = True
        return self.ssh(command, node, **options).stdout.strip()

    def succeeds(self, command, node=None):
        """Whether the command does. That it could not be run at all is a fault."""
        verdict = self.output(f"if ({command}) >/dev/null 2>&1; then echo yes; else echo no; fi", node)
        return verdict == "yes"

    def describe(self):
        return self.workspace.query("describe", self.reference)

    def nodes(self):
        """By the part of the name after the cluster's."""
        nodes = self.workspace.query("nodes", self.reference)["nodes"]
        return {node["name"].removeprefix(self.name + "-"): node for node in nodes}

    def node_states(self):
        return {name: node["state"] for name, node in self.nodes().items()}

    def events(self, *flags):
        return self.workspace.query("events", self.reference, *flags).get("events", [])

    def log(self, node, unit, *flags):
        (log,) = self.workspace.query("logs", self.reference, "--node", node, "--unit", unit, *flags)["logs"]
        return log.get("text", "")

    def why(self, subject):
        return self.workspace.hostler("why", self.reference, subject).stdout

    def await_why(self, subject, words):
        return wait_for(f"`why {subject}` to say {words!r}", lambda: self.why(subject), lambda text: words in text)

    def await_healthy(self):
        healthy = {"ACTIVE", "UNPROVISIONED"}
        wait_for("every machine to be in service", self._states_if_known, lambda states: states and states <= healthy)

    def _states_if_known(self):
        done = self.workspace.hostler("nodes", self.reference, "--format", "json", status=None)
        return {node["state"] for node in json.loads(done.stdout)["nodes"]} if done.returncode == 0 else None

    @staticmethod
    def holder_of(uid):
        """Process 1 of the cluster's namespaces."""
        holders = {process.pid: process for process in all_processes() if process.plays("holder", uid)}
        return next((process for process in holders.values() if process.parent not in holders), None)

    def holder(self):
        return self.holder_of(self.uid)

    def processes(self):
        holder = self.holder()
        return [holder, *holder.descendants()] if holder else []

    def first_processes(self):
        """Process 1 of each machine that exists, by short name. Asks no hostler process."""
        found = {}
        for process in self.processes():
            if process.plays("agent") or process.plays("controller-agent"):
                if hostname := process.read("root/etc/hostname").strip():
                    found.setdefault(hostname.removeprefix(self.name + "-"), process)
        return found

    def reboot(self):
        """Kills the director and every process of the cluster, and starts nothing."""
        processes = self.processes()
        self.workspace.director().kill()
        self.holder().kill()
        wait_for("the cluster's processes to end", lambda: not any(process.runs() for process in processes))

    @contextmanager
    def being_deleted(self):
        """Checks that the block, which deletes the cluster, leaves nothing of it."""
        processes = self.processes()
        yield
        assert self.uid not in [cluster["uid"] for cluster in self.workspace.listed_clusters()]
        leaks.check_nothing_left(self, processes)

    def delete(self, *flags):
        with self.being_deleted():
            done = self.workspace.hostler("delete", self.reference, "--auto-approve", *flags)
        return done.stdout + done.stderr
