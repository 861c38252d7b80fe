#pragma once

#include "engine/analysis/Footprint.h"
#include "engine/analysis/HappensBefore.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <map>
#include <variant>

namespace sluice::analysis {

/// A tile's memory or a host buffer.
using Space = std::variant<TileId, ArgumentIndex>;

/// A run of a channel or core, or a command, as an access to memory.
struct Visit {
  sim::AgentId agent;
  int run;

  [[nodiscard]] Event begin() const {
    constexpr std::array byKind{Phase::Done, Phase::FirstWord, Phase::Begun};
    return {agent, run, byKind[raw(agent.kind)]};
  }
  [[nodiscard]] Event end() const {
    constexpr std::array byKind{Phase::Done, Phase::Moved, Phase::Ready};
    return {agent, run, byKind[raw(agent.kind)]};
  }
  bool operator==(const Visit &) const = default;
};

/// The visits in which one thread touches the same bytes in the same way.
struct Site {
  int thread;
  sim::CoreAccess::Kind access;
  Footprint footprint;
  llvm::SmallVector<Visit, 1> visits;
};

/// All accesses that could race. Host buffers that are only read are left out.
std::map<Space, std::deque<Site>> sitesOf(const sim::Trace &trace, const HappensBefore &order);

/// The sites that a sweep by rising first byte has passed. The columns of a matrix all have nearly
/// the same bounds, so sites are also kept by where in their period they lie.
class PassedSites {
public:
  void add(const Site &site);
  /// Whether `test` holds for one that may overlap `footprint`. Forgets those that end before it.
  bool anyNear(const Footprint &footprint, llvm::function_ref<bool(const Site &)> test);

private:
  struct Group {
    Bytes widest;
    std::multimap<Bytes, const Site *> byPhase;
  };

  std::map<Bytes, Group> m_byPeriod;
};

} // namespace sluice::analysis
