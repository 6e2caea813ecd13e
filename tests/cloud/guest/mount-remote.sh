#!/bin/sh
# Stands in for mount.lustre and mount.gcsfuse. A bucket's mount needs the right to list it.
# shellcheck source=/dev/null
. /etc/default/instance
folder=/.rig/shared/export-$(printf %s "$1" | tr '/:@' ___)
[ -d "$folder" ] || { echo "${0##*/}: $1: No such file system" >&2; exit 32; }
if [ "${0##*.}" = gcsfuse ]; then
  token=$(curl -fsS -H 'Metadata-Flavor: Google' "${METADATA_URL}instance/service-accounts/default/token")
  curl -fsS -o /dev/null -H "Authorization: Bearer $(echo "$token" | cut -d '"' -f 4)" "${STORAGE_URL}b/$1/o" || exit 32
fi
exec /bin/mount --bind "$folder" "$2"
