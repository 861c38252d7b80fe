#pragma once

#include "engine/target/Ids.h"

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

/// The part of lowering's interface that does not mention MLIR.
namespace sluice::passes {

/// How buffers without an address get one, on tiles that do not name a scheme of their own.
enum class AllocationScheme : std::uint8_t {
  /// Bank-aware where that fits, else sequential.
  Automatic,
  BankAware,
  Sequential
};

/// Ops of a sequence that are run while it is unrolled, and trips of its loops, at most.
inline constexpr std::int64_t maxUnrolledOps = 10'000'000;
/// More than fit into the 64 MiB that the driver has for a sequence.
inline constexpr std::int64_t maxCommands = 3'000'000;

struct LowerOptions {
  /// Symbol names, without the @. If empty, the device is the one that no other loads, and the
  /// sequence its first; where there was a choice, a warning says what was chosen.
  std::string device;
  std::string sequence;
  /// Values of the sequence's scalar arguments, by their position among all of its arguments.
  std::map<ArgumentIndex, std::int64_t> scalars;
  AllocationScheme scheme = AllocationScheme::Automatic;
  std::stop_token stop;
};

/// A device of a module and the sequences in it, in text order.
struct DeviceOutline {
  std::string name;
  std::vector<std::string> sequences;

  bool operator==(const DeviceOutline &) const = default;
};

} // namespace sluice::passes
