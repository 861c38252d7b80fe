#include "tests/analysis/Tangle.h"

#include "engine/target/Registers.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

namespace sluice::test {
namespace {

constexpr TileId memtile{0, 1};
constexpr TileId coreTile{0, 2};
constexpr int locksPerTile = 4;

/// A static chain, with the buffer and the locks that it has in the pipelines.
struct Chain {
  ChannelId channel;
  int buffer;
  int acquires;
  int releases;
  bool isSpare = false;
};

constexpr std::array chains{Chain{{memtile, Direction::S2MM, 0}, 0, 0, 1},
                            Chain{{memtile, Direction::MM2S, 0}, 0, 1, 0},
                            Chain{{memtile, Direction::S2MM, 2}, 1, 2, 3},
                            Chain{{memtile, Direction::MM2S, 2}, 1, 3, 2},
                            Chain{{memtile, Direction::S2MM, 4}, 2, 0, 1, true},
                            Chain{{memtile, Direction::MM2S, 4}, 0, 1, 0, true},
                            Chain{{coreTile, Direction::S2MM, 0}, 0, 0, 1},
                            Chain{{coreTile, Direction::MM2S, 0}, 1, 3, 2}};

std::string_view nameOf(TileId tile) { return tile == memtile ? "mem" : "core"; }

/// Every part reads the same number of genes whatever they say, so that a change stays local.
class Writer {
public:
  explicit Writer(const Tangle::Genes &genes) : m_genes(genes) {}

  std::string design() && {
    m_out += "aie.device(npu2) @main {\n"
             "  %shim = aie.tile(0, 0)\n  %east = aie.tile(1, 0)\n"
             "  %mem = aie.tile(0, 1)\n  %core = aie.tile(0, 2)\n  %above = aie.tile(0, 3)\n";
    flows();
    for (const TileId tile : {memtile, coreTile}) {
      storage(tile);
      dmaProgram(tile);
    }
    core("core", false);
    core("above", true);
    sequence();
    return m_out + "}\n";
  }

private:
  int below(int count, int usual = 0) { return (usual + m_genes.at(m_next++)) % count; }

  template <typename Value>
  Value oneOf(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

  template <typename... Values>
  void line(const char *format, const Values &...values) {
    m_out += "  " + text(format, values...) + "\n";
  }

  void flows() {
    m_merges = oneOf({false, true});
    line("aie.flow(%shim, DMA : 0, %mem, DMA : 0)\n  aie.flow(%shim, DMA : 1, %mem, DMA : 2)");
    line("aie.flow(%mem, DMA : 2, %core, DMA : 0)\n  aie.flow(%core, DMA : 0, %shim, DMA : 1)");
    line("aie.flow({0}, DMA : 0, %mem, DMA : 4)", oneOf<std::string_view>({"%east", "%shim"}));
    for (const int channel : {0, 4})
      if (m_merges)
        line("aie.packet_flow({0}) {{ aie.packet_source<%mem, DMA : {0}> "
             "aie.packet_dest<%shim, DMA : 0> }",
             channel);
      else
        line("aie.flow(%mem, DMA : {0}, %{1}, DMA : 0)", channel,
             std::string_view(channel == 0 ? "shim" : "east"));
    for (const int lane : {0, 1, 2})
      line("aie.shim_dma_allocation @in{0}(%{1}, MM2S, {2})\n"
           "  aie.shim_dma_allocation @out{0}(%{1}, S2MM, {2})",
           lane, std::string_view(lane == 2 ? "east" : "shim"), lane % 2);
  }

  void storage(TileId tile) {
    for (const int buffer : {0, 1, 2})
      line("%{0}_buffer{1} = aie.buffer(%{0}) {{address = {2} : i32} : memref<256xi32>",
           nameOf(tile), buffer, 1024 * (buffer + 1));
    for (int lock = 0; lock < locksPerTile; ++lock)
      line("%{0}_lock{1} = aie.lock(%{0}, {1}) {{init = {2} : i32}", nameOf(tile), lock,
           below(3, 1 - lock % 2));
  }

  void dmaProgram(TileId tile) {
    line("aie.{0}(%{1}) {{", std::string_view(tile == memtile ? "memtile_dma" : "mem"),
         nameOf(tile));
    for (const auto &[index, chain] : llvm::enumerate(chains)) {
      if (chain.channel.tile != tile)
        continue;
      const std::size_t begin = m_out.size();
      const bool exists = below(2, chain.isSpare ? 0 : 1) == 1;
      const int bds = oneOf({1, 2});
      const bool isRing = oneOf({true, false});
      line("  aie.dma_start({0}, {1}, ^bd{2}, ^after{3})", chain.channel.direction,
           chain.channel.index, 2 * index, index);
      for (int position = 0; position < 2; ++position) {
        const std::size_t before = m_out.size();
        bd(chain, static_cast<int>(2 * index) + position);
        if (position + 1 == bds && !isRing)
          line("  aie.next_bd ^end");
        else
          line("  aie.next_bd ^bd{0}", 2 * index + (position + 1) % bds);
        m_out.resize(position < bds ? m_out.size() : before);
      }
      line("^after{0}:", index);
      m_out.resize(exists ? m_out.size() : begin);
    }
    line("  aie.end\n  ^end:\n    aie.end\n  }");
  }

  void bd(const Chain &chain, int id) {
    const std::string_view tile = nameOf(chain.channel.tile);
    line("^bd{0}:", id);
    useLock(tile, chain.acquires, {"AcquireGreaterEqual", "", "AcquireGreaterEqual", "Acquire"});
    const bool sendsPackets = m_merges && chain.channel.tile == memtile &&
                              chain.channel.direction == Direction::MM2S &&
                              chain.channel.index != 2;
    const int buffer = below(3, chain.buffer);
    const int words = oneOf({8, 4, 16, 128});
    line("  aie.dma_bd(%{0}_buffer{1} : memref<256xi32>, 0, {2}) {{bd_id = {3} : i32{4}{5}}", tile,
         buffer, words, id,
         oneOf<std::string_view>(
             {"", ", iteration = #aie.bd_iteration<size = 2, stride = 128, current = 0>"}),
         sendsPackets
             ? text(", packet = #aie.packet_info<pkt_type = 0, pkt_id = {0}>", chain.channel.index)
             : "");
    useLock(tile, chain.releases, {"Release", ""});
  }

  void useLock(std::string_view tile, int usual, std::initializer_list<std::string_view> actions) {
    const int lock = below(locksPerTile, usual);
    const int value = oneOf({1, 2});
    if (const std::string_view action = oneOf(actions); !action.empty())
      line("  aie.use_lock(%{0}_lock{1}, {2}, {3})", tile, lock, action, value);
  }

  void core(std::string_view tile, bool isSpare) {
    const std::size_t begin = m_out.size();
    const bool exists = below(2, isSpare ? 0 : 1) == 1;
    line("aie.core(%{0}) {{ affine.for %lap = 0 to {1} {{", tile, oneOf({1000, 1, 2}));
    for (const int lock : {1, 2})
      useLock("core", lock, {"AcquireGreaterEqual", "", "AcquireGreaterEqual", "Acquire"});
    const int from = below(3);
    line("  affine.for %i = 0 to 8 {{\n      %word = memref.load %core_buffer{0}[%i] : "
         "memref<256xi32>\n      %twice = arith.addi %word, %word : i32\n"
         "      memref.store %twice, %core_buffer{1}[%i] : memref<256xi32>\n    }",
         from, below(3, 1));
    for (const int lock : {0, 3})
      useLock("core", lock, {"Release", ""});
    line("  }\n    aie.end\n  }");
    m_out.resize(exists ? m_out.size() : begin);
  }

  enum class Step : std::uint8_t {
    Nothing,
    Input,
    Output,
    WaitForOutput,
    WaitForInput,
    SetLock,
    Reset,
    Push,
    Restart,
    RestartCore,
    PollChannel,
    PollLock,
    Store,
    Reload
  };

  void sequence() {
    using enum Step;
    line("aie.runtime_sequence(%a: memref<512xi32>, %b: memref<512xi32>) {{");
    constexpr std::array usual{Nothing, Input,   Input,   Nothing,       Output,        Output,
                               Nothing, Nothing, Nothing, WaitForOutput, WaitForOutput, Nothing,
                               Nothing, Nothing, Nothing, Nothing,       Nothing,       Nothing,
                               Nothing, Nothing, Nothing, Nothing};
    // The second half repeats the first at the change of one gene.
    const bool repeats = oneOf({false, true});
    constexpr int half = usual.size() / 2;
    for (int slot = 0; slot < std::ssize(usual); ++slot)
      step(static_cast<Step>(below(raw(Reload) + 1, raw(usual[repeats ? slot % half : slot]))),
           slot, slot % half % 2);
    line("}");
  }

  void step(Step kind, int slot, int usualLane) {
    const int subject = below(24, usualLane);
    const int amount = below(4);
    const int variant = below(3);
    const ChannelId channel = chains[subject % chains.size()].channel;
    const LockId lock{subject % 2 == 0 ? memtile : coreTile, subject / 2 % locksPerTile};
    const auto reset = [&] {
      for (const std::uint32_t value : {reg::ChannelControl::reset.mask(), 0U})
        access("maskwrite32", addressOf(reg::ChannelControl{channel}), value,
               reg::ChannelControl::reset.mask());
    };
    const auto push = [&] {
      using Queue = reg::ChannelQueue;
      write(addressOf(Queue{channel}),
            2 * (subject % chains.size()) | Queue::runsLessOne.put(amount / 3));
    };
    switch (kind) {
    case Step::Nothing:
      return;
    case Step::Input:
    case Step::Output:
      return line("  aiex.npu.dma_memcpy_nd(%{0}[0, 0, 0, {1}][1, 1, 1, {2}][0, 0, 0, 1]) {{id = "
                  "{3} : i64, metadata = @{4}{5}, issue_token = {6}} : memref<512xi32>",
                  kind == Step::Input ? 'a' : 'b', 16 * slot, std::array{8, 4, 16, 128}[amount],
                  variant == 2 ? 0 : slot % 16,
                  std::string_view(kind == Step::Input ? "in" : "out"), subject % 3,
                  kind == Step::Output || variant == 1);
    case Step::WaitForOutput:
      return line("  aiex.npu.dma_wait {{symbol = @out{0}}", subject % 3);
    case Step::WaitForInput:
      return line("  aiex.npu.dma_wait {{symbol = @in{0}}", subject % 3);
    case Step::SetLock:
      return write(addressOf(reg::LockValue{lock}), amount % 3);
    case Step::Reset:
      return reset();
    case Step::Restart:
      reset();
      [[fallthrough]];
    case Step::Push:
      return push();
    case Step::RestartCore:
      for (const BitField bit : {reg::CoreControl::reset, reg::CoreControl::enable})
        write(addressOf(reg::CoreControl{{0, 2 + variant / 2}}), bit.mask());
      return;
    case Step::PollChannel:
      return access("maskpoll", addressOf(reg::ChannelStatus{channel}), 0,
                    variant == 2 ? reg::ChannelStatus::nothingWaitingMask
                                 : reg::ChannelStatus::idleMask);
    case Step::PollLock:
      return access("maskpoll", addressOf(reg::LockValue{lock}), amount % 3,
                    reg::LockValue::value.mask());
    case Step::Store:
      return write(addressOf(lock.tile, 1024 * (variant + 1)), amount);
    case Step::Reload:
      return line("  aiex.npu.load_pdi {{device_ref = @main}");
    }
  }

  void write(Address address, std::uint32_t value) {
    line("  aiex.npu.write32 {{address = {0:x} : ui32, value = {1} : ui32}", raw(address), value);
  }

  void access(std::string_view op, Address address, std::uint32_t value, std::uint32_t mask) {
    line("  aiex.npu.{0} {{address = {1:x} : ui32, value = {2} : ui32, mask = {3:x} : ui32}", op,
         raw(address), value, mask);
  }

  const Tangle::Genes &m_genes;
  std::size_t m_next = 0;
  bool m_merges = false;
  std::string m_out;
};

} // namespace

Tangle Tangle::changed(std::mt19937 &random) const {
  const std::string before = ir();
  Tangle next = *this;
  while (next.ir() == before || random() % 3 == 0)
    next.m_genes[random() % m_genes.size()] = random() % 5 == 0 ? 0 : random();
  return next;
}

std::string Tangle::ir() const { return Writer(m_genes).design(); }

} // namespace sluice::test
