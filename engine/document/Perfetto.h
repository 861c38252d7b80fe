#pragma once

#include "engine/document/Snapshot.h"

#include <string>

namespace sluice::document {

/// The trace in the JSON format of Chrome and Perfetto: a process for each tile, a thread for the
/// firmware and for each channel and core, and counters for locks and BD IDs.
std::string perfettoTrace(const Snapshot &snapshot);

} // namespace sluice::document
