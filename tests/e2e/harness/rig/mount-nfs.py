#!/usr/bin/python3 -B
"""Stands in for mount.nfs: binds the server's folder, if the server runs and exports it to this machine."""

import argparse
import fnmatch
import ipaddress
import os
import socket
import sys
from contextlib import suppress


def fail(message):
    print(f"mount.nfs: {message}", file=sys.stderr)
    sys.exit(32)


def resolve(name):
    try:
        return socket.gethostbyname(name)
    except OSError:
        return None


def own_address_towards(server):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((server, 2049))
        return probe.getsockname()[0]


def names(client, address):
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(client, strict=False)
    except ValueError:
        return fnmatch.fnmatch(socket.gethostname(), client) or resolve(client) == address


def export_options(root, path, address):
    with open(f"{root}/var/lib/nfs/etab") as table:
        for exported, grant in (line.rstrip(")\n").split("\t") for line in table):
            client, _, options = grant.partition("(")
            if f"{path}/".startswith(exported.strip('"').rstrip("/") + "/") and names(client, address):
                return options.split(",")
    return None


def folder_of(root, path):
    """Mounts made within a server are not seen from outside. It may list those that are binds of shared folders."""
    with suppress(FileNotFoundError), open(f"{root}/var/lib/nfs/binds") as table:
        for target, source in (line.rstrip("\n").split("\t") for line in table):
            if f"{path}/".startswith(f"{target}/"):
                return source + path.removeprefix(target)
    return root + path


def main():
    parser = argparse.ArgumentParser(prog="mount.nfs")
    for flag in "nsvw":
        parser.add_argument(f"-{flag}", action="store_true")
    parser.add_argument("-o", default="")
    parser.add_argument("source")
    parser.add_argument("target")
    given = parser.parse_args()
    name, _, path = given.source.partition(":")
    server = resolve(name) or fail(f"Failed to resolve server {name}: Name or service not known")
    root = "/" if server.startswith("127.") else f"/.rig/servers/{server}"
    if not os.path.exists(root):
        fail("Connection timed out")
    options = export_options(root, path, own_address_towards(server))
    if options is None:
        fail(f"access denied by server while mounting {given.source}")
    if not os.path.isdir(folder := folder_of(root, path)):
        fail(f"mounting {given.source} failed, reason given by server: No such file or directory")
    writable = "rw" in options and "ro" not in given.o.split(",")
    os.execv("/bin/mount", ["mount", "--bind", *([] if writable else ["-o", "ro"]), folder, given.target])


main()
