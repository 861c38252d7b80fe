#!/bin/sh
# Runs each fuzzer for SECONDS, seeded from the examples and from the small files below each FOLDER.
# Corpora and findings stay in BUILD/fuzz. FUZZERS picks some of them.
#
#   run.sh BUILD SECONDS [FOLDER...]
set -eu

source=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
seconds=$2
shift 2

# LLVM's allocator poisons memory in our instrumented code, and Debian's MLIR never unpoisons it.
export ASAN_OPTIONS=allow_user_poisoning=0

seeds=$build/fuzz/seeds
mkdir -p "$seeds"
for name in gather replay two_lanes; do
  "$build/bin/sluice-cli" fit "$source/resources/examples/$name.mlir" --strategy reset -o "$seeds/$name.mlir"
  "$build/bin/sluice-cli" export "$seeds/$name.mlir" --txn "$seeds/$name.txn" \
    --config "$seeds/$name.config" --xclbin "$seeds/$name.xclbin"
done >/dev/null
python3 - "$seeds" <<'PYTHON'
import pathlib, struct, sys

seeds = pathlib.Path(sys.argv[1])
for xclbin in seeds.glob("*.xclbin"):
    data = xclbin.read_bytes()
    pdi = data[data.index(struct.pack("<2I", 0xDD, 0x11223344)):]
    end = 0x150 + 4 * struct.unpack_from("<I", pdi, 0xD4)[0]
    xclbin.with_suffix(".pdi").write_bytes(pdi[:end])
    xclbin.with_suffix(".cdo").write_bytes(pdi[0x150:end])
    sequence, setup = (xclbin.with_suffix(kind).read_bytes() for kind in (".txn", ".config"))
    count = sum(struct.unpack_from("<I", part, 8)[0] for part in (sequence, setup))
    body = setup[16:] + sequence[16:]
    xclbin.with_suffix(".whole").write_bytes(sequence[:8] + struct.pack("<2I", count, 16 + len(body)) + body)
header = b"{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }\n"
(seeds / "array.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(24))
PYTHON

failed=0
for name in ${FUZZERS:-txn cdo pdi xclbin npy ir}; do
  case $name in
  txn) pattern='.*\.(txn|config|whole)|.*/(insts|config)\.bin|.*insts\.txt' ;;
  cdo) pattern='.*\.cdo|.*_cdo_.*\.bin' ;;
  ir) pattern='.*\.mlir' ;;
  *) pattern=".*\\.$name" ;;
  esac
  corpus=$build/fuzz/$name
  mkdir -p "$corpus"
  find "$seeds" "$source/resources/examples" "$source/tests" "$@" -regextype posix-extended -regex "$pattern" -size -24k \
    -exec sh -c 'for file; do cp "$file" "$0/$(cksum <"$file" | tr " " -)"; done' "$corpus" {} +
  echo "fuzz-$name"
  "$build/tests/bin/fuzz-$name" "$corpus" -max_total_time="$seconds" -max_len=24576 -timeout=20 \
    -rss_limit_mb=4096 -artifact_prefix="$build/fuzz/$name-" >"$corpus.log" 2>&1 || failed=1
  grep -E '^Done|^SUMMARY|runtime error|LLVM ERROR|Test unit written' "$corpus.log" || true
done
exit $failed
