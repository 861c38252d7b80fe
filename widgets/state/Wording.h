#pragma once

#include "widgets/state/Schedule.h"

#include <QString>

/// The phrases of labels, tool tips and the state view. All are plain text.
namespace sluice::widgets {

/// "Memtile 0,1", "Core 0,2".
QString labelOf(TileId tile);
/// "MM2S 0".
QString labelOf(ChannelId channel);
/// "BD 3", or "BD with no ID".
QString labelOf(BdId id);
/// "Even bank", or "BD IDs" where a tile has only one.
QString labelOf(Bank bank);
/// "Memtile (0,1) MM2S 0", and its name if it has one.
QString titleOf(const Schedule &schedule, ChannelId channel);
/// The lock's name, or else its number.
QString nameOf(const Schedule &schedule, LockId lock, Cycles time);

/// "64 words of buf0 + 256 B".
QString describe(const Schedule &schedule, const Bd &bd, Cycles time);
/// "pushes BD 0 to shim (0,0) MM2S 0, with a token".
QString describe(const Command &command);
/// "1.2 µs to 3.4 µs (2.2 µs)", or "from 1.2 µs on".
QString describe(TimeRange span);
/// "34 of 24 IDs".
QString describePeak(const analysis::BankUse &use);
/// A line for each: "MM2S 0 out holds 32 at the peak".
QStringList describeHolders(const Schedule &schedule, const analysis::BankUse &use);

/// What a channel's run waits for, short enough for a timeline: "waits for lock full".
QString describeWait(const Schedule &schedule, const sim::ChannelTrace &channel, int run,
                     Activity activity, Cycles time);
QString describeWait(const Schedule &schedule, const sim::CoreOperation &operation, Cycles time);

/// What is going on at `time`, in one line.
QString statusOf(const Schedule &schedule, ChannelId channel, Cycles time);
QString statusOf(const Schedule &schedule, const sim::CoreTrace &core, Cycles time);
QString statusOf(const Schedule &schedule, const analysis::BdLifetime &lifetime, Cycles time);
QString statusOf(const BankRows &bank, Cycles time);

/// A tool tip's lines, less the empty ones, and then the line of the source if there is one.
QString joinLines(QStringList lines, SourceLocation location = {});

} // namespace sluice::widgets
