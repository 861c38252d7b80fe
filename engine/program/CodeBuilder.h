#pragma once

#include "engine/program/CoreCode.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <map>
#include <memory>

namespace sluice::code {

using Regs = llvm::SmallVector<Reg, 4>;

/// The width of indices, offsets, and the numbers of storages and locks.
inline constexpr unsigned indexWidth = 64;

/// Appends instructions to a core's code, folding those whose result is plain, and moving those
/// that a loop does not change in front of it.
class CodeBuilder {
public:
  CodeBuilder();

  /// Ends the program at the current block, unless that has been ended. Call it last.
  std::shared_ptr<const CoreCode> finish(std::shared_ptr<const CoreCode> coarse = nullptr);

  /// Of the instructions and branches that follow.
  void setLocation(SourceLocation location) { m_location = location; }
  [[nodiscard]] const CoreCode &code() const { return m_code; }
  [[nodiscard]] unsigned widthOf(Reg reg) const;

  Reg constant(const llvm::APInt &bits);
  Reg index(std::int64_t value) {
    return constant({indexWidth, static_cast<std::uint64_t>(value)});
  }
  /// Unknown until something defines it.
  Reg fresh(unsigned width);
  /// These two give the same register for the same thing. No other number shares a lock's register.
  Reg lock(LockId id);
  Reg buffer(int position);
  /// Memory that only this core sees. Past 64 times what a core has, it gets no bytes, so that
  /// whatever is read from it is unknown.
  Reg allocate(Bytes size, std::vector<std::uint8_t> contents = {});

  /// Sets the result and the location of a pure instruction, whose width must be set.
  Reg compute(Instruction instruction);
  /// For the integer operations of two operands.
  Reg compute(Opcode opcode, Reg a, Reg b, int detail = 0);
  Reg add(Reg a, Reg b) { return compute(Opcode::Add, a, b); }
  Reg multiply(Reg a, Reg b) { return compute(Opcode::Multiply, a, b); }
  Reg negate(Reg condition) { return compute(Opcode::Xor, condition, constant({1, 1})); }
  Reg select(Reg condition, Reg ifTrue, Reg ifFalse);
  Reg resize(Reg value, unsigned width, bool isSigned);

  Reg load(Reg storage, Reg offset, unsigned width);
  void store(Reg storage, Reg offset, Reg value);
  void call(Call call);
  /// Take, AwaitEqual or Release.
  void useLock(Opcode opcode, Reg lock, Reg amount);
  void put(Opcode opcode, Reg port, Reg value);
  Reg get(Opcode opcode, Reg port, unsigned width);
  /// `obstacle` continues "the core ...".
  void stop(std::string obstacle);

  int addBlock(llvm::ArrayRef<Reg> parameters = {});
  void moveTo(int block) { m_current = block; }
  /// These three end the current block.
  void jump(Edge edge);
  void branch(Reg condition, Edge ifTrue, Edge ifFalse);
  void halt();

  struct Range {
    Reg first;
    Reg bound;
    Reg step;
    bool isSigned = true;
  };
  /// Takes the counter and the carried values, and returns those for the next trip.
  using LoopBody = llvm::function_ref<Regs(Reg, llvm::ArrayRef<Reg>)>;
  /// Returns the carried values after the last trip.
  Regs loop(const Range &range, llvm::ArrayRef<Reg> carried, LoopBody body);
  void loop(const Range &range, llvm::function_ref<void(Reg)> body);

private:
  [[nodiscard]] std::optional<Reg> simplify(const Instruction &instruction) const;
  void append(Instruction instruction) { append(instruction, m_current); }
  void append(Instruction instruction, int block);

  CoreCode m_code;
  int m_current = 0;
  Bytes m_allocated;
  /// The block in front of each loop that is being built, outermost first.
  llvm::SmallVector<int> m_preheaders;
  /// By register: how many of those loops it is defined in.
  std::vector<std::size_t> m_depths;
  SourceLocation m_location;
  llvm::DenseMap<llvm::APInt, Reg> m_constants;
  std::map<LockId, Reg> m_locks;
  std::map<int, Reg> m_buffers;
  /// The storage operands of loads.
  llvm::SmallVector<Reg> m_loadedFrom;
};

} // namespace sluice::code
