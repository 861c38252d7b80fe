#pragma once

#include "engine/document/Snapshot.h"
#include "engine/ir/Reader.h"
#include "engine/passes/LowerOptions.h"

/// For those parts of the document that work on MLIR. A snapshot keeps no module, so each of them
/// reads its own, and may change it on any thread.
namespace sluice::document {

enum class Purpose : std::uint8_t {
  Lowering,
  /// With the map that ir::Editor needs. The module may break a rule, so that it can be mended.
  Editing
};

/// The snapshot's text as a module, or the first error in it.
Result<ir::Source> parse(const Snapshot &snapshot, Purpose purpose);
Result<ir::Source> parse(std::string_view text, const Options &options, Purpose purpose);

passes::LowerOptions lowerOptionsOf(const Options &options, std::stop_token stop = {});

} // namespace sluice::document
