# shellcheck shell=sh
# Usage: open-site.sh FOLDER ADDRESS. Makes the site a router between its machines, with no route to anywhere else.
set -e
ip link set lo up
ip address add "$2/32" dev lo
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start

# Every machine has this folder at /.rig, and sees there the disks of those that come after it.
mount --bind "$1" "$1"
mount --make-shared "$1"
mkdir "$1/disks" "$1/servers" "$1/shared"
