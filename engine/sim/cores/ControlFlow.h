#pragma once

#include "engine/program/CoreCode.h"

#include <optional>
#include <vector>

namespace sluice::sim::core {

/// `for (counter = ...; counter < bound; counter += step)`, entered and left only at its test.
/// Nothing in it changes the bound or the step.
struct CountedLoop {
  code::Reg counter;
  code::Reg bound;
  code::Reg step;
  bool isSigned;
};

/// The blocks that a branch controls: those after its own and before `end`. They are the body of
/// `loop`, or else every path through them leads to block `end`.
struct Region {
  int end;
  std::optional<CountedLoop> loop;
};

/// Where a register gets its value.
struct Definition {
  /// -1 for a constant, and for a register that is never set.
  int block = -1;
  /// Null for a parameter.
  const code::Instruction *instruction = nullptr;
  int parameter = 0;
};

/// The structure of a core's code, recovered from its graph so that `scf` and `cf` are one case.
class ControlFlow {
public:
  struct Entry {
    int from;
    const code::Edge *edge;
  };

  /// `code` outlives this.
  explicit ControlFlow(const CoreCode &code);

  [[nodiscard]] const CoreCode &code() const { return m_code; }
  [[nodiscard]] const Definition &definitionOf(code::Reg reg) const {
    return m_definitions[raw(reg)];
  }
  [[nodiscard]] const std::vector<Entry> &entriesOf(int block) const { return m_entries[block]; }
  /// Empty unless the block ends in a branch whose paths meet again.
  [[nodiscard]] const std::optional<Region> &regionOf(int block) const { return m_regions[block]; }
  /// The innermost block whose region holds this one, or -1.
  [[nodiscard]] int controllerOf(int block) const { return m_controllers[block]; }
  /// Null unless the block is the test of a counted loop.
  [[nodiscard]] const CountedLoop *loopAt(int block) const {
    return m_regions[block] && m_regions[block]->loop ? &*m_regions[block]->loop : nullptr;
  }
  /// Whether the block closes a cycle that is not known to end.
  [[nodiscard]] bool closesOpenLoop(int block) const;

  /// The constants that a storage's or a lock's register may hold.
  [[nodiscard]] std::vector<int> choicesOf(code::Reg reg) const;

private:
  [[nodiscard]] std::optional<Region> findLoop(int test) const;
  [[nodiscard]] std::optional<Region> findJoin(int branch) const;
  [[nodiscard]] bool isSelfContained(int test, int end) const;

  const CoreCode &m_code;
  std::vector<Definition> m_definitions;
  std::vector<std::vector<Entry>> m_entries;
  std::vector<std::optional<Region>> m_regions;
  std::vector<int> m_controllers;
};

} // namespace sluice::sim::core
