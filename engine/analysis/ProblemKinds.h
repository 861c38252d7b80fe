#pragma once

#include "engine/sim/ProblemKinds.h"

namespace sluice::problem {

/// The sequence waits for a token that no task will send. Set `issue_token`, or drop the wait.
inline constexpr ProblemKind waitWithoutToken{"wait-without-token", Verdict::Deadlock};
/// The sequence waits for a channel whose chain loops, and so never ends. Make the chain finite.
inline constexpr ProblemKind waitOnEndlessChain{"wait-on-endless-chain", Verdict::Deadlock};
/// A token cannot reach the firmware. Only shims have a route by default: add a packet flow from
/// the tile's `TileControl` to the shim's `South : 0` that keeps the header and has the
/// controller's ID.
inline constexpr ProblemKind tokenUnrouted{"token-unrouted", Verdict::Deadlock};
/// A wait needs something that the sequence does only later. Move the wait down.
inline constexpr ProblemKind waitTooEarly{"wait-too-early", Verdict::Deadlock};
/// A receiver expects more words than are sent to it. Compare lengths, repeats, padding and
/// headers.
inline constexpr ProblemKind wordsMissing{"words-missing", Verdict::Deadlock};
/// A sender is held up because a receiver takes fewer words than are sent, or is never started.
inline constexpr ProblemKind wordsNotTaken{"words-not-taken", Verdict::Deadlock};
/// A channel sends or receives on a port that no flow connects.
inline constexpr ProblemKind notConnected{"not-connected", Verdict::Deadlock};
/// Nobody is left to release a lock. Check its start value and the count of acquires and releases.
inline constexpr ProblemKind lockNeverReleased{"lock-never-released", Verdict::Deadlock};
/// Channels and cores wait for each other in a circle. More buffers or another order may break it.
inline constexpr ProblemKind waitCycle{"wait-cycle", Verdict::Deadlock};
/// The sequence waits for a channel that has halted, loops over empty BDs, or was reset and not
/// started again.
inline constexpr ProblemKind channelHalted{"channel-halted", Verdict::Deadlock};

/// The sequence finishes only if the streams hold more words than they are known to.
inline constexpr ProblemKind needsBuffering{"needs-buffering", Verdict::Hazard};
/// The sequence hangs under some order of events, such as a stalled packet holding an arbiter.
inline constexpr ProblemKind mayHang{"may-hang", Verdict::Hazard};
/// A BD is written while a task that reaches it is not proven over. Wait first, or use another ID.
inline constexpr ProblemKind liveBdRewritten{"live-bd-rewritten", Verdict::Hazard};
/// A BD ID that a static chain holds is written again, by the sequence or by a second program.
inline constexpr ProblemKind bdIdClash{"bd-id-clash", Verdict::Hazard};
/// A task is pushed while four are not proven over, and a full queue loses it. Wait for one first.
inline constexpr ProblemKind queueOverflow{"queue-overflow", Verdict::Hazard};
/// A wait takes the token of an earlier task than the one it is meant for. Wait once for each
/// token.
inline constexpr ProblemKind staleToken{"stale-token", Verdict::Hazard};
/// The sequence can end before an output is written, and the host reads stale data. Wait for it.
inline constexpr ProblemKind outputNotAwaited{"output-not-awaited", Verdict::Hazard};
/// A channel or core is reset, or the array reloaded, while it may still have work to do.
inline constexpr ProblemKind resetTooEarly{"reset-too-early", Verdict::Hazard};
/// A lock can pass 63 or drop below 0, and counts are lost. Releases and acquires do not balance.
inline constexpr ProblemKind lockOverflow{"lock-overflow", Verdict::Hazard};
/// The sequence overwrites a lock that may be in use at that moment.
inline constexpr ProblemKind lockWriteRace{"lock-write-race", Verdict::Hazard};
/// Several channels or cores compete for one lock, and under some timing one takes a count that is
/// meant for another. Give each its own pair of locks. Or a reset may leave a count behind: wait
/// for the work before it, or set the lock.
inline constexpr ProblemKind lockRace{"lock-race", Verdict::Hazard};
/// Packets of several senders reach one receiver in an order that depends on timing.
inline constexpr ProblemKind packetOrder{"packet-order", Verdict::Hazard};
/// Memory is written while another channel or core may be using it. Guard it with locks.
inline constexpr ProblemKind dataRace{"data-race", Verdict::Hazard};

/// The design has no runtime sequence, so there is nothing to finish.
inline constexpr ProblemKind noSequence{"no-sequence", Verdict::Undecided};
/// Several channels or cores compete for one lock, so the outcome may depend on who is first. Give
/// each its own pair of locks. Or a reset may leave a count behind: wait for the work before it, or
/// set the lock.
inline constexpr ProblemKind contendedLock{"contended-lock", Verdict::Undecided};
/// Packet flows share an arbiter or a receiver, and nothing fixes their order.
inline constexpr ProblemKind sharedArbiter{"shared-arbiter", Verdict::Undecided};
/// An order that safety needs may be kept by code that is not visible, or by the grain of single
/// words, which is not followed.
inline constexpr ProblemKind orderUnknown{"order-unknown", Verdict::Undecided};

/// A core's code is not visible. It is assumed to supply every lock that its channels wait for.
inline constexpr ProblemKind idealCore{"ideal-core", Verdict::Completes};
/// The array does not end as it began, and a later dispatch in the same context can go wrong.
inline constexpr ProblemKind laterDispatch{"later-dispatch", Verdict::Completes};
/// A core reads a parameter for the next dispatch before the sequence writes it. Dispatching again
/// is safe only with the same value.
inline constexpr ProblemKind parameterReadEarly{"parameter-read-early", Verdict::Completes};
/// A transfer or some words are left over when the sequence ends. They shift the next dispatch.
inline constexpr ProblemKind leftOver{"left-over", Verdict::Completes};
/// A BD is run fewer times than its iteration has steps, or is used again in mid-iteration.
/// Iteration only moves the base: the runs must come from a repeat count.
inline constexpr ProblemKind iterationMismatch{"iteration-mismatch", Verdict::Completes};
/// A transfer stores several words at one address, and only the last survives.
inline constexpr ProblemKind overlappingWrites{"overlapping-writes", Verdict::Completes};
/// Whether a BD that waits for an exact lock value leaves it unchanged is not documented for sure.
/// It is assumed to.
inline constexpr ProblemKind exactAcquire{"exact-acquire", Verdict::Completes};
/// The sequence finishes, but is estimated to take longer than the driver's 2 s watchdog allows.
inline constexpr ProblemKind watchdog{"watchdog", Verdict::Completes};

} // namespace sluice::problem
