#pragma once

#include "engine/program/Problem.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::fit {

/// Which remedies `fit` may choose from.
enum class Strategy : std::uint8_t { Auto, Fold, Finite, Reset };

/// How the firmware learns that a task is over.
enum class WaitKind : std::uint8_t { Token, Poll };

/// "auto", "fold", "finite", "reset"; "token", "poll".
std::string toString(Strategy strategy);
std::string toString(WaitKind kind);
std::optional<Strategy> parseStrategy(std::string_view name);
std::optional<WaitKind> parseWaitKind(std::string_view name);

/// A `sluice.bd_id_reset`.
struct Reset {
  /// How many of the channel's BDs precede the cut, counted along its chains in the order they run.
  int position = 0;
  SourceLocation location;

  bool operator==(const Reset &) const = default;
};

/// What a file says about the static chains of one channel.
struct ChainDirective {
  /// Overrides the device's.
  std::optional<Strategy> strategy;
  /// Restate the chain in as few BDs as its fields allow.
  bool fold = false;
  /// Run it on a free channel of the memtile's other bank.
  bool otherBank = false;
  /// Drive it from the sequence, cut wherever that takes the fewest waits.
  bool finite = false;
  /// Drive it from the sequence, cut at these places. Sorted by position.
  std::vector<Reset> resets;
  SourceLocation location;

  [[nodiscard]] bool isDriven() const { return finite || !resets.empty(); }
  [[nodiscard]] bool isActive() const { return fold || otherBank || isDriven(); }
  bool operator==(const ChainDirective &) const = default;
};

/// What a file says about the tasks that its sequence runs on one tile.
struct TaskDirective {
  /// Re-factor the sizes of BDs that are over their limits.
  bool fold = false;
  /// Cut the tasks, number their BDs and add the waits that make them safe.
  bool mend = false;
  SourceLocation location;

  bool operator==(const TaskDirective &) const = default;
};

/// What a file says about the remedies of one device.
struct Directives {
  /// A preference for `fit`. By itself it changes nothing.
  Strategy strategy = Strategy::Auto;
  WaitKind wait = WaitKind::Token;
  /// Only the first dispatch after loading has to be right.
  bool singleDispatch = false;
  /// By the channel that the source names.
  std::map<ChannelId, ChainDirective> chains;
  std::map<TileId, TaskDirective> tasks;

  [[nodiscard]] bool mends(TileId tile) const {
    return tasks.contains(tile) && tasks.at(tile).mend;
  }
  /// What they say about the channel, which may be nothing.
  [[nodiscard]] ChainDirective of(ChannelId channel) const {
    return chains.contains(channel) ? chains.at(channel) : ChainDirective{};
  }
  void forgetSilentChains();
  /// Whether expanding them changes the program.
  [[nodiscard]] bool isActive() const;
  bool operator==(const Directives &) const = default;
};

/// The directives of each of a Program's configurations. Missing ones say nothing.
using Plan = std::vector<Directives>;

} // namespace sluice::fit
