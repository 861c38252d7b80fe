#pragma once

#include "engine/program/Program.h"

#include <optional>
#include <string>

/// Comparisons of what commands do, however they are spelled. BDs count as equal if they generate
/// the same addresses with the same locks and packets. Burst sizes and cache hints do not
/// count, nor does how often a register is written on the way to its value.
namespace sluice::binary {

struct Difference {
  std::string message;
  SourceLocation inFirst;
  SourceLocation inSecond;
};

/// Where two compilers may choose differently.
struct Freedoms {
  /// Locks may be numbered differently, if one renaming per tile maps them.
  bool lockIds = false;
  /// Tile buffers may lie elsewhere, if equal addresses stay equal and distinct ones distinct.
  bool addresses = false;
  bool bdIds = true;
};

/// The first difference in the pushes and waits, in the chain that a push starts, or in what is
/// written between two of them. Empty if there is none.
std::optional<Difference> compareEffects(const Commands &first, const Commands &second,
                                         Freedoms freedoms = {});

/// The first difference in which endpoints are connected, in a channel's tasks, or in the locks'
/// initial values. Core programs, memory contents, trace registers and the routes of tokens do
/// not count.
std::optional<Difference> compareEffects(const Configuration &first, const Configuration &second,
                                         Freedoms freedoms = {});

} // namespace sluice::binary
