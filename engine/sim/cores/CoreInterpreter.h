#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Memory.h"
#include "engine/sim/Settings.h"
#include "engine/sim/cores/CoreStep.h"

#include <functional>
#include <memory>

namespace sluice::sim {

/// Runs one core's code from one observable operation to the next.
class CoreInterpreter {
public:
  /// The reference stays valid for the interpreter's life.
  using MemoryOfTile = std::function<Memory &(TileId)>;

  /// `core` has code. All three references outlive the interpreter.
  CoreInterpreter(const Configuration &configuration, const Core &core, const Settings &settings,
                  MemoryOfTile memoryOf);
  CoreInterpreter(CoreInterpreter &&) noexcept;
  CoreInterpreter &operator=(CoreInterpreter &&) noexcept;
  ~CoreInterpreter();

  /// Carries on after the previous step's action. The result is valid until the next call.
  const CoreStep &next();

  /// After a Put, the value sent. After a Get, where the caller stores the value before next().
  Memory &payload();

  /// Memory that decides the core's locking. With data off, whoever writes there without knowing
  /// the values must mark them unknown.
  [[nodiscard]] const std::vector<CoreAccess> &steeringMemory() const;

  /// Equal at two steps only if the core would go on alike from both, given the same memory. The
  /// counters of endless loops do not count.
  [[nodiscard]] std::uint64_t stateHash() const;

private:
  class State;
  std::unique_ptr<State> m_state;
};

/// Every lock that the core's code, or a kernel as declared, can release.
std::vector<LockId> locksReleasedBy(const Configuration &configuration, const Core &core,
                                    const KernelModels &kernels);

} // namespace sluice::sim
