#pragma once

#include "engine/program/CoreCode.h"
#include "engine/sim/cores/CoreStep.h"

#include <llvm/ADT/APInt.h>

#include <vector>

namespace sluice::sim::core {

/// The contents of a register.
struct Value {
  /// Always has the register's width.
  llvm::APInt bits;
  bool known = false;
  /// If not known: the instruction that could not tell, where there is one.
  const code::Instruction *origin = nullptr;

  /// Of a known value of at most 64 bits.
  [[nodiscard]] std::int64_t number() const { return bits.getSExtValue(); }

  void forget(const code::Instruction *cause) {
    known = false;
    origin = cause;
  }
};

/// By Reg.
using Values = std::vector<Value>;

/// More bytes than any storage has.
inline constexpr std::int64_t farAway = std::int64_t{1} << 40;

/// The bytes [begin, end) of a storage. They may reach beyond it.
struct Extent {
  int storage;
  std::int64_t begin;
  std::int64_t end;
  CoreAccess::Kind kind;
};

constexpr CoreAccess::Kind kindOf(const code::Call::Span &span) {
  if (span.reads == span.writes)
    return CoreAccess::Kind::Either;
  return span.reads ? CoreAccess::Kind::Read : CoreAccess::Kind::Write;
}

} // namespace sluice::sim::core
