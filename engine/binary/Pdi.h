#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Command.h"

/// A CDO is a list of register writes, and a PDI is the boot image that carries it to the firmware.
namespace sluice::binary {

/// The commands are writes of any form, or Verbatim ones that came from decodeCdo(). A BD cannot
/// have an argument, as nothing patches a CDO.
Result<Blob> encodeCdo(const Commands &commands);

/// The writes, lifted. Polls, delays and markers come as Verbatim commands in the CDO's own words.
Result<Commands> decodeCdo(BlobView cdo);

Blob encodePdi(BlobView cdo);

/// The commands of all its partitions, as decodeCdo() gives them.
Result<Commands> decodePdi(BlobView pdi);

bool looksLikeCdo(BlobView file);
bool looksLikePdi(BlobView file);

} // namespace sluice::binary
