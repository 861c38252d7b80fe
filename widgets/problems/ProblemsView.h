#pragma once

#include "engine/document/Snapshot.h"

#include <QTextBrowser>

namespace sluice::widgets {

struct Theme;

/// Text in which all that comes from a file is escaped.
class Prose {
public:
  Prose &add(const QString &text, const QColor &colour = {});
  Prose &addBold(const QString &text, const QColor &colour = {});
  /// `target` is the program's own.
  Prose &beginLink(const QString &target);
  Prose &endLink();
  /// Starts a paragraph, `gap` pixels below the last.
  Prose &newParagraph(int gap = 2);
  /// The first row is the header, and all columns but the first hold numbers. The first cell of
  /// each other row links to `target` followed by the row's number, from 0.
  Prose &addTable(const QList<QStringList> &rows, const QString &target, const Theme &theme);
  /// A problem's message as a heading, then its notes.
  Prose &addProblem(const Problem &problem, const QColor &colour);

  [[nodiscard]] const QString &html() const { return m_html; }

private:
  QString m_html;
};

/// Each problem with its notes, then how the schedule spent its time. A click on a problem or a
/// note asks to go to its place and moment.
class ProblemsView : public QTextBrowser {
  Q_OBJECT

public:
  explicit ProblemsView(QWidget *parent = nullptr);

  void present(document::SnapshotPtr snapshot, const QString &fileName);
  [[nodiscard]] QSize minimumSizeHint() const override;

signals:
  /// For a note: its problem, with the note's place and moment.
  void problemPicked(const sluice::Problem &problem);
  void channelPicked(sluice::ChannelId channel);

protected:
  void changeEvent(QEvent *event) override;

private:
  void render();
  void addProblem(Prose &prose, int index) const;
  void addFigures(Prose &prose) const;
  void follow(const QUrl &link);

  document::SnapshotPtr m_snapshot;
  QString m_fileName;
  /// What is shown. While it stays the same, so does the scroll position.
  QString m_html;
};

} // namespace sluice::widgets
