#include "widgets/chrome/Controls.h"

#include "engine/target/Text.h"
#include "widgets/Theme.h"

#include <QFile>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpressionValidator>
#include <QStyle>
#include <QToolTip>

#include <array>

namespace sluice::widgets {

void setTone(QWidget &widget, Tone tone) {
  constexpr std::array names{"plain", "muted", "heading", "primary", "error", "warning", "success"};
  const QString name = names[raw(tone)];
  if (widget.property("tone") == name)
    return;
  widget.setProperty("tone", name);
  if (widget.testAttribute(Qt::WA_WState_Polished)) {
    widget.style()->unpolish(&widget);
    widget.style()->polish(&widget);
  }
}

Tone toneOf(Verdict verdict) {
  if (verdict == Verdict::Completes)
    return Tone::Success;
  return verdict < Verdict::Hazard ? Tone::Error : Tone::Warning;
}

QString styleSheetFor(const QPalette &palette) {
  const Theme theme(palette);
  const auto tint = [&](const QColor &colour) {
    return theme.pale(colour, theme.dark ? 0.16 : 0.09);
  };
  const std::initializer_list<std::pair<const char *, QColor>> colours{
      {"$tinted-error", tint(theme.error)},
      {"$tinted-warning", tint(theme.warning)},
      {"$tinted-success", tint(theme.success)},
      {"$error", theme.error},
      {"$warning", theme.warning},
      {"$success", theme.success},
      {"$accent", theme.accent},
      {"$selection", theme.selection},
      {"$muted", theme.mutedText},
      {"$faint", theme.pale(theme.text, 0.38)},
      {"$border", theme.pale(theme.text, 0.22)},
      {"$outline", theme.pale(theme.text, 0.15)},
      {"$grid", theme.grid},
      {"$surface", theme.surface}};

  QFile file(":/style.qss");
  file.open(QFile::ReadOnly);
  QString sheet = file.readAll();
  for (const auto &[name, colour] : colours)
    sheet.replace(name, colour.name());
  return sheet;
}

QString fromPath(const std::filesystem::path &path) { return QFile::decodeName(path.c_str()); }

std::filesystem::path toPath(const QString &path) { return QFile::encodeName(path).toStdString(); }

QString sentence(const std::string &message) {
  const QString text = toQString(capitalised(message));
  return text.isEmpty() || text.endsWith('.') || text.endsWith('?') ? text : text + '.';
}

QString counted(std::int64_t count, std::string_view noun) {
  return toQString(plural(count, noun));
}

QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

QString nameOf(Verdict verdict) { return titleOf(verdict).replace('-', ' '); }

QLabel *plainLabel(const QString &text, Tone tone) {
  auto *label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  setTone(*label, tone);
  return label;
}

QLabel *paragraph(const QString &text, Tone tone) {
  QLabel *label = plainLabel(text, tone);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QPushButton *button(const QString &text, const QObject *context, std::function<void()> onClick,
                    Tone tone) {
  auto *result = new QPushButton(text);
  result->setAutoDefault(false);
  setTone(*result, tone);
  QObject::connect(result, &QPushButton::clicked, context, std::move(onClick));
  return result;
}

QVBoxLayout *tightColumn(QWidget *parent) {
  auto *column = new QVBoxLayout(parent);
  column->setContentsMargins({});
  column->setSpacing(0);
  return column;
}

QScrollArea *scrolling(QWidget *content) {
  auto *area = new QScrollArea;
  area->setFrameShape(QFrame::NoFrame);
  area->setWidgetResizable(true);
  area->setWidget(content);
  content->setAutoFillBackground(false);
  area->viewport()->setAutoFillBackground(false);
  return area;
}

void clearLayout(QLayout &layout) {
  while (const std::unique_ptr<QLayoutItem> item{layout.takeAt(0)}) {
    if (QWidget *widget = item->widget()) {
      widget->hide();
      widget->deleteLater();
    } else if (QLayout *inner = item->layout()) {
      clearLayout(*inner);
    }
  }
}

std::optional<int> ask(QWidget *parent, const QString &question, const QString &details,
                       const QStringList &answers, std::optional<int> preferred) {
  QMessageBox box(QMessageBox::Warning, {}, {}, QMessageBox::Cancel, parent);
  // The box's informative text cannot be kept from being read as markup.
  box.setTextFormat(Qt::PlainText);
  box.setText(question + "\n\n" + details);
  QList<QPushButton *> buttons;
  for (const QString &answer : answers)
    buttons.push_back(box.addButton(answer, QMessageBox::AcceptRole));
  box.setDefaultButton(preferred ? buttons[*preferred]
                                 : static_cast<QPushButton *>(box.button(QMessageBox::Cancel)));
  box.exec();
  const qsizetype chosen = buttons.indexOf(box.clickedButton());
  return chosen < 0 ? std::nullopt : std::optional(int(chosen));
}

void tellFailure(QWidget *parent, const QString &what, const Problem &problem) {
  QMessageBox box(QMessageBox::Critical, {}, {}, QMessageBox::Ok, parent);
  box.setTextFormat(Qt::PlainText);
  box.setText(what + "\n\n" + sentence(problem.message));
  box.exec();
}

ElidedLabel::ElidedLabel(const QString &text, Tone tone) {
  setTextFormat(Qt::PlainText);
  setText(text);
  setTone(*this, tone);
}

QSize ElidedLabel::minimumSizeHint() const {
  const QSize whole = QLabel::minimumSizeHint();
  return whole.boundedTo({8 * fontMetrics().averageCharWidth(), whole.height()});
}

bool ElidedLabel::event(QEvent *event) {
  if (event->type() != QEvent::ToolTip || !toolTip().isEmpty() || width() >= sizeHint().width())
    return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent *>(event)->globalPos(), plainToolTip(text()), this);
  return true;
}

void ElidedLabel::paintEvent(QPaintEvent * /*event*/) {
  QPainter painter(this);
  drawFrame(&painter);
  painter.drawText(contentsRect(), int(alignment()) | Qt::TextSingleLine,
                   fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

NumberField::NumberField(QWidget *parent) : QLineEdit(parent) {
  setValidator(new QRegularExpressionValidator(QRegularExpression("-?[0-9]{0,18}"), this));
}

void NumberField::setValue(std::optional<std::int64_t> value) {
  m_committed = value;
  const QString shown = value ? QString::number(*value) : QString();
  if (text() != shown && !(hasFocus() && isModified()))
    setText(shown);
}

std::optional<std::int64_t> NumberField::value() const {
  bool isNumber = false;
  const std::int64_t number = text().toLongLong(&isNumber);
  return isNumber ? std::optional(number) : std::nullopt;
}

QSize NumberField::sizeHint() const {
  return {8 * fontMetrics().horizontalAdvance('0'), QLineEdit::sizeHint().height()};
}

void NumberField::commit() {
  setModified(false);
  if (std::exchange(m_committed, value()) == value())
    return;
  if (m_committed)
    emit committed(*m_committed);
  else
    emit cleared();
}

bool NumberField::event(QEvent *event) {
  if (event->type() == QEvent::ShortcutOverride && !isModified()) {
    // With nothing half typed, undo and redo are the document's.
    const auto *key = static_cast<QKeyEvent *>(event);
    if (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo))
      return false;
  }
  return QLineEdit::event(event);
}

void NumberField::keyPressEvent(QKeyEvent *event) {
  const int key = event->key();
  if ((key == Qt::Key_Up || key == Qt::Key_Down) && !isReadOnly()) {
    setText(QString::number(value().value_or(0) + (key == Qt::Key_Up ? 1 : -1)));
    commit();
  } else if (key == Qt::Key_Escape && isModified()) {
    setModified(false);
    setValue(m_committed);
  } else {
    if (key == Qt::Key_Return || key == Qt::Key_Enter)
      commit();
    QLineEdit::keyPressEvent(event);
  }
}

void NumberField::focusOutEvent(QFocusEvent *event) {
  commit();
  QLineEdit::focusOutEvent(event);
}

Banner::Banner(QWidget *parent) : QFrame(parent) {
  auto *row = new QHBoxLayout(this);
  row->setContentsMargins(12, 6, 6, 6);
  row->addWidget(m_message, 1);
  row->addLayout(m_buttons);
  hide();
}

void Banner::present(const QString &message, Tone tone, const std::vector<Choice> &choices) {
  m_message->setText(message);
  setTone(*this, tone);
  clearLayout(*m_buttons);
  for (const Choice &choice : choices) {
    QPushButton *answer = button(choice.text, this, [this, action = choice.action] {
      hide();
      if (action)
        action();
    });
    m_buttons->addWidget(answer);
    answer->show();
  }
  show();
}

} // namespace sluice::widgets
