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

/// Moves everything on the channel of `op`, which has one, to another index.
Result<void> setChannel(Draft &draft, mlir::Operation *op, int index);

/// Erases the flows and allocations of a channel if nothing runs at either end any more.
void dropIdleFlows(Draft &draft, aie::DeviceOp device, const ChannelRef &channel);

} // namespace sluice::document::edit
