#pragma once

#include "engine/ir/SourceMap.h"
#include "engine/ir/Syntax.h"
#include "engine/program/Problem.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

#include <map>
#include <memory>

namespace sluice::ir {

inline constexpr std::size_t maxTextBytes = std::size_t{256} << 20;
/// Of brackets of any kind.
inline constexpr int maxNesting = 100;

struct ReadOptions {
  /// Whether to make the SourceMap that editing needs.
  bool mapSource = false;
  /// Whose `aie` dialect it is. Needed only after the problem `ambiguous-compiler`.
  std::optional<Compiler> compiler;
  /// Whether to hand over a well-formed module that breaks a rule, so that it can be mended. Such a
  /// module must not be lowered.
  bool keepBroken = false;
};

/// A text that has been read. Whatever its generation, the module holds each op in one form:
/// - a repeat count of 0 means once (fifos apart), also for IREE's fork;
/// - devices stand directly in the module, they and sequences have names, and allocations tiles;
/// - an op that Sluice does not know is an unregistered op with its own name, operands and results.
/// Only numbers stay literals or SSA values as they were written.
struct Source {
  /// Single-threaded, and shared with nothing. Declared first, so that it outlives the module.
  std::unique_ptr<mlir::MLIRContext> context;
  /// Verified, or null if there is an error. Releasing it and the context, at exit, saves the time
  /// of taking them apart.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Problems problems;
  /// August2026 if nothing in the text tells the generations apart.
  Syntax syntax = Syntax::August2026;
  bool syntaxIsCertain = false;
  /// Where an op's `loc(...)` says that it came from, such as "design.py:11:4".
  std::map<SourceLocation, std::string> origins;
  std::optional<SourceMap> map;

  /// Adds a note to each problem at an op that has an origin.
  void citeOrigins(Problems &cited) const;
};

Source read(std::string_view text, const ReadOptions &options = {});

/// For an op that Sluice does not know: whether its text holds ops of the `aie` dialects, or it
/// is one, so that it may use locks, streams or DMAs. Any other can only touch its operands.
bool mayUseHardware(mlir::Operation *unknown);

} // namespace sluice::ir
