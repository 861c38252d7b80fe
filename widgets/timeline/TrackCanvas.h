#pragma once

#include "widgets/timeline/Chrome.h"
#include "widgets/timeline/Lane.h"
#include "widgets/timeline/Track.h"

#include <QPixmap>
#include <QWidget>

#include <functional>
#include <map>

class QScrollBar;

namespace sluice::widgets {

/// Tracks under a ruler, all painted by this one widget.
///
/// The wheel zooms, or scrolls over the headings and with Shift. A drag pans, moves the cursor on
/// the ruler, moves a marker, or measures with Shift. A click selects and places the cursor.
/// The widget's actions join its context menu.
class TrackCanvas : public QWidget {
  Q_OBJECT

public:
  using TrackSource = std::function<Tracks(const Schedule &)>;
  /// Events need a legend, and charts gain from taller rows.
  enum class Content : std::uint8_t { Events, Charts };

  TrackCanvas(ViewState &state, TrackSource source, Content content, QWidget *parent = nullptr);

  void setEditable(bool editable) { m_editable = editable; }
  /// Shows only the tracks whose headings contain every one of `words`.
  void setFilter(const QString &words);

  /// The tracks that are not filtered out or folded away, from the top.
  [[nodiscard]] const std::vector<const Track *> &rows() const { return m_rows; }
  [[nodiscard]] RowLayout rowLayout() const { return rowLayoutFor(height()); }
  [[nodiscard]] TimeScale scale() const { return scaleFor(*this, m_state.range()); }
  [[nodiscard]] std::optional<TimeRange> measurement() const { return m_measurement; }
  /// Plain text.
  [[nodiscard]] QString toolTipAt(QPoint point) const;

  [[nodiscard]] QSize sizeHint() const override { return {720, 260}; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {320, 90}; }

signals:
  void markerMoved(sluice::document::Marker marker, sluice::SourceLocation before);
  /// A row was double-clicked, or Enter was pressed on it.
  void rowActivated();

protected:
  bool event(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;
  void resizeEvent(QResizeEvent *event) override;
  void wheelEvent(QWheelEvent *event) override;
  void keyPressEvent(QKeyEvent *event) override;
  void mousePressEvent(QMouseEvent *event) override;
  void mouseMoveEvent(QMouseEvent *event) override;
  void mouseReleaseEvent(QMouseEvent *event) override;
  void mouseDoubleClickEvent(QMouseEvent *event) override;
  void contextMenuEvent(QContextMenuEvent *event) override;

private:
  struct Gesture {
    /// A Click becomes a Pan once the pointer has moved, and a marker's a Move.
    enum class Kind : std::uint8_t { Click, Pan, Scrub, Measure, Move };

    Kind kind;
    QPoint origin;
    TimeScale scale;
    int scroll;
    const Track *track;
    std::optional<PlacedMarker> marker;
    std::optional<Gap> gap;
  };

  void rebuild();
  void chooseRows();
  void fitScrollBar();
  void revealSelection();
  void invalidate();

  [[nodiscard]] RowLayout rowLayoutFor(int tall) const;
  [[nodiscard]] const Track *trackAt(QPoint point) const;
  [[nodiscard]] std::optional<PlacedMarker> markerAt(QPoint point) const;
  [[nodiscard]] Selection subjectAt(QPoint point) const;
  [[nodiscard]] Fan fanOf(std::optional<TileId> tile) const;
  [[nodiscard]] std::optional<int> selectedRow() const;
  [[nodiscard]] Cycles snapped(QPoint point) const;

  void click(QPoint point);
  void pick(QPoint point);
  void selectNeighbour(int rows);
  void goToUse(Way way);
  void setAllUnfolded(bool unfolded);
  void zoomToFocus();

  void paintTracks(QPainter &painter, const Theme &theme);
  void paintRow(QPainter &painter, const Theme &theme, const RowLayout &layout, int row);
  void paintOverlay(QPainter &painter, const Theme &theme) const;

  ViewState &m_state;
  TrackSource m_source;
  Content m_content;
  QScrollBar *m_scrollBar;
  bool m_editable = true;

  Tracks m_tracks;
  std::vector<const Track *> m_rows;
  QStringList m_filter;
  /// For each tile that has details.
  std::map<TileId, Fan> m_fans;

  /// The selection is being set from here.
  bool m_picking = false;
  std::optional<Gesture> m_gesture;
  std::optional<QPoint> m_pointer;
  std::optional<TimeRange> m_measurement;

  /// All but the overlay, so that moving the pointer or the cursor paints no track.
  QPixmap m_picture;
  bool m_pictureIsStale = true;
  LabelCache m_labels;
};

} // namespace sluice::widgets
