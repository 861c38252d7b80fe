#pragma once

#include "engine/passes/lower/DeviceIndex.h"
#include "engine/program/Program.h"

namespace sluice::passes {

/// What loading an allocated device sets up.
Result<Configuration> buildConfiguration(const DeviceIndex &device, Problems &problems);

/// Sets the configuration's routing and flows, which are named after its channels.
Result<void> addRoutes(Configuration &configuration, const DeviceIndex &device, Problems &problems);

Layout layoutOf(mlir::Type type);

/// The bytes of a dense constant as little-endian words, the last filled with zeros. Empty for
/// another kind of attribute.
std::optional<std::vector<std::uint32_t>> wordsOf(mlir::Attribute constant);

} // namespace sluice::passes
