#pragma once

#include "engine/document/edit/Draft.h"

/// Keeps flows, allocations and switches in step with the chains and tasks that use a channel.
namespace sluice::document::edit {

/// Through its allocation, if it has no number of its own. Empty for a fifo's.
std::optional<ChannelRef> channelOf(mlir::Operation *op);

/// Whether any op names the channel by its number.
bool isMentioned(aie::DeviceOp device, const ChannelRef &channel);

std::vector<mlir::Operation *> symbolUsers(aie::DeviceOp device, llvm::StringRef symbol);

/// Empty if the snapshot has none.
std::span<const Command> sequenceOf(const Snapshot &snapshot);

/// Those that the snapshot's program never writes, in rising order.
std::vector<BdId> unusedIds(const Snapshot &snapshot, BankId bank);

/// The first of those in the bank of the transfer that `op` is.
std::optional<BdId> unusedIdBeside(const Draft &draft, mlir::Operation *op);

/// Moves everything on the channel of `op`, which has one, to another index.
Result<void> setChannel(Draft &draft, mlir::Operation *op, int index);

/// Makes one end of a fifo ask for a channel. The compiler moves any fifo that does not ask.
void pinChannel(Draft &draft, aie::FifoOp fifo, int end, int index);

/// Erases the flows and allocations of a channel if nothing runs at either end any more.
void dropIdleFlows(Draft &draft, aie::DeviceOp device, const ChannelRef &channel);

} // namespace sluice::document::edit
