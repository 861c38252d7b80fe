#pragma once

#include "engine/program/Problem.h"
#include "widgets/source/SourceText.h"

#include <QPlainTextEdit>

#include <map>
#include <vector>

namespace sluice::widgets {

/// MLIR or a listing, with line numbers, colours and problems beside their lines. It has no undo
/// history: whoever owns the bytes has.
class CodeView : public QPlainTextEdit {
  Q_OBJECT

public:
  explicit CodeView(QWidget *parent = nullptr);

  [[nodiscard]] const std::string &bytes() const { return m_bytes; }
  /// Replaces only what differs, so the caret and the scroll position stay.
  void setBytes(std::string_view bytes);
  void setProblems(const Problems &problems);

  /// Shades these lines, which count from 1 and are sorted.
  void markLines(std::vector<int> lines);
  [[nodiscard]] const std::vector<int> &markedLines() const { return m_marked; }
  /// Scrolls only if `line` is out of sight.
  void revealLine(int line);
  /// Puts the caret there.
  void goTo(SourceLocation location);
  [[nodiscard]] int currentLine() const { return textCursor().blockNumber() + 1; }
  /// Shades each occurrence of `term`, in either case.
  void setSearchTerm(const QString &term);

signals:
  /// The user changed the text, and so its bytes.
  void edited(const sluice::widgets::ByteChange &change);
  /// The user put the caret on another line, or clicked.
  void linePicked(int line);

protected:
  bool event(QEvent *event) override;
  bool eventFilter(QObject *watched, QEvent *event) override;
  bool viewportEvent(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;
  void resizeEvent(QResizeEvent *event) override;
  void keyPressEvent(QKeyEvent *event) override;
  void mouseReleaseEvent(QMouseEvent *event) override;
  void contextMenuEvent(QContextMenuEvent *event) override;
  [[nodiscard]] bool canInsertFromMimeData(const QMimeData *data) const override;
  void insertFromMimeData(const QMimeData *data) override;

private:
  struct VisibleLine {
    QTextBlock block;
    QRectF bounds;
  };

  /// Selects `count` lines with their ends, from the one at `first`, which counts from 0.
  [[nodiscard]] QTextCursor selectLines(int first, int count) const;
  [[nodiscard]] std::vector<VisibleLine> visibleLines() const;
  [[nodiscard]] const Problem *problemOn(const QTextBlock &block) const;
  void takeTyping(int position, int removed, int added);
  void colourVisibleLines();
  void placeGutter();
  void paintGutter();

  /// Each line of these is one block of the document, so a change touches only its own lines.
  std::string m_bytes;
  int m_lineCount = 1;
  QWidget *m_gutter;
  /// The worst of each line.
  std::map<int, Problem> m_problems;
  std::vector<int> m_marked;
  QString m_searchTerm;
  /// A line to reveal once the view has its size.
  int m_lineToReveal = 0;
  /// The document is being changed from here and not by the user.
  bool m_updating = false;
};

} // namespace sluice::widgets
