#!/bin/sh
# Unpacks Debian's XRT with NPU support into FOLDER/root, for the tests that run the real XRT over a
# stand-in for the driver. Nothing is installed, and the archive is the one this machine uses.
#
#   fetch-xrt.sh FOLDER
set -eu

mkdir -p "$1"
folder=$(cd "$1" && pwd)
[ -e "$folder/root/unpacked" ] && exit 0

# shellcheck disable=SC2016
archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
if [ -z "$archive" ]; then
  echo "apt has no Debian archive; run 'apt-get update' first" >&2
  exit 1
fi

mkdir -p "$folder/lists/partial" "$folder/cache" "$folder/parts" "$folder/packages"
for suite in trixie trixie-backports; do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $suite main"
done >"$folder/sources.list"

private_apt() {
  apt-get -qq -o "Dir::Etc::sourcelist=$folder/sources.list" -o "Dir::Etc::sourceparts=$folder/parts" \
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder/cache" \
    -o Acquire::Languages=none -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=1 -o Acquire::http::Timeout=20 "$@"
}

cd "$folder/packages"
private_apt update
# That XRT needs a newer C library than Debian 12's.
private_apt download libxrt-dev/trixie-backports libxrt2/trixie-backports \
  libxrt-npu2/trixie-backports libc6/trixie libstdc++6/trixie libgcc-s1/trixie
for package in ./*.deb; do
  dpkg -x "$package" "$folder/root"
done
cd "$folder"
rm -rf lists cache parts packages
touch root/unpacked
