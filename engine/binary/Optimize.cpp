#include "engine/binary/Optimize.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/binary/Txn.h"
#include "engine/program/routing/Router.h"
#include "engine/target/BdFields.h"

#include <algorithm>
#include <deque>
#include <set>

namespace sluice::binary {
namespace {

/// The controller ID is the one part of a control register that does nothing when it is written.
bool setsOnlyControllerId(const cmd::MaskWrite &write) {
  return (write.mask & ~reg::ChannelControl::controllerId.mask()) == 0;
}

/// After such a command nothing is known about any register.
bool isOpaque(const Command &command) {
  const auto *verbatim = std::get_if<cmd::Verbatim>(&command.action);
  return (verbatim && !isInert(*verbatim)) || std::holds_alternative<cmd::LoadPdi>(command.action);
}

/// Whether DMAs can send control packets, which write registers behind the firmware's back.
bool maySendControlPackets(const Program &program) {
  for (const Configuration &configuration : program.configurations)
    for (const Flow &flow : recoverFlows(configuration.routing))
      for (const Endpoint destination : flow.destinations)
        if (destination.port.bundle == Bundle::Control)
          return true;
  return std::ranges::any_of(*program.sequence, writesTo<reg::Switch>);
}

/// Drops the waits that prove nothing which a neighbouring wait does not, and their tokens.
class WaitPruner {
public:
  explicit WaitPruner(const Program &program)
      : m_commands(*program.sequence), m_dropped(m_commands.size()) {
    for (const Configuration &configuration : program.configurations)
      for (const Command &command : configuration.setup) {
        if (const auto *push = std::get_if<cmd::Push>(&command.action); push && push->token)
          m_irregular.insert(push->channel);
        noteRawAccess(command, reg::ChannelControl::finishOnTlast.mask());
      }
  }

  Commands run() && {
    if (std::ranges::any_of(m_commands, isOpaque))
      return std::move(m_commands);
    pairTokens();
    prune();
    Commands kept;
    kept.reserve(m_commands.size());
    for (std::size_t index = 0; index < m_commands.size(); ++index)
      if (!m_dropped[index])
        kept.push_back(std::move(m_commands[index]));
    return kept;
  }

private:
  struct ChannelState {
    std::optional<std::size_t> lastPush;
    /// Every task pushed so far is known to be over.
    bool idle = false;
    std::optional<std::size_t> lastSync;
  };

  void noteRawAccess(const Command &command, std::uint32_t controlBits) {
    if (std::holds_alternative<cmd::Push>(command.action) ||
        std::holds_alternative<cmd::WriteBd>(command.action))
      return;
    forEachWrite(command, [&](const cmd::MaskWrite &write) {
      const Register target = registerAt(write.address);
      if (const auto *queue = std::get_if<reg::ChannelQueue>(&target))
        m_irregular.insert(queue->channel);
      if (const auto *control = std::get_if<reg::ChannelControl>(&target);
          control && (write.value & controlBits) != 0)
        m_irregular.insert(control->channel);
    });
  }

  /// A Sync takes the token of the same push in every dispatch only if none is ever left over.
  void pairTokens() {
    std::map<ChannelId, std::deque<std::size_t>> owed;
    for (const auto [index, command] : llvm::enumerate(m_commands)) {
      noteRawAccess(command, ~reg::ChannelControl::controllerId.mask());
      if (const auto *push = std::get_if<cmd::Push>(&command.action); push && push->token)
        owed[push->channel].push_back(index);
      const auto *sync = std::get_if<cmd::Sync>(&command.action);
      if (!sync)
        continue;
      if (std::deque<std::size_t> &tokens = owed[sync->channel];
          sync->columns == 1 && sync->rows == 1 && !tokens.empty()) {
        m_pushOfSync[index] = tokens.front();
        tokens.pop_front();
        continue;
      }
      const auto [corner, direction, channel] = sync->channel;
      m_irregular.insert(sync->channel);
      for (int column = 0; column < sync->columns; ++column)
        for (int row = 0; row < sync->rows; ++row)
          m_irregular.insert({{corner.column + column, corner.row + row}, direction, channel});
    }
    for (const auto &[channel, tokens] : owed)
      if (!tokens.empty())
        m_irregular.insert(channel);
  }

  void prune() {
    // From here on there has been nothing but Syncs, so it does not matter in which order they
    // pass.
    std::size_t syncsSince = 0;
    for (const auto [index, command] : llvm::enumerate(m_commands)) {
      if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
        if (!m_irregular.contains(sync->channel))
          pruneSync(m_channels[sync->channel], index, syncsSince);
        continue;
      }
      syncsSince = index + 1;
      if (const auto *push = std::get_if<cmd::Push>(&command.action))
        m_channels[push->channel] = {.lastPush = index};
      else if (const auto *poll = std::get_if<cmd::Poll>(&command.action))
        prunePoll(*poll, index);
    }
  }

  void pruneSync(ChannelState &channel, std::size_t index, std::size_t syncsSince) {
    if (channel.idle) {
      dropSync(index);
      return;
    }
    // A token proves all earlier tasks of its channel over.
    if (channel.lastSync && *channel.lastSync >= syncsSince)
      dropSync(*channel.lastSync);
    channel.lastSync = index;
    channel.idle = channel.lastPush == m_pushOfSync[index];
  }

  void prunePoll(const cmd::Poll &poll, std::size_t index) {
    const Register target = registerAt(poll.address);
    const auto *status = std::get_if<reg::ChannelStatus>(&target);
    constexpr std::uint32_t idle = reg::ChannelStatus::idleMask;
    if (!status || poll.value != 0 || (poll.mask & ~idle) != 0 ||
        m_irregular.contains(status->channel))
      return;
    ChannelState &channel = m_channels[status->channel];
    m_dropped[index] = channel.idle;
    channel.idle |= poll.mask == idle;
  }

  void dropSync(std::size_t index) {
    m_dropped[index] = true;
    std::get<cmd::Push>(m_commands[m_pushOfSync[index]].action).token = false;
  }

  Commands m_commands;
  std::vector<bool> m_dropped;
  /// Channels whose tokens or tasks cannot all be accounted for. Their waits stay.
  std::set<ChannelId> m_irregular;
  llvm::DenseMap<std::size_t, std::size_t> m_pushOfSync;
  std::map<ChannelId, ChannelState> m_channels;
};

struct Storage {
  Address address;
  std::span<const std::uint32_t> words;
};

/// The words of a raw write to data memory or to BDs.
std::optional<Storage> storageOf(const Command &command) {
  Storage storage{};
  if (const auto *write = std::get_if<cmd::Write>(&command.action))
    storage = {write->address, {&write->value, 1}};
  else if (const auto *block = std::get_if<cmd::BlockWrite>(&command.action))
    storage = {block->address, block->words};
  const auto stores = [&](std::int64_t word) {
    const Register target = registerAt(storage.address + Words(word));
    return std::holds_alternative<reg::BdWord>(target) ||
           std::holds_alternative<reg::DataMemory>(target);
  };
  if (storage.words.empty() || !stores(0) || !stores(std::ssize(storage.words) - 1))
    return std::nullopt;
  return storage;
}

/// Shortens and joins writes. It starts knowing nothing, because a dispatch may follow the
/// configuration, another dispatch, or another sequence.
class WriteShrinker {
public:
  WriteShrinker(const Program &program, Optimizations optimizations)
      : m_optimizations(optimizations) {
    for (const Configuration &configuration : program.configurations)
      for (const Core &core : configuration.cores)
        m_withCore.insert(core.tile);
  }

  Commands run(Commands commands) && {
    m_output.reserve(commands.size());
    for (Command &command : commands) {
      if (auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
        write->sent = changedPartOf(*write);
        joinToPrevious(*write);
        m_output.push_back(std::move(command));
      } else if (!isRedundant(command) && !joinToPrevious(command)) {
        m_output.push_back(std::move(command));
      }
    }
    return std::move(m_output);
  }

private:
  struct KnownBd {
    /// Empty where the hardware or a raw write may have changed the word.
    std::array<std::optional<std::uint32_t>, std::tuple_size_v<BdWords>> words;
    std::optional<std::pair<ArgumentIndex, Bytes>> patch;
  };

  /// A kernel can write the DMA registers of its own tile.
  [[nodiscard]] bool tracks(TileId tile) const {
    return m_optimizations.onlyChangedWords && !m_withCore.contains(tile);
  }

  cmd::WriteBd::Sent changedPartOf(const cmd::WriteBd &write) {
    const TileKind kind = write.tile.kind();
    const Bd &bd = *write.bd;
    const BdWords words = encodeBd(write.tile, bd);
    const auto patch =
        bd.argument ? std::optional(std::pair(*bd.argument, bd.address)) : std::nullopt;
    KnownBd &known = m_bds[{write.tile, write.id}];

    // The firmware's patch fills both address words, and is only known to work on cleared ones.
    const int low = infoOf(BdField::Address).placeOn(kind).word;
    const int high = infoOf(BdField::AddressHigh).placeOn(TileKind::Shim).word;
    if (known.patch != patch || (patch && known.words[high] != words[high]))
      known.words[low] = known.words[high] = std::nullopt;
    int first = 0;
    int end = bdWordCount(kind);
    while (first < end && known.words[first] == words[first])
      ++first;
    while (first < end && known.words[end - 1] == words[end - 1])
      --end;
    const bool patches = patch && first <= high && end > low;
    if (patches) {
      first = std::min(first, low);
      end = std::max(end, high + 1);
    }

    if (tracks(write.tile)) {
      std::ranges::copy(words, known.words.begin());
      known.patch = patch;
      if (bd.iteration.wrap > 1 || bd.iteration.current != 0)
        known.words[infoOf(BdField::IterationCurrent).placeOn(kind).word].reset();
    }
    if (end - first == bdWordCount(kind))
      return {};
    return {static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(end), false, patches};
  }

  /// Makes one block of two BDs in a row, if the unchanged words between take no more room than a
  /// block's head. A patch would come between the two, and writing an address again would undo one.
  void joinToPrevious(cmd::WriteBd &write) {
    auto *previous =
        m_output.empty() ? nullptr : std::get_if<cmd::WriteBd>(&m_output.back().action);
    const TileKind kind = write.tile.kind();
    if (!m_optimizations.combineWrites || !previous || previous->bd->argument ||
        (write.bd->argument && !write.sent.patches) || previous->sent.wordsOn(kind) == 0 ||
        write.sent.wordsOn(kind) == 0 ||
        addressOf(reg::BdWord{previous->tile, previous->id, bdWordCount(kind)}) !=
            addressOf(reg::BdWord{write.tile, write.id, 0}))
      return;
    const Words between(bdWordCount(kind) - previous->sent.end + write.sent.first);
    if (toBytes(between) > txnSize(Command{cmd::BlockWrite{}}))
      return;
    previous->sent.end = bdWordCount(kind);
    write.sent.first = 0;
    write.sent.joined = true;
  }

  /// Only raw writes to storage are joined: a write to any other register may start something.
  bool joinToPrevious(const Command &command) {
    if (!m_optimizations.combineWrites || m_output.empty())
      return false;
    const std::optional<Storage> earlier = storageOf(m_output.back());
    const std::optional<Storage> later = storageOf(command);
    if (!earlier || !later ||
        earlier->address + Words(std::ssize(earlier->words)) != later->address)
      return false;
    auto &action = m_output.back().action;
    if (std::holds_alternative<cmd::Write>(action))
      action = cmd::BlockWrite{earlier->address, {earlier->words.front()}};
    llvm::append_range(std::get<cmd::BlockWrite>(action).words, later->words);
    return true;
  }

  /// Also takes note of what `command` changes.
  bool isRedundant(const Command &command) {
    if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
      m_bds.erase({patch->tile, patch->id});
    bool forget = isOpaque(command);
    bool redundant = false;
    forEachWrite(command, [&](const cmd::MaskWrite &write) {
      const Register target = registerAt(write.address);
      forget |= std::holds_alternative<reg::Other>(target);
      if (const auto *word = std::get_if<reg::BdWord>(&target))
        m_bds.erase({word->tile, word->id});
      if (const auto *control = std::get_if<reg::ChannelControl>(&target);
          control && tracks(control->channel.tile)) {
        const std::pair now(write.value, write.mask);
        redundant =
            std::exchange(m_controls[control->channel], now) == now && setsOnlyControllerId(write);
      }
    });
    if (forget) {
      m_bds.clear();
      m_controls.clear();
    }
    return redundant;
  }

  Optimizations m_optimizations;
  std::set<TileId> m_withCore;
  std::map<std::pair<TileId, BdId>, KnownBd> m_bds;
  /// The value and mask of the last write.
  std::map<ChannelId, std::pair<std::uint32_t, std::uint32_t>> m_controls;
  Commands m_output;
};

} // namespace

Commands optimizedSequence(const Program &program, Optimizations optimizations) {
  if (maySendControlPackets(program))
    optimizations.onlyChangedWords = optimizations.dropImpliedWaits = false;
  return WriteShrinker(program, optimizations)
      .run(optimizations.dropImpliedWaits ? WaitPruner(program).run() : *program.sequence);
}

} // namespace sluice::binary
