# shellcheck shell=sh
# Usage: make-disk.sh IMAGE DISK COMMANDS <ARCHIVE. The disk stays mounted, as other machines may mount parts of it.
set -e
umask 022
mkdir -p "$2/changes" "$2/work" "$2/root"
cd "$2"
mount -t overlay -o "lowerdir=$1,upperdir=$2/changes,workdir=$2/work,userxattr,volatile" overlay root
mkdir root/.rig
ssh-keygen -q -t ed25519 -N "" -C "" -f root/etc/ssh/ssh_host_ed25519_key
tr -d - </proc/sys/kernel/random/uuid >root/etc/machine-id
chroot root bash -ec "$3" </dev/null
chroot root tar -x -C /
