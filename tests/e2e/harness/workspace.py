"""One user's throwaway home, with a hostler state folder and a director of its own."""

import copy
import json
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import yaml

from . import images, leaks, sanitizers
from .cluster import Cluster
from .paths import EXAMPLES, TESTED_IMAGE
from .processes import Process
from .waiting import PATIENCE


def on_tested_image(spec):
    spec = copy.deepcopy(spec)
    spec.setdefault("local", {})["image"] = str(images.image(TESTED_IMAGE))
    (spec["orchestrator"]["slurm"] if "orchestrator" in spec else spec)["auth"] = "slurm"
    return spec


class Workspace:
    """Leaving its `with` block deletes every cluster, checks for leaks, and stops the director."""

    def __init__(self, account, state_folder="state", network=None):
        self.account = account
        self.home = account.own(Path(tempfile.mkdtemp(prefix="hostler-e2e-")))
        self.state = self.home / state_folder
        self._launcher = network.entered_as(account) if network else account.from_caller()
        self._environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": self.home,
            "HOSTLER_HOME": self.state,
            "TMPDIR": self.folder("tmp"),
            "LANG": "C.UTF-8",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with ExitStack() as always:
            always.callback(self._erase)
            always.callback(sanitizers.check_no_report, self.home)
            always.callback(self._stop_processes)
            for reference in self._cluster_references():
                always.callback(self.cluster(reference).delete)
            sanitizers.check_no_report(self.home)

    def with_environment(self, **variables):
        """The same home, for commands that need further variables."""
        view = copy.copy(self)
        view._environment = {**self._environment, **variables}
        return view

    def folder(self, name):
        path = self.home / name
        path.mkdir()
        return self.account.own(path)

    def write(self, name, text):
        path = self.home / name
        path.write_text(text)
        return self.account.own(path)

    def cluster_file(self, spec):
        """Takes a cluster as a dict, or the name of a file in examples/."""
        if isinstance(spec, dict):
            return self.write(f"{spec['name']}.yaml", yaml.safe_dump(on_tested_image(spec) if TESTED_IMAGE else spec))
        text = (EXAMPLES / spec).read_text()
        # Without types, or this parser would take 12:00:00 for a number.
        return self.write(spec, json.dumps(on_tested_image(yaml.load(text, yaml.BaseLoader))) if TESTED_IMAGE else text)

    def command_line(self, *words):
        settings = [f"{name}={value}" for name, value in self._environment.items()]
        # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
        return [*self._launcher, "env", "-i", "--default-signal=INT", "-C", str(self.home), *settings, *map(str, words)]

    def run(self, *words, status=0, input=""):
        """Runs any program as the user. A `status` of None accepts every exit status."""
        __tracebackhide__ = True
        done = subprocess.run(
            self.command_line(*words), input=input, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        if status is not None and done.returncode != status:
            command = shlex.join(map(str, words))
            raise AssertionError(f"{command}\nexited {done.returncode}, not {status}:\n{done.stdout}{done.stderr}")
        return done

    def hostler(self, *words, **options):
        __tracebackhide__ = True
        return self.run(self.account.program, *words, **options)

    def query(self, *words, **options):
        __tracebackhide__ = True
        return json.loads(self.hostler(*words, "--format", "json", **options).stdout)

    def deploy(self, spec, *flags, status=0):
        """Returns the cluster, whose `deploy_output` has all that the command printed."""
        __tracebackhide__ = True
        file = self.cluster_file(spec)
        done = self.hostler("deploy", file, "--auto-approve", *flags, status=status)
        name = flags[flags.index("--name") + 1] if "--name" in flags else yaml.safe_load(file.read_text())["name"]
        return Cluster(self, name, done.stdout + done.stderr)

    def cluster(self, reference):
        return Cluster(self, reference)

    def listed_clusters(self):
        if not self.state.exists() and "HOSTLER_URL" not in self._environment:
            return []
        return self.query("list").get("clusters", [])

    def cluster_names(self):
        return [cluster["name"] for cluster in self.listed_clusters()]

    def cluster_folders(self):
        return list(self.state.glob("clusters/*"))

    def director(self):
        try:
            process = Process.with_id(int((self.state / "director.pid").read_text()))
        except (FileNotFoundError, ValueError):
            return None
        directs = process and (process.plays("director") or process.argv[1:2] == ("serve",))
        return process if directs and leaks.uses_folder(process, self.home) else None

    def _cluster_references(self):
        clusters = self.listed_clusters()
        unique = len({cluster["name"] for cluster in clusters}) == len(clusters)
        form = "{name}" if unique else "projects/{project}/locations/{location}/clusters/{name}"
        return [form.format(**cluster) for cluster in clusters]

    def _stop_processes(self):
        if director := self.director():
            director.kill(signal.SIGTERM)
        # A connection to a host outlasts its last use by a minute.
        for control in self.state.glob("ssh/connections/*.control"):
            self.run("env", "-C", control.parent, "ssh", "-S", control.name, "-O", "exit", "host", status=None)
        left = self.cluster_folders()
        for folder in left:
            if holder := Cluster.holder_of(folder.name):
                holder.kill()
        assert not left, "cluster folders outlived their clusters"
        leaks.await_no_process_using(self.home)

    def _erase(self):
        try:
            shutil.rmtree(self.home)
        except PermissionError:
            # Storage that outlives its cluster belongs to subordinate ids.
            self.hostler("internal", "erase", self.state / "storage")
            shutil.rmtree(self.home)
