"""Drills, and what a cluster says of them."""

import re

from .waiting import wait_for, wait_until_equal

# Each run of the job leaves a line, once its tasks run on all of its nodes.
REPEATABLE = (
    "srun sh -c 'touch up-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}-$SLURM_PROCID; "
    "until [ -e release-$SLURM_JOB_ID ]; do sleep 0.1; done'"
)
# For `await_run`. A restart counts twice if a node goes down while the job is still ending there.
ANY_LATER_RUN = "[1-9]"
PAUSE_IN_FIRST_RUN = '[ -n "$SLURM_RESTART_COUNT" ] || tail -f /dev/null'


class Faults:
    def __init__(self, cluster):
        self.cluster = cluster

    def hostler(self, verb, *words, **options):
        """The verb may have two words."""
        return self.cluster.workspace.hostler(*verb.split(), self.cluster.reference, *words, **options)

    def cause(self, kind, target):
        self.hostler("fault", kind, target)

    def processes(self, machine, name):
        first = self.cluster.first_processes()[machine]
        return [process for process in first.descendants() if process.name == name or process.plays(name)]

    def messages(self, node=None):
        events = self.cluster.events("--limit", "1000")
        return [event["message"] for event in events if node is None or event["subject"] == self.cluster.machine(node)]

    def await_event(self, node, words, count=1):
        def has_them(messages):
            return sum(words in message for message in messages) >= count

        wait_for(f"{count} events of {node} with {words!r}", lambda: self.messages(node), has_them)

    def history(self, *nodes):
        return self.cluster.workspace.query("nodes", "history", self.cluster.reference, *nodes)

    def host_of(self, node):
        return self.cluster.nodes()[node]["place"]["host"]

    def start_job(self, nodes, *options):
        job = self.cluster.slurm.submit(REPEATABLE, f"-N{nodes}", *options)
        self.await_run(job, 0, nodes)
        return job

    def await_run(self, job, restarts, nodes):
        count = f"ls up-{job.id}-{restarts}-* 2>/dev/null | wc -l"
        wait_for(f"run {restarts} of job {job.id}", lambda: self.cluster.output(count), lambda seen: seen == str(nodes))

    def end_pause_after_loss(self, job, batch_host, lost):
        """The steward hangs until the job has failed. `hostler ssh` needs it, so slurmctld's log has to tell."""
        (pause,) = wait_for("the job's pause", lambda: self.processes(batch_host, "tail"))
        machines = self.cluster.first_processes()
        failure = re.compile(rf"_job_complete: JobId={job.id}\b.* WEXITSTATUS [1-9]")
        with self.processes("controller", "steward")[0].stopped():
            for node in lost:
                machines[node].kill()
            pause.kill()
            wait_for("the job's failure", lambda: machines["controller"].read("root/var/log/hostler/slurmctld.log"),
                     failure.search)

    def await_full_size(self):
        self.cluster.await_healthy()
        wait_until_equal("the nodes' states", lambda: set(self.cluster.slurm.node_states().values()), {"idle"})
