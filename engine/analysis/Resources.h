#pragma once

#include "engine/analysis/Narrator.h"
#include "engine/analysis/Report.h"
#include "engine/analysis/SequenceSafety.h"

#include <span>

namespace sluice::analysis {

/// Who holds which BD IDs when. Which are held at a command does not depend on timing.
std::vector<BankUse> bankUseOf(const sim::Trace &trace, std::span<const BdTenure> tenures);

/// Reports banks that are short of IDs and values that their fields cannot hold, also in commands
/// that the trace never reached. Raises the peak of a bank to the IDs that were asked of it.
Problems checkFit(const Narrator &narrator, std::vector<BankUse> &banks);

std::vector<ChannelTime> channelTimesOf(const sim::Trace &trace, Chip chip);

} // namespace sluice::analysis
