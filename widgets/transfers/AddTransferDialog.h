#pragma once

#include "engine/document/Edit.h"
#include "widgets/chrome/Controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QFutureWatcher>

namespace sluice::widgets {

/// Proposes channels, buffers and locks for a transfer between two tiles, and lets the user change
/// the proposal.
class AddTransferDialog : public QDialog {
  Q_OBJECT

public:
  AddTransferDialog(document::SnapshotPtr snapshot, TileId from, TileId to, QWidget *parent);

  /// Valid once the dialog has been accepted.
  [[nodiscard]] document::edit::Add transfer() const;

private:
  struct End {
    QComboBox *tile = new QComboBox;
    QComboBox *channel = new QComboBox;
    QCheckBox *shares = new QCheckBox;
  };

  void addEnd(const QString &title, const End &end, TileId tile);
  void presentEnd(const End &end, ChannelId channel, std::optional<SourceLocation> partner,
                  const QString &offer);
  void propose();
  void presentProposal();
  void refresh();

  document::SnapshotPtr m_snapshot;
  QFutureWatcher<Result<document::edit::Add>> m_proposing;
  /// Empty while there is none for the chosen tiles.
  std::optional<document::edit::Add> m_proposal;
  QFormLayout *m_form = new QFormLayout(this);
  End m_from;
  End m_to;
  QLineEdit *m_name = new QLineEdit;
  QLineEdit *m_shape = new QLineEdit;
  QComboBox *m_type = new QComboBox;
  NumberField *m_depth = new NumberField;
  NumberField *m_objects = new NumberField;
  QLabel *m_obstacle = paragraph({}, Tone::Error);
  QPushButton *m_add;
};

} // namespace sluice::widgets
