#!/bin/sh
# Rewrites the list of the functions that short runs call, which the linker puts together.
# It needs qemu-user, and a build for x86-64.
#
# usage: scripts/list-startup-functions.sh BUILD
set -eu
ndc=$(realpath "$1/ndc")
list=$(realpath "$(dirname "$0")/../cmake/startup_functions.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The emulator names each piece of code as it first translates it.
qemu-x86_64 -cpu max -d in_asm -D saving.log "$ndc" 'arange(10).sum()' -o x.npy
qemu-x86_64 -cpu max -d in_asm -D printing.log "$ndc" 'mean(x * 2.5 + 1)' x.npy >/dev/null
# A constructor or a destructor has two names, and its section has the later one.
LC_ALL=C nm --defined-only "$ndc" >symbols
awk 'FILENAME == "symbols" { address[$3] = $1; name[$1] = $3 }
     $1 == "IN:" && NF == 2 && !seen[address[$2]]++ { print name[address[$2]] }' \
  symbols saving.log printing.log >"$list"
