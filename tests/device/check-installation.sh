#!/bin/sh
# Installs the build into a temporary folder and does the main job with what is there.
#
#   check-installation.sh BUILD
set -eu

data=$(cd "$(dirname "$0")/../data/gather" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cmake --install "$1" --prefix "$folder/usr" >/dev/null
cd "$folder"
export HOME="$folder" PATH="$folder/usr/bin:$PATH"

sluice-cli fit usr/share/sluice/examples/gather.mlir -o fitted.mlir
sluice-cli export fitted.mlir --txn insts.bin --xclbin final.xclbin
sluice-cli sim insts.bin --with final.xclbin --in 0="$data/in.bin" --out 1=out.bin
cmp out.bin "$data/out.bin"
sluice-opt fitted.mlir | grep -q aie.device
QT_QPA_PLATFORM=offscreen sluice --version

for file in applications/sluice.desktop icons/hicolor/scalable/apps/sluice.svg mime/packages/sluice.xml \
  man/man1/sluice-cli.1.gz sluice/runner/Runner.cpp; do
  test -s "usr/share/$file"
done

# The installed runner is found, and so is the one that the user builds in its place.
if [ -e usr/libexec/sluice/sluice-runner ]; then
  sluice-cli devices 2>&1 | grep -q "runner uses XRT"
  rm usr/libexec/sluice/sluice-runner
  sluice-cli devices 2>&1 | grep -q no-runner
  CMAKE_GENERATOR=Ninja sluice-build-runner >/dev/null
  sluice-cli devices 2>&1 | grep -q "runner uses XRT"
fi
