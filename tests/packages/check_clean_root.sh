#!/bin/bash
# Tries the tarball and the .deb files, each in a minimal Debian 12. It needs root.
# Usage: check_clean_root.sh BUILD_FOLDER
set -euo pipefail

packages=$(realpath "$1/packages")
tests=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

debootstrap --variant=minbase bookworm tarball >debootstrap.log
cp -R "$packages"/ndc*.{deb,tar.gz} "$tests/packages/first_use.sh" "$tests/launch.sh" tarball/opt
cp -a tarball deb

# Runs a command in a root. Its mounts end with it, so that removing the root cannot reach them.
inside() {
  # shellcheck disable=SC2016  # The inner shell expands these.
  unshare --mount sh -c 'for tree in dev proc sys; do mount --rbind /$tree "$0/$tree"; done
    exec chroot "$0" bash -euc "cd /opt; $1"' "$1" "$2"
}
install='DEBIAN_FRONTEND=noninteractive apt-get install -y -qq >/dev/null'
carried='libsleef liblzf libzip ndc-special ndc-sort'
named='libtiff libcfitsio libunistring libopenblas libcurl'

inside tarball "tar xf ndc-*.tar.gz; ln -s /opt/ndc-*/bin/ndc /usr/bin; ./first_use.sh $carried"
# The packages that the tarball's own manual names must be enough for the rest.
inside tarball "$install $(sed -n 's/^sudo apt install \(lib.*\)/\1/p' tarball/opt/ndc-*/share/doc/ndc/docs/install.md)
  ./first_use.sh $named"
inside deb "$install ./ndc_*.deb; ./first_use.sh $carried $named; $install ./ndc-mpi_*.deb"

# Open MPI listens on every interface, so the job gets a network with only loopback.
job="test \"\$(./launch.sh 2 ndc --mpi 'median(arange(1e7))' | tee /dev/stderr)\" = 4999999.5"
NDC_REQUIRE_MPI=1 "$tests/offline.sh" "$packages/.." bash -c "$(declare -f inside); inside deb \"\$0\"" "$job"
echo "The tarball and the .deb files work."
