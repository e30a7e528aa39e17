#!/bin/sh
# Installs ndc, moves it, and uses it. Usage: check_install.sh BUILD_FOLDER
set -eux

tests=$(realpath "$(dirname "$0")")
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
PATH=$PWD/bin:$PATH "$tests/packages/first_use.sh" libsleef liblzf libzip ndc-sort ndc-special >loaded.txt
test "$(grep -c "calling init: $PWD/" loaded.txt)" = 5
# The carried libraries need nothing from the system but glibc and the C++ runtime.
find . -name 'lib*.so*' -exec ldd {} + -o -name ndc-sort.so -exec ldd {} + >needed.txt
test "$(grep ' => ' needed.txt | grep -cvE "$PWD/|lib(c|m|gcc_s|stdc\+\+)\.so")" = 0
