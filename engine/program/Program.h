#pragma once

#include "engine/program/Command.h"
#include "engine/program/routing/Routing.h"
#include "engine/target/Device.h"
#include "engine/target/Ports.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sluice {

/// The shape of a buffer as the source declares it. For display and for `.npy` files.
struct Layout {
  std::vector<std::int64_t> shape;
  std::string elementType = "i32";
  int elementBits = 32;
};

/// Initial contents are block writes in the configuration's setup.
struct Buffer {
  std::string name;
  TileId tile;
  Bytes address;
  Bytes size;
  Layout layout;
  SourceLocation location;
};

/// The initial value is a SetLock in the configuration's setup.
struct Lock {
  std::string name;
  LockId id;
  SourceLocation location;
};

/// A connection as the user knows it. What the hardware does is in the Routing.
struct Flow {
  std::string name;
  Endpoint source;
  std::vector<Endpoint> destinations;
  std::optional<PacketId> packet;
  SourceLocation location;
};

struct CoreCode;

/// A core that starts when its configuration is loaded.
struct Core {
  TileId tile;
  /// Null where the code is not visible: an ELF file, or a binary.
  std::shared_ptr<const CoreCode> code;
  SourceLocation location;
};

struct Cascade {
  TileId from;
  TileId to;
};

/// What one PDI sets up.
struct Configuration {
  std::string name;
  std::vector<Buffer> buffers;
  std::vector<Lock> locks;
  std::vector<Flow> flows;
  /// The user's name for what a channel carries: a fifo, an allocation or a dma_start's result.
  std::map<ChannelId, std::string> channelNames;
  std::vector<Core> cores;
  std::vector<Cascade> cascades;
  Routing routing;
  /// Memory contents, lock values, static BDs, their pushes, and any other register but the
  /// switches'. Every BD is written before it is pushed, and nothing blocks.
  Commands setup;
  SourceLocation location;
};

/// A host buffer.
struct Argument {
  std::string name;
  /// Empty if the source does not say.
  std::optional<Bytes> size;
  Layout layout;
};

/// A schedule with everything placed, numbered and routed, whether it came from IR or a binary.
/// Its BD IDs and field values may exceed the hardware's; it can be simulated all the same.
struct Program {
  Device device;
  /// Never empty. The first is loaded before the first dispatch.
  std::vector<Configuration> configurations{1};
  /// What the firmware runs at each dispatch. Empty if the design has no sequence.
  std::optional<Commands> sequence;
  /// By ArgumentIndex.
  std::vector<Argument> arguments;
  /// Found while building it: shortages other than BD IDs, warnings, and what is not modelled.
  Problems problems;
};

} // namespace sluice
