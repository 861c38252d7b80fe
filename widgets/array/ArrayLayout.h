#pragma once

#include "engine/program/Program.h"

#include <QFontMetricsF>
#include <QPainterPath>
#include <QPolygonF>

#include <map>
#include <vector>

namespace sluice::analysis {
struct WaitEdge;
} // namespace sluice::analysis

namespace sluice::widgets {

class BankRows;
class Schedule;
struct Wire;

/// A stretch of one axis.
struct Band {
  double start;
  double length;

  bool operator==(const Band &) const = default;
};

/// Shares `length` out among the columns or rows of an array, with `gap` between used ones. One
/// that is used gets up to `most`, and the others give way to it down to `least`.
std::vector<Band> shareOut(double length, const std::vector<bool> &used, double gap, double least,
                           double most);

double distanceTo(const QPolygonF &line, QPointF point);

/// Where everything in the array view stands, for one size and one configuration.
class ArrayLayout {
public:
  /// Of a BD bank, or else of the tile's memory.
  struct Gauge {
    QRectF rect;
    const BankRows *bank;
  };
  /// A channel's light, with its name if `rect` is wide enough.
  struct Light {
    QRectF rect;
    ChannelId channel;
  };
  struct Card {
    TileId tile;
    QRectF rect;
    bool used = false;
    QRectF title;
    /// Taken by buffers.
    Bytes memory;
    std::vector<Gauge> gauges;
    std::vector<Light> lights;
  };
  /// One branch of a wire, from the border of its first tile to that of its last.
  struct Line {
    const Wire *wire;
    QPolygonF points;
    /// The switches do not lead there, so it is drawn straight.
    bool unrouted;
  };
  /// A cascade, across the gap between two cores.
  struct Bridge {
    Cascade cascade;
    SourceLocation location;
    QLineF line;
  };
  /// One link of a deadlock.
  struct Wait {
    const analysis::WaitEdge *edge;
    /// Empty where nobody can end the wait.
    QPainterPath arrow;
    QPointF badge;
  };
  static constexpr double badgeRadius = 9;

  ArrayLayout(const Schedule &schedule, ConfigurationIndex shown, QSizeF size,
              const QFontMetricsF &metrics);

  ConfigurationIndex configuration;
  std::map<TileId, Card> cards;
  std::vector<Line> lines;
  std::vector<Bridge> bridges;
  std::vector<Wait> waits;

  /// These return null if there is none. Lines are hidden by cards.
  [[nodiscard]] const Card *cardAt(QPointF point) const;
  [[nodiscard]] const Gauge *gaugeAt(QPointF point) const;
  [[nodiscard]] const Light *lightAt(QPointF point) const;
  [[nodiscard]] const Line *lineAt(QPointF point) const;
  [[nodiscard]] const Bridge *bridgeAt(QPointF point) const;
  [[nodiscard]] const Wait *waitAt(QPointF point) const;

private:
  void placeCards(const Schedule &schedule, QSizeF size, double lineHeight);
  void placeLines(const std::vector<Wire> &wires);
  void placeBridges(const Schedule &schedule);
  void placeWaits(const std::vector<analysis::WaitEdge> &chain, QSizeF size);
};

} // namespace sluice::widgets
