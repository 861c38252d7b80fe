#include "widgets/state/Wording.h"

#include "engine/target/Text.h"
#include "widgets/Theme.h"

#include <array>

namespace sluice::widgets {
namespace {

template <typename... Values>
QString phrase(const char *pattern, const Values &...values) {
  return QString::fromStdString(text(pattern, values...));
}

QString counted(std::int64_t count, std::string_view noun) {
  return QString::fromStdString(plural(count, noun));
}

QString describeAddress(Address address) {
  return phrase("register {0:x} of {1}", offsetOf(address), tileOf(address));
}

/// The buffer that a BD starts in, and how far into it.
std::pair<QString, Bytes> placeOf(const Schedule &schedule, const Bd &bd, Cycles time) {
  if (bd.argument) {
    const auto &arguments = schedule.program.arguments;
    const auto index = std::size_t(raw(*bd.argument));
    const bool named = index < arguments.size() && !arguments[index].name.empty();
    return {named ? QString::fromStdString(arguments[index].name) : phrase("argument {0}", index),
            bd.address};
  }
  for (const Buffer &buffer : schedule.configuration(schedule.configurationAt(time)).buffers) {
    if (buffer.tile == bd.memory && buffer.address <= bd.address &&
        bd.address < buffer.address + buffer.size && !buffer.name.empty())
      return {QString::fromStdString(buffer.name), bd.address - buffer.address};
  }
  return {phrase("address {0:x}", bd.address), Bytes(0)};
}

/// " (is 0, needs 1)".
QString describeNeed(const Schedule &schedule, const Acquire &acquire, Cycles time) {
  const sim::LockTrace *lock = schedule.find(acquire.lock);
  return phrase(" (is {0}, needs {1}{2})", lock ? lockValueAt(schedule.trace, *lock, time) : 0,
                acquire.mode == Acquire::Mode::Equal ? "exactly " : "", acquire.value);
}

QString describeProgress(const Schedule &schedule, const sim::ChannelTrace &channel, int run,
                         Cycles time) {
  const Phases phases = phasesOf(schedule.trace, channel, run);
  const Words length = schedule.trace.bdOf(channel.runs[run]).length;
  const char *verb = channel.id.direction == Direction::MM2S ? "sending" : "receiving";
  if (phases.ended == never || !schedule.pacersOf(channel, run, phases).empty())
    return verb + (' ' + counted(length.count, "word"));
  const double share =
      double((time - phases.moving).count) / double((phases.ended - phases.moving).count);
  return phrase("{0} word {1} of {2}", verb,
                std::min(length.count, std::int64_t(share * double(length.count)) + 1), length);
}

} // namespace

QString labelOf(TileId tile) {
  constexpr std::array kinds{"Shim", "Memtile", "Core"};
  return phrase("{0} {1},{2}", kinds[raw(tile.kind())], tile.column, tile.row);
}

QString labelOf(ChannelId channel) { return phrase("{0} {1}", channel.direction, channel.index); }

QString labelOf(BdId id) {
  return id < firstOverflowBdId ? "BD " + QString::number(raw(id)) : "BD with no ID";
}

QString labelOf(Bank bank) { return bank == Bank::Whole ? "BD IDs" : titleOf(bank) + " bank"; }

QString titleOf(const Schedule &schedule, ChannelId channel) {
  const QString name = schedule.nameOf(channel);
  return name.isEmpty() ? titleOf(channel) : titleOf(channel) + ": " + name;
}

QString nameOf(const Schedule &schedule, LockId lock, Cycles time) {
  const Lock *declared = schedule.declarationOf(lock, time);
  return declared && !declared->name.empty() ? QString::fromStdString(declared->name)
                                             : QString::number(lock.index);
}

QString describe(const Schedule &schedule, const Bd &bd, Cycles time) {
  const auto [place, offset] = placeOf(schedule, bd, time);
  return counted(bd.length.count, "word") + " at " + place +
         (offset.count != 0 ? phrase(" + {0} B", offset) : QString());
}

QString describe(const Command &command) {
  return std::visit(
      Overloaded{
          [](const cmd::WriteBd &write) {
            return "writes " + labelOf(write.id) + phrase(" of {0}", write.tile);
          },
          [](const cmd::PatchBd &patch) {
            return "points " + labelOf(patch.id) +
                   phrase(" of {0} at argument {1}", patch.tile, patch.argument);
          },
          [](const cmd::Push &push) {
            return "pushes " + labelOf(push.first) + phrase(" to {0}", push.channel) +
                   (push.runs > 1 ? phrase(", {0} times", push.runs) : QString()) +
                   (push.token ? ", with a token" : "");
          },
          [](const cmd::Sync &sync) { return phrase("waits for token of {0}", sync.channel); },
          [](const cmd::SetLock &set) { return phrase("sets {0} to {1}", set.lock, set.value); },
          [](const cmd::BlockWrite &write) {
            return "writes " + counted(std::ssize(write.words), "word") + " at " +
                   describeAddress(write.address);
          },
          [](const cmd::Poll &poll) {
            const Register polled = registerAt(poll.address);
            if (const auto *status = std::get_if<reg::ChannelStatus>(&polled))
              return phrase("polls the status of {0}", status->channel);
            return QString("polls " + describeAddress(poll.address));
          },
          [](const cmd::LoadPdi &) { return QString("loads a configuration"); },
          [](const cmd::Verbatim &) { return QString("runs an op that is not simulated"); },
          [](const auto &write) { return QString("writes " + describeAddress(write.address)); }},
      command.action);
}

QString describe(TimeRange span) {
  if (span.until == never)
    return "from " + formatTime(span.from) + " on";
  const Cycles resolution(std::max<std::int64_t>(1, span.length().count / 100));
  return formatTime(span.from, resolution) + " to " + formatTime(span.until, resolution) + " (" +
         formatTime(span.length()) + ')';
}

QString describePeak(const analysis::BankUse &use) {
  return phrase("{0} of {1} IDs", use.peak, use.limit);
}

QStringList describeHolders(const Schedule &schedule, const analysis::BankUse &use) {
  QStringList lines;
  for (const analysis::BankHolder &holder : use.holders)
    lines += (labelOf(holder.channel) + ' ' + schedule.nameOf(holder.channel)).trimmed() +
             phrase(" holds {0} at the peak", holder.ids);
  return lines;
}

QString describeWait(const Schedule &schedule, const sim::ChannelTrace &channel, int run,
                     Activity activity, Cycles time) {
  if (activity == Activity::WaitsForStream)
    return channel.id.direction == Direction::S2MM ? "waits for data" : "waits to send";
  const auto &acquire = schedule.trace.bdOf(channel.runs[run]).acquire;
  return activity == Activity::WaitsForLock && acquire
             ? "waits for lock " + nameOf(schedule, acquire->lock, time)
             : "starts its task";
}

QString describeWait(const Schedule &schedule, const sim::CoreOperation &operation, Cycles time) {
  if (const auto *acquire = std::get_if<Acquire>(&operation.action))
    return "waits for lock " + nameOf(schedule, acquire->lock, time);
  return std::holds_alternative<sim::core::Get>(operation.action) ? "waits for data"
                                                                  : "waits to send";
}

QString statusOf(const Schedule &schedule, ChannelId channel, Cycles time) {
  const sim::ChannelTrace *trace = schedule.find(channel);
  if (!trace)
    return "never started";
  const Moment moment = schedule.momentOf(*trace, time);
  if (!moment.run)
    return "idle";
  const sim::BdRun &run = trace->runs[*moment.run];
  const Bd &bd = schedule.trace.bdOf(run);
  QString status = moment.activity == Activity::Busy
                       ? describeProgress(schedule, *trace, *moment.run, time)
                       : describeWait(schedule, *trace, *moment.run, moment.activity, time);
  if (moment.activity == Activity::WaitsForLock && bd.acquire)
    status += describeNeed(schedule, *bd.acquire, time);
  if (moment.activity == Activity::WaitsForStream && moment.span.until == never)
    status += phrase(" after {0} of {1} words", trace->movedInLastRun, bd.length);
  return status + ", " + labelOf(schedule.trace.versionOf(run).id);
}

QString statusOf(const Schedule &schedule, const sim::CoreTrace &core, Cycles time) {
  const Moment moment = coreAt(schedule.trace, core, time);
  if (!moment.run)
    return "idle";
  if (moment.activity == Activity::Busy)
    return "computes";
  const sim::CoreOperation &operation = core.operations[core.runs[*moment.run].operation];
  const auto *acquire = std::get_if<Acquire>(&operation.action);
  return describeWait(schedule, operation, time) +
         (acquire ? describeNeed(schedule, *acquire, time) : QString());
}

QString statusOf(const Schedule &schedule, const analysis::BdLifetime &lifetime, Cycles time) {
  const sim::ChannelTrace *channel = schedule.find(lifetime.channel);
  const Moment moment = channel ? schedule.momentOf(*channel, time) : Moment{};
  const bool moves =
      moment.activity == Activity::Busy && channel->runs[*moment.run].version == lifetime.version;
  return (moves ? "moving on " : "held by ") + labelOf(lifetime.channel) + ": " +
         describe(schedule, *schedule.trace.bds[raw(lifetime.version)].bd, time);
}

QString statusOf(const BankRows &bank, Cycles time) {
  return phrase("{0} of {1} IDs held, {2} at the peak", bank.held().valueAt(time), bank.use().limit,
                bank.use().peak);
}

QString joinLines(QStringList lines, SourceLocation location) {
  lines.removeAll(QString());
  if (location.line > 0)
    lines += phrase("line {0}", location.line);
  return lines.join('\n');
}

} // namespace sluice::widgets
