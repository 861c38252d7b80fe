#pragma once

#include "app/window/JobTracker.h"
#include "engine/document/remedy/Remedy.h"

namespace sluice::window {

class Workspace;

/// Finds, previews and applies the remedies of one document, and compares it with others.
class Repairs : public QObject {
  Q_OBJECT

public:
  explicit Repairs(Workspace &workspace);

  /// The kind of wait, and whether one dispatch is enough.
  [[nodiscard]] const document::FitRequest &terms() const { return m_terms; }
  void setTerms(document::FitRequest terms);

  /// Applies the result as one step. Without a channel, it treats those that need it.
  void fit(std::optional<fit::Strategy> strategy, std::optional<ChannelId> channel = {});
  void compareWith(const QString &path);

  [[nodiscard]] JobTracker &searching() { return m_searching; }
  [[nodiscard]] JobTracker &fitting() { return m_fitting; }
  [[nodiscard]] JobTracker &comparing() { return m_comparing; }

private:
  void search();
  void preview(const document::Remedy &remedy);
  void apply(const document::Remedy &remedy);
  void tellNothingToDo(std::optional<fit::Strategy> strategy);
  void endPreview();

  Workspace &m_workspace;
  document::FitRequest m_terms;
  bool m_previewing = false;
  JobTracker m_searching;
  JobTracker m_fitting;
  JobTracker m_comparing;
};

} // namespace sluice::window
