"""Slurm's own commands, run on a cluster's login node."""

import shlex
import uuid

from .waiting import wait_for, wait_until_equal

UNFINISHED = {"", "PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "REQUEUED"}
SILENCE = ("Socket timed out", "Zero Bytes", "Unable to contact")


class Slurm:
    def __init__(self, cluster):
        self._cluster = cluster

    def submit(self, script, *options, user=None):
        command = shlex.join(["sbatch", "--parsable", *options, "--wrap", script])
        return Job(self._cluster, self._cluster.output(command, user=user))

    def submit_held(self, script, *options):
        """Once it is recorded. Slurm 22.05 cannot release a job that it was recording when slurmctld stopped."""
        job = self.submit(script, "--hold", *options)
        job.await_recorded("PENDING")
        return job

    def start_waiting_job(self, *options):
        """A job whose tasks run, on all its nodes, until `release` is called."""
        task = "hostname; until [ -e release-$SLURM_JOB_ID ]; do sleep 0.1; done"
        job = self.submit(shlex.join(["srun", "sh", "-c", task]), *options)
        wait_for(f"the tasks of job {job.id} to start", job.lines)
        return job

    def node_states(self):
        """Such as "idle~", by the part of the name after the cluster's."""
        return self._by_node("%t")

    def node_reasons(self):
        return self._by_node("%E")

    def await_node_state(self, node, state):
        wait_until_equal(f"{node} in sinfo", lambda: self.node_states()[node], state)

    def await_saved(self):
        """Until the queue as it is now is on disk. slurmctld writes it only every few seconds."""
        # A mark that follows all earlier changes into the file.
        mark = f"mark-{uuid.uuid4().hex}"
        marker = self.submit("true", "--hold", f"--job-name={mark}")
        search = f"sudo grep -q {mark} {self.setting('StateSaveLocation')}/job_state"
        wait_for("Slurm to save its queue", lambda: self._cluster.succeeds(search, "controller"))
        marker.cancel()

    def await_recorded(self):
        """Until slurmdbd has all that slurmctld held for it, which is in memory alone."""
        backlog = "sdiag | sed -n 's/^DBD Agent queue size: *//p'"
        wait_until_equal("the messages held for slurmdbd", lambda: self._cluster.output(backlog, status=None), "0")

    def setting(self, name):
        return self._cluster.output(f"scontrol show config | sed -n 's/^{name} *= //p'")

    def _by_node(self, column):
        lines = self._cluster.output(f"sinfo -hN -o '%N {column}'").splitlines()
        return dict(line.removeprefix(self._cluster.name + "-").split(" ", 1) for line in lines)


class Job:
    def __init__(self, cluster, job_id):
        self._cluster = cluster
        self.id = job_id

    def queued(self, column):
        """A column of squeue, which forgets a job some minutes after its end."""
        def ask():
            return self._cluster.ssh(f"squeue -h -t all -j {self.id} -O {column}:200", status=None)

        # slurmctld may be restarting.
        done = wait_for("slurmctld to answer", ask, lambda done: not any(words in done.stderr for words in SILENCE))
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def recorded(self, column):
        """A column of sacct, which learns of changes a moment late. Empty until the record is whole."""
        lines = self._cluster.output(f"sacct -nXP -j {self.id} -o Partition,{column}").splitlines()
        # For up to five seconds, Slurm 22.05 has only a stub made from the job's steps, without a partition.
        return "\n".join(line.partition("|")[2] for line in lines if not line.startswith("|"))

    def state(self):
        return self.queued("State")

    def lines(self):
        return self._cluster.output(f"cat slurm-{self.id}.out", status=None).splitlines()

    def release(self):
        self._cluster.ssh(f"touch release-{self.id}")

    def cancel(self):
        self._cluster.ssh(f"scancel {self.id}")

    def await_state(self, state):
        wait_until_equal(f"job {self.id}", self.state, state)

    def await_recorded(self, state):
        wait_until_equal(f"job {self.id} in sacct", lambda: self.recorded("State"), state)

    def finish(self):
        """Waits for it to succeed, and returns the lines of its output."""
        state = wait_for(f"job {self.id} to end", self.state, lambda state: state not in UNFINISHED)
        assert state == "COMPLETED", self.lines()
        return self.lines()
