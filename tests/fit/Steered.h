#pragma once

#include "tests/fit/Relay.h"

/// Relays with a chain that the sequence resets, rewrites, pushes or has to drive.
namespace sluice::test {

inline constexpr ChannelId reader{{0, 1}, Direction::MM2S, 0};
/// What a lap of scattered(40) sends for its block of 64 words.
inline constexpr int lapWords = 320;

inline const std::string resetReader = "    aiex.dma_channel_reset(%mem, MM2S, 0)\n";
inline const std::string pushHead =
    "    aiex.npu.push_queue(0, 1, MM2S : 0) {bd_id = 1 : i32, issue_token "
    "= false, repeat_count = 0 : i32}\n";

inline std::string blocks(int first, int count) {
  return linear("in", 0, first * 64, count * 64) +
         linear("out", 1, first * lapWords, count * lapWords) + awaitOutput;
}

inline std::string longRelay(const std::string &sequence, int blockCount) {
  return relay(1, scattered(40), sequence, blockCount * 64, blockCount * lapWords);
}

inline std::string declaring(const std::string &ir, const std::string &declarations) {
  return replaced(ir, "  aie.memtile_dma", declarations + "  aie.memtile_dma");
}

inline std::string memtileWrite(Address address, std::uint32_t value, std::uint32_t mask = ~0U) {
  return text("    aiex.npu.maskwrite32 {{address = {0} : ui32, column = 0 : i32, row = 1 : i32, "
              "value = {1} : ui32, mask = {2} : ui32}\n",
              offsetOf(address), value, mask);
}

/// Points the head of the ring at another word of the buffer.
inline std::string patchHead(int word) {
  constexpr int ownMemory = 0x20000;
  return memtileWrite(addressOf(reg::BdWord{reader.tile, BdId{1}, 1}), ownMemory + word, 0x7FFFF);
}

/// The relay with its ring of reads as a task of the sequence, after `prologue`.
inline std::string endlessTask(const std::string &prologue) {
  std::string ir = longRelay(prologue + "$task" + blocks(0, 2), 2);
  const std::size_t start = ir.find("    %read = ");
  const std::size_t ring = ir.find("  ^read0:");
  const std::size_t end = ir.find("  ^end:");
  const std::string bds = ir.substr(ring, end - ring);
  // An entry block cannot be a successor, so the first BD stands twice.
  const std::string entry =
      bds.substr(bds.find('\n') + 1, bds.find("  ^read1:") - bds.find('\n') - 1);
  ir.erase(start, ir.find("    aie.end", end) - start);
  return replaced(ir, "$task",
                  "    %ring = aiex.dma_configure_task(%mem, MM2S, 0) {\n" + entry + bds +
                      "    }\n    aiex.dma_start_task(%ring)\n");
}

/// Its ring folds into BDs that iterate.
inline std::string restartedInMidIteration() {
  std::vector<Read> reads;
  reads.reserve(32);
  for (int index = 0; index < 32; ++index)
    reads.push_back({index / 8 * 16, 16});
  return relay(1, reads, resetReader + pushHead + wholeTransfers(128, 1024), 128, 1024);
}

inline std::string changedWordByWord() {
  std::string sequence = linear("in", 0, 0, 64);
  for (const int words : {128, 64, 192, 64, 128})
    sequence += text("    aiex.npu.write32 {{address = {0} : ui32, column = 0 : i32, row = 0 : "
                     "i32, value = {1} : ui32}\n"
                     "    aiex.npu.push_queue(0, 0, MM2S : 0) {{bd_id = 0 : i32, issue_token = "
                     "false, repeat_count = 0 : i32}\n",
                     offsetOf(addressOf(reg::BdWord{{0, 0}, BdId{0}, 0})), words);
  return relay(1, {{0, 64}}, sequence + linear("out", 1, 0, 640) + awaitOutput, 192, 640);
}

/// The input comes from a static ring of the shim.
inline std::string shimRing(const std::vector<Read> &reads) {
  std::string ring = "  %host = aie.external_buffer {address = 4096 : i64} : memref<64xi32>\n"
                     "  aie.shim_dma(%shim) {\n    %feed = aie.dma_start(MM2S, 0, ^feed0, ^end)\n";
  for (const auto &[index, read] : llvm::enumerate(reads))
    ring += text("  ^feed{0}:\n    aie.dma_bd(%host : memref<64xi32>, {1}, {2})\n    aie.next_bd "
                 "^feed{3}\n",
                 index, read.offset, read.length, (index + 1) % reads.size());
  return declaring(relay(1, {{0, 64}}, linear("out", 1, 0, 640) + awaitOutput, 1, 640),
                   ring + "  ^end:\n    aie.end\n  }\n");
}

/// By name. None fits as it is, and each can be dispatched again once it does.
inline std::vector<std::pair<const char *, std::string>> steeredDesigns() {
  const std::string restart = resetReader + pushHead;
  return {{"restarted first", longRelay(restart + blocks(0, 2), 2)},
          {"restarted last", longRelay(blocks(0, 2) + restart, 2)},
          {"restarted between", longRelay(blocks(0, 2) + restart + blocks(2, 1), 3)},
          {"patched", longRelay(resetReader + patchHead(3) + pushHead + blocks(0, 1) + resetReader +
                                    patchHead(11) + pushHead + blocks(1, 1),
                                2)},
          {"pushed for the next dispatch", replaced(longRelay(blocks(0, 1) + pushHead, 1),
                                                    "aie.next_bd ^read0\n", "aie.next_bd ^end\n")},
          {"endless task", endlessTask("")},
          {"endless task after a reset", endlessTask(resetReader)}};
}

} // namespace sluice::test
