#include "widgets/source/CodePane.h"

#include "widgets/chrome/Controls.h"

#include <QBoxLayout>
#include <QShortcut>

namespace sluice::widgets {

CodePane::CodePane(QWidget *parent) : QWidget(parent), m_count(plainLabel({}, Tone::Muted)) {
  m_term->setObjectName("search");
  m_term->setPlaceholderText(tr("Find, or :line"));
  m_count->setObjectName("matches");
  auto *row = new QHBoxLayout(m_bar);
  row->setContentsMargins(8, 4, 8, 4);
  row->addWidget(m_term, 1);
  row->addWidget(m_count);
  row->addWidget(button(tr("Previous"), this, [this] { search(Step::Previous); }));
  row->addWidget(button(tr("Next"), this, [this] { search(Step::Next); }));
  row->addWidget(button(tr("Done"), this, [this] { closeSearch(); }));
  m_bar->hide();

  QVBoxLayout *column = tightColumn(this);
  column->addWidget(m_view);
  column->addWidget(m_bar);
  setFocusProxy(m_view);

  connect(m_term, &QLineEdit::textEdited, this, [this] { search(Step::Stay); });
  connect(m_term, &QLineEdit::returnPressed, this, [this] { search(Step::Next); });
  const auto onKey = [](const QKeySequence &keys, QWidget *within, auto handler) {
    new QShortcut(keys, within, within, handler, Qt::WidgetWithChildrenShortcut);
  };
  onKey(Qt::Key_F3, this, [this] { search(Step::Next); });
  onKey(Qt::SHIFT | Qt::Key_F3, this, [this] { search(Step::Previous); });
  onKey(Qt::SHIFT | Qt::Key_Return, m_bar, [this] { search(Step::Previous); });
  onKey(Qt::Key_Escape, m_bar, [this] { closeSearch(); });
}

void CodePane::startSearch() {
  if (m_view->textCursor().hasSelection())
    m_term->setText(m_view->textCursor().selectedText());
  m_bar->show();
  m_term->selectAll();
  m_term->setFocus();
  search(Step::Stay);
}

void CodePane::closeSearch() {
  m_bar->hide();
  m_view->setSearchTerm({});
  m_view->setFocus();
}

void CodePane::search(Step step) {
  const QString term = m_term->text();
  m_view->setSearchTerm(term);
  m_count->clear();
  if (term.isEmpty())
    return;
  if (const int line = term.startsWith(':') ? term.mid(1).toInt() : 0) {
    m_view->goTo({line, 1});
    emit m_view->linePicked(m_view->currentLine());
    return;
  }

  const QString text = m_view->toPlainText();
  std::vector<qsizetype> matches;
  for (qsizetype at = 0; (at = text.indexOf(term, at, Qt::CaseInsensitive)) >= 0; at += term.size())
    matches.push_back(at);
  if (matches.empty()) {
    m_count->setText(tr("No match"));
    return;
  }
  QTextCursor cursor = m_view->textCursor();
  const int from = step == Step::Next ? cursor.selectionEnd() : cursor.selectionStart();
  const qsizetype count = std::ssize(matches);
  const qsizetype following = std::ranges::lower_bound(matches, from) - matches.begin();
  const qsizetype index = (following + (step == Step::Previous ? count - 1 : 0)) % count;
  cursor.setPosition(int(matches[index]));
  cursor.setPosition(int(matches[index] + term.size()), QTextCursor::KeepAnchor);
  m_view->revealLine(cursor.blockNumber() + 1);
  m_view->setTextCursor(cursor);
  m_count->setText(tr("%1 of %2").arg(index + 1).arg(count));
  emit m_view->linePicked(m_view->currentLine());
}

} // namespace sluice::widgets
