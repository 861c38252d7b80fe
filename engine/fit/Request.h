#pragma once

#include "engine/fit/Directives.h"
#include "engine/program/Program.h"

#include <set>

namespace sluice::fit {

/// A strategy for the chains of one fifo or channel.
struct ChannelChoice {
  /// A name from Configuration::channelNames, or "COLUMN,ROW,DIRECTION,INDEX".
  std::string key;
  Strategy strategy = Strategy::Auto;
};

/// What is left empty is as the file's `sluice` attributes say, or else automatic, by token.
struct Request {
  std::optional<Strategy> strategy;
  /// The longest chain of each gets its remedy even if its bank has room. Others get one only where
  /// the design needs it.
  std::vector<ChannelChoice> channels;
  std::optional<WaitKind> wait;
  /// Accept a result that is right only in the first dispatch after loading, if there is no other.
  bool singleDispatch = false;
  /// If `strategy` is not the file's, it takes the place of the file's remedies instead of adding
  /// to them. The choice for a channel always does.
  bool replaces = false;
};

/// Reads "KEY=STRATEGY".
Result<ChannelChoice> parseChannelChoice(std::string_view argument);

/// The key that chooses this channel: its name if that does, else its place.
std::string keyOf(const Program &program, ChannelId channel);

/// A request in terms of a program.
struct Wishes {
  /// The file's directives, with the request's strategies and kind of wait.
  Plan plan;
  /// By configuration.
  std::vector<std::set<ChannelId>> chosen;
};

/// Fails if a key names no static chain.
Result<Wishes> wishesOf(const Program &program, Plan plan, const Request &request);

} // namespace sluice::fit
