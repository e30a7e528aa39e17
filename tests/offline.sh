#!/bin/sh
# Runs a command in a network namespace with only loopback, since Open MPI listens on every
# interface. The status is 77 if that, or MPI, is not to be had.
# Usage: offline.sh BUILD_FOLDER COMMAND...
set -eu

if [ ! -e "$1/ndc-mpi.so" ] || ! command -v mpirun >/dev/null; then
  echo "skipped: MPI is not installed, or ndc was built without it"
  exit 77
fi
shift

PATH="$PATH:/usr/sbin:/sbin"
as_root=--map-root-user
[ "$(id -u)" != 0 ] || as_root=
if ! reason=$(unshare --net $as_root ip link set lo up 2>&1); then
  echo "skipped: no network namespace can be made here: $reason"
  exit 77
fi
exec unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh "$@"
