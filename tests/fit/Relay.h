#pragma once

#include "engine/document/remedy/Remedy.h"
#include "engine/target/Text.h"
#include "tests/fit/Trial.h"
#include "tests/support/Support.h"

/// A small design whose ring and sequence a test chooses, and what tests of remedies ask of
/// results.
namespace sluice::test {

inline std::string withAll(const std::string &ir, const std::string &from, const std::string &to) {
  return QByteArray::fromStdString(ir).replace(from.c_str(), to.c_str()).toStdString();
}

inline std::string withResetAt(const std::string &ir, const std::string &label,
                               const std::string &channel = "MM2S, 0") {
  return replaced(ir, label + ":\n",
                  label + ":\n      sluice.bd_id_reset(%mem, " + channel + ")\n");
}

/// One BD of a ring that reads a buffer of 64 words.
struct Read {
  int offset;
  int length;
  std::string dimensions;
};

/// Host words pass through one buffer of a memtile or core tile, which a ring reads.
inline std::string relay(int row, const std::vector<Read> &reads, const std::string &sequence,
                         int inputWords, int outputWords, int bufferWords = 64) {
  std::string ring;
  for (int index = 0; index < std::ssize(reads); ++index)
    ring += text("  ^read{0}:\n{1}    aie.dma_bd(%buffer : memref<{2}xi32>, {3}, {4}{5})\n{6}    "
                 "aie.next_bd ^read{7}\n",
                 index, index == 0 ? "    aie.use_lock(%full, AcquireGreaterEqual, 1)\n" : "",
                 bufferWords, reads[index].offset, reads[index].length, reads[index].dimensions,
                 index + 1 == std::ssize(reads) ? "    aie.use_lock(%free, Release, 1)\n" : "",
                 (index + 1) % reads.size());
  const std::string ir = text(R"(aie.device(npu1_1col) {{
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, {0})
  %buffer = aie.buffer(%mem) : memref<{6}xi32>
  %free = aie.lock(%mem) {{init = 1 : i32}
  %full = aie.lock(%mem) {{init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.{1}(%mem) {{
    %fill = aie.dma_start(S2MM, 0, ^fill, ^second)
  ^fill:
    aie.use_lock(%free, AcquireGreaterEqual, 1)
    aie.dma_bd(%buffer : memref<{6}xi32>, 0, {6})
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^fill
  ^second:
    %read = aie.dma_start(MM2S, 0, ^read0, ^end)
{2}  ^end:
    aie.end
  }
  aie.runtime_sequence(%in: memref<{3}xi32>, %out: memref<{4}xi32>) {{
{5}  }
}
)",
                              row, row == 1 ? "memtile_dma" : "mem", ring, inputWords, outputWords,
                              sequence, bufferWords);
  return withAll(withAll(ir, "$in", text("memref<{0}xi32>", inputWords)), "$out",
                 text("memref<{0}xi32>", outputWords));
}

inline std::string copy(const std::string &argument, int id, int offset, const std::string &sizes,
                        const std::string &strides = "0, 0, 0, 1") {
  return text("    aiex.npu.dma_memcpy_nd(%{0}[0, 0, 0, {1}][{2}][{3}]) {{id = {4} : i64, metadata "
              "= @{0}} : ${0}\n",
              argument, offset, sizes, strides, id);
}

inline std::string linear(const std::string &argument, int id, int offset, int words) {
  return copy(argument, id, offset, text("1, 1, 1, {0}", words));
}

inline const std::string awaitOutput = "    aiex.npu.dma_wait {symbol = @out}\n";
inline const std::string awaitInput = "    aiex.npu.dma_wait {symbol = @in}\n";

inline constexpr ChannelId feeder{{0, 0}, Direction::MM2S, 0};

inline std::string pollOf(ChannelId channel, std::uint32_t mask) {
  return text("    aiex.npu.maskpoll {{address = {0} : ui32, column = 0 : i32, row = {1} : i32, "
              "value = 0 : ui32, mask = {2} : ui32}\n",
              offsetOf(addressOf(reg::ChannelStatus{channel})), channel.tile.row, mask);
}

inline std::string withToken(const std::string &transfer) {
  return replaced(transfer, "{id", "{issue_token = true, id");
}

inline std::string wholeTransfers(int inputWords, int outputWords) {
  return linear("in", 0, 0, inputWords) + linear("out", 1, 0, outputWords) + awaitOutput;
}

/// Slices of eight words that follow no pattern.
inline std::vector<Read> scattered(int count) {
  std::vector<Read> reads;
  reads.reserve(count);
  for (int index = 0; index < count; ++index)
    reads.push_back({index * index * 7 % 53, index % 2 == 0 ? 7 : 9});
  return reads;
}

inline int peakOf(const document::Snapshot &snapshot, BankId bank) {
  const auto use = std::ranges::find(snapshot.report.banks, bank, &analysis::BankUse::bank);
  return use == snapshot.report.banks.end() ? 0 : use->peak;
}

template <typename Action>
std::int64_t countOf(const document::Snapshot &snapshot) {
  return std::ranges::count_if(*snapshot.program.sequence, [](const Command &command) {
    return std::holds_alternative<Action>(command.action);
  });
}

inline constexpr BankId evenBank{{0, 1}, Bank::Even};

} // namespace sluice::test

/// Fails the test unless the remedy exists, completes, and its binaries do what the original means.
#define VERIFY_REMEDY(remedy, original, dispatches)                                                \
  do {                                                                                             \
    VERIFY_OK(remedy);                                                                             \
    VERIFY_VERDICT((remedy)->result, Verdict::Completes);                                          \
    const auto fault = faultOf(*(remedy)->result, *(original), dispatches, 3);                     \
    QVERIFY2(!fault, fault.value_or("").c_str());                                                  \
  } while (false)
