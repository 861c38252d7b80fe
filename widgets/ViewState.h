#pragma once

#include "engine/program/Problem.h"

#include <QObject>

#include <memory>
#include <optional>

namespace sluice::document {
struct Snapshot;
struct Transfer;
} // namespace sluice::document

namespace sluice::widgets {

class Schedule;

/// What the user has picked. It names things by ID and by place in the source, never by position in
/// a trace, so it outlives a re-simulation.
struct Selection {
  /// Of the BD, command, flow or lock. Line 0 if there is none.
  SourceLocation location;
  std::optional<TileId> tile;
  std::optional<BankId> bank;
  std::optional<ChannelId> channel;
  std::optional<LockId> lock;

  bool operator==(const Selection &) const = default;
};

/// The one at the selection's place or around its line, or null.
const document::Transfer *transferOf(const Selection &selection,
                                     const document::Snapshot &snapshot);
/// Where the op at `location` of one version of a text stands in another, if that can be told.
std::optional<SourceLocation> relocate(SourceLocation location, const document::Snapshot &from,
                                       const document::Snapshot &to);
/// The same thing in another version, where it may stand lower or use another channel.
Selection carriedOver(Selection selection, const document::Snapshot &from,
                      const document::Snapshot &to);

struct TimeRange {
  Cycles from;
  Cycles until;

  [[nodiscard]] Cycles length() const { return until - from; }
  [[nodiscard]] bool contains(Cycles time) const { return from <= time && time <= until; }
  bool operator==(const TimeRange &) const = default;
};

/// What all views of one document share. Views only change this and follow its signals; they know
/// nothing of each other. It outlives them. A preview is a second ViewState with views of its own.
class ViewState : public QObject {
  Q_OBJECT

public:
  explicit ViewState(QObject *parent = nullptr);
  ~ViewState() override;

  /// Null before the first result.
  [[nodiscard]] const std::shared_ptr<const document::Snapshot> &snapshot() const {
    return m_snapshot;
  }
  /// Keeps the selection, the cursor and the zoom. Null, or a snapshot without a Program, empties
  /// the views: to keep the last good ones, do not pass it on.
  void setSnapshot(std::shared_ptr<const document::Snapshot> snapshot);
  /// The snapshot, indexed for drawing (widgets/state/Schedule.h). Null if it has no Program.
  [[nodiscard]] const Schedule *schedule() const { return m_schedule.get(); }

  [[nodiscard]] const Selection &selection() const { return m_selection; }
  /// Fills in what follows: a location's channel or lock, a channel's bank, and their tile.
  void select(Selection selection);
  /// Selects what stands on a line of the source.
  void selectLine(int line);
  /// Selects the problem's place, tile and channel, and goes to its moment.
  void showProblem(const Problem &problem);
  /// Selects, and emits activated().
  void activate(const Selection &selection);

  /// For Theme::flow(). All channels that carry the same data have the same one.
  [[nodiscard]] int flowIndexOf(ChannelId channel) const;

  [[nodiscard]] Cycles cursor() const { return m_cursor; }
  void setCursor(Cycles time);
  /// Moves the cursor, and pans if that takes it out of sight.
  void goTo(Cycles time);

  /// All the time that can be shown.
  [[nodiscard]] TimeRange extent() const;
  [[nodiscard]] TimeRange range() const { return m_range; }
  /// Slides and shrinks `range` into the extent.
  void setRange(TimeRange range);
  /// Magnifies by `factor`, leaving `anchor` where it is on screen.
  void zoom(double factor, Cycles anchor);
  void zoomToFit();
  /// Gives both the longer of their extents and the same range from now on, to compare them by eye.
  void shareTimeWith(ViewState &other);

signals:
  void snapshotChanged();
  void selectionChanged();
  void cursorChanged();
  void rangeChanged();
  /// The selection was double-clicked: bring its source line to the front.
  void activated();

private:
  [[nodiscard]] Cycles ownEnd() const;
  void followExtent();

  std::shared_ptr<const document::Snapshot> m_snapshot;
  std::unique_ptr<const Schedule> m_schedule;
  Selection m_selection;
  Cycles m_cursor;
  TimeRange m_range{Cycles(0), Cycles(1)};
  /// While the user has not zoomed in, the range follows the extent.
  bool m_showsAll = true;
  ViewState *m_partner = nullptr;
};

} // namespace sluice::widgets
