"""What hostler's own processes cost on a machine. Few machines share the program's pages, so this is the worst case."""

from rig.benchmark import Benchmark
from rig.workspace import Workspace

NODES = 2
# The machine's process 1 and the agent proper. Only root on the machine may read their memory maps.
LIST_SIZES = r"""
for process in /proc/[0-9]*; do
  if [ "$(tr '\0' ' ' <$process/cmdline | cut -d ' ' -f 2,3)" = 'internal agent' ]; then
    sudo sed -n 's/^Pss: *\([0-9]*\) kB/\1/p' $process/smaps_rollup
  fi
done 2>/dev/null
"""


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(static=NODES) as cluster:
        cluster.deploy()
        cluster.ssh(f"srun -N{NODES} hostname")
        sizes_kib = [int(size) for size in cluster.ssh(LIST_SIZES, node="cpu-0").split()]
        if len(sizes_kib) != 2:
            raise RuntimeError(f"expected the agent's two processes, and found {len(sizes_kib)}")
        return sum(sizes_kib) * 1024 / 1e6


BENCHMARK = Benchmark("agent-memory", "An agent's proportional memory", "MB", hostler, baseline=None, limit=8)
