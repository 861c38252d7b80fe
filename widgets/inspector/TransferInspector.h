#pragma once

#include "engine/document/Edit.h"
#include "widgets/chrome/Controls.h"
#include "widgets/inspector/AccessPattern.h"

#include <QComboBox>
#include <QGridLayout>
#include <QStackedWidget>

namespace sluice::widgets {

/// "Ring BD", "Objectfifo" and so on.
QString kindOf(const document::Transfer &transfer);
/// "8 × 16 × i32".
QString describe(const Layout &layout);

/// The fields of one transfer, each beside its limit, and its access pattern. It changes nothing
/// itself: it asks for edits, and is then shown their result.
class TransferInspector : public QStackedWidget {
  Q_OBJECT

public:
  explicit TransferInspector(QWidget *parent = nullptr);

  /// `transfer` is one of the snapshot's. A fifo opens at the end that has `channel`.
  void present(const document::Snapshot &snapshot, const document::Transfer &transfer,
               std::optional<ChannelId> channel, int flowIndex);
  void presentNothing(const QString &hint);

signals:
  void editRequested(const sluice::document::Edit &edit);

private:
  using Field = document::edit::Field;
  using Role = document::edit::SetLock::Role;

  /// A number with the label that shows its limit.
  struct Entry {
    NumberField *field;
    QLabel *limit;

    void present(const document::Number &number) const;
  };

  struct Row {
    QList<QWidget *> widgets;
    Entry entry{};
    QComboBox *choice = nullptr;

    void setVisible(bool visible) const;
  };

  struct AxisRow {
    QList<QWidget *> widgets;
    QLabel *name;
    Entry size;
    Entry stride;
    QPushButton *remove;
  };

  Entry makeEntry(const QString &name, Field field, int axis = 0);
  Row addNumberRow(const QString &title, Field field);
  Row addLockRow(const QString &title, Role role, Field field);
  Row addChoiceRow(const QString &title);
  void addAxisRow();
  void offerEnds(std::optional<ChannelId> channel);
  void presentEnd();
  void presentAxes();
  void presentPattern();
  void addAxis();
  void removeAxis(int axis);

  /// Of a fifo, as seen from `m_end`.
  document::Transfer m_transfer;
  int m_end = 0;
  /// What `m_end` was chosen for. The user's choice stands until that changes.
  std::pair<std::string, std::optional<ChannelId>> m_endChosenFor;
  int m_flowIndex = 0;
  QLabel *m_hint = paragraph({}, Tone::Muted);
  QLabel *m_title = paragraph({}, Tone::Heading);
  QLabel *m_summary = paragraph({}, Tone::Muted);
  QLabel *m_reach = paragraph({}, Tone::Warning);
  QGridLayout *m_fields = new QGridLayout;
  QGridLayout *m_axisGrid = new QGridLayout;
  Row m_ends, m_channel, m_buffer, m_offset, m_length, m_depth, m_repeats, m_acquire, m_release;
  QList<QWidget *> m_axisHeader;
  std::vector<AxisRow> m_axes;
  QPushButton *m_addAxis;
  QLabel *m_caption = paragraph();
  AccessPatternView *m_pattern = new AccessPatternView;
};

} // namespace sluice::widgets
