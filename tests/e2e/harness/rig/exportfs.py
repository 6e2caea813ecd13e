#!/usr/bin/python3 -B
"""Stands in for exportfs. Keeps the list of exports where the real one does, for the stand-in mount.nfs to read."""

import argparse
import glob
import os
import re
import sys

TABLE = "/var/lib/nfs/etab"


def read_exports(files):
    exports = {}
    for file in filter(os.path.exists, files):
        with open(file) as text:
            lines = re.sub(r"#.*", "", text.read()).replace("\\\n", " ").splitlines()
        for line in filter(str.strip, lines):
            path, *clients = re.findall(r'"[^"]*"|\S+', line)
            path = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path.strip('"'))
            for client in clients or ["*"]:
                parts = re.fullmatch(r"([^()]*)(?:\(([^()]*)\))?", client) or sys.exit(f"exportfs: {file}: bad line")
                exports[path, parts[1] or "*"] = parts[2] or "ro"
    return exports


def main():
    parser = argparse.ArgumentParser(prog="exportfs")
    for flag in "arufisv":
        parser.add_argument(f"-{flag}", action="store_true")
    parser.add_argument("-o", default="ro")
    parser.add_argument("named", nargs="*")
    given = parser.parse_args()
    exports = {} if given.r or (given.a and given.u) else read_exports([TABLE])
    if (given.r or given.a) and not given.u:
        exports.update(read_exports(["/etc/exports", *sorted(glob.glob("/etc/exports.d/*.exports"))]))
    for client, _, path in (word.partition(":") for word in given.named):
        if not given.u:
            exports[path, client] = given.o
        elif not exports.pop((path, client), None):
            sys.exit(f"exportfs: Could not find '{client}:{path}' to unexport.")
    missing = sorted({path for path, _ in exports if not os.path.isdir(path)})
    table = "".join(f'"{path}"\t{client}({options})\n' if " " in path else f"{path}\t{client}({options})\n"
                    for (path, client), options in exports.items() if path not in missing)
    if not (given.r or given.a or given.named):
        print(table, end="")
        return
    with open(TABLE + ".new", "w") as file:
        file.write(table)
    os.replace(TABLE + ".new", TABLE)
    if missing:
        sys.exit("\n".join(f"exportfs: Failed to stat {path}: No such file or directory" for path in missing))


main()
