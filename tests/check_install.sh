#!/bin/sh
# Installs ndc, moves it, and uses it. Usage: check_install.sh BUILD_FOLDER
set -eux

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/first" >/dev/null
cmake --install "$1" --prefix "$scratch/first" --component carried >/dev/null
mv "$scratch/first" "$scratch/moved"
cd "$scratch/moved"

for file in man/man1/ndc.1 bash-completion/completions/ndc zsh/site-functions/_ndc doc/ndc/docs/language.md; do
  test -s "share/$file"
done
bin/ndc --version | grep '^instruction set: [a-z]'
bin/ndc 'zeros(99)' -o a.h5 --compress lzf
test "$(LD_DEBUG=files bin/ndc 'sum(cosh(x))' a.h5 2>loaded.txt)" = 99.0
test "$(grep -cE "calling init: $PWD/.*/ndc/lib(sleef|lzf)\.so" loaded.txt)" = 2
LD_DEBUG=files bin/ndc x a.h5 -o a.npz 2>loaded.txt
grep -q "calling init: $PWD/.*/ndc/libzip" loaded.txt
LD_DEBUG=files bin/ndc 'sort(arange(1e5))[-1]' 2>loaded.txt
grep -q "calling init: $PWD/.*/ndc/ndc-sort.so" loaded.txt
# The carried libraries need nothing from the system but glibc.
test "$(find . -name 'lib*.so*' -exec ldd {} + | grep ' => ' | grep -cvE "$PWD/|lib[cm]\.so")" = 0
