#pragma once

#include "engine/target/Ids.h"
#include "engine/target/Units.h"

#include <tl/expected.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

/// A place in the text that the user sees: their IR, or the listing of a binary. Both numbers count
/// from 1, and columns count bytes. Line 0 means nowhere in particular.
struct SourceLocation {
  int line = 0;
  int column = 0;

  constexpr auto operator<=>(const SourceLocation &) const = default;
};

/// Worst first: a design's verdict is the least of those that its problems imply.
enum class Verdict : std::uint8_t { Invalid, DoesNotFit, Deadlock, Hazard, Undecided, Completes };

/// "invalid", "does-not-fit" and so on.
std::string toString(Verdict verdict);

/// Each layer lists the kinds that it reports in its ProblemKinds.h.
struct ProblemKind {
  /// Stable, and documented in docs/problems.md.
  std::string_view code;
  /// Completes for a warning.
  Verdict verdict;

  constexpr bool operator==(const ProblemKind &) const = default;
};

/// One step of an explanation.
struct Note {
  std::string message;
  SourceLocation location;
  std::optional<Cycles> moment;
};

struct Problem {
  ProblemKind kind;
  /// One line, starting in lower case, with no full stop.
  std::string message;
  SourceLocation location;
  std::vector<Note> notes;
  /// What the views highlight, and the time in the trace that they jump to.
  std::optional<TileId> tile;
  std::optional<ChannelId> channel;
  std::optional<Cycles> moment;

  [[nodiscard]] bool isError() const { return kind.verdict < Verdict::Undecided; }
};

using Problems = std::vector<Problem>;

Verdict verdictOf(const Problems &problems);

template <typename T>
using Result = tl::expected<T, Problem>;

inline tl::unexpected<Problem> fail(ProblemKind kind, std::string message,
                                    SourceLocation location = {}) {
  return tl::unexpected(Problem{kind, std::move(message), location});
}

} // namespace sluice
