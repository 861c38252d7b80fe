#pragma once

#include "engine/document/Diff.h"
#include "engine/document/Snapshot.h"
#include "engine/fit/Request.h"

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace sluice::document {

using ChannelChoice = fit::ChannelChoice;
using FitRequest = fit::Request;

/// A repair whose binaries were checked to complete and to move the original's data.
struct Remedy {
  /// "Fold the repeats of A into 4 BDs". Also the name of the undo step.
  std::string title;
  /// One sentence for each change, and for a design that had to be lowered.
  std::vector<std::string> changes;
  /// What to change in the IRON program instead, one sentence each. May be empty.
  std::vector<std::string> advice;
  /// The `sluice-cli fit` command that makes the same choices, quoted for a POSIX shell.
  std::string commandLine;
  /// The repaired document. Its source's bytes are the new text.
  SnapshotPtr result;
  /// Of the result, and of the original on unlimited IDs. Their peaks are those of the repaired
  /// bank.
  Figures figures;
  Figures before;
  /// The file could not say the remedy as it was, so the new text has explicit chains.
  bool lowered = false;
};

/// The channel's name if it has one of its own, else "COLUMN,ROW,DIRECTION,INDEX".
std::string keyOf(const Snapshot &snapshot, ChannelId channel);

using fit::parseChannelChoice;

/// Makes the design fit and mends its hazards. One that needs nothing comes back with the same text
/// and no changes. On failure the problem says why. Safe on any thread.
Result<Remedy> fitDesign(const Snapshot &snapshot, const FitRequest &request = {},
                         const std::stop_token &stop = {}, Detail detail = Detail::Full);

struct RemedyList {
  /// At most one for each strategy, cheapest first.
  std::vector<Remedy> remedies;
  /// Why each of the other strategies does not work.
  std::vector<std::pair<fit::Strategy, Problem>> refusals;
};

/// Empty for a design that needs nothing, unless a channel is given. Of `request`, only the kind of
/// wait and `singleDispatch` count.
RemedyList listRemedies(const Snapshot &snapshot, std::optional<ChannelId> channel = {},
                        const FitRequest &request = {}, const std::stop_token &stop = {});

/// Whether fitDesign() knows a remedy for this kind of problem.
bool hasRemedies(const Problem &problem);

} // namespace sluice::document
