# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that hostler needs. Of "a|b", the first that the release has is installed.

LIBRARY_PACKAGES=(
  "libboost1.81-dev|libboost1.83-dev" libssl-dev zlib1g-dev
  libprotobuf-dev libgrpc++-dev libre2-dev
  nlohmann-json3-dev libyaml-cpp-dev libcli11-dev libfmt-dev libsqlitecpp-dev libsqlite3-dev
  libgtest-dev libgmock-dev librapidcheck-dev
)
BUILD_PACKAGES=(
  g++ make cmake ninja-build mold "pkgconf|pkg-config" protobuf-compiler protobuf-compiler-grpc "${LIBRARY_PACKAGES[@]}"
)
# Docker's containerd.io has its own runc, and installing Debian's would remove it.
# mariadb-install-db calls a program of mariadb-client-core.
RUN_PACKAGES=(
  "runc|containerd.io" uidmap slirp4netns iproute2 "sudo|sudo-ldap" python3
  mariadb-server-core mariadb-client-core slurmctld slurmd slurmdbd slurm-client munge libpmix-dev
  openssh-server openssh-client
)
TEST_PACKAGES=(
  rsync libopenmpi-dev openmpi-bin openssl python3-pytest python3-pytest-xdist python3-yaml ansible-core mmdebstrap
  python3-cryptography python3-websocket chromium prometheus groff-base zsh fish curl jq
)
VM_PACKAGES=(qemu-system-x86 e2fsprogs)
ARM64_PACKAGES=(g++-aarch64-linux-gnu qemu-user mmdebstrap)
BENCH_PACKAGES=(wrk)
FUZZ_PACKAGES=("clang-22|clang-19" "libclang-rt-22-dev|libclang-rt-19-dev")
LINT_PACKAGES=(
  flake8 mypy shellcheck "clang-22|clang-19" "clang-tidy-22|clang-tidy-19" "clang-format-22|clang-format-19"
)

# What scripts/make-image puts in every image, and what it adds without --bare.
BARE_IMAGE_PACKAGES=(openssh-server sudo iproute2 procps mount netbase ca-certificates curl python3-minimal)
SLURM_IMAGE_PACKAGES=(
  slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core mariadb-client-core python3 rsync
)

installed_packages() {
  dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

missing_packages() {
  local installed wanted
  installed=$(installed_packages)
  for wanted; do
    grep -qxF "${wanted//|/$'\n'}" <<<"$installed" || echo "$wanted"
  done
}
