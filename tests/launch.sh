#!/bin/bash
# mpirun for one machine, without words of its own. Usage: launch.sh RANKS COMMAND...

# Open MPI refuses to start a job from within another.
unset "${!OMPI_@}" "${!PMIX_@}"
# Jobs that start at once race for one folder, and tests change TMPDIR.
session=$(TMPDIR=/tmp mktemp -d)
trap 'rm -rf "$session"' EXIT
ranks=$1
shift
# mpirun carries the two streams apart, and may change their order where they go to one place.
if [[ /dev/fd/1 -ef /dev/fd/2 ]]; then set -- sh -c 'exec "$@" 2>&1' sh "$@"; fi
# Looking for devices would take half the time of a short job.
export HWLOC_COMPONENTS=-linuxio,-pci,-x86
# With epoll, mpirun's libevent may print a warning when a rank exits at once.
EVENT_NOEPOLL=1 mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none \
  --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0 \
  --mca orte_tmpdir_base "$session" -n "$ranks" "$@"
