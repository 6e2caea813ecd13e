"""One module per benchmark. To add one, define its BENCHMARK and list it here."""

from . import (
    agent_memory,
    api_reads,
    burst,
    cloud_deploy,
    cloud_scale,
    faults,
    console_scrolling,
    first_job,
    idle_nodes,
    job_rate,
    many_nodes,
    many_users,
    unchanged,
)

BENCHMARKS = [
    first_job.BENCHMARK,
    burst.BENCHMARK,
    many_nodes.BENCHMARK,
    idle_nodes.BENCHMARK,
    agent_memory.BENCHMARK,
    unchanged.BENCHMARK,
    job_rate.BENCHMARK,
    many_users.BENCHMARK,
    *faults.BENCHMARKS,
    api_reads.BENCHMARK,
    api_reads.DURING_DEPLOY,
    console_scrolling.BENCHMARK,
    cloud_deploy.BENCHMARK,
    *cloud_scale.BENCHMARKS,
]
