"""Half an hour of random jobs, updates, drills and kills on one local cluster.

HOSTLER_SOAK_MINUTES and HOSTLER_SOAK_SEED change the run.
"""

import os
import random
import re
import shlex
import time
from collections import Counter
from statistics import median_low

from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

SECONDS = 60 * float(os.environ.get("HOSTLER_SOAK_MINUTES", 30))
SEED = os.environ.get("HOSTLER_SOAK_SEED", "1")
ACTIONS_A_SECOND = 0.4
MOST_GROWTH = 1.25
# Repairs and failed nodes rest for up to ten minutes.
TIME_TO_SETTLE = 900


class Soak:
    def __init__(self, workspace):
        self.workspace = workspace
        self.random = random.Random(SEED)
        self.cluster = workspace.deploy(self.spec())
        self.jobs = []
        self.done = Counter()
        self.start = time.monotonic()

    def spec(self):
        nodes = node_set("gpu", static=self.random.randint(3, 5), dynamic=3, machineType="a2-highgpu-1g",
                         suspendTime="10s", startupScript=f"echo {self.random.choice('aaab')}")
        users = [{"name": name} for name in ("ada", "bo", "cy")[:self.random.randint(1, 3)]]
        return cluster_spec(nodes, users=users, healthChecks={"interval": "10s"})

    def progress(self):
        return (time.monotonic() - self.start) / SECONDS

    def processes(self, machine, name):
        first = self.cluster.first_processes().get(machine)
        return [one for one in first.descendants() if one.name == name or one.plays(name)] if first else []

    def some_node(self):
        return self.random.choice([name for name in self.cluster.first_processes() if "gpu" in name] or ["gpu-0"])

    def submit(self):
        script = f"srun sleep {self.random.randint(1, 6)} && touch done-$SLURM_JOB_ID"
        words = ["sbatch", "--parsable", f"-N{self.random.randint(1, 3)}", "--gpus-per-node=1", "--wrap", script]
        answer = self.cluster.ssh(shlex.join(words), status=None)
        if answer.returncode != 0:
            return "a job refused"
        self.jobs.append(answer.stdout.strip())
        return "job"

    def update(self):
        self.workspace.hostler("deploy", self.workspace.cluster_file(self.spec()), "--auto-approve", "--async")
        return "update"

    def drill(self):
        kind = self.random.choice(["crash", "gpu-ecc", "gpu-lost", "preempt", "stockout", "clear", "clear"])
        target = {"stockout": "gpu", "clear": "lab"}.get(kind) or self.some_node()
        caused = self.workspace.hostler("fault", "lab", kind, target, status=None).returncode == 0
        return f"drill {kind}" if caused else "a drill refused"

    def kill(self):
        # A new process would hide what the old one had leaked.
        own = ["director", "steward"] * 2 if self.progress() < 0.4 else []
        name = self.random.choice([*own, "agent", "slurmd", "slurmctld", "slurmdbd", "mariadbd"])
        if name == "slurmctld":
            # Slurm loses the records that it has not handed on, and a job that it took in its last seconds.
            self.cluster.slurm.await_recorded()
            self.cluster.slurm.await_saved()
        machine = self.some_node() if name in ("agent", "slurmd") else "controller"
        found = [self.workspace.director()] if name == "director" else self.processes(machine, name)
        if not any(found):
            return "nothing to kill"
        found[0].kill()
        return f"kill {name}"

    def act(self):
        (action,) = self.random.choices([self.submit, self.update, self.drill, self.kill], [80, 3, 9, 8])
        self.done[action()] += 1
        # The pace of the load, not a wait for anything.
        time.sleep(self.random.expovariate(ACTIONS_A_SECOND))

    def run_until(self, progress):
        while self.progress() < progress:
            self.act()

    def median_memory_until(self, progress):
        """One reading says little: the steward's varies by a fifth with the work of the moment."""
        readings = []
        while not readings or self.progress() < progress:
            self.act()
            readings.append(self.memory())
        return {role: median_low(reading[role] for reading in readings) for role in readings[0]}

    def memory(self):
        """In kB, without the program's own pages."""
        processes = {"director": self.workspace.director(), "holder": self.cluster.holder(),
                     "steward": self.processes("controller", "steward")[0],
                     "controller's agent": self.processes("controller", "controller-agent")[0]}
        return {role: int(re.search(r"RssAnon:\s*(\d+)", one.read("status"))[1]) for role, one in processes.items()}

    def unaccounted(self):
        history = self.cluster.output("sacct -nXP -S now-1day -o JobID,State", status=None)
        ends = dict(line.split("|") for line in history.splitlines())
        marks = set(self.cluster.output("ls").split())
        return {job: (ends.get(job), self.cluster.output(f"tail -n 20 slurm-{job}.out", status=None))
                for job in self.jobs if ends.get(job) != "COMPLETED" or f"done-{job}" not in marks}


def test_soak(workspace):
    soak = Soak(workspace)
    soak.run_until(0.5)
    early = soak.median_memory_until(0.6)
    soak.run_until(0.9)
    late = soak.median_memory_until(1)
    print(f"\n{dict(sorted(soak.done.items()))}\nkB from 50% to 60%: {early}\nkB in the last 10%: {late}")

    workspace.hostler("fault", "lab", "clear", "lab")
    # The marks of `await_saved`, which a kill has brought back.
    soak.cluster.ssh("squeue -h -o '%i %j' | awk '/ mark-/ { print $1 }' | xargs -r scancel")
    wait_until_equal("the queue", lambda: soak.cluster.output("squeue -h", status=None), "", TIME_TO_SETTLE)
    wait_until_equal("the jobs that did not complete", soak.unaccounted, {})
    wait_for("a clean doctor", lambda: workspace.hostler("doctor", "lab", status=None),
             lambda done: done.returncode == 0, TIME_TO_SETTLE)
    assert {role for role in late if late[role] > MOST_GROWTH * early[role]} == set()
    soak.cluster.delete()
