"""Usage: snapshot.py IMAGE DISK PROC_FOLDER. Prints how a machine differs from its image, as JSON."""

import hashlib
import json
import os
import stat
import sys

# What logging in, sudo and mount write for themselves.
IGNORED = ("/.rig", "/var/log/lastlog", "/var/log/wtmp", "/var/log/btmp", "/var/lib/sudo", "/run/sudo", "/run/motd",
           "/run/utmp", "/run/sshd", "/run/mount")


def describe(path):
    try:
        info = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    text = f"{stat.filemode(info.st_mode)} {info.st_uid}:{info.st_gid}"
    if stat.S_ISLNK(info.st_mode):
        return f"{text} {os.readlink(path)}"
    if not stat.S_ISREG(info.st_mode):
        return text
    with open(path, "rb") as file:
        return f"{text} {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"


def paths_below(root, top=""):
    for folder, folders, files in os.walk(root + top):
        yield from (f"{folder[len(root):]}/{name}" for name in folders + files)


def differences(image, disk, view):
    touched = set(paths_below(f"{disk}/changes"))
    # A folder that was removed and made again hides all that the image has in it.
    for path in list(touched):
        if describe(image + path).startswith("d"):
            touched.update(f"{path}/{name}" for name in os.listdir(image + path)
                           if not os.path.lexists(f"{disk}/root{path}/{name}"))
    for path in touched:
        if (now := describe(f"{disk}/root{path}")) != describe(image + path):
            yield path, now
    if view:
        for top in ("/run", "/dev/shm"):
            yield from ((path, describe(f"{view}/root{path}")) for path in paths_below(f"{view}/root", top))
        with open(f"{view}/mountinfo") as mounts:
            points = [line.split()[4] for line in mounts]
        yield from ((f"mount {point}", points.count(point)) for point in points if not point.startswith("/.rig"))


found = dict(differences(*sys.argv[1:]))
json.dump({path: found[path] for path in sorted(found)
           if not path.startswith(IGNORED) and not path.endswith("/.sudo_as_admin_successful")}, sys.stdout)
