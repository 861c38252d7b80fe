#pragma once

#include "engine/program/Program.h"

#include <string>

namespace sluice::binary {

/// One line that names the tile, the BD or register, and each field that is in use. A view can call
/// this for just the rows that it shows.
std::string describe(const Command &command);

/// Line n describes command n - 1, after its byte offset in the TXN.
std::string listingOf(const Commands &commands);

/// "memtile (0,1) BD 3 word 7", "shim (0,0) MM2S 0 status" and so on.
std::string describe(Address address);

/// The source, the packet ID if there is one, and the destinations.
std::string describe(const Flow &flow);

/// The fields that are in use, as `key=value`.
std::string describe(TileId tile, const Bd &bd);

} // namespace sluice::binary
