#pragma once

#include "engine/analysis/Compare.h"
#include "engine/document/Snapshot.h"

namespace sluice::document {

/// What a schedule costs.
struct Figures {
  Verdict verdict = Verdict::Invalid;
  /// BD IDs held at once in the bank that is fullest for its size, and that size.
  int peakIds = 0;
  int idLimit = 0;
  std::int64_t waits = 0;
  std::optional<Bytes> txnBytes;
  std::int64_t bdRuns = 0;
  /// An estimate.
  Cycles cycles;
};

Figures figuresOf(const Snapshot &snapshot);

struct Difference {
  analysis::DataComparison data;
  Figures first;
  Figures second;
};

/// Compares the data with the first's kernel models. By default that covers at least three
/// dispatches, since the state that one leaves can spoil the next.
Difference diff(const Snapshot &first, const Snapshot &second, const std::stop_token &stop = {},
                std::optional<int> dispatches = {});

} // namespace sluice::document
