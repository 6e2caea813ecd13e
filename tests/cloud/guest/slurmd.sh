#!/bin/sh
# Starts slurmd as if the sandbox had its instance's CPUs and memory, and without the cgroups that it cannot have.
set -e
# shellcheck source=/dev/null
. /etc/default/instance
given=$(dirname "${SLURM_CONF:-/etc/slurm/slurm.conf}")
own=/run/slurmd-configuration
if [ -e "$given/slurm.conf" ]; then
  install -d $own
  ln -sf "$given"/* $own
  rm -f $own/slurm.conf $own/cgroup.conf
  sed -e 's|proctrack/cgroup|proctrack/linuxproc|; s|jobacct_gather/cgroup|jobacct_gather/linux|' \
    -e 's|^TaskPlugin=.*|TaskPlugin=task/none|' "$given/slurm.conf" >$own/slurm.conf
  echo CgroupPlugin=cgroup/v1 >$own/cgroup.conf
  chmod 644 $own/slurm.conf $own/cgroup.conf
  export SLURM_CONF=$own/slurm.conf
fi
export HWLOC_SYNTHETIC="$TOPOLOGY" INSTANCE_MEMORY_MIB="$MEMORY_MIB" LD_PRELOAD=/usr/local/lib/instance-memory.so
exec /usr/sbin/slurmd "$@"
