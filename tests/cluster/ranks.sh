# shellcheck shell=bash
# For the transcripts in this folder to source. Tiles are small, so that small files are divided.
export NDC_TILE=4K NDC_BLOCK=100

# ranks N ARGUMENT...: runs ndc on N ranks. A job that hangs ends with status 124.
ranks() { ranks_with "$1" true "${@:2}"; }

# ranks_with N SETUP ARGUMENT...: each rank first runs SETUP in a shell, with its number in $rank.
ranks_with() {
  # shellcheck disable=SC2016  # That shell expands them.
  timeout 60 "$TESTS/launch.sh" "$1" bash -c 'rank=$OMPI_COMM_WORLD_RANK; eval "$0"; exec "$@"' "$2" \
    "$BUILD/ndc" --mpi "${@:3}"
}

# on RANK VARIABLE=VALUE...: a SETUP that puts kill_at_write before that rank.
on() { echo "[ \$rank != $1 ] || export LD_PRELOAD=$KILL_LIBRARY ${*:2}"; }
