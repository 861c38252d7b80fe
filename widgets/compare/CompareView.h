#pragma once

#include "engine/document/Diff.h"
#include "widgets/ViewState.h"
#include "widgets/chrome/Controls.h"
#include "widgets/source/CodePane.h"

#include <array>

namespace sluice::widgets {

/// Two schedules side by side on one time axis: their figures, timelines, BD IDs and sources.
class CompareView : public QWidget {
  Q_OBJECT

public:
  struct Subject {
    QString title;
    document::SnapshotPtr snapshot;
  };

  CompareView(const QString &title, const Subject &first, const Subject &second,
              QWidget *parent = nullptr);
  ~CompareView() override;

  /// Says whether the two move the same data, and goes to where they do not.
  void presentData(const analysis::DataComparison &data);
  /// Below the title.
  void addRemark(const QString &text, Tone tone = Tone::Plain);
  /// In front of Close.
  void addButton(QPushButton *extra);

signals:
  void closeRequested();

private:
  struct Side {
    ViewState state;
    CodePane *source = new CodePane;
  };

  QWidget *makeSide(Side &side, const Subject &subject, const document::Snapshot &other);

  std::array<Side, 2> m_sides;
  QVBoxLayout *m_remarks = new QVBoxLayout;
  QHBoxLayout *m_buttons = new QHBoxLayout;
  QLabel *m_data = paragraph({}, Tone::Muted);
};

} // namespace sluice::widgets
