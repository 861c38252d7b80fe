#pragma once

#include "engine/program/Bd.h"
#include "engine/program/Problem.h"

#include <variant>
#include <vector>

namespace sluice::sim {

/// Bytes that a core touches between two steps.
struct CoreAccess {
  enum class Kind : std::uint8_t {
    Read,
    Write,
    /// Handed to an external kernel, which may do either.
    Either
  };

  TileId tile;
  Bytes address;
  Bytes size;
  Kind kind;

  auto operator<=>(const CoreAccess &) const = default;
};

namespace core {

enum class Link : std::uint8_t { Stream, Cascade };

/// Up to 16 words. A cascade transfer counts as one whatever its size.
struct Put {
  Link link;
  int port;
  Words words;
};
struct Get {
  Link link;
  int port;
  Words words;
};
/// The program has returned, or has entered an endless loop with no effect on anything else.
struct Halt {};
/// What the core does next cannot be told.
struct Unknown {
  std::string reason;
};

} // namespace core

/// A stretch of computation and the operation that ends it, which others can observe.
struct CoreStep {
  Cycles work;
  /// Sorted and without repeats.
  std::vector<CoreAccess> accesses;
  std::variant<core::Halt, Acquire, Release, core::Put, core::Get, core::Unknown> action;
  SourceLocation location;
};

} // namespace sluice::sim
