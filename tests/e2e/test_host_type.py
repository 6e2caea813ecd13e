"""The local machine type `host` has this machine's own shape."""

import re
import subprocess


def test_a_node_has_the_cpus_and_memory_that_slurmd_finds(workspace):
    spec = {"name": "desk", "nodeSets": [{"id": "own", "machineType": "host", "staticNodeCount": 1}]}
    cluster = workspace.deploy(spec)
    assert "real CPUs" in cluster.deploy_output and "simulated" not in cluster.deploy_output

    found = subprocess.run(["/usr/sbin/slurmd", "-C"], capture_output=True, text=True, check=True).stdout
    real = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)\s", found)}
    cpus, memory = map(int, cluster.output("sinfo -h -o '%c %m'").split())
    assert real["CoresPerSocket"] <= cpus <= real["CPUs"]
    assert real["RealMemory"] * 0.75 <= memory < real["RealMemory"]
    assert cluster.output(f"srun -c {cpus} --mem={memory} hostname") == "desk-own-0"
    assert "(no changes)" in workspace.deploy(spec).deploy_output
