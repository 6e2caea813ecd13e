# shellcheck shell=bash
# Acting as the root of an image. Its files have the ids that src/providers/local/id_map.cc gives a cluster:
# the caller's subordinate ones, and a fixed range if the caller is root.

readonly IMAGE_ID_COUNT=65536
readonly ROOTS_FIRST_ID=2000000000

# Takes uid or gid.
first_image_id() {
  if ((EUID == 0)); then
    echo $ROOTS_FIRST_ID
    return
  fi
  awk -F: -v user="$(id -un)" -v uid=$EUID -v count=$IMAGE_ID_COUNT \
    '($1 == user || $1 == uid) && $3 >= count { print $2; found = 1; exit } END { exit !found }' "/etc/sub$1" && return
  echo "/etc/sub$1 gives $(id -un) no range of 65,536 subordinate ids; run scripts/setup" >&2
  return 1
}

map_ids() {
  local pid=$1 kind=$2 caller=$3 first ranges
  first=$(first_image_id "$kind") || return
  ranges=(0 "$first" "$IMAGE_ID_COUNT" ${caller:+"$IMAGE_ID_COUNT" "$caller" 1})
  if ((EUID == 0)); then
    # The kernel takes the table in one write.
    printf '%s %s %s\n' "${ranges[@]}" | dd of="/proc/$pid/${kind}_map" iflag=fullblock bs=4096 status=none
  else
    "new${kind}map" "$pid" "${ranges[@]}"
  fi
}

in_image_namespace() (
  uid=$1 gid=$2
  shift 2
  # Holds the namespace open until this subshell ends.
  coproc keeper { exec unshare --user sh -c 'echo ready && exec cat'; }
  if ! read -r _ <&"${keeper[0]}"; then
    echo "cannot make a user namespace; \`hostler doctor\` says why" >&2
    exit 1
  fi
  # shellcheck disable=SC2154  # coproc sets it.
  pid=$keeper_PID
  map_ids "$pid" uid "$uid" && map_ids "$pid" gid "$gid" &&
    nsenter --user --target "$pid" unshare --mount --pid --fork --kill-child --mount-proc "$@"
)

# Runs a command in the current folder, with no right to the caller's own files.
as_image_root() { in_image_namespace "" "" "$@"; }

# The same with those rights, for a command that moves or removes an image.
as_image_root_and_caller() { in_image_namespace "$EUID" "$(id -g)" "$@"; }
