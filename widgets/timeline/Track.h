#pragma once

#include "widgets/state/Schedule.h"

#include <memory>
#include <vector>

namespace sluice::widgets {

struct Lane;

/// What a track holds at one time.
struct Reading {
  /// One line of plain text.
  QString status;
  Selection subject;
  /// Empty where nothing is drawn that has a start and an end.
  std::optional<TimeRange> span;
  /// More lines, for a tool tip.
  QStringList details;
  Activity activity = Activity::Idle;
  /// It is over a limit, or part of a deadlock.
  bool alarming = false;
};

/// A wait or reset where it is drawn.
struct PlacedMarker {
  document::Marker marker;
  Cycles time;
};

/// A place where a marker can be dropped.
struct Gap {
  Cycles time;
  /// The op that follows it. Line 0 if none does.
  SourceLocation before;
};

/// Something that changes over time. It is a row of a timeline, and of the state view.
class Track {
public:
  struct Heading {
    /// Empty for the firmware.
    std::optional<TileId> tile;
    QString title;
    /// The user's name for it, or a figure.
    QString name;
    /// What a click on the heading selects.
    Selection subject;
    std::optional<int> flowIndex;
    /// Shown only while its tile is unfolded.
    bool detail = false;
    bool alarming = false;
  };

  explicit Track(Heading heading) : m_heading(std::move(heading)) {}
  virtual ~Track() = default;

  [[nodiscard]] const Heading &heading() const { return m_heading; }
  /// Whether it is the row of the selected channel, lock, bank or core.
  [[nodiscard]] bool shows(const Selection &selection) const;

  virtual void paint(const Lane &lane) const = 0;
  [[nodiscard]] virtual Reading readAt(Cycles time) const = 0;
  /// The movable marker that is nearest to `time`, however far that is.
  [[nodiscard]] virtual std::optional<PlacedMarker> markerNear(Cycles) const { return {}; }
  [[nodiscard]] virtual std::optional<Gap> gapNear(Cycles) const { return {}; }

private:
  Heading m_heading;
};

/// They refer to the Schedule that they were made from.
using Tracks = std::vector<std::unique_ptr<const Track>>;

std::unique_ptr<const Track> firmwareTrack(const Schedule &schedule);
std::unique_ptr<const Track> channelTrack(const Schedule &schedule, ChannelId channel);
std::unique_ptr<const Track> coreTrack(const Schedule &schedule, const TileUse &tile);
std::unique_ptr<const Track> lockTrack(const Schedule &schedule, const sim::LockTrace &lock);
/// A detail is titled as a part of its channel, and leaves out the limit unless that is near.
std::unique_ptr<const Track> queueTrack(const Schedule &schedule, const sim::ChannelTrace &channel,
                                        bool detail);
std::unique_ptr<const Track> bankTrack(const Schedule &schedule, const BankRows &bank);

/// The firmware, then each tile's channels, core, locks, and the queues in which tasks wait.
Tracks timelineTracks(const Schedule &schedule);

} // namespace sluice::widgets
