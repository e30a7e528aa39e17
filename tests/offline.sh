#!/bin/sh
# Runs a command in a network namespace with only loopback, since Open MPI listens on every
# interface. If that, or MPI, is not to be had, the test is skipped, or with NDC_REQUIRE_MPI set it
# fails.
# Usage: offline.sh BUILD_FOLDER COMMAND...
set -eu

cannot() {
  [ -z "${NDC_REQUIRE_MPI:-}" ] || { echo "failed: $1"; exit 1; }
  echo "skipped: $1"
  exit 77
}

if [ ! -e "$1/ndc-mpi.so" ] || ! command -v mpirun >/dev/null; then
  cannot "MPI is not installed, or ndc was built without it"
fi
shift

PATH="$PATH:/usr/sbin:/sbin"
as_root=--map-root-user
[ "$(id -u)" != 0 ] || as_root=
if ! reason=$(unshare --net $as_root ip link set lo up 2>&1); then
  cannot "no network namespace can be made here: $reason"
fi
exec unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh "$@"
