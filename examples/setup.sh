# shellcheck shell=sh
# What the shell examples share: a temporary folder to work in, and the ndc that $1 names.

program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit

ndc() { "$program" "$@"; }

# Shows a comment and a command, and then runs the command.
step() {
  printf '\n# %s\n$ %s\n' "$1" "$2"
  eval "$2"
}
