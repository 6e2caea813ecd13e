"""Looks for what a deleted cluster left behind."""

import os
from pathlib import Path

from .processes import all_processes
from .waiting import wait_for

SHARED_FOLDERS = ["/tmp", "/var/tmp", "/run", "/run/netns", "/dev/shm"]
# An ssh client ends a moment after its connection does.
LINGER = 15


def uses_folder(process, folder):
    texts = [*process.argv, process.read("environ"), *process.open_files()]
    return process.pid != os.getpid() and any(str(folder) in text for text in texts)


def await_no_process_using(folder):
    def users():
        return [process for process in all_processes() if uses_folder(process, folder)]

    wait_for(f"the last process that uses {folder} to end", users, lambda found: not found, LINGER)


def mounts_naming(uid):
    lines = (line for process in all_processes() for line in process.read("mountinfo").splitlines())
    return sorted({line for line in lines if uid in line})


def files_of(cluster):
    workspace = cluster.workspace
    found = [path for folder in SHARED_FOLDERS for path in Path(folder).glob(f"*{cluster.uid}*")]
    # Other clusters and storage that is meant to stay have files of subordinate ids too.
    spared = {workspace.state / "storage", *workspace.cluster_folders()} - {workspace.state / "clusters" / cluster.uid}
    for folder, folders, files in os.walk(workspace.home):
        folders[:] = [name for name in folders if Path(folder, name) not in spared]
        for path in (Path(folder, name) for name in folders + files):
            if cluster.uid in path.name or owner_of(path) not in (workspace.account.uid, None):
                found.append(path)
    for path in (workspace.state / "ssh").rglob("*"):
        if path.is_file() and cluster.uid in path.read_text(errors="replace"):
            found.append(path)
    return found


def owner_of(path):
    try:
        return path.lstat().st_uid
    except FileNotFoundError:
        return None


def check_nothing_left(cluster, its_processes):
    left = {
        "processes": [process for process in its_processes if process.runs()],
        "mounts": mounts_naming(cluster.uid),
        "files": files_of(cluster),
        "cgroups": [folder for folder, _, _ in os.walk("/sys/fs/cgroup") if folder.endswith("/hostler-sandbox")],
    }
    if any(left.values()):
        raise AssertionError(f"delete left some of {cluster.name}: {left}")
    await_no_process_using(cluster.uid)
