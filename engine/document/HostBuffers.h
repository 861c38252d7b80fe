#pragma once

#include "engine/document/Snapshot.h"
#include "engine/sim/Memory.h"

#include <filesystem>
#include <map>
#include <span>
#include <string_view>

namespace sluice::document {

using HostBuffers = std::map<ArgumentIndex, sim::Memory>;

/// The data of a NumPy array in C order, or any other bytes as they are. It must suit `argument`.
Result<sim::Memory> decodeHostBuffer(std::string_view bytes, const Argument &argument);

Result<sim::Memory> readHostBuffer(const std::filesystem::path &path, const Argument &argument);

/// A name that ends in .npy gets a NumPy array of the argument's shape and type.
std::string encodeHostBuffer(const std::filesystem::path &path, std::span<const std::uint8_t> bytes,
                             const Argument &argument);
Result<void> writeHostBuffer(const std::filesystem::path &path, std::span<const std::uint8_t> bytes,
                             const Argument &argument);

/// Makes a buffer ready to be saved. Returns a warning if any of it was unknown.
std::optional<Problem> zeroUnknownBytes(sim::Memory &memory, ArgumentIndex argument);

/// Runs the snapshot's program with data. The outputs are the `arguments` of each dispatch.
sim::Trace simulateData(const Snapshot &snapshot, HostBuffers inputs,
                        const std::stop_token &stop = {});

} // namespace sluice::document
