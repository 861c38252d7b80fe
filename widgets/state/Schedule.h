#pragma once

#include "engine/document/Snapshot.h"
#include "widgets/bds/Usage.h"
#include "widgets/state/Moment.h"

#include <QString>

#include <map>
#include <vector>

namespace sluice::widgets {

/// A flow and the way that the switches lead it.
struct Wire {
  Flow flow;
  Route route;
};

/// What one tile takes part in.
struct TileUse {
  /// Receivers first. Those that only a flow names have no trace.
  std::vector<ChannelId> channels;
  /// Each start of its core, in order.
  std::vector<const sim::CoreTrace *> cores;
  std::vector<const sim::LockTrace *> locks;
  std::vector<const BankRows *> banks;
};

/// The look-ups that the views share. Making them never visits the BD runs or core steps.
class Schedule {
public:
  /// `snapshot` has a Program, and outlives this.
  explicit Schedule(const document::Snapshot &snapshot);
  Schedule(const Schedule &) = delete;
  Schedule &operator=(const Schedule &) = delete;

  const document::Snapshot &snapshot;
  const Program &program;
  const sim::Trace &trace;
  const analysis::Report &report;

  [[nodiscard]] const std::map<TileId, TileUse> &tiles() const { return m_tiles; }
  /// Worst first.
  [[nodiscard]] const std::vector<BankRows> &banks() const { return m_banks; }

  /// The one that is loaded at `time`.
  [[nodiscard]] ConfigurationIndex configurationAt(Cycles time) const;
  [[nodiscard]] const Configuration &configuration(ConfigurationIndex index) const;
  [[nodiscard]] const std::vector<Wire> &wires(ConfigurationIndex index) const;

  /// These three return null if there is none.
  [[nodiscard]] const sim::ChannelTrace *find(ChannelId channel) const;
  [[nodiscard]] const sim::LockTrace *find(LockId lock) const;
  [[nodiscard]] const Lock *declarationOf(LockId lock, Cycles time) const;
  /// `channel` is one of the trace's.
  [[nodiscard]] const StepSeries &queueOf(const sim::ChannelTrace &channel) const;

  /// The user's name for what it carries. May be empty.
  [[nodiscard]] QString nameOf(ChannelId channel) const;
  [[nodiscard]] int flowIndexOf(ChannelId channel) const;
  /// Where its first BD, or else its flow, stands.
  [[nodiscard]] SourceLocation locationOf(ChannelId channel) const;
  [[nodiscard]] SourceLocation locationOf(sim::BdVersionIndex version) const;
  /// The channel that holds most of its IDs at the peak, or else the bank itself.
  [[nodiscard]] Selection largestHolderOf(const BankRows &bank) const;
  /// That of its largest holder.
  [[nodiscard]] SourceLocation locationOf(const BankRows &bank) const;
  /// That of its core, or else of its first channel.
  [[nodiscard]] SourceLocation locationOf(TileId tile) const;
  /// That of its op, or else of the tile that it leaves.
  [[nodiscard]] SourceLocation locationOf(Cascade cascade, ConfigurationIndex index) const;
  /// What stands on a line of the source.
  [[nodiscard]] Selection subjectOfLine(int line) const;
  /// Whether the user can move a marker of this kind that stands at `location`.
  [[nodiscard]] bool isMarker(SourceLocation location, document::Marker::Kind kind) const;
  /// Whether a wait of this tile that never ends is part of a deadlock, and not the end of its
  /// work.
  [[nodiscard]] bool isDeadlocked(TileId tile) const;

  /// How long a run would move for if nothing held it up.
  [[nodiscard]] Cycles unhinderedTime(const sim::BdRun &run) const {
    return Cycles(trace.bdOf(run).length.count / m_wordsPerCycle);
  }
  /// The other channels of its circuit at `time`, if a run of these phases is much slower than its
  /// length explains: it then moves only while they all do.
  [[nodiscard]] std::span<const sim::ChannelTrace *const>
  pacersOf(const sim::ChannelTrace &channel, int run, const Phases &phases) const;
  /// As channelAt(), but knows of pacers.
  [[nodiscard]] Moment momentOf(const sim::ChannelTrace &channel, Cycles time) const;
  /// The start of the tile's core that counts at `time`. `cores` is not empty.
  [[nodiscard]] const sim::CoreTrace &coreOf(const TileUse &tile, Cycles time) const;

private:
  struct ChannelFacts {
    const sim::ChannelTrace *trace = nullptr;
    QString name;
    int flowIndex = 0;
    SourceLocation flowLocation;
  };
  struct ConfigurationFacts {
    std::vector<Wire> wires;
    std::map<LockId, const Lock *> locks;
    std::map<ChannelId, std::vector<const sim::ChannelTrace *>> peers;
  };

  void addConfiguration(const Configuration &configuration);
  void addWire(Wire wire);
  void colourChannels();

  int m_wordsPerCycle;
  std::map<ChannelId, ChannelFacts> m_channels;
  std::map<LockId, const sim::LockTrace *> m_locks;
  std::map<TileId, TileUse> m_tiles;
  std::vector<BankRows> m_banks;
  /// In the order of Trace::channels.
  std::vector<StepSeries> m_queues;
  std::vector<ConfigurationFacts> m_configurations;
  std::vector<std::pair<Cycles, ConfigurationIndex>> m_loads;
};

/// The one that stands for the transfer: the first that runs BDs of its own.
std::optional<ChannelId> mainChannelOf(const document::Transfer &transfer);

/// The channel at an end of a flow, if that end is a DMA.
std::optional<ChannelId> channelAt(Endpoint end, Direction direction);

} // namespace sluice::widgets
