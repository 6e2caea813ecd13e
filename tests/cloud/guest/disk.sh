#!/bin/sh
# Stands in for blkid, mkfs.ext4 and mount. A disk's device is a file that names a folder, which outlives the machine.
tool=${0##*/}
for last; do
  case $last in /dev/disk/by-id/*) device=$last ;; esac
done
[ -n "$device" ] || exec "$(PATH=/usr/sbin:/usr/bin:/sbin:/bin command -v "$tool")" "$@"
data=$(cat "$device")/data || exit 4

case $tool in
  blkid) [ -d "$data" ] || exit 2; echo "$device: TYPE=\"ext4\"" ;;
  mkfs.ext4) rm -rf "$data" && install -d "$data" "$data/lost+found" ;;
  mount)
    [ -d "$data" ] || { echo "mount: $last: wrong fs type, bad option, bad superblock on $device" >&2; exit 32; }
    /bin/mount --bind "$data" "$last" && printf '%s\t%s\n' "$last" "$data" >>/var/lib/nfs/binds ;;
esac
