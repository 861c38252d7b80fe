#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Command.h"
#include "engine/target/Device.h"

namespace sluice::binary {

/// A transaction: the list of operations that the firmware runs.
struct Txn {
  /// As the header claims. Old compilers write npu1 and five columns whatever the target.
  Device device;
  /// Lifted, and without locations.
  Commands commands;
};

/// Writes version 0.1. IDs and field values must be within the hardware's limits.
Blob encodeTxn(Device device, const Commands &commands);

/// The size of what encodeTxn() would write, without encoding anything.
Bytes txnSize(const Commands &commands);
/// One command's share of that.
Bytes txnSize(const Command &command);

/// Reads version 0.1 or 1.0, as bytes or as text with one hexadecimal word a line.
Result<Txn> decodeTxn(BlobView file);

/// Whether `file` starts as a TXN does, in either form.
bool looksLikeTxn(BlobView file);

/// Whether the operation is known to leave the array as it is.
bool isInert(const cmd::Verbatim &verbatim);

} // namespace sluice::binary
