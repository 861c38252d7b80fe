#pragma once

#include "engine/analysis/Report.h"
#include "engine/document/Options.h"
#include "engine/document/Source.h"
#include "engine/document/Transfer.h"
#include "engine/program/Program.h"
#include "engine/sim/Trace.h"

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::ir {
struct Source;
} // namespace sluice::ir

namespace sluice::document {

/// The place in the user's Python that an op was generated from.
struct Origin {
  std::string file;
  int line = 0;
  int column = 0;
};

/// Everything that is known about one version of a source. It never changes, so any thread may read
/// it. If the source could not be lowered, there are only the text, the choices and the problems.
struct Snapshot {
  Snapshot() = default;
  /// The trace points into the program.
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;

  Source source;
  Options options;
  /// False leaves `program` and `trace` empty.
  bool hasProgram = false;
  Program program;
  sim::Trace trace;
  analysis::Report report;
  /// The size of the exported sequence. Empty if there is none, or it cannot be encoded.
  std::optional<Bytes> txnBytes;

  /// What the file offers, and the two that were taken.
  std::vector<passes::DeviceOutline> devices;
  std::string device;
  std::string sequence;
  /// The external functions that cores call, for Options::kernels.
  std::vector<std::string> kernels;

  /// These five are sorted by location, and are there even if the text breaks a rule, so that it
  /// can be mended. Devices and sequences that were not taken have no transfers.
  std::vector<Transfer> transfers;
  std::vector<Marker> markers;
  std::vector<Declaration> buffers;
  std::vector<Declaration> locks;
  /// Each has the tile that it leaves, and no name.
  std::vector<Declaration> cascades;

  /// By the line of the op in the text.
  std::map<int, Origin> origins;
  /// The disassembly of a binary. Empty for IR.
  std::string listing;
  /// Only kept from being freed; see Detail::BeforeExit.
  std::shared_ptr<const ir::Source> spentIr;

  /// What locations refer to.
  [[nodiscard]] std::string_view text() const { return listing.empty() ? source.bytes : listing; }
  /// These three return null if there is none.
  [[nodiscard]] const Transfer *transferAt(SourceLocation location) const;
  [[nodiscard]] const Transfer *transferOnLine(int line) const;
  [[nodiscard]] const Origin *originOf(SourceLocation location) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

enum class Detail : std::uint8_t {
  Full,
  /// Leaves out transfers, markers, buffers and locks, which only an editor needs.
  ReportOnly,
  /// The same, for a process that ends soon: the module is kept, as freeing it takes a twentieth of
  /// the time.
  BeforeExit
};

/// The steps of analyse(), in order. A binary is not lowered.
enum class Stage : std::uint8_t { Reading, Lowering, Simulating };

/// Reads, lowers, simulates and checks. Safe on any thread, and never null. If `stop` is requested
/// it returns early, with a `cancelled` problem. `onStage` is called as each stage begins.
SnapshotPtr analyse(Source source, Options options = {}, const std::stop_token &stop = {},
                    Detail detail = Detail::Full, const std::function<void(Stage)> &onStage = {});

/// For a source that could not even be read.
SnapshotPtr failedSnapshot(Source source, Problem problem);

/// The user's name for what a channel carries, or nothing.
std::string_view nameOf(ChannelId channel, const Program &program);

/// For JSON. Names and paths may hold any bytes; those that are not UTF-8 are replaced.
std::string validUtf8(std::string_view bytes);

/// "file:line:col: error: text [code]", then a line for each note.
std::string describe(const Problem &problem, const std::filesystem::path &file);
inline std::string describe(const Problem &problem, const Snapshot &snapshot) {
  return describe(problem, snapshot.source.path);
}

} // namespace sluice::document
