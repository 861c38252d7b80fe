#pragma once

#include "engine/document/Snapshot.h"

#include <filesystem>
#include <string>
#include <vector>

namespace sluice::document {

enum class ExportFormat : std::uint8_t {
  /// The sequence.
  Txn,
  /// The static configuration, as a TXN.
  Config,
  /// Of a design without cores, or a copy of the companion with the new DMA configuration.
  Xclbin,
  /// mlir-aie IR without Sluice's ops.
  Mlir,
  /// The trace, as JSON. The only format that a design which does not fit has.
  Perfetto
};

struct ExportOptions {
  /// Drops redundant writes and waits from the sequence.
  bool optimize = false;
  /// Plain IR for a compiler that only has to make the xclbin: the sequence keeps its arguments.
  bool emptySequence = false;
};

Result<std::string> exportBytes(const Snapshot &snapshot, ExportFormat format,
                                ExportOptions options = {});

/// Fails if `path` is the source or its companion, by whatever name.
Result<void> checkNotInput(const Source &source, const std::filesystem::path &path);

/// Writes as writeFile() does, but never over an input.
Result<void> exportFile(const Snapshot &snapshot, ExportFormat format,
                        const std::filesystem::path &path, ExportOptions options = {});

/// Text that is derived from the source and can be kept in step with it.
struct DerivedText {
  std::string text;
  /// For each line, the first at 0, where it comes from in Snapshot::text(). Line 0 if nowhere.
  std::vector<SourceLocation> sources;
  /// For each line of a TXN's listing, the position of its command in the sequence.
  std::vector<int> commands;
};

/// The IR with fifos lowered and everything placed and numbered.
Result<DerivedText> loweredIr(const Snapshot &snapshot);

/// The disassembly of the exported sequence.
Result<DerivedText> transactionListing(const Snapshot &snapshot);

} // namespace sluice::document
