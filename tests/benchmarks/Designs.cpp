#include "tests/benchmarks/Designs.h"

#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace sluice::benchmark {
namespace {

constexpr int coreRows = 4;

void fifo(llvm::raw_ostream &out, const std::string &name, const std::string &from,
          const std::vector<std::string> &to, int words) {
  out << text(
      "    aie.objectfifo @{0}(%{1}, {{%{2}}, 2 : i32) : !aie.objectfifo<memref<{3}xi32>>\n", name,
      from, llvm::join(to, ", %"), words);
}

void link(llvm::raw_ostream &out, const std::string &from, const std::string &to,
          const char *offsets = "") {
  out << text("    aie.objectfifo.link [@{0}] -> [@{1}] ([{2}] [])\n", from, to, offsets);
}

void acquire(llvm::raw_ostream &out, const char *value, const std::string &name, const char *port,
             int words) {
  const std::string object = text("memref<{0}xi32>", words);
  out << text("        %{0}v = aie.objectfifo.acquire @{1}({2}, 1) : !aie.objectfifosubview<{3}>\n"
              "        %{0} = aie.objectfifo.subview.access %{0}v[0] : !aie.objectfifosubview<{3}> "
              "-> {3}\n",
              value, name, port, object);
}

void release(llvm::raw_ostream &out, const std::string &name, const char *port) {
  out << text("        aie.objectfifo.release @{0}({1}, 1)\n", name, port);
}

void beginCore(llvm::raw_ostream &out, const std::string &tile, int trips) {
  out << text("    aie.core(%{0}) {{\n      %c0 = arith.constant 0 : index\n"
              "      %c1 = arith.constant 1 : index\n      %trips = arith.constant {1} : index\n"
              "      scf.for %i = %c0 to %trips step %c1 {{\n",
              tile, trips);
}

constexpr const char *endOfCore = "      }\n      aie.end\n    }\n";

void copy(llvm::raw_ostream &out, const std::string &operand, int id, const std::string &name,
          const std::string &type) {
  out << text("      aiex.npu.dma_memcpy_nd(%{0}) {{id = {1} : i64, metadata = @{2}} : {3}\n",
              operand, id, name, type);
}

void wait(llvm::raw_ostream &out, const std::string &name) {
  out << text("      aiex.npu.dma_wait {{symbol = @{0}}\n", name);
}

void beginDevice(llvm::raw_ostream &out, int columns, int rows) {
  out << text("module {{\n  aie.device({0}) {{\n", columns <= 4 ? "npu1" : "npu2");
  for (int column = 0; column < columns; ++column) {
    out << text("    %s{0} = aie.tile({0}, 0)\n    %m{0} = aie.tile({0}, 1)\n", column);
    for (int row = 0; row < rows; ++row)
      out << text("    %t{0}_{1} = aie.tile({0}, {2})\n", column, row, row + 2);
  }
}

constexpr const char *endOfDevice = "  }\n}\n";

std::vector<std::string> each(int count, llvm::function_ref<std::string(int)> name) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i)
    names[i] = name(i);
  return names;
}

/// Each core makes `trips` tiles of C, each from `trips` tiles of A and of B.
void writeMatmulArray(llvm::raw_ostream &out, int columns, int trips) {
  constexpr int tile = 1024;
  beginDevice(out, columns, coreRows);
  for (int r = 0; r < coreRows; ++r) {
    const int home = r * columns / coreRows;
    fifo(out, text("shimA{0}", r), text("s{0}", home), {text("m{0}", home)}, tile);
    fifo(out, text("A{0}", r), text("m{0}", home),
         each(columns, [&](int c) { return text("t{0}_{1}", c, r); }), tile);
    link(out, text("shimA{0}", r), text("A{0}", r));
  }
  for (int c = 0; c < columns; ++c) {
    const std::vector<std::string> cores =
        each(coreRows, [&](int r) { return text("t{0}_{1}", c, r); });
    const std::vector<std::string> results =
        each(coreRows, [&](int r) { return text("C{0}_{1}", c, r); });
    fifo(out, text("shimB{0}", c), text("s{0}", c), {text("m{0}", c)}, tile);
    fifo(out, text("B{0}", c), text("m{0}", c), cores, tile);
    link(out, text("shimB{0}", c), text("B{0}", c));
    for (int r = 0; r < coreRows; ++r)
      fifo(out, results[r], cores[r], {text("m{0}", c)}, tile);
    fifo(out, text("shimC{0}", c), text("m{0}", c), {text("s{0}", c)}, coreRows * tile);
    link(out, llvm::join(results, ", @"), text("shimC{0}", c), "0, 1024, 2048, 3072");
  }
  const std::string operands = "(memref<1024xi32>, memref<1024xi32>, memref<1024xi32>)";
  out << "    func.func private @mm" << operands << '\n';
  for (int c = 0; c < columns; ++c) {
    for (int r = 0; r < coreRows; ++r) {
      beginCore(out, text("t{0}_{1}", c, r), trips);
      acquire(out, "c", text("C{0}_{1}", c, r), "Produce", tile);
      out << "        scf.for %k = %c0 to %trips step %c1 {\n";
      acquire(out, "a", text("A{0}", r), "Consume", tile);
      acquire(out, "b", text("B{0}", c), "Consume", tile);
      out << "        func.call @mm(%a, %b, %c) : " << operands << " -> ()\n";
      release(out, text("A{0}", r), "Consume");
      release(out, text("B{0}", c), "Consume");
      out << "        }\n";
      release(out, text("C{0}_{1}", c, r), "Produce");
      out << endOfCore;
    }
  }
}

void writeTileTask(llvm::raw_ostream &out, int tile, bool isOutput, const std::string &type,
                   ir::Syntax syntax) {
  const int offset = tile / 16 * 64 * 1024 + tile % 16 * 64;
  const char *way = isOutput ? "out" : "in";
  out << text("      %{0}{1} = aiex.dma_configure_task_for @{0}{2} {{\n        aie.dma_bd(%{3} : "
              "{4}",
              way, tile, tile % 4, isOutput ? "b" : "a", type)
      << text(syntax < ir::Syntax::August2026
                  ? ", {0}, 4096, [<size = 64, stride = 1024>, <size = 64, stride = 1>]"
                  : " offset = {0} len = 4096 sizes = [64, 64] strides = [1024, 1]",
              offset)
      << ")\n        aie.end\n      }" << (isOutput ? " {issue_token = true}" : "")
      << text("\n      aiex.dma_start_task(%{0}{1})\n", way, tile);
}

} // namespace

void writeAddOne(llvm::raw_ostream &out) {
  beginDevice(out, 1, 1);
  fifo(out, "in", "s0", {"m0"}, 16);
  fifo(out, "toCore", "m0", {"t0_0"}, 8);
  link(out, "in", "toCore");
  fifo(out, "fromCore", "t0_0", {"m0"}, 8);
  fifo(out, "out", "m0", {"s0"}, 16);
  link(out, "fromCore", "out");
  beginCore(out, "t0_0", 8);
  acquire(out, "x", "toCore", "Consume", 8);
  acquire(out, "y", "fromCore", "Produce", 8);
  out << R"(        %one = arith.constant 1 : i32
        scf.for %k = %c0 to %trips step %c1 {
          %value = memref.load %x[%k] : memref<8xi32>
          %sum = arith.addi %value, %one : i32
          memref.store %sum, %y[%k] : memref<8xi32>
        }
)";
  release(out, "toCore", "Consume");
  release(out, "fromCore", "Produce");
  out << endOfCore << "    aie.runtime_sequence(%a: memref<64xi32>, %b: memref<64xi32>) {\n";
  copy(out, "a[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]", 0, "in", "memref<64xi32>");
  copy(out, "b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]", 1, "out", "memref<64xi32>");
  wait(out, "out");
  out << "    }\n" << endOfDevice;
}

void writeLongSequence(llvm::raw_ostream &out, int transfers, TransferStyle style,
                       ir::Syntax syntax) {
  constexpr int columns = 4;
  beginDevice(out, columns, 0);
  for (int c = 0; c < columns; ++c) {
    fifo(out, text("in{0}", c), text("s{0}", c), {text("m{0}", c)}, 4096);
    fifo(out, text("out{0}", c), text("m{0}", c), {text("s{0}", c)}, 4096);
    link(out, text("in{0}", c), text("out{0}", c));
  }
  const int tiles = transfers / 2;
  const std::string type = text("memref<{0}xi32>", std::int64_t{tiles + 15} / 16 * 65536);
  out << text("    aie.runtime_sequence(%a: {0}, %b: {0}) {{\n", type);
  for (int first = 0; first < tiles; first += columns) {
    const int end = std::min(first + columns, tiles);
    for (int tile = first; tile < end; ++tile) {
      const std::string pattern =
          text("[0, 0, {0}, {1}][1, 1, 64, 64][0, 0, 1024, 1]", tile / 16 * 64, tile % 16 * 64);
      if (style == TransferStyle::Memcpy) {
        copy(out, "a" + pattern, 0, text("in{0}", tile % columns), type);
        copy(out, "b" + pattern, 1, text("out{0}", tile % columns), type);
      } else {
        writeTileTask(out, tile, false, type, syntax);
        writeTileTask(out, tile, true, type, syntax);
      }
    }
    for (int tile = first; tile < end; ++tile) {
      if (style == TransferStyle::Memcpy)
        wait(out, text("out{0}", tile % columns));
      else
        out << text("      aiex.dma_await_task(%out{0})\n      aiex.dma_free_task(%in{0})\n", tile);
    }
  }
  out << "    }\n" << endOfDevice;
}

void writeArray(llvm::raw_ostream &out, int columns) {
  writeMatmulArray(out, columns, 8);
  out << endOfDevice;
}

void writeMatmul(llvm::raw_ostream &out) {
  const std::string type = "memref<262144xi32>";
  writeMatmulArray(out, 4, 16);
  out << text("    aie.runtime_sequence(%a: {0}, %b: {0}, %c: {0}) {{\n", type);
  for (int row = 0; row < 512; row += 128) {
    for (int i = 0; i < 4; ++i) {
      copy(out, text("c[0, 0, {0}, {1}][1, 4, 128, 32][0, 128, 512, 1]", row, 32 * i), 0,
           text("shimC{0}", i), type);
      copy(out, text("a[0, 0, {0}, 0][4, 16, 32, 32][0, 32, 512, 1]", row + 32 * i), 1,
           text("shimA{0}", i), type);
      copy(out, text("b[0, 0, 0, {0}][4, 16, 32, 32][128, 16384, 512, 1]", 32 * i), 2,
           text("shimB{0}", i), type);
    }
    for (int i = 0; i < 4; ++i)
      wait(out, text("shimC{0}", i));
  }
  out << "    }\n" << endOfDevice;
}

void writeRelay(llvm::raw_ostream &out, std::int64_t blocks, int words, int pieces) {
  const std::string block = text("memref<{0}xi32>", words);
  const std::string all = text("memref<{0}xi32>", blocks * words);
  beginDevice(out, 1, 0);
  out << text("    %b0 = aie.buffer(%m0) : {0}\n    %b1 = aie.buffer(%m0) : {0}\n", block)
      << R"(    %free = aie.lock(%m0, 0) {init = 2 : i32}
    %full = aie.lock(%m0, 1) {init = 0 : i32}
    aie.flow(%s0, DMA : 0, %m0, DMA : 0)
    aie.flow(%m0, DMA : 0, %s0, DMA : 0)
    aie.shim_dma_allocation @in(%s0, MM2S, 0)
    aie.shim_dma_allocation @out(%s0, S2MM, 0)
    aie.memtile_dma(%m0) {
)";
  const auto ring = [&](const char *name, const char *direction, const char *taken,
                        const char *given, int parts) {
    out << text("      %{0} = aie.dma_start({1}, 0, ^{0}0, ^after_{0})\n", name, direction);
    for (int i = 0; i < 2 * parts; ++i) {
      out << text("    ^{0}{1}:\n", name, i);
      if (i % parts == 0)
        out << text("      aie.use_lock(%{0}, AcquireGreaterEqual, 1)\n", taken);
      out << text("      aie.dma_bd(%b{0} : {1}, {2}, {3})\n", i / parts, block,
                  (parts - 1 - i % parts) * (words / parts), words / parts);
      if (i % parts == parts - 1)
        out << text("      aie.use_lock(%{0}, Release, 1)\n", given);
      out << text("      aie.next_bd ^{0}{1}\n", name, (i + 1) % (2 * parts));
    }
    out << text("    ^after_{0}:\n", name);
  };
  ring("fill", "S2MM", "free", "full", 1);
  ring("send", "MM2S", "full", "free", pieces);
  out << text("      aie.end\n    }\n    aie.runtime_sequence(%a: {0}, %b: {0}) {{\n", all);
  const std::string pattern = text("[0, 0, 0, 0][1, 1, 1, {0}][0, 0, 0, 1]", blocks * words);
  copy(out, "a" + pattern, 0, "in", all);
  copy(out, "b" + pattern, 1, "out", all);
  wait(out, "out");
  out << "    }\n" << endOfDevice;
}

} // namespace sluice::benchmark
