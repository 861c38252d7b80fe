#include "app/window/StartPage.h"

#include "widgets/chrome/Controls.h"

#include <QApplication>

namespace sluice::window {

using namespace widgets;

StartPage::StartPage(const Actions &actions, QWidget *parent)
    : QWidget(parent), m_actions(actions) {
  QLabel *icon = plainLabel();
  icon->setPixmap(QApplication::windowIcon().pixmap(QSize(64, 64), devicePixelRatio()));
  QLabel *name = plainLabel("Sluice");
  QFont large = font();
  large.setPointSizeF(2.2 * large.pointSizeF());
  large.setWeight(QFont::DemiBold);
  name->setFont(large);
  auto *titles = new QVBoxLayout;
  titles->setSpacing(0);
  titles->addWidget(name);
  titles->addWidget(new ElidedLabel(
      tr("Edit, simulate and debug the DMA schedules of Ryzen AI NPUs."), Tone::Muted));

  QPushButton *create = button(tr("New schedule"), this, [] {});
  create->setMenu(actions.newDesign);
  auto *head = new QHBoxLayout;
  head->setSpacing(10);
  head->addWidget(icon);
  head->addLayout(titles, 1);
  head->addWidget(create);
  head->addWidget(
      button(tr("Open…"), this, [&actions] { actions.open->trigger(); }, Tone::Primary));

  auto *lists = new QHBoxLayout;
  lists->setSpacing(12);
  for (QVBoxLayout *entries : {m_examples, m_recent}) {
    auto *sheet = new QFrame;
    sheet->setObjectName("sheet");
    sheet->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    sheet->setLayout(entries);
    entries->setSpacing(0);
    lists->addWidget(sheet, entries == m_examples ? 4 : 3);
  }

  auto *middle = new QWidget;
  middle->setMaximumWidth(68 * fontMetrics().height());
  auto *column = new QVBoxLayout(middle);
  column->setSpacing(16);
  column->addStretch(2);
  column->addLayout(head);
  column->addLayout(lists);
  column->addWidget(
      paragraph(tr("Or drop a file here: mlir-aie or IREE IR, a TXN, a PDI, an xclbin, "
                   "or aiecc's .prj folder."),
                Tone::Muted));
  column->addStretch(3);
  auto *content = new QWidget;
  auto *row = new QHBoxLayout(content);
  row->addStretch(1);
  row->addWidget(middle, 100);
  row->addStretch(1);
  tightColumn(this)->addWidget(scrolling(content));
  refresh();
}

void StartPage::refresh() {
  list(*m_examples, tr("Examples"), *m_actions.examples, {});
  list(*m_recent, tr("Recent files"), *m_actions.recent,
       tr("The files that you open will be here."));
}

void StartPage::list(QVBoxLayout &column, const QString &title, const QMenu &menu,
                     const QString &ifEmpty) {
  constexpr int padding = 8;
  clearLayout(column);
  const auto addLabel = [&](QLabel *label) {
    label->setContentsMargins(padding, 4, padding, 6);
    column.addWidget(label);
  };
  addLabel(plainLabel(title, Tone::Muted));
  for (QAction *action : menu.actions()) {
    QPushButton *entry = button({}, action, [action] { action->trigger(); });
    entry->setProperty("entry", true);
    entry->setAccessibleName(action->iconText());
    auto *lines = new QVBoxLayout(entry);
    lines->setContentsMargins(padding, 5, padding, 5);
    lines->setSpacing(1);
    lines->addWidget(new ElidedLabel(action->iconText(), Tone::Heading));
    lines->addWidget(new ElidedLabel(action->data().toString(), Tone::Muted));
    entry->setMinimumHeight(lines->sizeHint().height());
    column.addWidget(entry);
  }
  if (menu.isEmpty())
    addLabel(paragraph(ifEmpty, Tone::Muted));
  column.addStretch();
}

} // namespace sluice::window
