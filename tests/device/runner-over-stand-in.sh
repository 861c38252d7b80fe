#!/bin/sh
# The runner, in a mount namespace of its own in which /sys and /dev show the stand-in's NPU.
# prepare-stand-in.sh copies this into the folder that it sets up.
set -eu

folder=$(dirname "$0")
if [ "$1" != --inside ]; then
  exec unshare -rm "$0" --inside "$@"
fi
shift

mount -t tmpfs none /sys
mount -t tmpfs none /dev
cp -a "$folder/system/sys/." /sys
cp -a "$folder/system/dev/." /dev

export SLUICE_CLI="$folder/sluice-cli"
exec "$folder/libraries/ld-linux-x86-64.so.2" --library-path "$(readlink "$folder/libraries")" \
  --preload "$folder/stand-in.so" "$folder/build/sluice-runner" "$@"
