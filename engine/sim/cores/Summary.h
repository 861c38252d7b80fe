#pragma once

#include "engine/sim/Settings.h"
#include "engine/sim/cores/Slice.h"
#include "engine/sim/cores/Value.h"

#include <limits>
#include <vector>

namespace sluice::sim::core {

/// The signed values from `low` to `high`. By default, any value of any width.
struct Interval {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool isSingle() const { return low == high; }
  bool operator==(const Interval &) const = default;
};

/// What running a region comes to.
struct Summary {
  /// An estimate where a trip count or a condition is not known.
  Cycles work;
  /// They cover every access that can happen.
  std::vector<Extent> extents;
  /// Of the parameters of the block where the region's paths meet. Empty for a loop.
  std::vector<Interval> results;
  /// A loop that runs for longer than any design does.
  bool endless = false;
};

/// The cost of one call whose largest operand has `largest` bytes.
Cycles costOf(const code::Call &call, const KernelModel *model, std::int64_t largest);

/// How often a counted loop's body will still run, if that is known.
std::optional<std::uint64_t> tripsLeft(const CountedLoop &loop, const Values &values);

/// Finds the cost and accesses of a region without running it, by interval arithmetic over one pass
/// through its blocks. Remembers the last few answers for each region.
class Summariser {
public:
  /// `models` has an entry for each of CoreCode::calls. All three outlive this.
  Summariser(const ControlFlow &flow, const Slice &slice,
             const std::vector<const KernelModel *> &models);

  /// Of the region of the branch that ends `block`. Null if it has none, does something
  /// observable, is not known to end, or touches a buffer that cannot be told. Valid until the next
  /// call.
  const Summary *summarise(int block, const Values &values);

private:
  struct Answer {
    std::vector<Interval> inputs;
    std::optional<Summary> summary;
  };
  struct RegionMemo {
    bool examined = false;
    bool quiet = false;
    /// The registers that it reads and that have their values before it is entered.
    std::vector<code::Reg> inputs;
    std::vector<Answer> answers;
    std::size_t oldest = 0;
  };

  void examine(int branch, RegionMemo &memo) const;
  [[nodiscard]] std::optional<Summary> walk(int branch);
  [[nodiscard]] bool visit(const code::Instruction &instruction, double frequency);
  [[nodiscard]] bool enterLoop(int test, bool outermost);
  void leaveLoop(int test);
  void followEdges(int block);
  void follow(const code::Edge &edge, double frequency);
  [[nodiscard]] bool addExtent(code::Reg storage, code::Reg offset, std::int64_t size,
                               CoreAccess::Kind kind);
  [[nodiscard]] Interval evaluate(const code::Instruction &instruction) const;
  [[nodiscard]] Interval intervalOf(code::Reg reg) const;

  const ControlFlow &m_flow;
  const CoreCode &m_code;
  const Slice &m_slice;
  const std::vector<const KernelModel *> &m_models;
  /// By block.
  std::vector<RegionMemo> m_memos;

  /// The state of a walk: each register's values, and how often each block runs.
  std::vector<Interval> m_intervals;
  std::vector<double> m_frequencies;
  double m_work = 0;
  Summary m_summary;
};

} // namespace sluice::sim::core
