#pragma once

#include "engine/sim/cores/ControlFlow.h"

#include <llvm/ADT/BitVector.h>

#include <vector>

namespace sluice::sim::core {

/// The part of a core's code that steers it: what decides its observable operations, which buffers
/// it touches, and whether it ends. The rest can be left out without changing any of these.
class Slice {
public:
  /// `lockingCalls` has a bit for each of CoreCode::calls that uses locks. `flow` outlives this.
  Slice(const ControlFlow &flow, llvm::BitVector lockingCalls);

  [[nodiscard]] bool isObservable(const code::Instruction &instruction) const;
  /// Whether the block's branch steers.
  [[nodiscard]] bool branchSteers(int block) const { return m_branches[block]; }
  /// Whether the storage's contents steer.
  [[nodiscard]] bool storageSteers(int storage) const { return m_storages[storage]; }
  /// The storages that steer, and those that loop bounds are read from.
  [[nodiscard]] const llvm::BitVector &watchedStorages() const { return m_watched; }
  /// Whether the core, once in this block, can neither end nor do anything observable again.
  [[nodiscard]] bool isTrap(int block) const { return !m_escapes[block]; }

  /// The steering registers whose present values may still be read from that instruction on.
  [[nodiscard]] std::vector<code::Reg> liveAt(int block, std::size_t instruction) const;
  /// Whether a loop's counter steers nothing but the loop's own test.
  [[nodiscard]] bool onlyCounts(code::Reg counter) const;

private:
  void seed();
  void follow(code::Reg reg);
  void needRegister(code::Reg reg);
  void needBlock(int block);
  void needBranch(int block);
  void needStorage(int storage);
  void findWatched();
  void findTraps();
  /// Visits the registers that the steering part of an instruction reads.
  void forEachSteeringUse(const code::Instruction &instruction,
                          CoreCode::RegisterVisitor visit) const;
  /// The same for a block's branch and edges.
  void forEachSteeringUse(int block, CoreCode::RegisterVisitor visit) const;

  struct Writer {
    int block;
    const code::Instruction *instruction;
  };

  const ControlFlow &m_flow;
  const CoreCode &m_code;
  llvm::BitVector m_lockingCalls;
  llvm::BitVector m_registers;
  llvm::BitVector m_branches;
  llvm::BitVector m_storages;
  llvm::BitVector m_watched;
  llvm::BitVector m_escapes;
  /// By storage.
  std::vector<std::vector<Writer>> m_writers;
  std::vector<code::Reg> m_pending;
};

} // namespace sluice::sim::core
