#pragma once

#include "app/window/JobTracker.h"
#include "engine/document/Export.h"
#include "widgets/ViewState.h"
#include "widgets/source/CodePane.h"

#include <QStackedWidget>

namespace sluice::window {

/// Text that is derived from the source, in step with the selection and the cursor. It is made only
/// while it can be seen.
class ListingPane : public QStackedWidget {
  Q_OBJECT

public:
  using Derive = Result<document::DerivedText> (*)(const document::Snapshot &);

  ListingPane(widgets::ViewState &state, Derive derive);

  [[nodiscard]] widgets::CodePane &code() const { return *m_code; }
  [[nodiscard]] JobTracker &deriving() { return m_deriving; }

protected:
  void showEvent(QShowEvent *event) override;

private:
  void refresh();
  void present(Result<document::DerivedText> derived);
  [[nodiscard]] bool isUpToDate() const {
    return isVisible() && m_shown == m_state.snapshot() && m_shown;
  }
  void mark(std::vector<int> lines);
  void markSource(int sourceLine);
  void followCursor();
  void pick(int line);

  widgets::ViewState &m_state;
  Derive m_derive;
  QLabel *m_message;
  widgets::CodePane *m_code = new widgets::CodePane;
  document::SnapshotPtr m_shown;
  /// Without its text, which the view has.
  document::DerivedText m_lines;
  JobTracker m_deriving;
};

} // namespace sluice::window
