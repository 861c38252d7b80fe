#include "engine/document/Perfetto.h"

#include "engine/binary/Listing.h"
#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/NativeFormatting.h>

#include <set>

namespace sluice::document {
namespace {

struct Track {
  int process;
  int thread;
};

/// The start of an event's JSON object. Millions of events share a few, which are encoded once.
class Head {
public:
  Head(llvm::StringRef kind, const std::string &title, Track track) {
    llvm::raw_string_ostream stream(m_json);
    stream << '{' << kind << R"(,"name":)" << llvm::json::Value(validUtf8(title)) << R"(,"pid":)"
           << track.process << R"(,"tid":)" << track.thread;
  }

  [[nodiscard]] llvm::StringRef json() const { return m_json; }

private:
  std::string m_json;
};

Head sliceHead(const char *category, const std::string &title, Track track) {
  return {text(R"("ph":"X","cat":"{0}")", category), title, track};
}

Head counterHead(const std::string &title, int process) {
  return {R"("ph":"C")", title, {process, 0}};
}

class TraceWriter {
public:
  TraceWriter(const Snapshot &snapshot, llvm::raw_ostream &stream)
      : m_snapshot(snapshot), m_trace(snapshot.trace), m_stream(stream), m_json(stream) {}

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
        writeCores();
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
        slice(sliceHead("firmware", binary::describe(*run.command), track), run.began, run.ended,
              run.command->location);
  }

  void writeChannel(const sim::ChannelTrace &channel) {
    std::string title = text("{0} {1}", channel.id.direction, channel.id.index);
    if (const std::string_view carried = nameOf(channel.id, m_snapshot.program); !carried.empty())
      title += text(" {0}", carried);
    const Track track = addTrack(channel.id.tile, title);
    const Head forLock = sliceHead("stall", "waits for a lock", track);
    const Head forStream = sliceHead("stall", "waits for the stream", track);
    std::vector<Head> ofId;
    ofId.reserve(raw(firstOverflowBdId) + 1);
    for (int id = 0; id < raw(firstOverflowBdId); ++id)
      ofId.push_back(sliceHead("transfer", text("BD {0}", id), track));
    ofId.push_back(sliceHead("transfer", "BD without an ID", track));
    for (const auto &[index, run] : llvm::enumerate(channel.runs)) {
      const SourceLocation location = m_trace.locationOf(run);
      slice(forLock, channel.loadedAt(index), run.acquired, location);
      slice(forStream, run.acquired, run.moving, location);
      slice(ofId[raw(std::min(m_trace.versionOf(run).id, firstOverflowBdId))], run.moving,
            run.ended, location);
    }
  }

  /// All starts of a core share its track.
  void writeCores() {
    std::map<TileId, Track> tracks;
    for (const sim::CoreTrace &core : m_trace.cores) {
      const auto [track, isNew] = tracks.try_emplace(core.tile);
      if (isNew)
        track->second = addTrack(core.tile, "core");
      const Head computes = sliceHead("core", "computes", track->second);
      const Head waits = sliceHead("stall", "waits", track->second);
      const Cycles stopped = core.stoppedBy ? m_trace.step(*core.stoppedBy).ended : never;
      for (const sim::CoreRun &run : core.runs) {
        const SourceLocation location = core.operations[run.operation].location;
        slice(computes, run.began, std::min(run.arrived, stopped), location);
        slice(waits, run.arrived, std::min(run.done, stopped), location);
      }
    }
  }

  void writeCounters() {
    std::map<LockId, std::string> lockNames;
    for (const Lock &lock : m_snapshot.program.configurations.front().locks)
      lockNames[lock.id] = lock.name;
    for (const sim::LockTrace &lock : m_trace.locks) {
      const Head head = counterHead(text("lock {0} {1}", lock.id.index, lockNames[lock.id]),
                                    processOf(lock.id.tile));
      for (const sim::LockEvent &event : lock.events)
        counter(head, m_trace.timeOf(event), event.valueAfter);
    }
    for (const analysis::BankUse &use : m_snapshot.report.banks) {
      const Head head = counterHead(text("BD IDs in {0} (limit {1})", use.bank, use.limit),
                                    processOf(use.bank.tile));
      for (const analysis::UseSample &sample : use.samples)
        counter(head, sample.time, sample.held);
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

  void name(const char *what, Track track, const std::string &title) {
    m_json.value(llvm::json::Object{{"ph", "M"},
                                    {"name", what},
                                    {"pid", track.process},
                                    {"tid", track.thread},
                                    {"args", llvm::json::Object{{"name", validUtf8(title)}}}});
  }

  /// In microseconds, to the nanosecond.
  void time(llvm::StringRef key, Cycles cycles) {
    const std::int64_t perMicrosecond =
        timingOf(m_snapshot.program.device.chip).cyclesPerMicrosecond;
    m_stream << key << cycles.count / perMicrosecond << '.';
    llvm::write_integer(m_stream, cycles.count % perMicrosecond * 1000 / perMicrosecond, 3,
                        llvm::IntegerStyle::Integer);
  }

  void slice(const Head &head, Cycles from, Cycles until, SourceLocation location) {
    until = std::min(until, m_trace.end);
    if (from >= until)
      return;
    m_json.rawValueBegin() << head.json();
    time(R"(,"ts":)", from);
    time(R"(,"dur":)", until - from);
    m_stream << R"(,"args":{"line":)" << location.line << "}}";
    m_json.rawValueEnd();
  }

  void counter(const Head &head, Cycles moment, int value) {
    m_json.rawValueBegin() << head.json();
    time(R"(,"ts":)", std::min(moment, m_trace.end));
    m_stream << R"(,"args":{"value":)" << value << "}}";
    m_json.rawValueEnd();
  }

  const Snapshot &m_snapshot;
  const sim::Trace &m_trace;
  llvm::raw_ostream &m_stream;
  llvm::json::OStream m_json;
  std::set<TileId> m_namedTiles;
  /// Above the number of any process, which Perfetto would take for its main thread.
  int m_lastThread = 100;
};

} // namespace

std::string perfettoTrace(const Snapshot &snapshot) {
  std::string json;
  llvm::raw_string_ostream stream(json);
  stream.SetBufferSize(std::size_t{1} << 16);
  TraceWriter(snapshot, stream).write();
  stream.flush();
  return json;
}

} // namespace sluice::document
