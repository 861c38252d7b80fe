#include "engine/document/Perfetto.h"

#include "engine/binary/Listing.h"
#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/Support/JSON.h>

#include <set>

namespace sluice::document {
namespace {

struct Track {
  int process;
  int thread;
};

class TraceWriter {
public:
  TraceWriter(const Snapshot &snapshot, llvm::raw_ostream &stream)
      : m_snapshot(snapshot), m_trace(snapshot.trace), m_json(stream) {}

  void write() {
    m_json.object([&] {
      m_json.attribute("displayTimeUnit", "ns");
      m_json.attributeObject("otherData", [&] {
        m_json.attribute("times", "Estimates from Sluice's simulator, not measurements");
      });
      m_json.attributeArray("traceEvents", [&] {
        writeFirmware();
        for (const sim::ChannelTrace &channel : m_trace.channels)
          writeChannel(channel);
        for (const sim::CoreTrace &core : m_trace.cores)
          writeCore(core);
        writeCounters();
      });
    });
  }

private:
  void writeFirmware() {
    constexpr Track track{1, 1};
    name("process_name", track, "sequence (simulated)");
    name("thread_name", track, "firmware");
    for (const sim::CommandRun &run : m_trace.commands)
      if (run.ended > run.began)
        slice(track, "firmware", binary::describe(*run.command), run.began, run.ended,
              run.command->location);
  }

  void writeChannel(const sim::ChannelTrace &channel) {
    std::string title = text("{0} {1}", channel.id.direction, channel.id.index);
    if (const std::string_view carried = nameOf(channel.id, m_snapshot.program); !carried.empty())
      title += text(" {0}", carried);
    const Track track = addTrack(channel.id.tile, title);
    for (const auto &[index, run] : llvm::enumerate(channel.runs)) {
      const SourceLocation location = m_trace.locationOf(run);
      const BdId id = m_trace.versionOf(run).id;
      slice(track, "stall", "waits for a lock", channel.loadedAt(index), run.acquired, location);
      slice(track, "stall", "waits for the stream", run.acquired, run.moving, location);
      slice(track, "transfer", id < firstOverflowBdId ? text("BD {0}", id) : "BD without an ID",
            run.moving, run.ended, location);
    }
  }

  void writeCore(const sim::CoreTrace &core) {
    const Track track = addTrack(core.tile, "core");
    for (const sim::CoreRun &run : core.runs) {
      const SourceLocation location = core.operations[run.operation].location;
      slice(track, "core", "computes", run.began, run.arrived, location);
      slice(track, "stall", "waits", run.arrived, run.done, location);
    }
  }

  void writeCounters() {
    std::map<LockId, std::string> lockNames;
    for (const Lock &lock : m_snapshot.program.configurations.front().locks)
      lockNames[lock.id] = lock.name;
    for (const sim::LockTrace &lock : m_trace.locks) {
      const std::string title = text("lock {0} {1}", lock.id.index, lockNames[lock.id]);
      for (const sim::LockEvent &event : lock.events)
        counter(lock.id.tile, title, m_trace.timeOf(event), event.valueAfter);
    }
    for (const analysis::BankUse &use : m_snapshot.report.banks) {
      const std::string title = text("BD IDs in {0} (limit {1})", use.bank, use.limit);
      for (const analysis::UseSample &sample : use.samples)
        counter(use.bank.tile, title, sample.time, sample.held);
    }
  }

  int processOf(TileId tile) {
    // The firmware is 1, and column -1 comes first.
    const int process = 2 + (tile.column + 1) * rowCount + tile.row;
    if (m_namedTiles.insert(tile).second)
      name("process_name", {process, 0}, toString(tile));
    return process;
  }

  Track addTrack(TileId tile, const std::string &title) {
    const Track track{processOf(tile), ++m_lastThread};
    name("thread_name", track, title);
    return track;
  }

  void event(const char *phase, const std::string &title, Track track,
             llvm::function_ref<void()> rest) {
    m_json.object([&] {
      m_json.attribute("ph", phase);
      m_json.attribute("name", validUtf8(title));
      m_json.attribute("pid", track.process);
      m_json.attribute("tid", track.thread);
      rest();
    });
  }

  void name(const char *what, Track track, const std::string &title) {
    event("M", what, track, [&] {
      m_json.attributeObject("args", [&] { m_json.attribute("name", validUtf8(title)); });
    });
  }

  void time(llvm::StringRef key, Cycles cycles) {
    const int perMicrosecond = timingOf(m_snapshot.program.device.chip).cyclesPerMicrosecond;
    m_json.attributeBegin(key);
    m_json.rawValue(text("{0:F3}", static_cast<double>(cycles.count) / perMicrosecond));
    m_json.attributeEnd();
  }

  void slice(Track track, const char *category, const std::string &title, Cycles from, Cycles until,
             SourceLocation location) {
    until = std::min(until, m_trace.end);
    if (from >= until)
      return;
    event("X", title, track, [&] {
      m_json.attribute("cat", category);
      time("ts", from);
      time("dur", until - from);
      m_json.attributeObject("args", [&] { m_json.attribute("line", location.line); });
    });
  }

  void counter(TileId tile, const std::string &title, Cycles moment, int value) {
    event("C", title, {processOf(tile), 0}, [&] {
      time("ts", std::min(moment, m_trace.end));
      m_json.attributeObject("args", [&] { m_json.attribute("value", value); });
    });
  }

  const Snapshot &m_snapshot;
  const sim::Trace &m_trace;
  llvm::json::OStream m_json;
  std::set<TileId> m_namedTiles;
  /// Above the number of any process, which Perfetto would take for its main thread.
  int m_lastThread = 100;
};

} // namespace

std::string perfettoTrace(const Snapshot &snapshot) {
  std::string json;
  llvm::raw_string_ostream stream(json);
  TraceWriter(snapshot, stream).write();
  return json;
}

} // namespace sluice::document
