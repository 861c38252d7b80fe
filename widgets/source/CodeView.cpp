#include "widgets/source/CodeView.h"

#include "widgets/Theme.h"

#include <QMenu>
#include <QMimeData>
#include <QPainter>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolTip>

#include <array>

namespace sluice::widgets {
namespace {

using Formats = QList<QTextLayout::FormatRange>;

constexpr int gutterPadding = 10;
constexpr qsizetype longestColouredLine = 4000;

/// No token of MLIR spans lines, so a line is coloured by itself, when it comes into sight.
Formats syntaxFormats(const QString &line, const Theme &theme) {
  // One group for each of `colours`.
  static const QRegularExpression token(
      R"re((//.*|^[[:xdigit:]]{6}(?= ))|("(?:[^"\\]|\\.)*+"?)|([@^][\w$.-]+)|(%[\w$.#-]+))re"
      R"re(|(\b[a-z_]+(?:\.\w+)+|\bmodule\b|(?<=^[[:xdigit:]]{6}  )\w+))re"
      R"re(|([!#][\w.]+|\bmemref(?:<[^>]*>)?|\b(?:[iuf]|bf)\d+\b|\bindex\b))re"
      R"re(|(\b(?:0x[[:xdigit:]]+|\d+(?:\.\d+)?)\b))re");
  const std::array colours{theme.mutedText, theme.success, theme.core,   theme.text,
                           theme.accent,    theme.neutral, theme.warning};

  Formats formats;
  for (const QRegularExpressionMatch &match : token.globalMatch(line)) {
    QTextCharFormat format;
    format.setForeground(colours[match.lastCapturedIndex() - 1]);
    formats.push_back({int(match.capturedStart()), int(match.capturedLength()), format});
  }
  return formats;
}

void addOccurrences(Formats &formats, const QString &line, const QString &term,
                    const Theme &theme) {
  QTextCharFormat format;
  format.setBackground(theme.pale(theme.flow(1), 0.4));
  for (qsizetype at = 0; !term.isEmpty() && (at = line.indexOf(term, at, Qt::CaseInsensitive)) >= 0;
       at += term.size())
    formats.push_back({int(at), int(term.size()), format});
}

QColor colourOf(const Problem &problem, const Theme &theme) {
  return problem.kind.verdict < Verdict::Hazard ? theme.error : theme.warning;
}

int indentOf(const QString &line) {
  return int(std::ranges::find_if(line, [](QChar c) { return !c.isSpace(); }) - line.begin());
}

QString textOf(const QTextCursor &selection) {
  return selection.selectedText().replace(QChar::ParagraphSeparator, '\n');
}

bool isHistoryKey(const QKeyEvent &key) {
  return key.matches(QKeySequence::Undo) || key.matches(QKeySequence::Redo);
}

} // namespace

CodeView::CodeView(QWidget *parent) : QPlainTextEdit(parent), m_gutter(new QWidget(this)) {
  QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  fixed.setPointSizeF(font().pointSizeF());
  setFont(fixed);
  setTabStopDistance(4 * QFontMetricsF(fixed).horizontalAdvance(' '));
  setFrameShape(NoFrame);
  setLineWrapMode(NoWrap);
  setUndoRedoEnabled(false);
  m_gutter->installEventFilter(this);
  connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeView::placeGutter);
  connect(this, &QPlainTextEdit::updateRequest, m_gutter, [this] { m_gutter->update(); });
  connect(document(), &QTextDocument::contentsChange, this, &CodeView::takeTyping);
}

QTextCursor CodeView::selectLines(int first, int count) const {
  QTextCursor cursor(document()->findBlockByNumber(first));
  const QTextBlock next = document()->findBlockByNumber(first + count);
  cursor.setPosition(next.isValid() ? next.position() : document()->characterCount() - 1,
                     QTextCursor::KeepAnchor);
  return cursor;
}

void CodeView::setBytes(std::string_view bytes) {
  const std::string_view old = m_bytes;
  const Difference inBytes = differenceOf(old, bytes);
  if (inBytes.isEmpty())
    return;
  const QScopedValueRollback updating(m_updating, true);
  const std::string_view head = old.substr(0, inBytes.at);
  const SourceText lines(bytes, head.rfind('\n') + 1,
                         skipLines(bytes, 1, inBytes.at + inBytes.inserted));
  if (old.empty()) {
    setPlainText(lines.shown());
  } else {
    QTextCursor cursor =
        selectLines(lineBreaksIn(head), 1 + lineBreaksIn(old.substr(inBytes.at, inBytes.removed)));
    const Difference change = differenceOf(textOf(cursor), lines.shown());
    const int top = verticalScrollBar()->value();
    cursor.setPosition(cursor.selectionStart() + int(change.at));
    cursor.setPosition(cursor.position() + int(change.removed), QTextCursor::KeepAnchor);
    const QString inserted = lines.shown().mid(change.at, change.inserted);
    cursor.insertText(inserted);
    // Lines that moved may end their difference far to the right, where nothing is to be seen.
    if (inserted.contains('\n'))
      cursor.movePosition(QTextCursor::StartOfBlock);
    if (hasFocus() && !isReadOnly())
      setTextCursor(cursor);
    else
      verticalScrollBar()->setValue(top);
  }
  m_bytes.replace(inBytes.at, inBytes.removed, bytes.substr(inBytes.at, inBytes.inserted));
  m_lineCount = blockCount();
}

/// The document may report more than has changed, and even its own last character.
void CodeView::takeTyping(int position, int /*removed*/, int added) {
  if (m_updating)
    return;
  const auto lineAt = [&](int at) {
    return document()->findBlock(std::min(at, document()->characterCount() - 1)).blockNumber();
  };
  const int first = lineAt(position);
  const int count = lineAt(position + added) - first + 1;
  const int countBefore = count + std::exchange(m_lineCount, blockCount()) - blockCount();
  const std::size_t from = skipLines(m_bytes, first);
  const SourceText before(m_bytes, from, skipLines(m_bytes, countBefore, from));
  ByteChange change =
      changeBetween(before.bytes(), before.bytesFor(textOf(selectLines(first, count))));
  if (change.isEmpty())
    return;
  change.at += from;
  m_bytes.replace(change.at, change.removed, change.inserted);
  emit edited(change);
}

void CodeView::setProblems(const Problems &problems) {
  m_problems.clear();
  for (const Problem &problem : problems)
    m_problems.try_emplace(problem.location.line, problem);
  viewport()->update();
  m_gutter->update();
}

const Problem *CodeView::problemOn(const QTextBlock &block) const {
  const auto found = m_problems.find(block.blockNumber() + 1);
  return found == m_problems.end() ? nullptr : &found->second;
}

void CodeView::markLines(std::vector<int> lines) {
  m_marked = std::move(lines);
  viewport()->update();
  m_gutter->update();
}

void CodeView::revealLine(int line) {
  m_lineToReveal = isVisible() ? 0 : line;
  const int top = verticalScrollBar()->value() + 1;
  const int shown = viewport()->height() / fontMetrics().lineSpacing();
  if (isVisible() && line > 0 && (line < top || line >= top + shown - 1))
    verticalScrollBar()->setValue(line - 1 - shown / 3);
}

void CodeView::goTo(SourceLocation location) {
  const QTextBlock block = document()->findBlockByNumber(location.line - 1);
  if (!block.isValid())
    return;
  revealLine(location.line);
  const std::size_t from = skipLines(m_bytes, location.line - 1);
  const SourceText line(m_bytes, from, skipLines(m_bytes, 1, from));
  const auto column = int(line.positionAt(line.byteAt(0) + std::max(location.column - 1, 0)));
  QTextCursor cursor(block);
  cursor.setPosition(block.position() + std::min(column, block.length() - 1));
  setTextCursor(cursor);
}

void CodeView::setSearchTerm(const QString &term) {
  m_searchTerm = term;
  viewport()->update();
}

std::vector<CodeView::VisibleLine> CodeView::visibleLines() const {
  std::vector<VisibleLine> lines;
  QTextBlock block = firstVisibleBlock();
  qreal top = blockBoundingGeometry(block).translated(contentOffset()).top();
  for (; block.isValid() && top < viewport()->height(); block = block.next()) {
    const qreal height = block.layout()->lineCount() > 0 ? block.layout()->lineAt(0).height()
                                                         : fontMetrics().height();
    lines.push_back({block, QRectF(0, top, viewport()->width(), height)});
    top += blockBoundingRect(block).height();
  }
  return lines;
}

void CodeView::colourVisibleLines() {
  const QScopedValueRollback updating(m_updating, true);
  const Theme theme(palette());
  for (const auto &[block, bounds] : visibleLines()) {
    const QString line = block.text().left(longestColouredLine);
    Formats formats = syntaxFormats(line, theme);
    addOccurrences(formats, line, m_searchTerm, theme);
    if (const Problem *problem = problemOn(block)) {
      QTextCharFormat format;
      format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
      format.setUnderlineColor(colourOf(*problem, theme));
      formats.push_back({indentOf(line), int(line.size()) - indentOf(line), format});
    }
    if (formats != block.layout()->formats()) {
      block.layout()->setFormats(formats);
      document()->markContentsDirty(block.position(), block.length());
    }
  }
}

void CodeView::paintEvent(QPaintEvent *event) {
  colourVisibleLines();
  const Theme theme(palette());
  const std::vector<VisibleLine> lines = visibleLines();
  {
    QPainter painter(viewport());
    for (const auto &[block, bounds] : lines)
      if (std::ranges::binary_search(m_marked, block.blockNumber() + 1))
        painter.fillRect(bounds, theme.selection);
  }
  QPlainTextEdit::paintEvent(event);

  QPainter painter(viewport());
  painter.setFont(QGuiApplication::font());
  for (const auto &[block, bounds] : lines) {
    const Problem *problem = problemOn(block);
    if (!problem || block.layout()->lineCount() == 0)
      continue;
    const qreal end = contentOffset().x() + block.layout()->lineAt(0).naturalTextWidth();
    const QRectF room = bounds.adjusted(end + 3 * gutterPadding, 0, -gutterPadding, 0);
    painter.setPen(colourOf(*problem, theme));
    painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(QString::fromStdString(problem->message),
                                                      Qt::ElideRight, int(room.width())));
  }
}

void CodeView::placeGutter() {
  const int digits = int(QString::number(std::max(blockCount(), 100)).size());
  const int width = digits * fontMetrics().horizontalAdvance('9') + 2 * gutterPadding + 4;
  setViewportMargins(width, 0, 0, 0);
  m_gutter->setGeometry(0, 0, width, viewport()->height());
}

void CodeView::paintGutter() {
  const Theme theme(palette());
  QPainter painter(m_gutter);
  painter.setFont(font());
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillRect(m_gutter->rect(), theme.background);
  for (const auto &[block, bounds] : visibleLines()) {
    const QRectF row(0, bounds.top(), m_gutter->width(), bounds.height());
    const int line = block.blockNumber() + 1;
    if (std::ranges::binary_search(m_marked, line))
      painter.fillRect(row, theme.selection);
    if (const Problem *problem = problemOn(block)) {
      painter.setPen(Qt::NoPen);
      painter.setBrush(colourOf(*problem, theme));
      painter.drawEllipse(QPointF(gutterPadding - 3, row.center().y()), 3.5, 3.5);
    }
    painter.setPen(line == currentLine() && hasFocus() ? theme.text : theme.pale(theme.text, 0.45));
    painter.drawText(row.adjusted(0, 0, -gutterPadding, 0), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(line));
  }
}

bool CodeView::event(QEvent *event) {
  if (event->type() == QEvent::ShortcutOverride && isHistoryKey(*static_cast<QKeyEvent *>(event)))
    return false;
  const bool handled = QPlainTextEdit::event(event);
  if (event->type() == QEvent::Show && m_lineToReveal > 0)
    revealLine(m_lineToReveal);
  return handled;
}

bool CodeView::eventFilter(QObject *watched, QEvent *event) {
  if (watched == m_gutter && event->type() == QEvent::Paint)
    paintGutter();
  return QPlainTextEdit::eventFilter(watched, event);
}

bool CodeView::viewportEvent(QEvent *event) {
  if (event->type() != QEvent::ToolTip)
    return QPlainTextEdit::viewportEvent(event);
  const auto *help = static_cast<QHelpEvent *>(event);
  const Problem *problem = problemOn(cursorForPosition(help->pos()).block());
  QToolTip::showText(help->globalPos(),
                     plainToolTip(problem ? QString::fromStdString(problem->message) : QString()),
                     viewport());
  return true;
}

void CodeView::resizeEvent(QResizeEvent *event) {
  const int lineHeight = fontMetrics().lineSpacing();
  const int row = m_marked.empty() ? -1 : m_marked.front() - 1 - verticalScrollBar()->value();
  QPlainTextEdit::resizeEvent(event);
  // A view that was resized while hidden has no old size.
  const QSize old = event->oldSize();
  if (row >= 0 && (!old.isValid() || row < old.height() / lineHeight) && !hasFocus())
    revealLine(m_marked.front());
  placeGutter();
}

void CodeView::keyPressEvent(QKeyEvent *event) {
  const int lineBefore = currentLine();
  if (!isReadOnly() && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
    const QString head = textCursor().block().text().left(textCursor().positionInBlock());
    insertPlainText('\n' + head.left(indentOf(head)) + (head.endsWith('{') ? "  " : ""));
    ensureCursorVisible();
  } else if (!isReadOnly() && event->key() == Qt::Key_Tab && !textCursor().hasSelection()) {
    insertPlainText("  ");
  } else {
    QPlainTextEdit::keyPressEvent(event);
  }
  if (currentLine() != lineBefore)
    emit linePicked(currentLine());
}

void CodeView::mouseReleaseEvent(QMouseEvent *event) {
  QPlainTextEdit::mouseReleaseEvent(event);
  emit linePicked(currentLine());
}

void CodeView::contextMenuEvent(QContextMenuEvent *event) {
  if (!textCursor().hasSelection())
    setTextCursor(cursorForPosition(event->pos()));
  emit linePicked(currentLine());
  QMenu *menu = createStandardContextMenu();
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (QAction *action : menu->actions())
    if (action->objectName() == "edit-undo" || action->objectName() == "edit-redo")
      menu->removeAction(action);
  menu->addSeparator();
  menu->addActions(actions());
  menu->popup(event->globalPos());
}

bool CodeView::canInsertFromMimeData(const QMimeData *data) const {
  // A dropped file is for the window to open.
  return data->hasText() && !data->hasUrls();
}

void CodeView::insertFromMimeData(const QMimeData *data) {
  insertPlainText(SourceText(data->text().toStdString()).shown());
  ensureCursorVisible();
}

} // namespace sluice::widgets
