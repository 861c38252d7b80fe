#!/bin/sh
# Sets up the real XRT and its NPU plugin over a stand-in for the driver. Afterwards
#
#   SLUICE_RUNNER=FOLDER/runner SLUICE_SYSTEM_ROOT=FOLDER/system sluice-cli run ...
#
# goes through them. Exits with 77, which CTest shows as skipped, where that cannot be done.
#
#   prepare-stand-in.sh FOLDER STAND_IN_LIBRARY SLUICE_CLI
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)
rm -f "$folder/runner"

skip() {
  echo "SKIPPED: the tests on XRT with NPU support will not run, because $1" >&2
  exit 77
}
[ "$(uname -m)" = x86_64 ] || skip "this is not an x86-64 machine"
unshare -rm mount -t tmpfs none /sys || skip "this user cannot make a private mount namespace"
"$here/fetch-xrt.sh" "$folder/xrt" || skip "its packages could not be downloaded"

usr=$folder/xrt/root/usr
libraries=$usr/lib/x86_64-linux-gnu
cmake -S "$here/../../app/runner" -B "$folder/build" -G Ninja \
  -DXRT_INCLUDE_DIR="$usr/include" -DXRT_LIBRARY="$libraries/libxrt_coreutil.so.2" \
  -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined
cmake --build "$folder/build"

# One Phoenix, as Sluice and XRT look for it.
sys=$folder/system/sys
npu=$sys/devices/0000:c5:00.1
rm -rf "$folder/system"
mkdir -p "$npu/accel/accel0" "$sys/bus/pci/devices" "$sys/bus/pci/drivers/amdxdna" "$folder/system/dev/accel"
touch "$folder/system/dev/accel/accel0"
for entry in vendor=0x1022 device=0x1502 revision=0x00 device_type=0 vbnv=RyzenAI-npu1; do
  echo "${entry#*=}" >"$npu/${entry%=*}"
done
ln -s ../../bus/pci/drivers/amdxdna "$npu/driver"
ln -sr "$npu" "$sys/bus/pci/devices"
ln -sr "$npu" "$sys/bus/pci/drivers/amdxdna"

ln -sfn "$libraries" "$folder/libraries"
ln -sf "$2" "$folder/stand-in.so"
ln -sf "$3" "$folder/sluice-cli"
cp "$here/runner-over-stand-in.sh" "$folder/runner"
