#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Command.h"
#include "engine/target/Device.h"

namespace sluice::binary {

/// What hands a TXN to the firmware. A shim sees host memory 0x80000000 higher than the host does.
enum class Loader : std::uint8_t {
  /// The firmware adds that for the first five buffers, and the TXN's patches for the others.
  Xclbin,
  /// The runtime adds it for all.
  FullElf
};

/// A transaction: the list of operations that the firmware runs.
struct Txn {
  /// As the header claims. Old compilers write npu1 and five columns whatever the target.
  Device device;
  /// Lifted, and without locations.
  Commands commands;
  /// FullElf only if a patch shows it. The offsets in `commands` are into the buffers either way.
  Loader loader = Loader::Xclbin;
};

/// Writes version 0.1. IDs and field values must be within the hardware's limits.
Blob encodeTxn(Device device, const Commands &commands, Loader loader = Loader::Xclbin);

/// The size of what encodeTxn() would write, without encoding anything.
Bytes txnSize(const Commands &commands);
/// One command's share of that.
Bytes txnSize(const Command &command);

/// Reads version 0.1 or 1.0, as bytes or as text with one hexadecimal word a line.
Result<Txn> decodeTxn(BlobView file);

/// Whether `file` starts as a TXN does, in either form.
bool looksLikeTxn(BlobView file);

/// The operations that have no Command of their own.
/// @{
cmd::Verbatim preemption(std::uint32_t level);
cmd::Verbatim createScratchpad(std::uint32_t usage, std::uint32_t size);
cmd::Verbatim updateFromScratchpad(Address address, std::uint32_t parameter, std::uint32_t function,
                                   std::uint32_t operand);
/// For a register that is not the address of a shim BD.
cmd::Verbatim patchOfRegister(Address address, ArgumentIndex argument, Bytes offset);
/// @}

/// Empty for anything but a preemption.
std::optional<std::uint32_t> preemptionLevelOf(const cmd::Verbatim &verbatim);

/// Whether the operation is known to leave the array as it is.
bool isInert(const cmd::Verbatim &verbatim);

} // namespace sluice::binary
