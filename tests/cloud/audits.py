"""What must hold of every cluster on the stand-in, whatever else a test looks at."""

import base64
import io
import itertools
import re
import tarfile
from collections import defaultdict
from contextlib import contextmanager
from urllib.parse import unquote

from harness.waiting import wait_for

GCE = ["--provider", "gce", "--project", "example-project"]
# Where a machine keeps keys and credentials.
SECRET_FOLDERS = "/opt/hostler/private /var/lib/hostler /etc/munge /etc/slurm /etc/ssh"
PRIVATE_KEY = re.compile(rb"BEGIN [A-Z ]*PRIVATE KEY-+\s+(.*?)-+END", re.DOTALL)


def secrets_on(machine):
    """The private keys in the files that are closed to others, and those files that are a key and nothing else."""
    listing = f"find {SECRET_FOLDERS} -type f -size -1000k ! -perm -o=r -print0 2>/dev/null"
    packed = machine.run(f"{listing} | tar -c --null -T - 2>/dev/null", input=b"", status=None).stdout
    found = {}
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            content = archive.extractfile(entry).read()
            keys = PRIVATE_KEY.findall(content.replace(b"\\n", b"\n"))
            # A key's first line is the same in all keys of its kind.
            lines = [line for key in keys for line in key.split()[1:] if len(line) >= 40]
            if entry.name.endswith(".key") and not lines:
                lines = [content[:48], base64.b64encode(content[:48]), content[:48].hex().encode()]
            found.update(dict.fromkeys(lines, entry.name))
    return found


def check_no_secret_was_sent(cloud, *machine_names):
    secrets = {secret: file for name in machine_names for secret, file in secrets_on(cloud.machine(name)).items()}
    assert any(file.endswith(("munge.key", "slurm.key")) for file in secrets.values()), set(secrets.values())
    assert any(file.endswith("credentials") for file in secrets.values()), set(secrets.values())
    secrets |= dict.fromkeys([b"PRIVATE KEY", b"ya29.", b"refresh_token"], "anywhere")
    for call in list(cloud.calls):
        is_program = call.content.startswith(b"\x7fELF")
        if call.service != "oauth2" and not is_program:
            headers = {name: value for name, value in call.headers.items() if name != "authorization"}
            sent = unquote(f"{call.path} {call.query} {headers}").encode() + call.content
            assert not [file for secret, file in secrets.items() if secret in sent], f"{call} holds a secret"


def check_no_duplicates(cloud, since=0):
    """No two machines of one name, in any zone, have existed at the same time."""
    by_name = defaultdict(list)
    for instance in cloud.made("instances", since):
        by_name[instance.name].append(instance)
    for name, lives in by_name.items():
        for earlier, later in itertools.pairwise(lives):
            assert earlier.removed and earlier.removed <= later.made, f"{name} existed twice"


def await_instances(cloud, cluster, node_set, wanted):
    """Until that many of a node set's instances exist. Asks no hostler process."""
    prefix = cluster.machine(f"{node_set}-")

    def names():
        return sorted(name for name in cloud.instances() if name.startswith(prefix))

    wait_for(f"{wanted} instances of {node_set}", names, lambda found: len(found) == wanted)
    return names()


@contextmanager
def leaving_nothing(cloud):
    """The block ends with the projects as it found them."""
    before, start = cloud.snapshot(), cloud.now()
    yield
    after = cloud.snapshot()
    assert sorted(after.keys() - before.keys()) == [], "left behind"
    assert after == before
    check_no_duplicates(cloud, start)


@contextmanager
def director_stopped(cloud, cluster):
    """Gives a function that runs a command as the cluster's owner on the login node, without hostler."""
    login = cluster.output("whoami")
    cluster.workspace.director().kill()

    def run(command):
        return cloud.machine(cluster.machine("login-001")).run(f"runuser -l {login}", input=command).stdout.strip()

    yield run
    assert cluster.workspace.director() is None
