#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// A channel reaches a BD that was never written, or whose valid bit is clear, and halts. Write the
/// whole chain before the push.
inline constexpr ProblemKind invalidBd{"invalid-bd", Verdict::Hazard};
/// A memtile's even channels can use only BD IDs 0-23, and its odd channels only 24-47.
inline constexpr ProblemKind wrongBank{"wrong-bank", Verdict::Hazard};
/// A BD names memory or a lock that its channel cannot reach. Only memtile channels 0-3 reach the
/// memtiles on either side, and only inside the partition.
inline constexpr ProblemKind unreachable{"unreachable", Verdict::Hazard};
/// A BD sends a packet of no words, which is undefined.
inline constexpr ProblemKind emptyPacket{"empty-packet", Verdict::Hazard};
/// A switch has no rule for a packet's ID, or rules that disagree. Add or mend the packet flow.
inline constexpr ProblemKind packetUnrouted{"packet-unrouted", Verdict::Hazard};
/// Shim channels have no reset: the same bit pauses them, and their queue stays.
inline constexpr ProblemKind shimReset{"shim-reset", Verdict::Hazard};
/// A memtile BD uses the memory of the tile to its west, where the design has no buffer. A local
/// address needs 0x80000 added.
inline constexpr ProblemKind westNeighbour{"west-neighbour", Verdict::Completes};
/// A transfer goes past the declared end of a host buffer. Make sure that the host's is larger.
inline constexpr ProblemKind pastArgument{"past-argument", Verdict::Completes};
/// The simulation was given up after too many events, or because part of the array runs for ever.
inline constexpr ProblemKind eventLimit{"event-limit", Verdict::Undecided};

} // namespace sluice::problem
